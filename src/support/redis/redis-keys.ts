// Keeps idempotency keys in Redis or Valkey, so that a repeat may reach any replica.
import { type Call, type KeyStore, keyLifetimeMs } from '../state/idempotency.js';
import { redis } from './redis.js';

/** A replica renews this while it runs a call, so that the others can tell when it has died. */
const LEASE_MS = 5000;

// KEYS: the call, its lease. ARGV: the call as JSON, its lifetime.
const CLAIM = `
  local earlier = redis.call('GET', KEYS[1])
  if earlier then return { earlier, redis.call('EXISTS', KEYS[2]) } end
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  redis.call('SET', KEYS[2], '', 'PX', ${LEASE_MS})`;

const renewals = new Map<string, NodeJS.Timeout>();

/** `name` keeps this server's keys apart from those of others that use the same Redis. */
export function redisKeys(name: string): KeyStore {
  const callKey = (id: string): string => `mcp:{${name}}:call:${id}`;
  const leaseKey = (id: string): string => `mcp:{${name}}:calling:${id}`;
  return {
    async claim(id, call) {
      const reply = await redis('EVAL', CLAIM, 2, callKey(id), leaseKey(id), JSON.stringify(call), keyLifetimeMs());
      if (!reply) {
        const renew = (): Promise<unknown> => redis('SET', leaseKey(id), '', 'PX', LEASE_MS).catch(() => {});
        renewals.set(callKey(id), setInterval(renew, LEASE_MS / 3));
        return undefined;
      }
      const [stored, isLeased] = reply as [string, number];
      const earlier = JSON.parse(stored) as Call;
      return earlier.outcome || isLeased ? earlier : 'lost';
    },
    async settle(id, call) {
      clearInterval(renewals.get(callKey(id)));
      renewals.delete(callKey(id));
      await (call ? redis('SET', callKey(id), JSON.stringify(call), 'PX', keyLifetimeMs()) : redis('DEL', callKey(id)));
    },
  };
}
