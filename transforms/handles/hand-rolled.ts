// Lets 2026 clients use a hand-rolled server that needs a session: by a handle where tools keep state in it, and
// otherwise by a session that lasts for one request.
import { effectsOf } from '../../src/model/effects.js';
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor, shareRoute } from '../../src/edit/endpoint.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { type Endpoint, bodyOf, endpointsOf, otherRoute } from '../../src/model/hand-rolled/servers.js';
import { usesOf } from '../../src/model/hand-rolled/session-uses.js';
import { type Sessions, readsSessionHeader, sessionsOf } from '../../src/model/hand-rolled/sessions.js';
import { toolsReaching } from '../../src/model/hand-rolled/tools.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { isAssignment, nameOf, outermost, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';
import { separateClients } from './hand-rolled-client.js';
import { NO_SESSION, SESSION_STATE } from './hand-rolled-rules.js';
import { DEFAULT_NAMES, handleNames } from './names.js';
import { makeStorable } from './storable.js';

export function handRolledHandles(model: Model, settings: Settings): Outcome {
  const outcome: Outcome = { drafts: [], reports: [] };
  for (const endpoint of endpointsOf(model).filter(({ isHttp }) => isHttp)) {
    const draft = draftFor('handles', endpoint, "Keep each 2026 client's handshake apart from the others'");
    const sessions = sessionsOf(model, endpoint);
    outcome.reports.push(...separateClients(model, draft, endpoint));
    if (sessions) outcome.reports.push(...blockersIn(model, endpoint, sessions));
    if (sessions && settings.store === 'redis' && usesOf(model, endpoint, sessions).size > 0)
      outcome.reports.push(...prepareForRedis(model, draft, endpoint, sessions));
    if (sessions && !endpoint.installed.has('enableSessions') && !endpoint.installed.has('enableSessionHandles'))
      convert(model, draft, endpoint, sessions, settings);
    if (draft.edits.size > 0) outcome.drafts.push(draft);
  }
  return outcome;
}

function convert(model: Model, draft: Draft, endpoint: Endpoint, sessions: Sessions, settings: Settings): void {
  for (const site of sessions.containers) {
    const { parent } = outermost(site);
    if (supportCallee(model.flow, parent) === 'keyedByClient') continue;
    const name = nameOf(isAssignment(parent) ? parent.left : parent) ?? 'sessions';
    const isShared = sessions.containers.some((other) => other !== site && pathOf(other) !== pathOf(site));
    draft.wrap(
      outermost(site),
      `${draft.support(site, 'state', 'keyedByClient')}(${quoted(site, isShared ? `${pathOf(site)}#${name}` : name)}, `,
      ')',
    );
  }
  const ending = codeOf(model, otherRoute(model, endpoint, 'DELETE').body);
  if ([...ending].some((node) => effectsOf(model).mutationAt(node) ?? readsSessionHeader(model, node)))
    shareRoute(model, draft, endpoint, 'DELETE');
  draft.ifSkipped.push(...sessions.reads.map((node) => NO_SESSION.at(node, 'skipped')));

  const tools = toolsReaching(model, endpoint, usesOf(model, endpoint, sessions));
  if (tools.length === 0) {
    draft.title = 'Give each 2026 request a session of its own';
    return addToEndpoint(draft, endpoint, 'jsonrpc-sessions', 'enableSessions');
  }
  draft.title = `Keep the session of ${tools === 'all' ? 'all tools' : tools.join(', ')} behind a handle`;
  const at = endpoint.declaration;
  const store =
    settings.store === 'redis'
      ? `${draft.support(at, 'redis-store', 'redisStore')}(${quoted(at, model.tree.packageOf(pathOf(at)).manifest.name ?? 'mcp')})`
      : draft.support(at, 'memory-store', 'memoryStore');
  const list = tools === 'all' ? quoted(at, 'all') : `[${tools.map((name) => quoted(at, name)).join(', ')}]`;
  addToEndpoint(
    draft,
    endpoint,
    'jsonrpc-handles',
    'enableSessionHandles',
    code(at)`{ ${[`store: ${store}`, `tools: ${list}`, ...nameOptions(model, at, settings)].join(', ')} }`,
  );
  if (settings.store === 'memory')
    draft.notes.push('The handles live in one process. For replicas, run again from the start with --store redis.');
}

function nameOptions(model: Model, at: ts.Node, settings: Settings): string[] {
  const names = handleNames(model, settings);
  const changed = (['argument', 'createTool'] as const).filter((key) => names[key] !== DEFAULT_NAMES[key]);
  return changed.map((key) => `${key}: ${quoted(at, names[key])}`);
}

function blockersIn(model: Model, endpoint: Endpoint, sessions: Sessions): Report[] {
  const firstUse = (method: RegExp): ts.Node[] =>
    [...codeOf(model, bodyOf(endpoint, method))]
      .filter((node) => usesOf(model, endpoint, sessions).has(node))
      .slice(0, 1);

  return [
    ...firstUse(/\/list$/).map((node) => SESSION_STATE.at(node, 'inList')),
    ...firstUse(/^(?:resources\/read|prompts\/get|completion\/complete)$/).map((node) =>
      SESSION_STATE.at(node, 'outsideTool'),
    ),
  ];
}

/** Registers the classes of what is filed under a session id, and reports what Redis cannot be given. */
function prepareForRedis(model: Model, draft: Draft, endpoint: Endpoint, sessions: Sessions): Report[] {
  const isContainer = (node: ts.Node): boolean =>
    model.flow.values(node).some((value) => [...sessions.lookUps.values()].flat().includes(value));
  const filed = [...endpoint.code].flatMap((node): ts.Node[] => {
    if (isAssignment(node))
      return ts.isElementAccessExpression(node.left) && isContainer(node.left.expression) ? [node.right] : [];
    const target = ts.isCallExpression(node) && effectsOf(model).mutationAt(node)?.target;
    return target && isContainer(target) ? node.arguments.slice(1) : [];
  });
  const credentials = [...sessions.values]
    .flatMap((value) => (value.kind === 'object' ? [...value.node.properties] : []))
    .filter((property) => /token|secret|password|authorization|api_?key/i.test(nameOf(property) ?? ''));
  return [
    ...filed.flatMap((value) => makeStorable(model, draft, value, value)),
    ...credentials.map((node) => SESSION_STATE.at(node, 'credential')),
  ];
}
