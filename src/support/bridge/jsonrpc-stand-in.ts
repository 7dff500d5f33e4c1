// A request and a response of Node's that belong to no connection, for calling a route from inside the process.
import { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { StringDecoder } from 'node:string_decoder';
import type { Body, Call, HeaderMap, Reply } from './jsonrpc-route.js';

export function standInRequest(socket: Socket, { method, url, headers, body }: Call): IncomingMessage {
  const req = new IncomingMessage(socket);
  const text = body && Buffer.from(JSON.stringify(body));
  const all = Object.entries({ ...headers, 'content-length': text && String(text.length) });
  const given: HeaderMap = Object.fromEntries(all.filter(([, value]) => value !== undefined));
  Object.assign(req, { method, url, headers: given, complete: true });
  Object.assign(req, { httpVersion: '1.1', httpVersionMajor: 1, httpVersionMinor: 1 });
  for (const [name, value] of Object.entries(given))
    for (const each of Array.isArray(value) ? value : [value ?? '']) req.rawHeaders.push(name, each);
  if (text) req.push(text);
  req.push(null);
  return req;
}

/** Gives a stand-in what a framework and its middleware put on the real request, such as the user. */
export function inherit(req: IncomingMessage, real: IncomingMessage): IncomingMessage {
  const { method, headers, rawHeaders } = req;
  const kept = Object.entries(real).filter(([key]) => !key.startsWith('_'));
  Object.setPrototypeOf(req, Object.getPrototypeOf(real) as object);
  return Object.assign(req, Object.fromEntries(kept), { method, headers, rawHeaders, complete: true });
}

/** What is written to it goes to `body`. `reply` resolves when the route sends its headers. */
export function standInResponse(req: IncomingMessage, body: Body): { res: ServerResponse; reply: Promise<Reply> } {
  const res = new ServerResponse(req);
  // Once a header has been set, Node keeps those that are given to `writeHead` too.
  res.setHeader('etag', '').removeHeader('etag');
  const decoder = new StringDecoder();
  let start: ((reply: Reply) => void) | undefined;
  const reply = new Promise<Reply>((resolve) => (start = resolve));

  function begin(status: number): void {
    if (!start) return;
    const headers: HeaderMap = {};
    for (const [name, value] of Object.entries(res.getHeaders()))
      headers[name] = typeof value === 'number' ? String(value) : value;
    start({ status, headers, body });
    start = undefined;
  }

  function flushHeaders(): void {
    if (!res.headersSent) res.writeHead(res.statusCode);
    begin(res.statusCode);
  }

  function write(chunk: unknown, ...rest: unknown[]): boolean {
    flushHeaders();
    if (typeof chunk === 'string') body.write(chunk);
    else if (chunk instanceof Uint8Array) body.write(decoder.write(chunk as Buffer));
    for (const done of [chunk, ...rest]) if (typeof done === 'function') process.nextTick(done);
    return true;
  }

  function end(chunk: unknown, ...rest: unknown[]): ServerResponse {
    if (res.writableEnded || res.destroyed) return res;
    write(chunk, ...rest);
    Object.assign(res, { finished: true });
    body.end();
    process.nextTick(() => (res.emit('finish'), req.resume(), close()));
    return res;
  }

  function close(): void {
    if (res.destroyed) return;
    res.destroyed = true;
    res.emit('close');
  }

  function destroy(): ServerResponse {
    begin(502);
    body.end();
    // To destroy a request that is unread would destroy its socket, which may be a real one.
    if (!res.destroyed && !req.destroyed) req.emit('close');
    close();
    return res;
  }

  body.onHangUp = destroy;
  Object.defineProperty(res, 'socket', { value: req.socket, configurable: true, writable: true });
  Object.assign(res, { flushHeaders, write, end, destroy, cork: (): void => {}, uncork: (): void => {} });
  return { res, reply };
}
