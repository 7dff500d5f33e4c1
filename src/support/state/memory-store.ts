// Keeps handles in this process. Their state stays in the server's own variables, so it may hold live objects.
import { type HandleStore, cleanUp, handleLifetimeMs } from './handles.js';
import { type ClientState, takeEntries } from './state.js';

const SWEEP_MS = 60_000;

interface Held {
  state: ClientState;
  lastUse: number;
  calls: number;
}

/** The least recently used comes first. */
const held = new Map<string, Held>();
let sweeper: NodeJS.Timeout | undefined;

function isExpired({ lastUse, calls }: Held): boolean {
  return calls === 0 && Date.now() - lastUse > handleLifetimeMs();
}

async function sweep(): Promise<void> {
  const cap = Number(process.env['MCP_HANDLE_CAP']) || 10_000;
  for (const [handle, entry] of held) {
    if (entry.calls > 0) continue;
    if (!isExpired(entry) && held.size <= cap) break;
    held.delete(handle);
    await cleanUp(entry.state);
    takeEntries(entry.state);
  }
}

export const memoryStore: HandleStore = {
  async create(state, start) {
    await start();
    held.set(state.handle, { state, lastUse: Date.now(), calls: 0 });
    sweeper ??= setInterval(sweep, Math.min(SWEEP_MS, handleLifetimeMs())).unref();
    await sweep();
  },

  async use(handle, user, work) {
    const entry = held.get(handle);
    if (!entry || entry.state.owner !== user || isExpired(entry)) return undefined;
    entry.calls++;
    try {
      return await work(entry.state);
    } finally {
      entry.calls--;
      entry.lastUse = Date.now();
      held.delete(handle);
      held.set(handle, entry);
    }
  },
};
