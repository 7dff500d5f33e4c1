// A 2026 client hears of changes on a `subscriptions/listen` stream. For as long as one is open, the server's own
// code sees a client that has subscribed, and what it sends that caller's sessions is passed on.
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';
import { onShutdown } from '../serving/shutdown.js';
import { type Filter, LISTS, acknowledgement, endOfStream, wants, withSubscriptionId } from './jsonrpc-filter.js';
import { callOwnCode, capabilitiesOf } from './jsonrpc-handshake.js';
import { Refusal } from './jsonrpc-route.js';
import type { Audience, Session } from './jsonrpc-session.js';
import { type Endpoint, type Exchange, type Message, exchangeOf } from './jsonrpc.js';

const MAX_STREAMS = 1024;
/** A change that is sent to every session reaches them all within this time. */
const BROADCAST_MS = 25;

const bursts = new WeakMap<Audience, Map<string, Map<Session, number>>>();

export function enableSubscriptions(endpoint: Endpoint): void {
  let count = 0;
  endpoint.listeners.push((message, _exchange, session) => hear(message, session));
  endpoint.listen = async (request): Promise<Fields> => {
    if (count >= MAX_STREAMS) throw rpcError(-32603, 'Too many subscriptions');
    count++;
    return listen(request).finally(() => count--);
  };
}

function hear(message: Message, session: Session): void {
  const { audience } = session;
  const announce = (): void => {
    for (const [stream, filter] of audience.streams)
      if (wants(filter, message)) stream.notify(withSubscriptionId(stream.id, message));
  };
  if (![...audience.streams.values()].some((filter) => wants(filter, message))) return;
  if (audience.sessions.size === 1) return announce();
  // A caller with several sessions hears once what was sent to each of them.
  const [key, pending] = [JSON.stringify(message), bursts.get(audience) ?? new Map<string, Map<Session, number>>()];
  const counts = pending.get(key) ?? new Map<Session, number>();
  const flush = (): void => {
    pending.delete(key);
    for (let left = Math.max(...counts.values()); left > 0; left--) announce();
  };
  if (counts.size === 0) setTimeout(flush, BROADCAST_MS);
  bursts.set(audience, pending.set(key, counts.set(session, (counts.get(session) ?? 0) + 1)));
}

async function listen(request: McpRequest): Promise<Fields> {
  const stream = exchangeOf(request);
  const { session, signal } = stream;
  const { audience } = session;
  // Without a stream, a server can still announce a change in its reply to another of this caller's requests.
  const canHear = (await session.openStream(stream)) || Boolean(session.id && stream.endpoint.isBridge);
  const filter = await subscribe(request);
  const uris = filter.resourceSubscriptions ?? [];
  for (const other of audience.sessions) if (other !== session) await tell(other, stream, 'resources/subscribe', uris);
  const isEmpty = !canHear || (uris.length === 0 && !LISTS.some((list) => filter[`${list}ListChanged`]));
  stream.notify(acknowledgement(stream.id, isEmpty ? {} : filter));
  if (isEmpty) return endOfStream(stream.id);

  audience.streams.set(stream, filter);
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => (end = (): void => resolve()));
  const forget = onShutdown(end);
  session.onStreamEnd.add(end);
  signal.addEventListener('abort', end);
  if (!signal.aborted) await ended;
  forget();
  session.onStreamEnd.delete(end);
  audience.streams.delete(stream);

  // Without sessions, the server's one list of subscriptions is every client's.
  const unwatched = stream.http && !session.id ? [] : uris.filter((uri) => !watchedBy(audience).includes(uri));
  if (signal.aborted)
    for (const each of audience.sessions) await tell(each, stream, 'resources/unsubscribe', unwatched);
  return endOfStream(stream.id);
}

function watchedBy({ streams }: Audience): string[] {
  return [...new Set([...streams.values()].flatMap((filter: Filter) => filter.resourceSubscriptions ?? []))];
}

/** Subscribes a new session to what its caller is listening for. */
export function joinStreams(exchange: Exchange): Promise<void> {
  return tell(exchange.session, exchange, 'resources/subscribe', watchedBy(exchange.session.audience));
}

async function tell(session: Session, exchange: Exchange, method: string, uris: string[]): Promise<void> {
  for (const uri of uris) await callOwnCode(exchange, method, { uri }, { session }).catch(() => {});
}

/** The part of the client's filter that the server honours. */
async function subscribe(request: McpRequest): Promise<Filter> {
  const stream = exchangeOf(request);
  const asked = (request.params['notifications'] ?? {}) as Filter;
  const lists = LISTS.filter((list) => asked[`${list}ListChanged`] === true && capabilitiesOf(stream)[list]);
  const filter: Filter = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
  if (!Array.isArray(asked.resourceSubscriptions)) return filter;
  filter.resourceSubscriptions = [];
  for (const uri of new Set(asked.resourceSubscriptions)) {
    try {
      await callOwnCode(stream, 'resources/subscribe', { uri });
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // A server with no branch for it tells of every change.
      if ((error as Message['error'])?.code !== -32601) continue;
    }
    filter.resourceSubscriptions.push(uri);
  }
  return filter;
}
