// A request and a response of Node's that belong to no connection, for calling a route from inside the process.
import { type IncomingHttpHeaders, type OutgoingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Call } from './jsonrpc-http.js';

export function webHeaders(headers: IncomingHttpHeaders | OutgoingHttpHeaders): Headers {
  const result = new Headers();
  for (const [name, value] of Object.entries(headers))
    if (!name.startsWith(':')) for (const each of [value ?? []].flat()) result.append(name, String(each));
  return result;
}

/** Aborts when the client goes away before its response is complete. */
export function whenGone(res: ServerResponse): AbortSignal {
  const gone = new AbortController();
  res.once('close', () => res.writableFinished || gone.abort());
  return gone.signal;
}

/** It has what middleware put on the real request, such as the user. */
export function standInRequest(real: IncomingMessage, { method, headers, body }: Call): IncomingMessage {
  const req = new IncomingMessage(real.socket);
  const text = body ? JSON.stringify(body) : '';
  const given: IncomingHttpHeaders = { 'content-length': String(Buffer.byteLength(text)) };
  headers.forEach((value, name) => (given[name] = value));
  delete given['transfer-encoding'];
  Object.setPrototypeOf(req, Object.getPrototypeOf(real) as object);
  const kept = Object.entries(real).filter(([key]) => !key.startsWith('_'));
  Object.assign(req, Object.fromEntries(kept), { method, headers: given, complete: true });
  req.push(text);
  req.push(null);
  return req;
}

/** `response` resolves when the route sends its headers. */
export function standInResponse(
  real: ServerResponse,
  req: IncomingMessage,
  signal: AbortSignal,
): { res: ServerResponse; response: Promise<Response> } {
  const res = new ServerResponse(req);
  Object.setPrototypeOf(res, Object.getPrototypeOf(real) as object);
  let controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  const body = new ReadableStream<Uint8Array>({
    start: (given): void => void (controller = given),
    cancel: (): void => (controller = undefined),
  });
  let start = (_response: Response): void => {};
  const response = new Promise<Response>((resolve) => (start = resolve));
  let isClosed = false;
  const close = (): void => {
    if (isClosed) return;
    isClosed = true;
    res.emit('close');
    if (!req.destroyed) req.emit('close');
  };
  signal.addEventListener('abort', close);

  function flushHeaders(): void {
    if (res.headersSent) return;
    Object.defineProperty(res, 'headersSent', { value: true });
    const status = res.statusCode;
    start(
      new Response([204, 205, 304].includes(status) ? null : body, { status, headers: webHeaders(res.getHeaders()) }),
    );
  }

  function write(...args: unknown[]): boolean {
    flushHeaders();
    const [chunk] = args;
    if (typeof chunk === 'string' || chunk instanceof Uint8Array) controller?.enqueue(Buffer.from(chunk as string));
    for (const done of args) if (typeof done === 'function') process.nextTick(done);
    return true;
  }

  Object.assign(res, {
    locals: (real as { locals?: unknown }).locals,
    flushHeaders,
    flush: (): void => {},
    write,
    writeHead(status: number, ...rest: unknown[]): ServerResponse {
      res.statusCode = status;
      const headers = rest.find((each) => typeof each === 'object') ?? {};
      for (const [name, value] of Object.entries(headers)) res.setHeader(name, value as string);
      flushHeaders();
      return res;
    },
    end(...args: unknown[]): ServerResponse {
      if (res.writableEnded) return res;
      write(...args);
      controller?.close();
      controller = undefined;
      Object.defineProperty(res, 'writableEnded', { value: true });
      process.nextTick(() => (res.emit('finish'), close()));
      return res;
    },
  });
  return { res, response };
}
