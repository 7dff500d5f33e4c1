// Replaces session state with one handle for each server: finds the stashes, rekeys them, and adds the creation tool.
import { Draft } from '../../src/edit/draft.js';
import { install, installed, setHookThrough } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { type Connection, connectionsOf, isStdioOnly } from '../../src/model/entries/entries.js';
import { assignedHooks } from '../../src/model/servers/hooks.js';
import type { Model } from '../../src/model/model.js';
import { reachOf } from '../../src/analysis/effects/reach.js';
import { type ServerSite, serversAt, serversOf } from '../../src/model/servers/servers.js';
import { joined, sessionStateOf } from '../../src/model/state/session-state.js';
import { sessionReads } from '../../src/model/state/stashes.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';
import { makePerClient } from './cells.js';
import { hasCompoundKeys, keyByClient, rewriteSessionRead } from './containers.js';
import { handleOptions } from './enable.js';
import { handedOverState } from './handed-over.js';
import { copyLifecycle } from './lifecycle.js';
import { blockersOf, keptOnServer, prepareForRedis, untracedIds } from './limits.js';
import { stillKeyed } from './rules.js';
import { recordBlockers } from './session-records.js';
import { keepUp } from './upkeep.js';

export function handles(model: Model, settings: Settings): Outcome {
  if (isStdioOnly(model) || !model.mentions(/(?:HTTP|SSE)ServerTransport|\.sessionId/) || serversOf(model).length === 0)
    return NOTHING;
  const overHttp = connectionsOf(model).filter(({ kind }) => kind !== 'stdio');
  if (overHttp.length > 0 && !overHttp.some(({ hasSessions }) => hasSessions)) return NOTHING;
  model.flow.deepen();
  const outcomes = serversOf(model)
    .filter((server) => !hasNoSessions(model, server))
    .map((server) => {
      const connections = overHttp.filter(({ servers, hasSessions }) => hasSessions && servers.includes(server));
      const isMigrated = model.mentions(/enableHandles|withSessionData/i);
      const enabled = isMigrated && installed(model, server, /^enableHandles$/);
      if (enabled) return keepUp(model, idOf(model, server), sessionStateOf(model, server, connections), enabled);
      const needsNoHandle = isMigrated && installed(model, server, /^withSessionData$/);
      return needsNoHandle ? NOTHING : convert(model, server, connections, settings);
    });
  const drafts = outcomes.flatMap((outcome) => outcome.drafts);
  // Servers may share a container or a helper, which is rewritten once for all of them.
  for (const draft of drafts)
    draft.needs.push(
      ...drafts.filter((other) => [...other.edits.keys()].some((path) => draft.edits.has(path))).map(({ id }) => id),
    );
  return { drafts, reports: outcomes.flatMap(({ reports }) => reports) };
}

function hasNoSessions(model: Model, server: ServerSite): boolean {
  const own = connectionsOf(model).filter(({ servers }) => servers.includes(server));
  return own.length > 0 && own.every(({ kind, hasSessions }) => kind === 'stdio' || !hasSessions);
}

function convert(model: Model, server: ServerSite, connections: Connection[], settings: Settings): Outcome {
  const state = sessionStateOf(model, server, connections);
  const { stashes, keyed, passing, uses, lasting } = state;
  const unseen = [...untracedIds(model, state), ...handedOverState(model, state.reach), ...keptOnServer(model, state)];
  if (uses.length === 0) return { drafts: [], reports: unseen };

  const draft = new Draft(idOf(model, server), "Read each request's credentials in place of the session's", ['sdk-v2']);
  const isShared = settings.store === 'redis';
  const isRebuilt = lasting.length > 0 && connections.some(({ buildsServer }) => buildsServer);
  const closers = isRebuilt
    ? assignedHooks(model, 'onclose').filter((hook) => serversAt(model, hook.server).includes(server))
    : [];
  const served = joined([
    state.reach,
    state.hooked,
    reachOf(
      model,
      closers.flatMap(({ functions }) => functions),
    ),
  ]);
  const setUp = joined(connections.map((connection) => connection.setUp));
  const reads = sessionReads(model, served);

  for (const read of reads) rewriteSessionRead(model, draft, read);
  for (const hook of closers) setHookThrough(draft, hook, 'handles', 'onSessionEnd');
  const reports: Report[] = [
    ...keyed.flatMap((use) =>
      keyByClient(model, draft, use, {
        isShared,
        perRequest: passing.includes(use),
        isCompound: hasCompoundKeys(model, use, keyed),
      }),
    ),
    ...[...stashes.keys()].flatMap((place) => makePerClient(model, draft, place, served, setUp)),
    ...blockersOf(model, state),
    ...recordBlockers(model, state),
    ...unseen,
    ...(isShared ? prepareForRedis(model, draft, state) : []),
  ];

  if (passing.length > 0) install(model, draft, server, { module: 'state', name: 'withSessionData' });
  if (lasting.length > 0) {
    const tools = joinTools(
      state.handlers
        .filter(({ method }) => method === 'tools/call')
        .map((handler) => toolsReaching(model, handler, lasting)),
    );
    copyLifecycle(model, draft, state.openings);
    install(model, draft, server, {
      module: 'handles',
      name: 'enableHandles',
      rest: (anchor) => handleOptions(model, draft, anchor, settings, tools),
    });
  }
  draft.ifSkipped.push(...[...new Set([...reads, ...uses])].map(stillKeyed));
  return { drafts: reports.some(({ severity }) => severity === 'blocker') ? [] : [draft], reports };
}

function idOf(model: Model, server: ServerSite): string {
  const index = serversOf(model)
    .filter(({ site }) => pathOf(site) === pathOf(server.site))
    .indexOf(server);
  return `handles:${pathOf(server.site)}${index > 0 ? `#${index + 1}` : ''}`;
}
