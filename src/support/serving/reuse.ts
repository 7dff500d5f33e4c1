// A session built its tools once. Building them all for each 2026 request would cost more than the call, so a caller's
// next call gets the server of their last one. Any request can still go to any replica, which builds its own.
import type { McpServer, Server } from '@modelcontextprotocol/server';
import { type Fields, callerOf, usedUp } from '../requests/request.js';
import { headersOf, userOf } from '../requests/caller.js';
import type { BuildServer, ModernOptions } from './modern.js';
import { onShutdown } from './shutdown.js';

const MAX_IDLE_SERVERS = 64;
const MAX_AGE_MS = 60_000;
/** A client that comes anew gets a new server, as it did with a new session. */
const FRESH_STARTS = ['server/discover', 'tools/list'];
const PER_MESSAGE =
  /^(?:mcp-(?:method|name|param-.*)|content-length|baggage|cf-ray)$|trace|(?:request|correlation)-?id/;

interface Kept {
  key: string;
  server: McpServer | Server;
  /** Runs the server's own `onclose`. */
  retire(): void;
}

/** The one that has waited longest comes first. */
const idle = new Set<Kept>();

/** For the option of `serveModern` that has this name. */
export async function reuse(request: Request, build: BuildServer, options: ModernOptions): Promise<McpServer | Server> {
  const method = request.headers.get('mcp-method');
  const isFreshStart = FRESH_STARTS.includes(method ?? '');
  if (!isFreshStart && method !== 'tools/call') return build();
  const key = keyOf(request, options);
  for (const kept of idle) {
    if (kept.key !== key) continue;
    idle.delete(kept);
    if (!isFreshStart) return kept.server;
    kept.retire();
  }
  return keep(key, await build());
}

/** All of a request that a factory may have been given. */
function keyOf(request: Request, { authInfo, parsedBody, context }: ModernOptions): string {
  const meta = (parsedBody as { params?: { _meta?: Fields } } | undefined)?.params?._meta;
  return JSON.stringify([
    request.url,
    headersOf(request).filter(([name]) => !PER_MESSAGE.test(name)),
    userOf(callerOf(request, authInfo)),
    (context as { socket?: { remoteAddress?: string } } | undefined)?.socket?.remoteAddress,
    meta?.['io.modelcontextprotocol/clientInfo'],
    meta?.['io.modelcontextprotocol/clientCapabilities'],
  ]);
}

function keep(key: string, server: McpServer | Server): McpServer | Server {
  const inner = 'server' in server ? server.server : server;
  const { onclose } = inner;
  let isOld = false;
  let finished: object | undefined;
  const kept: Kept = {
    key,
    server,
    retire() {
      clearTimeout(timer);
      forget();
      try {
        onclose?.();
      } catch (error) {
        console.error('The clean-up of a server failed:', error);
      }
    },
  };
  function expire(): void {
    isOld = true;
    if (idle.delete(kept)) kept.retire();
    else forget();
  }
  const timer = setTimeout(expire, MAX_AGE_MS);
  timer.unref?.();
  const forget = onShutdown(expire);

  // A call that was cancelled, or that waits for an answer, may still be using the server.
  for (const method of [...FRESH_STARTS, 'tools/call']) {
    inner.use(method as 'tools/call', async (request, ctx, next) => {
      const connection = inner.transport;
      const result = await next(request, ctx);
      if (((result as Fields)['resultType'] ?? 'complete') === 'complete') finished = connection;
      return result;
    });
  }
  inner.onclose = (): void => {
    if (!finished || usedUp.has(finished) || isOld) return kept.retire();
    finished = undefined;
    if (idle.add(kept).size <= MAX_IDLE_SERVERS) return;
    const [oldest] = idle;
    idle.delete(oldest!);
    oldest!.retire();
  };
  return server;
}
