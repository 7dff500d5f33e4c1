// Commands to the Redis or Valkey that replicas share, at MCP_STATE_URL.
import { randomUUID } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import { setTimeout as sleep } from 'node:timers/promises';
import { StoreError } from '../requests/request.js';
import { sendToPrimary } from './redis-nodes.js';

const PATIENCE_MS = 3000;
const RETRY_MS = 100;
const MAX_ATTEMPT_MS = 5000;

export type Command = (string | number)[];

/** A command whose answer is lost is sent again, so it must do no harm when it runs twice. */
export async function redis(command: Command, patienceMs = PATIENCE_MS): Promise<unknown> {
  // Counted in attempts too, since a tool may have blocked this process for all that time.
  for (let attempt = 1, start = Date.now(); ; attempt++) {
    try {
      return await sendToPrimary(command.map(String), Math.min(attempt * 1000, MAX_ATTEMPT_MS));
    } catch (error) {
      if (error instanceof StoreError) throw error;
      if (attempt > 1 && Date.now() - start > patienceMs)
        throw new StoreError(`The server cannot reach its state store (${(error as Error).message}).`, 'not-run');
      await sleep(RETRY_MS);
    }
  }
}

const REDEEM = `
  local first = redis.call('GET', KEYS[1])
  if not first then redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
  return first or ARGV[1]`;

/** Lets a `requestState` be used once among all replicas. */
export const redeemInRedis = needingSecret(async (id: string, lifetimeMs: number): Promise<boolean> => {
  const token = randomUUID();
  return (await redis(['EVAL', REDEEM, 1, `mcp:redeemed:${id}`, token, lifetimeMs])) === token;
});

/** Checked when the server starts to listen, by which time it has loaded its `.env`. */
function needingSecret<T>(value: T): T {
  subscribe('tracing:net.server.listen:asyncStart', () => {
    if ((process.env['MCP_STATE_SECRET'] ?? '').length >= 32) return;
    console.error(
      'MCP_STATE_SECRET must be set to the same 32 or more characters on every replica, or a call that asks a question ' +
        'cannot go on at another. Make one with: openssl rand -hex 32',
    );
    process.exit(1);
  });
  return value;
}
