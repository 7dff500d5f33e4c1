// Finds the session for a bridged HTTP request, and sees to it that the request passes the server's own checks.
import { ANONYMOUS } from '../requests/caller.js';
import type { Fields, McpRequest } from '../requests/request.js';
import { type Lease, type Pool, keyOf } from './bridge-pool.js';
import { callOwnCode, clientOf } from './jsonrpc-handshake.js';
import { Refusal } from './jsonrpc-route.js';
import { nextId } from './jsonrpc-session.js';
import { type Exchange, type Message, META, exchangeOf, isCall } from './jsonrpc.js';

export type Next = () => Promise<Fields>;

/** What routes answer for a session that they do not know. */
export const UNKNOWN_SESSION = [400, 404, 410];
const NO_ROOM = [409, 429, 503];
const PING_MS = 1500;

/** The requests that will make their session a handle's, so that no other may join them. */
const claims = new WeakSet<McpRequest>();

/** Runs a request in its caller's session. With `isClaim`, in one that has no state and that nobody else uses. */
export async function admit(pool: Pool, request: McpRequest, next: Next, isClaim = false): Promise<Fields> {
  const exchange = exchangeOf(request);
  if (isClaim) claims.add(request);
  const reused = await enterOpen(pool, request);
  try {
    if (reused && request.method !== 'server/discover') return await inside(pool, reused, request, next);
    // A server that all clients share answers only the one that connected last.
    const isAnswered =
      reused && (await inside(pool, reused, request, async () => ({ ok: await ping(exchange) })))['ok'];
    if (isAnswered) return await next();
    if (reused) pool.forget(reused);
  } catch (error) {
    if (exchange.http!.isTaken || !(await isLost(exchange, error, [...UNKNOWN_SESSION, 401, 403]))) throw error;
    pool.forget(reused!);
  }
  // Discovery is where a client connects, so it meets the checks that only a handshake does.
  if (request.method === 'server/discover') await pool.closeIdle(keyOf(exchange));
  if (pool.options.sharedServer && pool.options.sse) await pool.closeIdle();
  return inside(pool, await enterNew(pool, request), request, next);
}

async function enterOpen(pool: Pool, request: McpRequest): Promise<Lease | undefined> {
  const fits = ({ use, requests, session }: Lease): boolean => {
    if (claims.has(request)) return use === 'fresh' && requests.size === 0;
    if (pool.options.sharedServer && session.id) return true;
    if (use === 'handle' || request.method === 'server/discover') return false;
    return ![...requests].some((other) => claims.has(other) || (session.id && clash(pool, [request, other])));
  };
  for (;;) {
    const all = pool.leasesOf(keyOf(exchangeOf(request)));
    const lease = all.find((each) => each.users.length > 0 && fits(each));
    if (lease) return pool.enter(lease, request);
    const opening = all.find((each) => each.users.length === 0 && fits(each));
    if (!opening) return undefined;
    await opening.introduced.catch(() => {});
  }
}

/** What a server sends on its session's stream names no call. It must not reach the client of another. */
function clash({ options }: Pool, requests: McpRequest[]): boolean {
  const mayHear = (request: McpRequest): unknown => {
    const { elicitation, sampling, roots } = clientOf(request)['capabilities'] as Fields;
    return request.envelope[`${META}logLevel`] ?? (options.asks && (elicitation ?? sampling ?? roots));
  };
  return requests.every(({ method, requestState }) => isCall(method) && !requestState) && requests.some(mayHear);
}

/** Where the server has no room, a known user makes do with a session that they have, and idle ones make way. */
async function enterNew(pool: Pool, request: McpRequest, isRetry = false): Promise<Lease> {
  const lease = pool.enter(pool.open(request), request);
  try {
    await lease.introduced;
    const isDisplaced = ({ use, requests }: Lease): boolean => use !== 'handle' && requests.size === 0;
    if (pool.options.sharedServer && lease.session.id)
      pool.leases.filter(isDisplaced).forEach((each) => pool.forget(each));
    return lease;
  } catch (error) {
    if (!NO_ROOM.includes(exchangeOf(request).http!.reply?.status ?? 0)) throw error;
    const own = pool.leasesOf(lease.key).find(({ users: [user = ANONYMOUS] }) => user !== ANONYMOUS);
    if (own && !claims.has(request) && request.method !== 'server/discover') return pool.enter(own, request);
    if (isRetry || !(await pool.closeIdle())) throw error;
    return enterNew(pool, request, true);
  }
}

/** Runs a request that has entered a lease, and leaves it. */
export async function inside(pool: Pool, lease: Lease, request: McpRequest, next: Next): Promise<Fields> {
  const exchange = exchangeOf(request);
  const http = exchange.http!;
  const isClaim = claims.has(request);
  if (exchange.session !== lease.session) delete http.reply;
  [exchange.session, exchange.user] = [lease.session, lease.users[0]!];
  if (lease.use === 'fresh' && !isClaim && !/\/(?:list|discover)$/.test(request.method)) lease.use = 'shared';
  try {
    if (request.method !== 'server/discover') await pool.ready(lease, exchange);
    if (!http.reply && (isClaim || request.method === 'subscriptions/listen')) await ping(exchange);
    const result = await next();
    // What the bridge answers by itself has yet to meet the server's checks.
    if (!http.reply) await ping(exchange);
    return result;
  } finally {
    pool.leave(lease, request);
  }
}

/**
 * Throws if the route turns this request's caller away. The server need not know the method, and some never answer it:
 * false says that the route took the ping and no answer came.
 */
export async function ping(exchange: Exchange): Promise<boolean> {
  const [http, id] = [exchange.http!, nextId()];
  delete http.reply;
  const isAccepted = (): boolean => (http.reply?.status ?? Infinity) < 300;
  let isAnswered = true;
  const timer = setInterval(() => {
    if (!isAccepted()) return;
    isAnswered = false;
    exchange.session.hangUp(id);
  }, PING_MS);
  try {
    await callOwnCode(exchange, 'ping', {}, { id });
  } catch (error) {
    if (error instanceof Refusal || !(isAccepted() || (error as Message['error'])?.code === -32601)) throw error;
  } finally {
    clearInterval(timer);
  }
  return isAnswered;
}

/** Whether a request failed because the server has ended its session. A ping then fails too. */
export async function isLost(exchange: Exchange, error: unknown, statuses: number[]): Promise<boolean> {
  const http = exchange.http!;
  const { reply } = http;
  const isTurnedAway = (failure: unknown): boolean =>
    statuses.includes(failure instanceof Refusal ? failure.status : (http.reply?.status ?? 0));
  if (!exchange.session.id || !isTurnedAway(error)) return false;
  const isGone = await ping(exchange).then(() => false, isTurnedAway);
  if (reply) http.reply = reply;
  return isGone;
}
