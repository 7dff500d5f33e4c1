// A list of tools, prompts or resources may differ by authorization, and by nothing else about the client.
import { isReached } from '../../src/model/reach.js';
import type { Report } from '../../src/edit/report.js';
import { type Wording, defineRule } from '../../src/edit/rule.js';
import { isCounting } from '../../src/analysis/effects/calls.js';
import { firstUsesAround } from '../../src/analysis/effects/lazy.js';
import type { Summary } from '../../src/analysis/effects/summary.js';
import type { Callback } from '../../src/analysis/effects/summaries.js';
import { effectsOf, isGateway } from '../../src/model/effects.js';
import { asksOf } from '../../src/model/asks/asks.js';
import { fansOut } from '../../src/model/notifications/audience.js';
import { type Chain, chainsTo, startsTest, triggersOf } from '../../src/model/servers/chains.js';
import { influencesOn, placesOf, resultsOf, testsAround } from '../../src/model/notifications/influences.js';
import { type ListChange, listChangesOf, templateListers } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type ServerSite, handlersOf } from '../../src/model/servers/servers.js';
import { identityOf, ownersAt } from '../../src/model/state/possible-changes.js';
import { isRunOnce } from '../../src/model/state/session-code.js';
import { servingOf } from '../../src/model/servers/serving.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';

const MENTIONS_CLIENT =
  /[cC]lient(?:Info|Capabilities|Version)|params\??\.capabilities|listRoots|roots\/list|oninitialized|onClientReady|onHandshake/;

const differs =
  (cause: string, rewriteOnly = false) =>
  (list: string): Wording => ({
    rewriteOnly,
    message: `The list of ${list} ${cause}. On 2026 it may differ only by authorization.`,
    fix: 'List the same entries for everyone and refuse a call that is not allowed, or decide from the credentials of each request.',
  });

const DIFFERS = defineRule({
  id: 'list-per-connection',
  severity: 'blocker',
  summary: 'A list of tools, prompts or resources differs by something other than authorization.',
  page: 'server/tools',
  reasons: {
    changed: differs('changes here for one connection'),
    // A bridge has a session for each name and set of capabilities.
    byClient: differs('depends here on the client', true),
    // A bridge has a session for each caller, whose list opens the connections that it needs.
    byUpstream: differs('comes here from connections to other servers that are kept for each session', true),
    bySession: differs('depends here on the session, or on what its client answers'),
  },
});

const CHANGED_IN_SESSIONS = defineRule({
  id: 'list-changed-in-sessions',
  severity: 'blocker',
  summary: 'Code changes the lists of the servers that exist, and each 2026 request gets a new one.',
  page: 'server/tools',
  rewriteOnly: true,
  reasons: {
    existing: (list: string) => ({
      message: `This changes the ${list} of the servers that exist now. After a rewrite each 2026 request would get a new server, which may lack the change.`,
      fix: 'Have the function that builds a server apply the same change, and accept this with `// mcp-stateless-ignore list-changed-in-sessions: <reason>`.',
    }),
  },
});

export function listPerConnection(model: Model): Report[] {
  const { onHttp, perSession, withSessions } = servingOf(model);
  // A server that was built for each request already gave each request the same list.
  const affected = onHttp.filter((server) => withSessions.includes(server) || !perSession.includes(server));
  if (affected.length === 0) return [];
  const isAffected = ({ servers }: { servers: ServerSite[] }): boolean =>
    servers.some((each) => affected.includes(each));

  const changes = listChangesOf(model).filter(isAffected);
  const listers = handlersOf(model).filter((handler) => handler.method.endsWith('/list') && isAffected(handler));
  return [
    ...changes.flatMap((change) => judge(model, change)),
    ...listers.flatMap((handler) => judgeLister(model, handler, handler.method.split('/')[0]!)),
    ...templateListers(model).flatMap((fn) => judgeLister(model, { callback: fn, functions: [fn] }, 'resources')),
  ];
}

function judge(model: Model, change: ListChange): Report[] {
  const { call, list, servers } = change;
  const isOwn = servers.some((server) => servingOf(model).withSessions.includes(server));
  const atSetUp: Chain[] = [];
  const reports: Report[] = [];
  for (const chain of chainsTo(model, call)) {
    if (isOwn && fansOut(model, chain)) reports.push(CHANGED_IN_SESSIONS.at(call, 'existing', list));
    else if (chain.trigger === 'none' || chain.trigger === 'ready') atSetUp.push(chain);
    else if (isOwn) reports.push(DIFFERS.at(call, 'changed', list));
  }
  return [...reports, ...judgeSetUp(model, change, atSetUp)];
}

function judgeSetUp(model: Model, { call, list }: ListChange, chains: Chain[]): Report[] {
  if (chains.length === 0 || !model.mentions(MENTIONS_CLIENT)) return [];
  const steps = new Set(chains.flatMap((chain) => chain.steps));
  const described = calledName(call)!.startsWith('register') ? call.arguments.slice(0, -1) : call.arguments;
  const { nodes } = influencesOn(model, [...[...steps].flatMap(testsAround), ...described]);
  if ([...nodes].some((node) => readsAnswer(model, node))) return [DIFFERS.at(call, 'bySession', list)];
  return [...nodes].some((node) => readsClient(model, node)) ? [DIFFERS.at(call, 'byClient', list)] : [];
}

function judgeLister(model: Model, lister: Callback, list: string): Report[] {
  const { functions } = lister;
  const own = effectsOf(model).summaryOf(lister);
  const { nodes, reads } = influencesOn(model, [
    lister.callback,
    ...effectsOf(model)
      .rootsOf(lister)
      .flatMap((fn) => resultsOf(model, fn)),
  ]);
  const isKeyed = [...nodes].some((node) =>
    /^(?:sessionKey|sessionId)$/.test((isInvocation(node) ? calledName(node) : isAccess(node) && nameOf(node)) || ''),
  );
  const inHandler = (node: ts.Node): boolean => functions.some((fn) => contains(fn, node));
  const mayBeByCall = startsTest(model, (fn) => triggersOf(model).get(fn) === 'request' && !inHandler(fn));
  const byFunction = new Map<ts.Node | undefined, boolean>();
  const isByCall = (node: ts.Node): boolean =>
    getOrCreate(
      byFunction,
      enclosingFunction(node),
      () =>
        mayBeByCall(node) &&
        chainsTo(model, node).some(({ steps, trigger }) => trigger === 'request' && !inHandler(steps.at(-1)!)),
    );
  const states = [...reads].flatMap(([mutations, readers]) => {
    const ofSession = isKeyed ? readers : readers.filter((read) => isPerSession(model, own, read));
    return mutations
      .filter(({ node }) => ofSession.length > 0 || changesSessionObject(model, own, node))
      .filter(({ node }) => !fillsOwnCache(model, own, node, readers) && isByCall(node))
      .map(({ node }) => ({ change: node, readers: ofSession.length > 0 ? ofSession : readers }));
  });
  // What a gateway's list also does for itself, it does in its own session too.
  const connects = states.length > 0 && isGateway(model, own);
  const written = states.filter(({ change }) => !connects || !own.scope.has(change));
  // What another request learns from the client can reach a list only through state.
  const isOfOtherRequest = (node: ts.Node): boolean =>
    !own.scope.has(node) && chainsTo(model, node).every(({ trigger }) => trigger === 'request');
  const answers = [...nodes].filter((node) => readsAnswer(model, node) && !isOfOtherRequest(node));

  const causes = [
    ['bySession', [...answers, ...written.flatMap(({ readers }) => readers)]],
    ['byUpstream', states.flatMap(({ readers }) => readers)],
    ['byClient', [...nodes].filter((node) => readsClient(model, node) && !isOfOtherRequest(node))],
  ] as const;
  const [reason, places] = causes.find(([, found]) => found.length > 0) ?? [];
  // One place is enough, and one in the handler is the best to show.
  const at = places && (places.find(inHandler) ?? [...nodes].find(inHandler));
  return at ? [DIFFERS.at(at, reason!, list)] : [];
}

/** A getter that fills something in on first use, takes nothing, and is the list's only way to it. */
function fillsOwnCache(model: Model, own: Summary, change: ts.Node, readers: ts.Node[]): boolean {
  if (!isAssignment(change) || isCounting(change)) return false;
  // A promise that the getter starts may make the change.
  const guarded = ts.findAncestor(change, (node) =>
    firstUsesAround(effectsOf(model), node).some((use) => use.change.node === change && !use.isNoticed),
  );
  const getter = guarded && enclosingFunction(guarded);
  return (
    getter?.parameters.length === 0 && own.scope.runs(getter) && readers.every((reader) => contains(getter, reader))
  );
}

function readsClient(model: Model, node: ts.Node): boolean {
  if (isAccess(node)) return /\bparams\??\.(?:clientInfo|capabilities)$/.test(node.getText());
  if (!ts.isCallExpression(node)) return false;
  return (
    /^client(?:Info|Capabilities)$/.test(supportCallee(model.flow, node) ?? '') ||
    /^getClient(?:Capabilities|Version)$/.test(calledName(node) ?? '')
  );
}

function readsAnswer(model: Model, node: ts.Node): boolean {
  if (!ts.isCallExpression(node)) return false;
  return /[rR]oots$/.test(supportCallee(model.flow, node) ?? '') || asksOf(model).some(({ call }) => call === node);
}

/** State that a factory makes, or that is kept for each client. What the list's own code makes starts afresh. */
function isPerSession(model: Model, own: Summary, read: ts.Node): boolean {
  if (isAccess(read) && model.flow.values(read.expression).some(({ kind }) => kind === 'cell')) return true;
  const { factories } = servingOf(model);
  const isInFactory = (node: ts.Node): boolean =>
    (isReached(factories, node) && (isAccess(node) || !own.scope.declares(model.flow, node))) ||
    (ts.isClassLike(node.parent) &&
      node.parent.members.some(
        (member) => factories.has(member as FunctionNode) && ts.isConstructorDeclaration(member),
      ));
  return placesOf(model, read).some(
    (place) => typeof place !== 'string' && !ts.isParameter(place) && isInFactory(place),
  );
}

/** A change by other code to an object that a factory makes, under whatever name the list reads it. */
function changesSessionObject(model: Model, own: Summary, node: ts.Node): boolean {
  if (own.scope.has(node)) return false;
  const isOfFactory = (site: ts.Node): boolean => isReached(servingOf(model).factories, site) && !own.scope.has(site);
  const isPerClient = (site: ts.Node): boolean =>
    ts.findAncestor(
      site,
      (each) => ts.isCallExpression(each) && supportCallee(model.flow, each)?.startsWith('perClient') === true,
    ) !== undefined;
  return ownersAt(model, node)
    .flatMap((each) => model.flow.values(each))
    .flatMap((value) => (value.kind === 'instance' ? effectsOf(model).makersOf(value.node) : (identityOf(value) ?? [])))
    .some((site) => isPerClient(site) || (isOfFactory(site) && !isRunOnce(model, site)));
}
