// What 2026-07-28 adds to results. 2025 clients get none of it, since they reject an empty result that has more.
import { introductionOf } from './jsonrpc-handshake.js';
import { type Endpoint, type Message, META, exchangeOf } from './jsonrpc.js';
import { type Fields, addLayer } from '../requests/request.js';

/** A 2025 client gets this code, and a 2026 client gets -32602 in its place. */
export const RESOURCE_NOT_FOUND = -32002;

const CACHEABLE = /^(?:server\/discover|(?:tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

/** Adds `resultType`, `serverInfo` and the cache fields. A result that has its own keeps them. */
export function addResultFields(endpoint: Endpoint): void {
  endpoint.finish = (response, request): Message => {
    const { error, result = {} } = response;
    if (error) return error.code === RESOURCE_NOT_FOUND ? { ...response, error: { ...error, code: -32602 } } : response;
    const serverInfo = introductionOf(exchangeOf(request))['serverInfo'];
    const isCacheable = CACHEABLE.test(request.method) && result['resultType'] !== 'input_required';
    return {
      ...response,
      result: {
        resultType: 'complete',
        ...(isCacheable && { ttlMs: 0, cacheScope: 'private' }),
        ...result,
        _meta: { [`${META}serverInfo`]: serverInfo, ...(result['_meta'] as Fields | undefined) },
      },
    };
  };
}

/** Lets a 2026 client keep these lists for a while. Name only lists that never change. */
export function cacheLists(endpoint: Endpoint, ttlMs: number, methods: string[]): void {
  addLayer(endpoint, 'handshake', async (request, next) =>
    methods.includes(request.method) ? { ttlMs, ...(await next()) } : next(),
  );
}
