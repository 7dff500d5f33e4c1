// Keeps handles in Redis or Valkey, so that any replica can take any call.
//
// A call takes a lease and reads the state in one round trip, and saves it and gives the lease back in another.
// Calls on one handle therefore run one after the other. A save holds only if the state is still what was read, so no
// call loses another's write, even where a lease has run out.
import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { formerUserOf } from '../requests/caller.js';
import { StoreError, currentRequest } from '../requests/request.js';
import { type HandleStore, type Limits, cleanUp, handleLifetimeMs } from '../state/handles.js';
import { type ClientState, type Entries, putEntries, takeEntries } from '../state/state.js';
import { decode, encode } from '../state/storable.js';
import { type Command, redis } from './redis.js';

/** How long a replica that has died can hold a handle. A living one renews its lease. */
const LEASE_MS = 5000;
const MAX_WAIT_MS = 60_000;
/** Once a call has run, its state is worth waiting for a failover. */
const SAVE_PATIENCE_MS = 30_000;
const SWEEP_MS = 60_000;
/** Expired state waits this long for some replica to run its clean-up. */
const GRACE_MS = 24 * 60 * 60_000;

// KEYS: the state, its lease, the deadlines of all handles. ARGV: the handle, the lease's token, and so on.
const START = `
  local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local state, lease = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
  local function release() if lease == ARGV[2] then redis.call('DEL', KEYS[2]) end return 'done' end
  local function prolong()
    redis.call('PEXPIRE', KEYS[1], ARGV[3] + ${GRACE_MS})
    redis.call('ZADD', KEYS[3], now + ARGV[3], ARGV[1])
    return release()
  end`;
const ACQUIRE = `
  if not state then redis.call('ZREM', KEYS[3], ARGV[1]) return 'gone' end
  if lease and lease ~= ARGV[2] then return 'busy' end
  if (redis.call('PTTL', KEYS[1]) > ${GRACE_MS}) ~= (ARGV[3] == 'live') then return 'gone' end
  redis.call('SET', KEYS[2], ARGV[2], 'PX', ${LEASE_MS})
  return state`;
const RENEW = `if lease == ARGV[2] then redis.call('PEXPIRE', KEYS[2], ${LEASE_MS}) end`;
const CREATE = `
  if state then return 'done' end
  if ARGV[5] ~= '' and redis.call('ZCOUNT', KEYS[3], now, '+inf') >= tonumber(ARGV[5]) then return 'full' end
  redis.call('SET', KEYS[1], ARGV[4]) return prolong()`;
const SAVE = `
  if state == ARGV[4] then return release() end
  if not state or redis.sha1hex(state) ~= ARGV[5] then release() return 'changed' end
  if lease and lease ~= ARGV[2] then return 'busy' end
  redis.call('SET', KEYS[1], ARGV[4]) return prolong()`;
const TOUCH = `if state then return prolong() end`;
const RELEASE = `return release()`;
const DELETE = `redis.call('DEL', KEYS[1]) redis.call('ZREM', KEYS[3], ARGV[1]) return release()`;

interface Stored {
  owner: string;
  /** Absent in what version 0.1.0 stored, whose owners are those of `formerUserOf`. */
  hasCurrentOwner?: true;
  values: Map<string, unknown>;
  entries: Entries;
}

const stores = new Map<string, HandleStore>();
/** Calls in this process queue here, and do not poll Redis against each other. */
const queues = new Map<string, Promise<unknown>>();

/** `name` keeps this server's handles apart from those of others that use the same Redis. */
export function redisStore(name: string): HandleStore {
  if (!stores.has(name)) stores.set(name, open(`mcp:{${name}}`));
  return stores.get(name)!;
}

/** Takes the state out of the server's containers. `foreign` entries belong to modules that are not loaded here. */
function pack(state: ClientState, foreign: Entries = new Map()): string {
  const entries = new Map([...foreign, ...takeEntries(state)]);
  return encode({ owner: state.owner, hasCurrentOwner: true, values: state.values, entries });
}

function isOwner({ owner, hasCurrentOwner }: Stored, user: string): boolean {
  const caller = currentRequest()?.caller;
  return owner === (hasCurrentOwner || !caller ? user : formerUserOf(caller));
}

function open(prefix: string): HandleStore {
  let sweeper: NodeJS.Timeout | undefined;

  function scriptsFor(handle: string): (script: string, args?: Command, patienceMs?: number) => Promise<unknown> {
    const keys = [`${prefix}:state:${handle}`, `${prefix}:lease:${handle}`, `${prefix}:deadlines`];
    const token = randomUUID();
    return (script, args = [], patienceMs) =>
      redis(['EVAL', `${START} ${script}`, 3, ...keys, handle, token, ...args], patienceMs);
  }

  /** With no `user`, takes a handle that has expired, and deletes it afterwards. */
  async function withLease<T>(
    handle: string,
    user: string | undefined,
    work: (state: ClientState) => Promise<T>,
    lifetimeMs = 0,
  ): Promise<T | undefined> {
    const run = scriptsFor(handle);
    const read = await (user ? whenFree(() => run(ACQUIRE, ['live'])) : run(ACQUIRE, ['expired']));
    if (read === 'busy' && user) throw new StoreError('Another call on this handle is still running.', 'not-run');
    if (read === 'gone' || read === 'busy') return undefined;

    async function save(packed: string, unchanged: string): Promise<unknown> {
      if (packed === unchanged) return run(TOUCH, [lifetimeMs]).catch(() => {});
      // The mark tells a repeat of this save from a rival's that came to the same state.
      const args = [lifetimeMs, `${packed}:${randomUUID()}`, createHash('sha1').update(String(read)).digest('hex')];
      const reply = await whenFree(() => run(SAVE, args, SAVE_PATIENCE_MS)).catch(() => 'unreachable');
      if (reply === 'done') return reply;
      const cause = reply === 'unreachable' ? 'the state store did not answer' : 'the stored state changed meanwhile';
      throw new StoreError(
        `The call ran, but ${cause}, so this server could not save its state. Check the state before you repeat it.`,
        'ran',
      );
    }

    const renewal = setInterval(() => run(RENEW, [], 0).catch(() => {}), LEASE_MS / 3);
    let finish = (): Promise<unknown> => run(RELEASE).catch(() => {});
    try {
      const stored = decode(read as string) as Stored;
      if (user && !isOwner(stored, user)) return undefined;
      // The same value may be written in more than one way, so what was read will not do to compare with.
      const unchanged = encode(stored);
      const state = { handle, owner: user ?? stored.owner, values: stored.values };
      putEntries(state, stored.entries);
      // What a call changed before it threw stays changed, as it would in memory.
      return await work(state).finally(() => {
        const packed = user ? pack(state, stored.entries) : void takeEntries(state);
        finish = () => (packed ? save(packed, unchanged) : run(DELETE, [], SAVE_PATIENCE_MS));
      });
    } finally {
      await finish().finally(() => clearInterval(renewal));
    }
  }

  async function sweep(): Promise<void> {
    const due = (await redis(['ZRANGEBYSCORE', `${prefix}:deadlines`, 0, Date.now(), 'LIMIT', 0, 1000])) as string[];
    for (const handle of due) await withLease(handle, undefined, cleanUp).catch(() => {});
  }

  /** The lifetime of a handle, by which the sweeps are timed too. */
  function lifetimeOf(limits?: Limits): number {
    const lifetimeMs = handleLifetimeMs(limits);
    sweeper ??= setInterval(() => sweep().catch(() => {}), Math.min(SWEEP_MS, lifetimeMs)).unref();
    return lifetimeMs;
  }

  return {
    async create(state, start, limits) {
      await start();
      const cap = Number.isFinite(limits?.maxHandles) ? limits!.maxHandles! : '';
      const packed = pack(state);
      let reply: unknown;
      try {
        reply = await scriptsFor(state.handle)(CREATE, [lifetimeOf(limits), packed, cap]);
        return reply === 'done';
      } finally {
        if (reply !== 'done') {
          putEntries(state, (decode(packed) as Stored).entries);
          await cleanUp(state);
          takeEntries(state);
        }
      }
    },

    use(handle, user, work, limits) {
      const earlier = queues.get(handle) ?? Promise.resolve();
      const result = earlier.then(() => withLease(handle, user, work, lifetimeOf(limits)));
      const turn: Promise<unknown> = result
        .catch(() => {})
        .then(() => queues.get(handle) === turn && queues.delete(handle));
      queues.set(handle, turn);
      return result;
    },
  };
}

async function whenFree(attempt: () => Promise<unknown>): Promise<unknown> {
  for (const start = Date.now(); ; await sleep(5 + Math.random() * 45)) {
    const reply = await attempt();
    if (reply !== 'busy' || Date.now() - start > MAX_WAIT_MS) return reply;
  }
}
