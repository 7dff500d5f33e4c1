// A step is moved whole into a callback where it can be. Otherwise it is opened: its operands stay where they are.
import type { Model } from '../model.js';
import {
  findOwn,
  isAccess,
  isAssignment,
  isAwait,
  isFunction,
  outermost,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { narrowedUses } from './narrowing.js';
import type { SharedState } from './shared-state.js';
import type { Trail } from './trail.js';

/** A step that must be opened for its `meaning` is wrong otherwise. One for its `form` is only clumsier. */
export function whyOpen(model: Model, step: ts.Node, state: SharedState, trail: Trail): 'meaning' | 'form' | undefined {
  const operands = operandsOf(model, step).filter((operand) => !isFunction(operand));
  const asks = findOwn(step, ts.isIdentifier).some((name) => trail.asksHeldBy(name).length > 0);
  if (asks || trail.asksWithin(step).length > 0 || findOwn(step, ts.isYieldExpression).length > 0) return 'meaning';
  if (state.changesLocals(step, operands)) return 'meaning';
  const waitsInside = findOwn(step, isAwait).length > 0 && !isAwait(outermost(step).parent);
  return waitsInside || narrowedUses(step).length > 0 ? 'form' : undefined;
}

export function canOpen(step: ts.Node, trail: Trail): boolean {
  if (ts.isCallExpression(step)) return true;
  return (
    isAssignment(step) &&
    ts.isExpressionStatement(step.parent) &&
    findOwn(step.left, isAwait).length + trail.asksWithin(step.left).length === 0
  );
}

/** In `db.insert(table).values(row)` the earlier links only build the statement, so their arguments count. */
export function operandsOf(model: Model, step: ts.Node): ts.Node[] {
  if (isAssignment(step)) return [...keysOf(step.left), step.right];
  if (!ts.isCallExpression(step)) return ts.isNewExpression(step) ? [...(step.arguments ?? [])] : keysOf(step);
  const receiver = receiverOf(step) && unwrap(receiverOf(step)!);
  const isLink = receiver && ts.isCallExpression(receiver) && model.flow.callees(receiver).length === 0;
  return [...(isLink ? operandsOf(model, receiver) : [step.expression]), ...step.arguments];
}

function keysOf(target: ts.Node): ts.Node[] {
  const node = unwrap(target);
  if (!isAccess(node)) return ts.isCallExpression(node) || isAwait(node) ? [node] : [];
  return [...keysOf(node.expression), ...(ts.isElementAccessExpression(node) ? [node.argumentExpression] : [])];
}
