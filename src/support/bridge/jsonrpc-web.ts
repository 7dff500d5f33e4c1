// A route that takes a `Request` and returns a `Response`.
import { MAX_BODY_BYTES, respond, tooLarge } from './jsonrpc-http.js';
import type { Body, HeaderMap, Reply, Route } from './jsonrpc-route.js';
import { type Endpoint, parseMessage } from './jsonrpc.js';

interface WebOptions {
  /** The framework's object for the request, on which middleware has noted the user. */
  context?: object;
  peer?: string;
  maxBodyBytes?: number;
}

/** `text` is the body, or undefined if that is too large. Undefined for a request that the route serves by itself. */
export function respondTo(
  endpoint: Endpoint,
  request: Request,
  text: string | undefined,
  run: (request: Request) => Promise<Response | undefined>,
  { context, peer = '', maxBodyBytes = MAX_BODY_BYTES }: WebOptions,
): Promise<Response> | undefined {
  const { origin, pathname, search } = new URL(request.url);
  const [url, headers] = [pathname + search, headerMapOf(request.headers)];
  const call: Route['call'] = async (inner, body) => {
    const gone = new AbortController();
    body.onHangUp = (): void => gone.abort();
    const init = { method: inner.method, headers: webHeaders(inner.headers), signal: gone.signal };
    const req = new Request(origin + inner.url, { ...init, ...(inner.body && { body: JSON.stringify(inner.body) }) });
    const response = await run(req);
    if (!response) return undefined;
    void pump(response, body, gone.signal);
    return { status: response.status, headers: headerMapOf(response.headers), body, caller: { url, headers, req } };
  };
  const caller = { url, headers, ...(context && { req: context }) };
  const route = { url, headers, caller, peer: `${origin} ${peer}`, signal: request.signal, call };
  if (text === undefined) {
    const refusal = tooLarge(endpoint, route, maxBodyBytes);
    return refusal && toResponse(refusal, () => {});
  }
  // Some runtimes tell of a client that has gone only by cancelling the body of its response.
  const gone = new AbortController();
  request.signal.addEventListener('abort', () => gone.abort());
  const reply = respond(endpoint, parseMessage(text), { ...route, signal: gone.signal });
  return reply?.then((each) => toResponse(each, () => gone.abort()));
}

/** Undefined past the limit. The body stays unread for the route. */
export async function textOf(request: Request, limit: number): Promise<string | undefined> {
  const reader = request.clone().body?.getReader();
  const decoder = new TextDecoder();
  let [text, size] = ['', 0];
  for (let part = await reader?.read(); part && !part.done; part = await reader!.read()) {
    text += decoder.decode(part.value as Uint8Array, { stream: true });
    if ((size += (part.value as Uint8Array).length) > limit) return void reader!.cancel().catch(() => {});
  }
  return text;
}

async function pump(response: Response, body: Body, gone: AbortSignal): Promise<void> {
  const reader = response.body?.getReader();
  const stop = (): void => void reader?.cancel().catch(() => {});
  if (gone.aborted) stop();
  gone.addEventListener('abort', stop);
  const decoder = new TextDecoder();
  try {
    for (let part = await reader?.read(); part && !part.done; part = await reader!.read())
      body.write(decoder.decode(part.value as Uint8Array, { stream: true }));
  } catch {
    // A stream that breaks has ended, as it would for a client.
  }
  body.end();
}

async function toResponse({ status, headers, body }: Reply, onCancel: () => void): Promise<Response> {
  const { connection: _ownOfTheRuntime, ...rest } = headers;
  const init = { status, headers: webHeaders(rest) };
  if (body.isEnded) return new Response((await body.text()) || null, init);
  let isCancelled = false;
  const stream = new ReadableStream<Uint8Array>({
    start(controller): void {
      const read = body.read((text) => controller.enqueue(new TextEncoder().encode(text)));
      void read.then(() => isCancelled || controller.close());
    },
    cancel(): void {
      isCancelled = true;
      body.hangUp();
      onCancel();
    },
  });
  return new Response(stream, init);
}

function headerMapOf(headers: Headers): HeaderMap {
  const map: HeaderMap = {};
  headers.forEach((value, name) => (map[name] = name === 'set-cookie' ? [map[name] ?? [], value].flat() : value));
  return map;
}

function webHeaders(headers: HeaderMap): Headers {
  const result = new Headers();
  for (const [name, value] of Object.entries(headers))
    for (const each of [value ?? []].flat()) result.append(name, each);
  return result;
}
