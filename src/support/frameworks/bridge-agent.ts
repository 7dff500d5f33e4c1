// Puts a bridge in front of what `McpAgent.serve` returns. A Worker may not keep a stream from one request to the next,
// so each 2026 request has a session of its own, which ends with it.
import { bridgeFetch } from '../bridge/bridge-fetch.js';
import type { Endpoint } from '../bridge/jsonrpc.js';

export function bridgeAgent<Handler extends { fetch: unknown }>(handler: Handler): Handler {
  const fetch = (...args: unknown[]): unknown =>
    bridgeFetch(handler.fetch as (...args: unknown[]) => unknown, { use: [endAfterAnswer] }).apply(handler, args);
  return { ...handler, fetch };
}

function endAfterAnswer(endpoint: Endpoint): void {
  const answer = endpoint.answer!;
  endpoint.answer = (message, exchange) =>
    answer(message, exchange).finally(() => exchange.session.end(exchange).catch(() => {}));
}
