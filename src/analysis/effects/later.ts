// The work that some code starts and does not wait for.
import { type Call, isCall } from '../library/call-row.js';
import { isChained } from '../syntax/calls.js';
import { bindingOf } from '../syntax/scope.js';
import { findOwn, hasModifier, isAccess, isAwait, isFunction, nameOf, outermost } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Effects } from './summaries.js';
import type { Summary } from './summary.js';

/** What may still run after the code's own promise has settled: timers, listeners, and promises that it drops. */
export function workAfter(effects: Effects, code: Summary): Summary {
  const isAsync = (fn: ts.Node): boolean =>
    hasModifier(fn, ts.SyntaxKind.AsyncKeyword) ||
    [fn, ...effects.summaryOf(fn, 'now').functions].some(
      (each) => findOwn(each, (node) => isAwait(node) || isChained(node)).length > 0,
    );
  const started = [...code.scope.parts]
    .flatMap((part) => effects.bodyOf(part).edges)
    .flatMap(({ node, targets, isNow }) => {
      if (!isCall(node)) return [];
      const { functions, row } = effects.callAt(node);
      if (!isNow) return row?.callbacks === 'later' && !isInAwaitedPromise(node) ? targets : [];
      if (!isDropped(node)) return [];
      return isChained(node)
        ? targets
        : targets.filter(
            (target) => isAsync(target) || (!functions.includes(target as never) && effects.callAt(node).unknown),
          );
    });
  return effects.summaryOf(started);
}

/** Whether nothing in its function waits for a call's result, or hands it on to what might. */
function isDropped(call: ts.Node): boolean {
  const { parent } = outermost(call);
  if (isAccess(parent) && isChained(parent.parent)) return isDropped(parent.parent);
  if (ts.isVariableDeclaration(parent)) return (bindingOf(parent.name)?.references ?? [parent.parent]).every(isDropped);
  if (ts.isCallExpression(parent))
    return (
      isAccess(parent.expression) &&
      /^(?:set|push|add)$/.test(nameOf(parent.expression) ?? '') &&
      !isLocal(parent.expression.expression)
    );
  if (ts.isBinaryExpression(parent) && parent.right === outermost(call)) return isDropped(parent);
  return ts.isExpressionStatement(parent) || ts.isVoidExpression(parent) || ts.isObjectLiteralElement(parent);
}

function isLocal(node: ts.Node): boolean {
  const declaration = bindingOf(node)?.declaration;
  return declaration !== undefined && ts.findAncestor(declaration, isFunction) === ts.findAncestor(node, isFunction);
}

/** `setTimeout` in `await new Promise((resolve) => setTimeout(resolve))`. */
function isInAwaitedPromise(call: Call): boolean {
  const maker = ts.findAncestor(call, (node) => ts.isNewExpression(node) && node.expression.getText() === 'Promise');
  return maker !== undefined && !isDropped(maker);
}
