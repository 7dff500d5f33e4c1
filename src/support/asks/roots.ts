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

/** By connection, the roots that its hooks last saw. Over HTTP each 2026 request is a connection of its own. */
const known = new WeakMap<object, string>();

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
export function onRootsChanged(
  server: Server,
  hook: (notification: { method: 'notifications/roots/list_changed' }) => unknown,
  options: Options = {},
): void {
  server.setNotificationHandler(
    'notifications/roots/list_changed',
    async (notification) => void (await hook(notification)),
  );
  addLayer(server, 'roots', async (request, next) => {
    const connection = server.transport;
    if (connection && dependsOnRoots(request, options) && capabilitiesOf(request).roots) {
      await adopt(server, request, connection, () => hook({ method: 'notifications/roots/list_changed' }));
    }
    return next();
  });
}

async function adopt(server: Server, request: McpRequest, connection: object, hook: () => unknown): Promise<void> {
  // Nothing of the user's has run yet, so this is safe to replay. The hook's own ask then finds the answer.
  const answer = capabilitiesOf(request).roots ? (answerTo({ method: 'roots/list' }) ?? (await pauseRound())) : {};
  const roots = canonical(answer);
  if (known.get(connection) === roots) return;
  await reportingErrors(server, inBranch(hook, 'roots'));
  known.set(connection, roots);
}

function dependsOnRoots({ method, params }: McpRequest, { tools }: Options): boolean {
  if (!branches.getStore()) return false;
  return !tools || (method === 'tools/call' && tools.includes(params['name'] as string));
}
