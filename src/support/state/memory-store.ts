// Keeps handles in this process. Their state stays in the server's own variables, so it may hold live objects.
import { ANONYMOUS } from '../requests/caller.js';
import { onShutdown } from '../serving/shutdown.js';
import { type HandleStore, cleanUp, handleLifetimeMs } from './handles.js';
import { type ClientState, takeEntries } from './state.js';

const SWEEP_MS = 60_000;
/** The process holds as many handles as this many users may. */
const USERS_AT_CAP = 10;

interface Held {
  state: ClientState;
  lifetimeMs: number;
  lastUse: number;
  calls: Set<Promise<unknown>>;
}

/** By owner and handle. The least recently used comes first. */
const owners = new Map<string, Map<string, Held>>();
let total = 0;
let sweeper: NodeJS.Timeout | undefined;

function everyHeld(): Held[] {
  return [...owners.values()].flatMap((own) => [...own.values()]);
}

function isExpired({ lastUse, lifetimeMs, calls }: Held): boolean {
  return calls.size === 0 && Date.now() - lastUse > lifetimeMs;
}

function remove({ state }: Held): boolean {
  const own = owners.get(state.owner);
  if (!own?.delete(state.handle)) return false;
  if (own.size === 0) owners.delete(state.owner);
  total--;
  return true;
}

async function end(held: Held): Promise<void> {
  if (!remove(held)) return;
  await Promise.allSettled(held.calls);
  await cleanUp(held.state);
  takeEntries(held.state);
}

function sweep(): Promise<unknown> {
  return Promise.all(everyHeld().filter(isExpired).map(end));
}

function endAll(): Promise<unknown> {
  return Promise.all(everyHeld().map(end));
}

/** A user at the cap gives up a handle of their own. Callers without credentials may be anyone, so none gives way. */
function makeRoom(owner: string, maxHandles = Infinity): boolean {
  const cap = Number(process.env['MCP_HANDLE_CAP']) || 10_000;
  const isFull = (): boolean => total >= Math.min(maxHandles, cap * USERS_AT_CAP);
  const isAtCap = (): boolean => (owners.get(owner)?.size ?? 0) >= cap;
  if (isFull() || (isAtCap() && owner === ANONYMOUS)) void sweep();
  if (isAtCap() && owner !== ANONYMOUS) {
    for (const held of owners.get(owner)!.values()) {
      if (held.calls.size === 0) void end(held);
      if (!isAtCap()) break;
    }
  }
  return !isFull() && !isAtCap();
}

async function run<T>(held: Held, work: Promise<T>): Promise<T> {
  held.calls.add(work);
  try {
    return await work;
  } finally {
    held.calls.delete(work);
    held.lastUse = Date.now();
    const own = owners.get(held.state.owner);
    if (own?.delete(held.state.handle)) own.set(held.state.handle, held);
  }
}

export const memoryStore: HandleStore = {
  async create(state, start, limits = {}) {
    if (!makeRoom(state.owner, limits.maxHandles)) return false;
    const held: Held = { state, lifetimeMs: handleLifetimeMs(limits), lastUse: Date.now(), calls: new Set() };
    owners.set(state.owner, (owners.get(state.owner) ?? new Map<string, Held>()).set(state.handle, held));
    total++;
    sweeper ??= setInterval(sweep, Math.min(SWEEP_MS, held.lifetimeMs)).unref();
    onShutdown(endAll);
    try {
      await run(held, start());
    } catch (error) {
      remove(held);
      takeEntries(state);
      throw error;
    }
    return true;
  },

  async use(handle, user, work) {
    const held = owners.get(user)?.get(handle);
    return held && !isExpired(held) ? run(held, work(held.state)) : undefined;
  },
};
