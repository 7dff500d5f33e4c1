// Keeps idempotency keys in Redis or Valkey, so that a repeat may reach any replica.
import { randomUUID } from 'node:crypto';
import { type Call, type KeyStore, keyLifetimeMs } from '../state/idempotency.js';
import { redis } from './redis.js';

/** A replica renews this while it runs a call, so that the others can tell when it has died. */
const LEASE_MS = 5000;
const SETTLE_PATIENCE_MS = 30_000;

// KEYS: the call, its lease. ARGV: the claim as JSON, its lifetime, the finished call.
const CLAIM = `
  local earlier = redis.call('GET', KEYS[1])
  if earlier and earlier ~= ARGV[1] then return { earlier, redis.call('EXISTS', KEYS[2]) } end
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  redis.call('SET', KEYS[2], '', 'PX', ${LEASE_MS})`;
const RENEW = `redis.call('SET', KEYS[2], '', 'PX', ${LEASE_MS})`;
const KEEP = `redis.call('SET', KEYS[1], ARGV[3], 'PX', ARGV[2])`;
const FREE = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

const running = new Map<string, { claim: string; renewal: NodeJS.Timeout }>();

/** `name` keeps this server's keys apart from those of others that use the same Redis. */
export function redisKeys(name: string): KeyStore {
  const run = (script: string, id: string, claim: string, patienceMs?: number, call = ''): Promise<unknown> => {
    const keys = [`mcp:{${name}}:call:${id}`, `mcp:{${name}}:calling:${id}`];
    return redis(['EVAL', script, 2, ...keys, claim, keyLifetimeMs(), call], patienceMs);
  };
  return {
    async claim(id, call) {
      const claim = JSON.stringify({ ...call, token: randomUUID() });
      const reply = await run(CLAIM, id, claim).catch((error: unknown) => {
        // A store that has stalled may yet record the claim, though the call will not run.
        run(FREE, id, claim, SETTLE_PATIENCE_MS).catch(() => {});
        throw error;
      });
      if (!reply) {
        const renewal = setInterval(() => run(RENEW, id, claim, 0).catch(() => {}), LEASE_MS / 3);
        running.set(`${name} ${id}`, { claim, renewal });
        return undefined;
      }
      const [stored, isLeased] = reply as [string, number];
      const earlier = JSON.parse(stored) as Call;
      return earlier.outcome || isLeased ? earlier : 'lost';
    },
    async settle(id, call) {
      const { claim, renewal } = running.get(`${name} ${id}`) ?? { claim: '' };
      clearInterval(renewal);
      running.delete(`${name} ${id}`);
      await run(call ? KEEP : FREE, id, claim, SETTLE_PATIENCE_MS, JSON.stringify(call));
    },
  };
}
