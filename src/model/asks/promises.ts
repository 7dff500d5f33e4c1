// What becomes of the promise or the value that a call returns.
import type { Model } from '../model.js';
import { type Binding, bindingOf } from '../../analysis/syntax/scope.js';
import {
  calledName,
  isAccess,
  isAssignment,
  isAwait,
  nameOf,
  outermost,
  outermostAwait,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export const CHAINS = /^(?:then|catch|finally)$/;

/** `Promise.all` and its kin. */
export function isCombinator(node: ts.Node): boolean {
  return (
    ts.isCallExpression(node) &&
    receiverOf(node)?.getText() === 'Promise' &&
    /^(?:all|allSettled|race|any)$/.test(calledName(node) ?? '')
  );
}

/** The end of a `.then` chain. */
export function chainEnd(node: ts.Node): ts.Node {
  const outer = outermost(node);
  const isChained =
    isAccess(outer.parent) && CHAINS.test(nameOf(outer.parent) ?? '') && ts.isCallExpression(outer.parent.parent);
  return isChained ? chainEnd(outer.parent.parent) : outer;
}

/** The statement that starts a promise and does not wait for it, if that is what happens to this one. */
export function floatingStatement(node: ts.Node): ts.ExpressionStatement | ts.VoidExpression | undefined {
  const { parent } = chainEnd(node);
  if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent)) return parent;
  const passesOn =
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && !isAssignment(parent)) ||
    ts.isArrayLiteralExpression(parent) ||
    isCombinator(parent);
  return passesOn ? floatingStatement(parent) : undefined;
}

export function isDiscarded(node: ts.Node): boolean {
  const { parent } = outermostAwait(node);
  if (
    ts.isBinaryExpression(parent) &&
    parent.right === outermostAwait(node) &&
    /^(?:&&|\|\||\?\?)$/.test(parent.operatorToken.getText())
  )
    return isDiscarded(parent);
  return (
    ts.isExpressionStatement(parent) ||
    ts.isVoidExpression(parent) ||
    (ts.isForStatement(parent) && parent.incrementor === node)
  );
}

export function isAwaited(node: ts.Node): boolean {
  return isAwait(chainEnd(node).parent);
}

/** The variable that a value is put in. */
export function variableHolding(node: ts.Node): Binding | undefined {
  const { parent } = outermostAwait(node);
  if (ts.isVariableDeclaration(parent)) return bindingOf(parent.name);
  return isAssignment(parent) ? bindingOf(parent.left) : undefined;
}

/** The expressions whose promises a variable holds before anything waits for them. */
export function promisesIn(model: Model, identifier: ts.Node): ts.Node[] {
  const binding = bindingOf(identifier);
  if (!binding || !ts.isVariableDeclaration(binding.declaration) || binding.declaration.name === identifier) return [];
  const pushed = binding.references.flatMap(({ parent }) =>
    isAccess(parent) && nameOf(parent) === 'push' && ts.isCallExpression(parent.parent)
      ? [...parent.parent.arguments]
      : [],
  );
  const sources = [binding.declaration.initializer ?? [], pushed].flat();
  return sources.filter(
    (source) =>
      (ts.isCallExpression(source) || ts.isNewExpression(source)) && model.flow.functions(source).length === 0,
  );
}
