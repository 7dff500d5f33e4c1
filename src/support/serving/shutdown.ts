// A server's own handler of SIGTERM closes its sessions. What 2026 clients have open must end before that handler does.
import { processWide } from '../requests/request.js';

const SIGNALS = ['SIGTERM', 'SIGINT'] as const;
const MAX_WAIT_MS = 5000;

type Listener = ((...args: unknown[]) => void) & { listener?: Listener; waitsForTasks?: true };

const shutdown = processWide('shutdown', () => ({ tasks: new Set<() => unknown>(), done: Promise.resolve() }));

/**
 * Runs `task` before the process's own listeners of a signal to stop. A process without any dies at once, as it always
 * did. Returns a function that takes the task back.
 */
export function onShutdown(task: () => unknown): () => void {
  shutdown.tasks.add(task);
  // Runtimes other than Node may have no signals.
  if (typeof process.rawListeners === 'function') SIGNALS.forEach(delayListeners);
  return () => void shutdown.tasks.delete(task);
}

/** The listeners keep their number, and `process.off` still finds each. */
function delayListeners(signal: NodeJS.Signals): void {
  for (const raw of process.rawListeners(signal) as Listener[]) {
    if (raw.waitsForTasks) continue;
    const own = raw.listener ?? raw;
    const delayed: Listener = (...args) => {
      // What `once` registers has its listener inside.
      if (raw !== own) process.off(signal, delayed);
      void runTasks().then(() => own.apply(process, args));
    };
    process.on(signal, delayed).off(signal, raw);
    Object.assign(delayed, { listener: own, waitsForTasks: true });
  }
}

function runTasks(): Promise<void> {
  const tasks = [...shutdown.tasks];
  if (tasks.length === 0) return shutdown.done;
  shutdown.tasks.clear();
  return (shutdown.done = new Promise((resolve) => {
    const timer = setTimeout(resolve, MAX_WAIT_MS);
    void Promise.allSettled(tasks.map(async (task) => task())).then(() => {
      clearTimeout(timer);
      // The last bytes of the streams that have ended go out first.
      setImmediate(resolve);
    });
  }));
}

const closers = new WeakMap<object, Set<() => unknown>>();

/** Node's `server.close()` waits for every response to end. Returns a function that takes `end` back. */
export function onServerClose(req: unknown, end: () => unknown): () => unknown {
  const http = (req as { socket?: { server?: { close(...args: unknown[]): unknown } } } | undefined)?.socket?.server;
  if (!http) return () => {};
  if (!closers.has(http)) {
    const close = http.close.bind(http);
    closers.set(http, new Set());
    http.close = (...args): unknown => {
      closers.get(http)!.forEach((each) => each());
      return close(...args);
    };
  }
  closers.get(http)!.add(end);
  return () => closers.get(http)!.delete(end);
}
