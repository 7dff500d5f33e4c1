// Roots that are fetched when a client connects, or when it says that they changed.
import { continuation } from '../../src/analysis/syntax/control.js';
import { calledName, enclosingFunction, findOwn, hasModifier } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { MAY_ASK, asksOf } from '../../src/model/asks/asks.js';
import { AskPaths } from '../../src/model/asks/paths.js';
import { chainEnd, floatingStatement, isOpenEndedLoop, waitFor } from '../../src/model/asks/promises.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { directReachOf } from '../../src/model/reach.js';
import {
  type Hook,
  isPerConnection,
  notificationHooks,
  runsOverHttp,
  supportHooks,
} from '../../src/model/servers/hooks.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import { OUTSIDE, SHARED_ROOTS } from './rules.js';

export interface RootsHook extends Hook {
  /** The support function that runs it for 2026 clients, before the calls that depend on it. */
  through: 'onClientReadyWithRoots' | 'onRootsChanged';
  paths: AskPaths;
}

/** The start-up hooks that ask, and the listeners for changed roots. */
export function rootsHooksOf(model: Model): RootsHook[] {
  const effects = effectsOf(model);
  const sites = asksOf(model).map(({ call }) => call);
  const withPaths = (hooks: Hook[], through: RootsHook['through']): RootsHook[] =>
    hooks.map((hook) => ({ ...hook, through, paths: new AskPaths(effects, effects.summaryOf(hook), sites) }));
  const listeners = model.mentions(/roots\/list_changed/)
    ? notificationHooks(model, 'notifications/roots/list_changed')
    : [];
  return [
    ...withPaths(supportHooks(model, /^onClient(?:Ready|Arrives)$/), 'onClientReadyWithRoots').filter(
      ({ paths }) => paths.asks.size > 0,
    ),
    ...withPaths(listeners, 'onRootsChanged'),
  ];
}

export function hookBlockers(model: Model, hook: RootsHook): Report[] {
  const { paths } = hook;
  const questions = asksOf(model).filter(({ call, kind }) => kind !== 'listRoots' && paths.asks.has(call));
  const shared = (runsOverHttp(model, hook) ? paths.summary.writes : []).filter(
    ({ node, place }) => !/sessionId|sessionKey|clientKey/.test(node.getText()) && !isPerConnection(model, place),
  );
  return [
    ...questions.map(({ call }) => OUTSIDE.at(call, 'at-start')),
    ...[...paths.functions]
      .flatMap((fn) => [...directReachOf(model, [fn])])
      .flatMap((fn) => findOwn(fn, isOpenEndedLoop))
      .slice(0, 1)
      .map((loop) => OUTSIDE.at(loop, 'may-not-end')),
    ...shared.map(({ node }) => SHARED_ROOTS.at(node, 'shared')),
  ];
}

export function rewriteHook(model: Model, draft: Draft, hook: RootsHook): void {
  const call = hook.node as ts.CallExpression;
  const callee = draft.support(call, 'roots', hook.through);
  if (hook.through === 'onClientReadyWithRoots') draft.replace(call.expression, callee);
  else {
    draft.replaceRange(call, call.getStart(), call.arguments.pos, `${callee}(`);
    draft.replace(call.arguments[0]!, hook.server.getText());
  }
  const tools = dependentTools(model, hook)?.map((name) => quoted(call, name));
  if (tools) draft.replaceRange(call, hook.callback.end, hook.callback.end, `, { tools: [${tools.join(', ')}] }`);
}

/** No call may act before the roots are in, so it must wait for what the hooks leave running. */
export function waitForFloating(draft: Draft, hooks: RootsHook[]): void {
  const calls = new Set(hooks.flatMap(({ paths }) => paths.links.map(({ node }) => node)));
  const madeAsync = new Set<ts.Node>();
  for (const call of calls) {
    const [floating, fn] = [floatingStatement(call), enclosingFunction(call)!];
    // What a callback of `forEach` returns is dropped.
    const isDropped = ts.isCallExpression(fn.parent) && calledName(fn.parent) === 'forEach';
    if ((waitFor(call) && !isDropped) || hooks.some(({ node }) => node === call)) continue;
    // To await it anywhere else would hold up the code below it for a 2025 client.
    const statement = floating && ts.findAncestor(floating, (each) => each === fn || ts.isStatement(each))!;
    const isLast = hooks.some(({ callback }) => callback === fn) && statement && continuation(statement).length === 0;
    const isAsync = hasModifier(fn, ts.SyntaxKind.AsyncKeyword);
    const awaits = isLast && (isAsync || !fn.type);
    if (awaits && !isAsync) madeAsync.add(fn);
    if (floating && ts.isVoidExpression(floating) && floating.expression === chainEnd(call))
      draft.replaceRange(floating, floating.getStart(), floating.expression.getStart(), '');
    if (awaits) draft.wrap(chainEnd(call), 'await ', '');
    else draft.wrap(chainEnd(call), `${draft.support(call, 'roots', 'beforeCalls')}(`, ')');
  }
  for (const fn of madeAsync) draft.replaceRange(fn, fn.getStart(), fn.getStart(), 'async ');
}

/** The tools that read what the hook sets, when those are only some and nothing else reads it. */
function dependentTools(model: Model, { paths }: RootsHook): string[] | undefined {
  const { writes, calls, unknowns } = paths.summary;
  const acts = calls.some(({ node, row }) => row.outside === 'writes' && !paths.asks.has(node));
  // An object may be reached under other names, so only variables that are set whole can be followed to their readers.
  if (acts || unknowns.length > 0 || !writes.every(({ kind, target }) => kind === 'assigns' && ts.isIdentifier(target)))
    return undefined;
  const handlers = handlersOf(model).filter(({ method }) => MAY_ASK.test(method));
  const summaries = handlers.map((handler) => effectsOf(model).summaryOf(handler));
  if (summaries.some((each) => each.unknowns.some(({ reason }) => reason !== 'no-row'))) return undefined;
  const uses = summaries.map(({ reads }) =>
    reads.filter(({ place }) => writes.some((each) => each.place === place)).map(({ node }) => node),
  );
  if (handlers.some(({ method }, index) => method !== 'tools/call' && uses[index]!.length > 0)) return undefined;
  const tools = joinTools(handlers.map((handler, index) => toolsReaching(model, handler, uses[index]!)));
  return tools === 'all' || tools.length === 0 || uses.every((each) => each.length > 0) ? undefined : tools;
}
