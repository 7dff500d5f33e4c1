// Finds the session for a bridged HTTP request, and sees to it that the request passes the server's own checks.
import { ANONYMOUS } from '../requests/caller.js';
import { type Fields, type McpRequest, currentRequest, toolError } from '../requests/request.js';
import { onShutdown } from '../serving/shutdown.js';
import { type HandleOptions, enableHandles, onHandleCreated, onHandleExpired } from '../state/handles.js';
import { memoryStore } from '../state/memory-store.js';
import { type Lease, Pool, type PoolOptions, keyOf, lastUserOf } from './bridge-pool.js';
import { type BridgeOptions, createBridge } from './bridge.js';
import { callOwnCode, clientOf } from './jsonrpc-handshake.js';
import { Refusal, pathOf } from './jsonrpc-route.js';
import { type Endpoint, type Exchange, META, exchangeOf, isCall } from './jsonrpc.js';

export interface HttpBridgeOptions extends BridgeOptions, PoolOptions {
  /** The tools that use what the server keeps for a session. Each handle stands for one session. */
  handles?: Omit<HandleOptions, 'store'>;
  /** The server asks its clients. Calls that run side by side without a handle then get a session each. */
  asks?: boolean;
  maxBodyBytes?: number;
}

export interface HttpBridge {
  endpoint: Endpoint;
  pool: Pool;
}

type Next = () => Promise<Fields>;

/** What routes answer for a session that they do not know. */
const UNKNOWN_SESSION = [400, 404, 410];
const NO_ROOM = [409, 429, 503];

export function createHttpBridge(options: HttpBridgeOptions): HttpBridge {
  const endpoint = createBridge(options);
  const pool = new Pool(options);
  const { argument = 'handle', createTool = 'create_handle', tools = [] } = options.handles ?? {};
  const byHandle = new Map<unknown, Lease>();
  const leases = new WeakMap<McpRequest, Lease>();
  let isWatchingShutdown = false;

  endpoint.isSameCaller = (a, b): boolean => keyOf(a) === keyOf(b);
  endpoint.inSession = (_request, next): Promise<Fields> => next();
  endpoint.admit = (request, next): Promise<Fields> => {
    if (!isWatchingShutdown) onShutdown(() => pool.closeAll());
    isWatchingShutdown = true;
    const { name, arguments: args } = request.params as { name?: string; arguments?: Fields };
    if (request.method !== 'tools/call' || !options.handles) return withoutHandle(request, next);
    if (name === createTool) return withoutHandle(request, next, true);
    const lease = tools === 'all' || tools.includes(name!) ? byHandle.get(args?.[argument]) : undefined;
    const isHere = lease && urlOf(lease.session.latest!) === urlOf(exchangeOf(request));
    return isHere ? withHandle(request, lease, next) : withoutHandle(request, next);
  };

  if (options.handles) {
    enableHandles(endpoint, { ...options.handles, store: memoryStore });
    onHandleCreated((handle) => {
      const lease = leases.get(currentRequest()!);
      if (lease) byHandle.set(handle, Object.assign(lease, { use: 'handle' }));
    });
    onHandleExpired(async (handle) => {
      const lease = byHandle.get(handle);
      if (lease && byHandle.delete(handle)) await pool.close(lease);
    });
  }
  return { endpoint, pool };

  async function withHandle(request: McpRequest, lease: Lease, next: Next): Promise<Fields> {
    const exchange = exchangeOf(request);
    try {
      return await inside(lease, request, async () => {
        if (lease.key === keyOf(exchange)) return next();
        await ping(exchange);
        const user = lastUserOf(exchange);
        if (lease.users.includes(user)) await pool.move(lease, exchange);
        else exchange.user = user;
        return next();
      });
    } catch (error) {
      const isGone = lease.key === keyOf(exchange) || exchange.http!.reply?.status === 404;
      if (!isGone || !(await isLost(exchange, error, UNKNOWN_SESSION))) throw error;
      const text = `This handle has expired, and its state is gone. Call ${createTool} to get a new one.`;
      return toolError(text);
    }
  }

  async function withoutHandle(request: McpRequest, next: Next, isForHandle = false): Promise<Fields> {
    const exchange = exchangeOf(request);
    const reused = await reusable(request, isForHandle);
    try {
      if (reused) return await inside(reused, request, next, isForHandle);
    } catch (error) {
      if (exchange.round || !(await isLost(exchange, error, [...UNKNOWN_SESSION, 401, 403]))) throw error;
      pool.forget(reused!);
    }
    // Discovery is where a client connects, so it passes the checks that only a handshake meets.
    if (request.method === 'server/discover') await pool.closeIdle(keyOf(exchange));
    if (options.sharedServer && options.sse) await pool.closeIdle();
    return inside(await opened(request, isForHandle), request, next, isForHandle);
  }

  async function reusable(request: McpRequest, isForHandle: boolean): Promise<Lease | undefined> {
    const fits = (lease: Lease): boolean => {
      if (isForHandle) return lease.use === 'fresh' && lease.requests.size === 0;
      if (options.sharedServer && lease.session.id) return true;
      if (lease.use === 'handle' || request.method === 'server/discover') return false;
      return ![...lease.requests].some((other) => isClaim(other) || (lease.session.id && clash(request, other)));
    };
    for (;;) {
      const all = pool.leasesOf(keyOf(exchangeOf(request)));
      const opening = all.find((lease) => lease.users.length === 0);
      if (!opening) return all.find(fits);
      await opening.introduced.catch(() => {});
    }
  }

  function isClaim({ method, params }: McpRequest): boolean {
    return options.handles !== undefined && method === 'tools/call' && params['name'] === createTool;
  }

  /** What a server sends on its session's stream names no call. It must not reach the client of another. */
  function clash(...requests: McpRequest[]): boolean {
    const mayHear = (request: McpRequest): unknown => {
      const { elicitation, sampling, roots } = clientOf(request)['capabilities'] as Fields;
      return request.envelope[`${META}logLevel`] ?? (options.asks && (elicitation ?? sampling ?? roots));
    };
    return requests.every(({ method, requestState }) => isCall(method) && !requestState) && requests.some(mayHear);
  }

  /** Where the server has no room, sessions that nothing depends on make way. */
  async function opened(request: McpRequest, isForHandle: boolean, isRetry = false): Promise<Lease> {
    const exchange = exchangeOf(request);
    const lease = pool.open(request, 'fresh');
    pool.enter(lease, request);
    try {
      await lease.introduced;
      return lease;
    } catch (error) {
      if (!NO_ROOM.includes(exchange.http!.reply?.status ?? 0)) throw error;
      const own = pool.leasesOf(lease.key).find(({ users }) => users[0] !== undefined && users[0] !== ANONYMOUS);
      if (own && !isForHandle && request.method !== 'server/discover') return own;
      if (isRetry || !(await pool.closeIdle())) throw error;
      return opened(request, isForHandle, true);
    }
  }

  async function inside(lease: Lease, request: McpRequest, next: Next, isForHandle = false): Promise<Fields> {
    const exchange = exchangeOf(request);
    const isNew = exchange.session === lease.session;
    pool.enter(lease, request);
    leases.set(request, lease);
    [exchange.session, exchange.user] = [lease.session, lease.users[0]!];
    if (!isNew) delete exchange.http!.reply;
    if (lease.use === 'fresh' && !isForHandle && !/\/(?:list|discover)$/.test(request.method)) lease.use = 'shared';
    try {
      if (request.method !== 'server/discover') await pool.ready(lease, exchange);
      if (!exchange.http!.reply && (isForHandle || request.method === 'subscriptions/listen')) await ping(exchange);
      const result = await next();
      // What the bridge answers by itself has yet to meet the server's checks.
      if (!exchange.http!.reply) await ping(exchange);
      return result;
    } finally {
      pool.leave(lease, request);
    }
  }
}

function urlOf({ http }: Exchange): string {
  return pathOf(http!.route.url);
}

/** Throws if the route turns this request's caller away. The server need not know the method. */
async function ping(exchange: Exchange): Promise<void> {
  await callOwnCode(exchange, 'ping', {}).catch((error: { code?: number }) => {
    if (error instanceof Refusal || (exchange.http!.reply!.status >= 300 && error.code !== -32601)) throw error;
  });
}

/** Whether a request failed because the server has ended its session. A ping then fails too. */
async function isLost(exchange: Exchange, error: unknown, statuses: number[]): Promise<boolean> {
  const http = exchange.http!;
  const { reply } = http;
  const isTurnedAway = (failure: unknown): boolean =>
    statuses.includes(failure instanceof Refusal ? failure.status : (http.reply?.status ?? 0));
  if (!exchange.session.id || !isTurnedAway(error)) return false;
  const isGone = await ping(exchange).then(() => false, isTurnedAway);
  if (reply) http.reply = reply;
  return isGone;
}
