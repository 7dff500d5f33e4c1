// Roots that a server fetches outside any call. A 2026 client can be asked only in one, so each call asks first.
import type { Server } from '@modelcontextprotocol/server';
import { capabilitiesOf, reportingErrors } from '../requests/client.js';
import { canonical } from './questions.js';
import { inBranch } from './once.js';
import { answerTo, branches, pauseRound } from './rounds.js';
import { type McpRequest, addLayer } from '../requests/request.js';

interface Options {
  /** The tools that depend on the roots. By default every tool, prompt and resource does. */
  tools?: string[];
}

type Listener = (notification: { method: 'notifications/roots/list_changed' }) => unknown;

/** By connection, the roots that its hooks last saw. Over HTTP each 2026 request is a connection of its own. */
const known = new WeakMap<object, string>();
/** By branch, what the hook that runs in it has left running. */
const started = new WeakMap<object, unknown[]>();
/** A server has one listener, which a hook may set again for each client. */
const listeners = new WeakMap<Server, Listener>();

/** As `onClientReady`, for a hook that fetches roots. No call acts before it has finished. */
export function onClientReadyWithRoots(server: Server, hook: () => unknown, options: Options = {}): void {
  server.oninitialized = hook;
  addLayer(server, 'ready', async (request, next) => {
    const connection = server.transport;
    if (connection && dependsOnRoots(request, options) && !known.has(connection))
      await adopt(server, request, connection, hook);
    return next();
  });
}

/** A 2026 client sends no notice of a change, so `hook` runs when a call finds other roots than the last one. */
export function onRootsChanged(server: Server, hook: Listener, options: Options = {}): void {
  server.setNotificationHandler(
    'notifications/roots/list_changed',
    async (notification) => void (await hook(notification)),
  );
  const hasLayer = listeners.has(server);
  listeners.set(server, hook);
  if (hasLayer) return;
  addLayer(server, 'roots', async (request, next) => {
    const connection = server.transport;
    if (connection && dependsOnRoots(request, options) && capabilitiesOf(request).roots) {
      await adopt(server, request, connection, () =>
        listeners.get(server)!({ method: 'notifications/roots/list_changed' }),
      );
    }
    return next();
  });
}

/** For work that a hook starts and does not wait for. A 2026 call waits for it, since it brings the roots. */
export function beforeCalls<T>(work: T): T {
  const branch = branches.getStore();
  if (branch) started.get(branch)?.push(work);
  return work;
}

async function adopt(server: Server, request: McpRequest, connection: object, hook: () => unknown): Promise<void> {
  // Nothing of the user's has run yet, so this is safe to replay. The hook's own ask then finds the answer.
  const answer = capabilitiesOf(request).roots ? (answerTo({ method: 'roots/list' }) ?? (await pauseRound())) : {};
  const roots = canonical(answer);
  if (known.get(connection) === roots) return;
  const runToEnd = async (): Promise<void> => {
    const running: unknown[] = [];
    started.set(branches.getStore()!, running);
    await hook();
    while (running.length > 0) await Promise.all(running.splice(0));
  };
  await reportingErrors(server, inBranch(runToEnd, 'roots'));
  known.set(connection, roots);
}

function dependsOnRoots({ method, params }: McpRequest, { tools }: Options): boolean {
  if (!branches.getStore()) return false;
  return !tools || (method === 'tools/call' && tools.includes(params['name'] as string));
}
