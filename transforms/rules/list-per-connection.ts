// A list of tools, prompts or resources may differ by authorization, and by nothing else about the client.
import { isReached } from '../../src/model/reach.js';
import type { Report } from '../../src/edit/report.js';
import { type Wording, defineRule } from '../../src/edit/rule.js';
import { asksOf } from '../../src/model/asks/asks.js';
import { fansOut } from '../../src/model/notifications/audience.js';
import { type Chain, chainsTo, startsTest, triggersOf } from '../../src/model/servers/chains.js';
import { influencesOn, placesOf, resultsOf, testsAround } from '../../src/model/notifications/influences.js';
import { type ListChange, listChangesOf, templateListers } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { type ServerSite, handlersOf } from '../../src/model/servers/servers.js';
import { servingOf } from '../../src/model/servers/serving.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  isAccess,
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
    ...listers.flatMap(({ functions, method }) => judgeLister(model, functions, method.split('/')[0]!)),
    ...judgeLister(model, templateListers(model), 'resources'),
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

function judgeLister(model: Model, functions: FunctionNode[], list: string): Report[] {
  const { nodes, changes } = influencesOn(
    model,
    functions.flatMap((fn) => resultsOf(model, fn)),
  );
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
  // One read is enough, and one in the handler is the best to show.
  const [, state] =
    [...changes]
      .toSorted(([, a], [, b]) => Number(inHandler(b)) - Number(inHandler(a)))
      .find(([{ node }, read]) => (isKeyed || isPerSession(model, read)) && isByCall(node)) ?? [];
  const ofSession = [...[...nodes].filter((node) => readsAnswer(model, node)), ...(state ? [state] : [])];
  const causes = ofSession.length > 0 ? ofSession : [...nodes].filter((node) => readsClient(model, node));
  const at = causes.find(inHandler) ?? (causes.length > 0 ? [...nodes].find(inHandler) : undefined);
  return at ? [DIFFERS.at(at, ofSession.length > 0 ? 'bySession' : 'byClient', list)] : [];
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

/** State that a factory makes, or that is kept for each client. */
function isPerSession(model: Model, read: ts.Node): boolean {
  if (isAccess(read) && model.flow.values(read.expression).some(({ kind }) => kind === 'cell')) return true;
  const { factories } = servingOf(model);
  const isInFactory = (node: ts.Node): boolean =>
    isReached(factories, node) ||
    (ts.isClassLike(node.parent) &&
      node.parent.members.some(
        (member) => factories.has(member as FunctionNode) && ts.isConstructorDeclaration(member),
      ));
  return placesOf(model, read).some(
    (place) => typeof place !== 'string' && !ts.isParameter(place) && isInFactory(place),
  );
}
