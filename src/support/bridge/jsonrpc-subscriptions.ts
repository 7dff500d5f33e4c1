// A 2026 client hears of changes on a `subscriptions/listen` stream. For as long as one is open, the server's own
// code sees a client that has subscribed, and what it sends that client is passed on.
import { callOwnCode } from './jsonrpc-handshake.js';
import { type Endpoint, type Exchange, type Message, META, exchangeOf } from './jsonrpc.js';
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';

const MAX_STREAMS = 1024;
const LISTS = ['tools', 'prompts', 'resources'];

interface Filter extends Fields {
  resourceSubscriptions?: string[];
}

function wants(filter: Filter, { method, params }: Message): boolean {
  if (method === 'notifications/resources/updated')
    return filter.resourceSubscriptions?.includes(params?.['uri'] as string) ?? false;
  return LISTS.some((list) => method === `notifications/${list}/list_changed` && filter[`${list}ListChanged`]);
}

export function enableSubscriptions(endpoint: Endpoint): void {
  const streams = new Map<Exchange, Filter>();
  const send = (stream: Exchange, { method = '', params }: Message): void => {
    const _meta = { ...(params?.['_meta'] as Fields | undefined), [`${META}subscriptionId`]: stream.id };
    stream.notify({ jsonrpc: '2.0', method, params: { ...params, _meta } });
  };

  // Over HTTP each stream is a client of its own. On stdio they all belong to the one client.
  endpoint.listeners.push((message, from) => {
    for (const [stream, filter] of streams)
      if ((!stream.http || stream === from) && wants(filter, message)) send(stream, message);
  });

  endpoint.listen = async (request): Promise<Fields> => {
    const stream = exchangeOf(request);
    if (streams.size >= MAX_STREAMS) throw rpcError(-32603, 'Too many subscriptions');
    await stream.http?.openStream();
    const filter = await subscribe(endpoint, request);
    send(stream, { method: 'notifications/subscriptions/acknowledged', params: { notifications: filter } });
    streams.set(stream, filter);
    if (!stream.signal.aborted) await new Promise((resolve) => stream.signal.addEventListener('abort', resolve));
    streams.delete(stream);
    for (const uri of filter.resourceSubscriptions ?? []) {
      // Without sessions, the server's one list of subscriptions is every client's.
      const isShared = !stream.http?.sessionId;
      const isWatched = [...streams.values()].some((other) => other.resourceSubscriptions?.includes(uri));
      if (!isShared || !(isWatched || stream.http))
        await callOwnCode(stream, 'resources/unsubscribe', { uri }).catch(() => {});
    }
    return { _meta: { [`${META}subscriptionId`]: stream.id } };
  };
}

/** The part of the client's filter that the server honours. */
async function subscribe(endpoint: Endpoint, request: McpRequest): Promise<Filter> {
  const stream = exchangeOf(request);
  const asked = (request.params['notifications'] ?? {}) as Filter;
  const offered = ((stream.introduction ?? endpoint.introduction)?.['capabilities'] ?? {}) as Record<string, Fields>;
  const lists = LISTS.filter((list) => asked[`${list}ListChanged`] === true && offered[list]);
  const filter: Filter = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
  if (!Array.isArray(asked.resourceSubscriptions)) return filter;
  filter.resourceSubscriptions = [];
  for (const uri of asked.resourceSubscriptions) {
    await callOwnCode(stream, 'resources/subscribe', { uri }).then(
      () => filter.resourceSubscriptions!.push(uri),
      // A server with no branch for it tells of every change.
      ({ code }: { code?: number }) => code === -32601 && filter.resourceSubscriptions!.push(uri),
    );
  }
  return filter;
}
