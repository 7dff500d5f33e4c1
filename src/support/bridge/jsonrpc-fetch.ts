// For a hand-rolled route that returns a `Response`: Hono's, or one that takes a plain `Request`.
import { OWN_HEADERS } from './jsonrpc-http-session.js';
import { MAX_BODY_BYTES } from './jsonrpc-http.js';
import { respondTo, textOf } from './jsonrpc-web.js';
import { type Endpoint, forOwnCode, handlersFor, parseMessage } from './jsonrpc.js';

type Handler<T> = (this: unknown, first: T, ...rest: unknown[]) => Response | Promise<Response>;

interface HonoContext {
  req: { raw: Request; text(): Promise<string> };
  header(name: string, value: undefined): void;
  status(status: number): void;
}

export function fetchRoute<H>(endpoint: Endpoint, handler: H): H {
  return async function (this: unknown, request: Request, ...rest: unknown[]): Promise<Response> {
    const run = async (given: Request): Promise<Response | undefined> => {
      if (given === request) return (handler as Handler<Request>).call(this, request, ...rest);
      const [own] = handlersFor(endpoint, given.method, [handler as Handler<Request>]);
      return own?.call(this, overriding(request, partsOf(given)), ...rest);
    };
    return serve(endpoint, request, () => textOf(request, MAX_BODY_BYTES), run);
  } as H;
}

export function honoRoute<H>(endpoint: Endpoint, handler: H): H {
  return (async (c: HonoContext, ...rest: unknown[]): Promise<Response> => {
    const { raw } = c.req;
    const run = async (given: Request, isHidden: boolean): Promise<Response | undefined> => {
      if (given === raw) return (handler as Handler<HonoContext>)(c, ...rest);
      const [own] = handlersFor(endpoint, given.method, [handler as Handler<HonoContext>]);
      const { headers, ...parts } = partsOf(given);
      const header = (name?: string): unknown =>
        name === undefined ? Object.fromEntries(headers as never) : (headers.get(name) ?? undefined);
      const response = await own?.(
        overriding(c, { req: overriding(c.req, { ...parts, raw: given, header }) }),
        ...rest,
      );
      if (!isHidden) return response;
      // The context remembers what was set on it, and would add that to the real response.
      const copy =
        response &&
        new Response(response.body, {
          status: response.status,
          headers: [...(response.headers as never as [string, string][])],
        });
      for (const name of OWN_HEADERS) c.header(name, undefined);
      c.status(200);
      return copy;
    };
    return serve(endpoint, raw, () => (raw.bodyUsed ? c.req.text() : textOf(raw, MAX_BODY_BYTES)), run, c);
  }) as H;
}

async function serve(
  endpoint: Endpoint,
  request: Request,
  readText: () => Promise<string | undefined>,
  run: (request: Request, isHidden: boolean) => Promise<Response | undefined>,
  context: object = request,
): Promise<Response> {
  const text = request.method === 'POST' ? await readText() : '';
  const answer = respondTo(endpoint, request, text, (inner) => run(inner, true), { context });
  if (answer) return answer;
  const message = text ? parseMessage(text) : undefined;
  const body = forOwnCode(endpoint, message);
  if (body === message) return (await run(request, false))!;
  const { url, headers, signal } = request;
  return (await run(new Request(url, { method: 'POST', headers, signal, body: JSON.stringify(body) }), false))!;
}

function partsOf(
  request: Request,
): Pick<Request, 'headers' | 'method' | 'signal' | 'json' | 'text' | 'arrayBuffer' | 'clone' | 'body'> {
  return {
    headers: request.headers,
    method: request.method,
    signal: request.signal,
    body: request.clone().body,
    json: () => request.clone().json(),
    text: () => request.clone().text(),
    arrayBuffer: () => request.clone().arrayBuffer(),
    clone: () => request.clone(),
  };
}

/** A proxy, since the real object has private fields that only it can read. */
function overriding<T extends object>(real: T, members: object): T {
  return new Proxy(real, {
    get(target, key): unknown {
      const value: unknown = Reflect.get(Object.keys(members).includes(key as string) ? members : target, key);
      return typeof value === 'function' ? value.bind(target) : value;
    },
    set: (target, key, value): boolean => Reflect.set(target, key, value),
  });
}
