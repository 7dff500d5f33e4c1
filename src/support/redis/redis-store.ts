// Keeps handles in Redis or Valkey, so that any replica can take any call.
//
// A call takes a lease and reads the state in one round trip, and saves it and gives the lease back in another.
// Calls on one handle therefore run one after the other, and none loses another's write.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type HandleStore, cleanUp, handleLifetimeMs } from '../state/handles.js';
import { redis } from './redis.js';
import { StoreError } from '../requests/request.js';
import { type ClientState, type Entries, putEntries, takeEntries } from '../state/state.js';
import { decode, encode } from '../state/storable.js';

/** How long a replica that has died can hold a handle. A living one renews its lease. */
const LEASE_MS = 5000;
const MAX_WAIT_MS = 60_000;
const SWEEP_MS = 60_000;
/** Expired state waits this long for some replica to run its clean-up. */
const GRACE_MS = 24 * 60 * 60_000;

// KEYS: the state, its lease, the deadlines of all handles. ARGV: the handle, the lease's token, and so on.
const NOW = `local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)`;
const ACQUIRE = `${NOW}
  local deadline = tonumber(redis.call('ZSCORE', KEYS[3], ARGV[1]))
  local state = redis.call('GET', KEYS[1])
  if not state then redis.call('ZREM', KEYS[3], ARGV[1]) return 'gone' end
  if redis.call('EXISTS', KEYS[2]) == 1 then return 'busy' end
  if (deadline ~= nil and deadline > now) ~= (ARGV[3] == 'live') then return 'gone' end
  redis.call('SET', KEYS[2], ARGV[2], 'PX', ${LEASE_MS})
  return state`;
const SAVE = `${NOW}
  redis.call('SET', KEYS[1], ARGV[3], 'PX', ARGV[4] + ${GRACE_MS})
  redis.call('ZADD', KEYS[3], now + ARGV[4], ARGV[1])`;
const HOLDS = `if redis.call('GET', KEYS[2]) ~= ARGV[2] then return 0 end`;
const RELEASE = `redis.call('DEL', KEYS[2]) return 1`;
const RENEW = `return redis.call('PEXPIRE', KEYS[2], ${LEASE_MS})`;
const DELETE = `redis.call('DEL', KEYS[1]) redis.call('ZREM', KEYS[3], ARGV[1])`;

interface Stored {
  owner: string;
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

function open(prefix: string): HandleStore {
  const run = (script: string, handle: string, ...args: (string | number)[]): Promise<unknown> =>
    redis(
      'EVAL',
      script,
      3,
      `${prefix}:state:${handle}`,
      `${prefix}:lease:${handle}`,
      `${prefix}:deadlines`,
      handle,
      ...args,
    );

  const stored = (state: ClientState, foreign: Entries): string =>
    encode({ owner: state.owner, values: state.values, entries: new Map([...foreign, ...takeEntries(state)]) });

  async function acquire(handle: string, token: string, wanted: 'live' | 'expired'): Promise<string> {
    for (const start = Date.now(); Date.now() - start < MAX_WAIT_MS; await sleep(5 + Math.random() * 45)) {
      const reply = (await run(ACQUIRE, handle, token, wanted)) as string;
      if (reply !== 'busy') return reply;
      if (wanted === 'expired') return 'gone';
    }
    throw new StoreError('Another call on this handle is still running. Try again when it has finished.');
  }

  /** With no `user`, takes a handle that has expired, and deletes it afterwards. */
  async function withLease<T>(
    handle: string,
    user: string | undefined,
    work: (state: ClientState) => Promise<T>,
  ): Promise<T | undefined> {
    const token = randomUUID();
    const reply = await acquire(handle, token, user ? 'live' : 'expired');
    if (reply === 'gone') return undefined;
    const renewal = setInterval(() => run(`${HOLDS} ${RENEW}`, handle, token).catch(() => {}), LEASE_MS / 3);
    let last: [script: string, ...args: (string | number)[]] = [''];
    try {
      const { owner, values, entries } = decode(reply) as Stored;
      if (user && owner !== user) return undefined;
      const state = { handle, owner, values };
      putEntries(state, entries);
      // What a call changed before it threw stays changed, as it would in memory.
      return await work(state).finally(() => {
        last = user ? [SAVE, stored(state, entries), handleLifetimeMs()] : (takeEntries(state), [DELETE]);
      });
    } finally {
      clearInterval(renewal);
      await release(handle, token, ...last);
    }
  }

  async function release(handle: string, token: string, script: string, ...args: (string | number)[]): Promise<void> {
    const held = await run(`${HOLDS} ${script} ${RELEASE}`, handle, token, ...args);
    if (!held && script === SAVE)
      throw new StoreError(
        'The call ran, but this server stalled and could not save its state. Check the state before you repeat it.',
      );
  }

  async function sweep(): Promise<void> {
    const due = (await redis('ZRANGEBYSCORE', `${prefix}:deadlines`, 0, Date.now(), 'LIMIT', 0, 1000)) as string[];
    for (const handle of due) await withLease(handle, undefined, cleanUp).catch(() => {});
  }
  setInterval(() => sweep().catch(() => {}), Math.min(SWEEP_MS, handleLifetimeMs())).unref();

  return {
    async create(state, start) {
      await start();
      await run(SAVE, state.handle, '', stored(state, new Map()), handleLifetimeMs());
    },

    use(handle, user, work) {
      const result = (queues.get(handle) ?? Promise.resolve()).then(() => withLease(handle, user, work));
      const turn: Promise<unknown> = result
        .catch(() => {})
        .then(() => queues.get(handle) === turn && queues.delete(handle));
      queues.set(handle, turn);
      return result;
    },
  };
}
