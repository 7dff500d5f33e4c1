// A 2026 client gets log messages and progress on the request that caused them, and logs only if it asks for them.
import { callOwnCode } from './jsonrpc-handshake.js';
import { type Endpoint, META, exchangeOf } from './jsonrpc.js';
import { type Fields, addLayer } from '../requests/request.js';

const LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** With `setLevel`, the server keeps a level for each client, and is told to leave the filtering to this module. */
export function relayLogs(endpoint: Endpoint, options: { setLevel?: boolean } = {}): void {
  endpoint.listeners.push((message, exchange) => {
    const request = exchange?.request;
    if (!request || request.method === 'subscriptions/listen') return;
    const wanted = LEVELS.indexOf(request.envelope[`${META}logLevel`]);
    const token = (request.received['_meta'] as Fields | undefined)?.['progressToken'];
    const isWanted =
      message.method === 'notifications/message'
        ? wanted >= 0 && LEVELS.indexOf(message.params?.['level']) >= wanted
        : message.method === 'notifications/progress' &&
          token !== undefined &&
          message.params?.['progressToken'] === token;
    if (isWanted) exchange.notify(message);
  });
  if (!options.setLevel) return;
  addLayer(endpoint, 'ready', async (request, next) => {
    if (request.envelope[`${META}logLevel`] && request.method !== 'server/discover')
      await callOwnCode(exchangeOf(request), 'logging/setLevel', { level: 'debug' });
    return next();
  });
}
