// What becomes of the promise or the value that a call returns.
import { isChained } from '../../analysis/syntax/calls.js';
import {
  calledName,
  findOwn,
  isAccess,
  isAssignment,
  isAwait,
  isFunction,
  outermost,
  outermostAwait,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** `Promise.all` and its kin. */
function isCombinator(node: ts.Node): boolean {
  return (
    ts.isCallExpression(node) &&
    receiverOf(node)?.getText() === 'Promise' &&
    /^(?:all|allSettled|race|any)$/.test(calledName(node) ?? '')
  );
}

/** The end of a `.then` chain. */
export function chainEnd(node: ts.Node): ts.Node {
  const outer = outermost(node);
  return isAccess(outer.parent) && isChained(outer.parent.parent) ? chainEnd(outer.parent.parent) : outer;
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

/** A loop that waits in each turn and has no list or count to end it, as one that polls does. */
export function isOpenEndedLoop(node: ts.Node): boolean {
  if (ts.isForOfStatement(node)) return node.awaitModifier !== undefined;
  const isOpen = ts.isWhileStatement(node) || ts.isDoStatement(node) || (ts.isForStatement(node) && !node.condition);
  return isOpen && findOwn(node, isAwait).length > 0;
}

/** How its function waits for a promise: alone, in a `Promise.all`, or in no way that is understood. */
export function waitFor(node: ts.Node): 'alone' | 'together' | undefined {
  const outer = chainEnd(node);
  const { parent } = outer;
  if (isAwait(parent) || ts.isReturnStatement(parent) || (isFunction(parent) && parent.body === outer)) return 'alone';
  if (ts.isConditionalExpression(parent)) return parent.condition === outer ? undefined : waitFor(parent);
  if (ts.isBinaryExpression(parent))
    return parent.right === outer && /^(?:&&|\|\||\?\?)$/.test(parent.operatorToken.getText())
      ? waitFor(parent)
      : undefined;
  const group = ts.isArrayLiteralExpression(parent) ? outermost(parent).parent : parent;
  const isAll = isCombinator(group) && calledName(group as ts.CallExpression)!.startsWith('all');
  return isAll && waitFor(group) ? 'together' : undefined;
}
