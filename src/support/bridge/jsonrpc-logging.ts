// A 2026 client gets log messages and progress on the request that caused them, and logs only if it asks for them.
import { type Fields, addLayer } from '../requests/request.js';
import { callOwnCode, capabilitiesOf } from './jsonrpc-handshake.js';
import { Refusal } from './jsonrpc-route.js';
import type { Session } from './jsonrpc-session.js';
import { type Endpoint, META, exchangeOf } from './jsonrpc.js';

const LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** With `setLevel`, the server keeps a level for each client, and is told the lowest that a request has asked for. */
export function relayLogs(endpoint: Endpoint, options: { setLevel?: boolean } = {}): void {
  endpoint.listeners.push(({ method, params }, exchange) => {
    const round = exchange?.round ?? exchange;
    if (!round?.request || round.request.method === 'subscriptions/listen') return;
    const wanted = LEVELS.indexOf(round.request.envelope[`${META}logLevel`]);
    if (method === 'notifications/message' && wanted >= 0 && LEVELS.indexOf(params?.['level']) >= wanted)
      round.notify({ jsonrpc: '2.0', method, params });
    const progressToken = (round.request.received['_meta'] as Fields | undefined)?.['progressToken'];
    const isOwn = progressToken !== undefined && params?.['progressToken'] === exchange?.sentAs;
    if (method === 'notifications/progress' && isOwn)
      round.notify({ jsonrpc: '2.0', method, params: { ...params, progressToken } });
  });
  if (!options.setLevel) return;
  const lowest = new WeakMap<Session, number>();
  addLayer(endpoint, 'ready', (request, next) => {
    const exchange = exchangeOf(request);
    const level = request.envelope[`${META}logLevel`];
    const isLower = LEVELS.includes(level) && LEVELS.indexOf(level) < (lowest.get(exchange.session) ?? Infinity);
    if (!isLower || request.method === 'server/discover' || !capabilitiesOf(exchange)['logging']) return next();
    const told = callOwnCode(exchange, 'logging/setLevel', { level }).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
    });
    return told.then(() => lowest.set(exchange.session, LEVELS.indexOf(level))).then(next);
  });
}
