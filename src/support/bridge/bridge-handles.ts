// Lets each handle stand for one session of a bridged server. The handle says nothing of the session's id.
import { ANONYMOUS } from '../requests/caller.js';
import { type Fields, type McpRequest, currentRequest, toolError } from '../requests/request.js';
import { onShutdown } from '../serving/shutdown.js';
import { type HandleOptions, enableHandles, onHandleCreated, onHandleExpired } from '../state/handles.js';
import { memoryStore } from '../state/memory-store.js';
import { currentState } from '../state/state.js';
import { type Next, UNKNOWN_SESSION, admit, inside, isLost, ping } from './bridge-admit.js';
import { type Compared, answerIfAlike, isCompared } from './bridge-compare.js';
import { type Lease, type Pool, keyOf, lastUserOf, settingOf } from './bridge-pool.js';
import { pathOf } from './jsonrpc-route.js';
import type { Session } from './jsonrpc-session.js';
import { type Endpoint, type Exchange, exchangeOf } from './jsonrpc.js';

export function bridgeHandles(
  endpoint: Endpoint,
  pool: Pool,
  options: Omit<HandleOptions, 'store'>,
  compared: Compared = [],
): void {
  const { argument = 'handle', createTool = 'create_handle', tools } = options;
  const byHandle = new Map<unknown, Lease>();
  /** Those in which a tool has run, each with the setting of its last call. */
  const used = new WeakMap<Lease, string>();
  const expired = (): Fields =>
    toolError(`This handle is unknown or has expired, and its state is gone. Call ${createTool} to get a new one.`);
  // The server's own handler of a signal finds its sessions open, as it would with 2025 clients.
  let isStopping = false;
  const markStopping = (): unknown => (isStopping = true);

  enableHandles(endpoint, { ...options, store: memoryStore });
  onHandleCreated((handle) => {
    const exchange = exchangeOf(currentRequest()!);
    if (exchange?.endpoint !== endpoint) return;
    const lease = pool.leasesOf(keyOf(exchange)).find(({ session }) => session === exchange.session);
    if (lease) byHandle.set(handle, Object.assign(lease, { use: 'handle' }));
    isStopping = false;
    onShutdown(markStopping);
  });
  onHandleExpired(async (handle) => {
    const lease = byHandle.get(handle);
    if (lease && byHandle.delete(handle) && !isStopping) await pool.close(lease);
  });

  endpoint.admit = (request, next): Promise<Fields> => {
    const { name, arguments: args } = request.params as { name?: string; arguments?: Fields };
    if (request.method !== 'tools/call') return admit(pool, request, next);
    const lease = tools === 'all' || tools.includes(name!) ? byHandle.get(args?.[argument]) : undefined;
    const isHere = lease && name !== createTool && routeOf(lease.session.latest!) === routeOf(exchangeOf(request));
    return isHere ? resume(lease, request, next) : admit(pool, request, next, name === createTool);
  };
  // The store may know a handle that belongs to another route, or whose session is lost.
  endpoint.inSession = async (request, next): Promise<Fields> => {
    const [handle, exchange] = [currentState()?.handle, exchangeOf(request)];
    if (isCompared(compared, request)) return answerIfAlike(request, next, () => conversationsOf(exchange));
    if (!handle) return next();
    const lease = byHandle.get(handle);
    if (lease?.session !== exchange.session) return expired();
    if (compared.length > 0) used.set(lease, settingOf(exchange));
    return next();
  };

  function conversationsOf(exchange: Exchange): Session[] {
    const [key, user, setting] = [keyOf(exchange), lastUserOf(exchange), settingOf(exchange)];
    const isOwn = (lease: Lease): boolean => lease.key === key || (user !== ANONYMOUS && lease.users.includes(user));
    return [...byHandle.values()]
      .filter((each) => used.get(each) === setting && isOwn(each))
      .map(({ session }) => session);
  }

  async function resume(lease: Lease, request: McpRequest, next: Next): Promise<Fields> {
    const exchange = exchangeOf(request);
    try {
      return await inside(pool, pool.enter(lease, request), request, () => identify(pool, lease, exchange).then(next));
    } catch (error) {
      // What a stranger is told says nothing of the owner's session.
      const isOwner = lease.key === keyOf(exchange);
      if (!(await isLost(exchange, error, isOwner ? UNKNOWN_SESSION : [404]))) throw error;
      if (isOwner && byHandle.delete((request.received['arguments'] as Fields)[argument])) pool.forget(lease);
      return expired();
    }
  }
}

/** Only the server's middleware can say whether other credentials are the same user's. */
async function identify(pool: Pool, lease: Lease, exchange: Exchange): Promise<void> {
  if (lease.key === keyOf(exchange)) return;
  const { latest } = lease.session;
  await ping(exchange).finally(() => (lease.session.latest = latest));
  const user = lastUserOf(exchange);
  if (lease.users.includes(user)) await pool.move(lease, exchange);
  else exchange.user = user;
}

function routeOf({ http }: Exchange): string {
  return pathOf(http!.route.url);
}
