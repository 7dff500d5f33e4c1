// The sessions that a bridge keeps open. Callers never share one.
import { userOf } from '../requests/caller.js';
import type { McpRequest } from '../requests/request.js';
import { handleLifetimeMs } from '../state/handles.js';
import { SseSession } from './bridge-sse.js';
import { clientOf, introduce, sayReady } from './jsonrpc-handshake.js';
import { HttpSession, NOT_PASSED } from './jsonrpc-http-session.js';
import type { Audience } from './jsonrpc-session.js';
import { joinStreams } from './jsonrpc-subscriptions.js';
import { type Exchange, exchangeOf } from './jsonrpc.js';

const IDLE_MS = 5 * 60_000;
const MAX_IDLE = 1000;
const STREAM_WAIT_MS = 1000;

/** These differ from one request of a caller to the next. Any other header may be what the server knows it by. */
const PER_REQUEST =
  /^(?:connection|date|idempotency-key|traceparent|tracestate|b3|sentry-trace|cf-ray|x-(?:request-(?:id|start)|correlation-id|amzn-trace-id|amz-cf-id|cloud-trace-context|vercel-id|azure-ref|b3-\w+)|fly-request-id)$/;

export interface PoolOptions {
  /** The path of the HTTP+SSE stream. 2026 clients come at `/mcp` in its place. */
  sse?: string;
  /** Beside `sse`: there may be a Streamable HTTP route too, which is tried first. */
  streamable?: boolean;
  /** One server or transport serves all clients, so a caller has one session, which is kept as long as it can be. */
  sharedServer?: boolean;
  /** The server asks its clients, so calls that overlap and have no handle get a session each. */
  asks?: boolean;
}

export interface Lease {
  session: HttpSession;
  /** The caller, as `keyOf` gives it. */
  key: string;
  /** The user, as the server's middleware names them at the handshake and after it. */
  users: string[];
  introduced: Promise<void>;
  ready?: Promise<void> | undefined;
  requests: Set<McpRequest>;
  /** `fresh` has served only discovery and lists, so a handle may take it over. */
  use: 'fresh' | 'shared' | 'handle';
  timer?: ReturnType<typeof setTimeout>;
}

const keys = new WeakMap<Exchange, string>();

/** Two requests are one caller's only if nothing that the server can see of them tells them apart. */
export function keyOf(exchange: Exchange): string {
  if (!keys.has(exchange))
    keys.set(exchange, JSON.stringify([exchange.http!.route.peer]) + marksOf(exchange, PER_REQUEST));
  return keys.get(exchange)!;
}

/** What stays the same in a conversation while its user gets a new token or a new address. */
export function settingOf(exchange: Exchange): string {
  return marksOf(exchange, PER_REQUEST, /^(?:authorization|cookie)$|forwarded|-ip$/);
}

function marksOf({ http, request }: Exchange, ...ignored: RegExp[]): string {
  const { url, headers } = http!.route;
  const own = Object.entries(headers).filter(([name]) => ![NOT_PASSED, ...ignored].some((each) => each.test(name)));
  return JSON.stringify([url, own.sort(), clientOf(request!)]);
}

/** The user of the message that the route last answered. */
export function lastUserOf({ http }: Exchange): string {
  return userOf(http!.reply?.caller ?? http!.route.caller);
}

export class Pool {
  readonly options: PoolOptions;
  private readonly callers = new Map<string, { leases: Set<Lease>; audience: Audience }>();
  /** The least recently used comes first. */
  private readonly idle = new Set<Lease>();

  constructor(options: PoolOptions) {
    this.options = options;
  }

  /** The newest comes first. */
  leasesOf(key: string): Lease[] {
    return [...(this.callers.get(key)?.leases ?? [])].reverse();
  }

  open(request: McpRequest): Lease {
    const exchange = exchangeOf(request);
    const session = exchange.session as HttpSession;
    const lease = { session, key: keyOf(exchange), users: [], requests: new Set(), use: 'fresh' } as unknown as Lease;
    lease.introduced = this.introduce(lease, request).catch((error: unknown) => {
      this.forget(lease);
      throw error;
    });
    this.add(lease);
    return lease;
  }

  private async introduce(lease: Lease, request: McpRequest): Promise<void> {
    const exchange = exchangeOf(request);
    const { sse, streamable } = this.options;
    const attempt = async (session: HttpSession): Promise<void> => {
      exchange.session = lease.session = Object.assign(session, { streamWaitMs: STREAM_WAIT_MS });
      await introduce(request);
      lease.users.push(lastUserOf(exchange));
    };
    const overSse = (): Promise<void> => attempt(new SseSession(exchange.endpoint, sse!));
    if (sse && !streamable) return overSse();
    return attempt(new HttpSession(exchange.endpoint)).catch((error: unknown) => {
      if (!sse || ![404, 405].includes(exchange.http!.reply?.status ?? 0)) throw error;
      return overSse();
    });
  }

  /** Ends the handshake. The stream opens first, since the server may ask something as soon as its client is ready. */
  ready(lease: Lease, exchange: Exchange): Promise<void> {
    const finish = async (): Promise<void> => {
      if (lease.session.id) await lease.session.openStream(exchange);
      await sayReady(exchange);
      lease.users.push(lastUserOf(exchange));
      this.add(lease);
      await joinStreams(exchange);
    };
    return (lease.ready ??= finish().catch((error: unknown) => {
      lease.ready = undefined;
      throw error;
    }));
  }

  private add(lease: Lease): void {
    const caller = this.callers.get(lease.key) ?? {
      leases: new Set(),
      audience: { sessions: new Set(), streams: new Map() },
    };
    this.callers.set(lease.key, caller);
    caller.leases.add(lease);
    if (lease.ready) (lease.session.audience = caller.audience).sessions.add(lease.session);
  }

  /** A handle's session follows its user, as from one token to the next. */
  async move(lease: Lease, exchange: Exchange): Promise<void> {
    this.remove(lease);
    lease.key = keyOf(exchange);
    this.add(lease);
    await joinStreams(exchange);
  }

  enter(lease: Lease, request: McpRequest): Lease {
    clearTimeout(lease.timer);
    this.idle.delete(lease);
    lease.requests.add(request);
    return lease;
  }

  leave(lease: Lease, request: McpRequest): void {
    lease.requests.delete(request);
    if (lease.requests.size > 0 || lease.use === 'handle' || !this.callers.get(lease.key)?.leases.has(lease)) return;
    const isOnly = this.options.sharedServer && lease.session.id;
    // A Streamable HTTP transport that has been closed cannot serve again.
    if (isOnly && !(lease.session instanceof SseSession)) return;
    this.idle.add(lease);
    lease.timer = setTimeout(() => void this.expire(lease), Math.min(isOnly ? Infinity : IDLE_MS, handleLifetimeMs()));
    lease.timer.unref?.();
    if (this.idle.size > MAX_IDLE) void this.close([...this.idle][0]!);
  }

  /** A session that the server gives no way to end stays in its memory, so it is better used than replaced. */
  private async expire(lease: Lease): Promise<void> {
    if (await this.close(lease)) return;
    this.add(lease);
    this.idle.add(lease);
    lease.timer = setTimeout(() => this.forget(lease), handleLifetimeMs());
    lease.timer.unref?.();
  }

  /** Makes room by ending the sessions that nothing depends on: all, or one caller's. False if that freed none. */
  async closeIdle(key?: string): Promise<boolean> {
    const leases = (key === undefined ? [...this.idle] : this.leasesOf(key)).filter((each) => this.idle.has(each));
    return (await Promise.all(leases.map((each) => this.close(each)))).includes(true);
  }

  get leases(): Lease[] {
    return [...this.callers.values()].flatMap((caller) => [...caller.leases]);
  }

  async close(lease: Lease): Promise<boolean> {
    this.remove(lease);
    const { latest } = lease.session;
    return latest ? lease.session.end(latest).catch(() => false) : true;
  }

  /** For a session that the server has already ended. */
  forget(lease: Lease): void {
    this.remove(lease);
    lease.session.hangUp();
  }

  private remove(lease: Lease): void {
    clearTimeout(lease.timer);
    this.idle.delete(lease);
    const caller = this.callers.get(lease.key);
    caller?.leases.delete(lease);
    caller?.audience.sessions.delete(lease.session);
    if (caller?.leases.size === 0) this.callers.delete(lease.key);
  }
}
