// Replaces session state with one handle for each server: finds the stashes, rekeys them, and adds the creation tool.
import { pathOf, propertyNamed, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Draft } from '../../src/edit/draft.js';
import { install, installed, setHookThrough } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { effectsOf } from '../../src/model/effects.js';
import { type Connection, connectionsOf, isStdioOnly } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { assignedHooks } from '../../src/model/servers/hooks.js';
import { type ServerSite, serversAt, serversOf } from '../../src/model/servers/servers.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import { keepsSessions, sessionCodeOf } from '../../src/model/state/session-code.js';
import { type SessionState, initializerOf, sessionStateOf } from '../../src/model/state/session-state.js';
import { sessionReads } from '../../src/model/state/stashes.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome, joinOutcomes } from '../transform.js';
import { makePerClient } from './cells.js';
import { hasCompoundKeys, isFiledPerRequest, keyByClient, rewriteSessionRead } from './containers.js';
import { handleOptions } from './enable.js';
import { copyLifecycle } from './lifecycle.js';
import { changeOptions, usesRedis } from './options.js';
import { isTool, outsideTools } from './outside-tools.js';
import { prepareForRedis } from './redis.js';
import { SESSION_STATE } from './rules.js';
import { unproven } from './unproven.js';

export function handles(model: Model, settings: Settings): Outcome {
  const servers = mayHaveSessions(model) ? serversOf(model).filter((server) => keepsSessions(model, server)) : [];
  const { drafts, reports } = joinOutcomes(servers.map((server) => convert(model, server, settings)));
  const options = reports.some(isBlocker) ? NOTHING : changeOptions(model, settings);
  // Servers may share a container or a helper, which is rewritten once for all of them.
  for (const draft of drafts)
    draft.needs.push(
      ...drafts.filter((other) => [...other.edits.keys()].some((path) => draft.edits.has(path))).map(({ id }) => id),
    );
  for (const draft of options.drafts) draft.needs.push(...drafts.map(({ id }) => id));
  return { drafts: [...drafts, ...options.drafts], reports: [...reports, ...options.reports] };
}

function mayHaveSessions(model: Model): boolean {
  if (isStdioOnly(model) || !model.mentions(/(?:HTTP|SSE)ServerTransport|\.sessionId|enableHandles/)) return false;
  const overHttp = connectionsOf(model).filter(({ kind }) => kind !== 'stdio');
  return overHttp.length === 0 || overHttp.some(({ hasSessions }) => hasSessions);
}

/** A server that has handles goes on growing, so a later run takes in its new state and its new tools. */
function convert(model: Model, server: ServerSite, settings: Settings): Outcome {
  const connections = connectionsOf(model).filter(
    ({ kind, servers, hasSessions }) => kind !== 'stdio' && hasSessions && servers.includes(server),
  );
  const state = withoutFiled(model, sessionStateOf(model, server, connections));
  const { touches, passing, lasting } = state;
  if (lasting.length + passing.length === 0) return NOTHING;

  const options = model.mentions(/enableHandles/i)
    ? installed(model, server, /^enableHandles$/)?.arguments[1]
    : undefined;
  const isShared = options && !settings.isStoreNamed ? usesRedis(model, options) : settings.store === 'redis';
  const title = options
    ? 'Tie new session state to the handle'
    : "Read each request's credentials in place of the session's";
  const draft = new Draft(idOf(model, server), title, options ? [] : ['sdk-v2']);
  const unservable = outsideTools(model, [...touches.keys()]);
  const reports: Report[] = [
    ...unservable,
    ...rekey(model, draft, server, connections, state, isShared),
    ...(unservable.length > 0 ? [] : unproven(model, state, options !== undefined)),
    ...(isShared ? prepareForRedis(model, draft, state) : []),
  ];

  const nodes = lasting.map(({ node }) => node);
  const tools = joinTools([...touches.keys()].filter(isTool).map((handler) => toolsReaching(model, handler, nodes)));
  if (passing.length > 0) install(model, draft, server, { module: 'state', name: 'withSessionData' });
  if (options) listTools(model, draft, options, tools);
  else if (lasting.length > 0) {
    copyLifecycle(model, draft, state.openings);
    const rest = (anchor: ts.Node): string => handleOptions(model, draft, anchor, settings, tools);
    install(model, draft, server, { module: 'handles', name: 'enableHandles', rest });
  }
  draft.ifSkipped.push(...[...touches.values()].flat().map(({ node }) => SESSION_STATE.at(node, 'skipped')));
  return { drafts: reports.some(isBlocker) || draft.edits.size === 0 ? [] : [draft], reports };
}

/** An earlier run may have moved the code that files credentials, and has marked their container. */
function withoutFiled(model: Model, state: SessionState): SessionState {
  const filed = state.entries.filter(({ use }) => isFiledPerRequest(model, use));
  const lasting = state.lasting.filter((touch) => touch.kind !== 'keyed' || !filed.includes(touch.entry));
  return {
    ...state,
    lasting,
    entries: state.entries.filter((entry) => !filed.includes(entry)),
    passing: state.passing.filter((entry) => !filed.includes(entry)),
  };
}

function rekey(
  model: Model,
  draft: Draft,
  server: ServerSite,
  connections: Connection[],
  state: SessionState,
  isShared: boolean,
): Report[] {
  const { stashes, entries, passing, lasting, reach, hooked } = state;
  const isRebuilt = lasting.length > 0 && connections.some(({ buildsServer }) => buildsServer);
  const closers = isRebuilt
    ? assignedHooks(model, 'onclose').filter((hook) => serversAt(model, hook.server).includes(server))
    : [];
  const closing = effectsOf(model).summaryOf(closers.flatMap(({ functions }) => functions));
  const served = new Set([...reach, ...hooked, ...closing.functions]);
  const reads = sessionReads(model, served).filter((read) => !supportCallee(model.flow, read));
  const uses = entries.map(({ use }) => use);
  const isConverted = (place: ts.Node): boolean =>
    (supportCallee(model.flow, initializerOf(place) ?? place) ?? '').startsWith('perClient');

  for (const read of reads) rewriteSessionRead(model, draft, read);
  for (const hook of closers) setHookThrough(draft, hook, 'handles', 'onSessionEnd');
  draft.ifSkipped.push(...reads.map((read) => SESSION_STATE.at(read, 'skipped')));
  return [
    ...entries.flatMap((entry) =>
      keyByClient(model, draft, entry.use, {
        isShared,
        perRequest: passing.includes(entry),
        isCompound: hasCompoundKeys(model, entry.use, uses),
      }),
    ),
    ...[...stashes.keys()]
      .filter((place) => !isConverted(place))
      .flatMap((place) => makePerClient(model, draft, place, served, sessionCodeOf(model).setUp.functions)),
  ];
}

function listTools(model: Model, draft: Draft, options: ts.Node, tools: string[] | 'all'): void {
  const property = ts.isObjectLiteralExpression(options) ? propertyNamed(options, 'tools') : undefined;
  const list = property && valueOfProperty(property);
  if (!list || !ts.isArrayLiteralExpression(list)) return;
  const listed = list.elements.flatMap((element) => model.flow.strings(element));
  const missing = tools === 'all' ? [] : tools.filter((name) => !listed.includes(name));
  if (tools === 'all') draft.replace(list, quoted(list, tools));
  if (missing.length === 0) return;
  draft.append(
    list,
    missing.map((name) => quoted(list, name)),
  );
  draft.title += `: ${missing.join(', ')}`;
}

function isBlocker({ severity }: Report): boolean {
  return severity === 'blocker';
}

function idOf(model: Model, server: ServerSite): string {
  const index = serversOf(model)
    .filter(({ site }) => pathOf(site) === pathOf(server.site))
    .indexOf(server);
  return `handles:${pathOf(server.site)}${index > 0 ? `#${index + 1}` : ''}`;
}
