// Puts a bridge in front of a handler from `Request` to `Response`.
import { type HttpBridge, type HttpBridgeOptions, createHttpBridge } from './bridge-sessions.js';
import { MAX_BODY_BYTES, claims2026 } from './jsonrpc-http.js';
import { respondTo, textOf } from './jsonrpc-web.js';

type Handler = (this: unknown, request: Request, ...rest: unknown[]) => Response | Promise<Response>;

export interface FetchBridgeOptions extends HttpBridgeOptions {
  /** Where each method has a handler of its own, as in a route file: those beside the one for POST. */
  methods?: { GET?: unknown; DELETE?: unknown };
}

export function bridgeFetch<H>(handler: H, options: FetchBridgeOptions = {}): H {
  const { methods, maxBodyBytes = MAX_BODY_BYTES } = options;
  let bridge: HttpBridge | undefined;
  return async function (this: unknown, request: Request, ...rest: unknown[]): Promise<Response> {
    const headers = { 'mcp-protocol-version': request.headers.get('mcp-protocol-version') ?? undefined };
    const mayBeOurs = claims2026({ headers }) || request.headers.has('mcp-method') || options.legacy === 'reject';
    if (request.method !== 'POST' || !mayBeOurs) return (handler as Handler).call(this, request, ...rest);
    const run = async (inner: Request): Promise<Response | undefined> => {
      const own = inner.method === 'POST' || !methods ? handler : methods[inner.method as 'GET' | 'DELETE'];
      return (own as Handler | undefined)?.call(this, likeReal(inner, request), ...rest);
    };
    const { endpoint } = (bridge ??= createHttpBridge(options));
    const peer = peerOf(rest[0]);
    const answer = respondTo(endpoint, request, await textOf(request, maxBodyBytes), run, { peer, maxBodyBytes });
    return answer ?? (handler as Handler).call(this, request, ...rest);
  } as H;
}

/** Deno gives the client's address beside the request. Elsewhere a proxy in front puts it in a header. */
function peerOf(info: unknown): string {
  return (info as { remoteAddr?: { hostname?: string } } | undefined)?.remoteAddr?.hostname ?? '';
}

/** A framework's request has more than the standard one, such as `nextUrl`, `cookies`, `cf` and `auth`. */
function likeReal(inner: Request, real: Request): Request {
  const names = Object.keys(real);
  for (let from: unknown = real; from && from !== Object.prototype; from = Object.getPrototypeOf(from))
    names.push(...Object.getOwnPropertyNames(from));
  for (const name of new Set(names)) {
    if (name in inner && name !== 'cf') continue;
    const set = (value: unknown): unknown => Object.defineProperty(inner, name, { value, writable: true });
    Object.defineProperty(inner, name, { get: () => Reflect.get(real, name) as unknown, set, configurable: true });
  }
  return inner;
}
