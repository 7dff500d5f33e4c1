// Roots that are fetched when a client connects, or when it says that they changed.
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { declarationsOf } from '../../src/analysis/flow/declarations.js';
import { ownEffect } from '../../src/analysis/effects/effects.js';
import {
  type Hook,
  isPerConnection,
  lastingChanges,
  notificationHooks,
  runsOverHttp,
  supportHooks,
} from '../../src/model/servers/hooks.js';
import { gravest } from '../../src/analysis/effects/library-effects.js';
import type { Model } from '../../src/model/model.js';
import { reachOf } from '../../src/analysis/effects/reach.js';
import { chainEnd, floatingStatement } from '../../src/model/asks/promises.js';
import type { Replay } from '../../src/model/asks/replay.js';
import { isUse } from '../../src/analysis/syntax/scope.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { enclosingFunction, findOwn, hasModifier, isAccess, isInvocation } from '../../src/analysis/syntax/syntax.js';
import { joinTools, toolsReaching } from '../../src/model/servers/tool-names.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { problemAt, sharedRoots } from './rules.js';

const ROOTS_CHANGED = 'notifications/roots/list_changed';

export function readyHooks(model: Model): Hook[] {
  return supportHooks(model, /^onClient(?:Ready|Arrives)$/);
}

export function rootsChangedHooks(model: Model): Hook[] {
  return model.mentions(/roots\/list_changed/) ? notificationHooks(model, ROOTS_CHANGED) : [];
}

/** Moves a hook to the support function that runs it for 2026 clients, before the calls that depend on it. */
export function rewriteHook(model: Model, draft: Draft, hook: Hook, replay: Replay): Report[] {
  const call = hook.node as ts.CallExpression;
  const isReady = readyHooks(model).some(({ node }) => node === call);
  const callee = draft.support(call, 'roots', isReady ? 'onClientReadyWithRoots' : 'onRootsChanged');
  if (isReady) draft.replace(call.expression, callee);
  else {
    draft.replaceRange(call, call.getStart(), call.arguments.pos, `${callee}(`);
    draft.replace(call.arguments[0]!, hook.server.getText());
  }
  const changes = lastingChanges(model, hook.functions);
  // An object may be reached under other names, so only variables that are set whole can be followed to their readers.
  const isFollowable =
    changes.every(({ mutation }) => mutation.kind === 'assigns' && ts.isIdentifier(mutation.target)) &&
    !/^(?:io|write)$/.test(
      gravest(
        [...reachOf(model, hook.functions)]
          .flatMap((fn) => findOwn(fn, isInvocation))
          .map((each) => ownEffect(model, each)),
      ),
    );
  const tools = isFollowable
    ? dependentTools(
        model,
        changes.flatMap(({ places }) => places),
      )
    : undefined;
  if (tools)
    draft.replaceRange(
      call,
      hook.callback.end,
      hook.callback.end,
      `, { tools: [${tools.map((name) => quoted(call, name)).join(', ')}] }`,
    );

  const shared = runsOverHttp(model, hook)
    ? changes.filter(
        ({ mutation, places }) =>
          !/sessionId|sessionKey|clientKey/.test(mutation.node.getText()) &&
          places.some((place) => !isPerConnection(model, place)),
      )
    : [];
  const unawaited = [...replay.floating].flatMap(([floating, asks]) => (waitFor(draft, floating, hook) ? [] : asks));
  return [
    ...shared.map(({ mutation }) => sharedRoots(mutation.node)),
    ...unawaited.map((ask) => problemAt(ask, 'outside-request')),
  ];
}

/** No call may act before the roots are in, so a hook must wait for what it used to leave running. */
function waitFor(draft: Draft, call: ts.Node, hook: Hook): boolean {
  const [statement, fn] = [floatingStatement(call)!, enclosingFunction(call)!];
  const isAsync = hasModifier(fn, ts.SyntaxKind.AsyncKeyword);
  if (!isAsync && (fn !== hook.callback || fn.type)) return false;
  if (!isAsync) draft.replaceRange(fn, fn.getStart(), fn.getStart(), 'async ');
  if (ts.isVoidExpression(statement))
    draft.replaceRange(statement, statement.getStart(), statement.expression.getStart(), 'await ');
  else draft.wrap(chainEnd(call), 'await ', '');
  return true;
}

/** The tools that read what the hook sets, when those are only some and nothing else reads it. */
function dependentTools(model: Model, places: ts.Node[]): string[] | undefined {
  const handlers = handlersOf(model).filter(({ method }) =>
    /^(?:tools\/call|prompts\/get|resources\/read)$/.test(method),
  );
  const reads = (node: ts.Node): boolean =>
    (isAccess(node) || (ts.isIdentifier(node) && isUse(node))) &&
    declarationsOf(model, node).some((declaration) => places.includes(declaration));
  const uses = handlers.map((handler) => [...reachOf(model, handler)].flatMap((fn) => findOwn(fn, reads)));
  if (handlers.some(({ method }, index) => method !== 'tools/call' && uses[index]!.length > 0)) return undefined;
  const tools = joinTools(handlers.map((handler, index) => toolsReaching(model, handler, uses[index]!)));
  return tools === 'all' || tools.length === 0 || uses.every((each) => each.length > 0) ? undefined : tools;
}
