// Values that cannot be written down: connections, processes, locks.
import { isBuiltInName } from '../../analysis/effects/library-effects.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type Invocation,
  calledName,
  isAccess,
  isInvocation,
  nameOf,
  outermost,
  outermostAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { variableHolding } from './promises.js';

export const OPENS =
  /^(?:spawn|fork|launch\w*|new(?:Page|Context)|connect|create(?:Connection|ReadStream|WriteStream|Interface|Server)|getConnection|open|opendir|watch|Worker|WebSocket|setTimeout|setInterval)$/;
export const HOLDS_WHILE = /transaction|mutex|exclusive|semaphore|(?:^l|[a-z]L|_l)ock(?![a-z])/i;

const ACQUIRES = /^(?:acquire\w*|lock|tryLock|begin|(?:begin|start)Transaction|transaction)$/;
const RELEASES =
  /^(?:commit\w*|rollback\w*|abortTransaction|release\w*|unlock|close|end|endSession|dispose|destroy|disconnect)$/;

function sqlOf(call: Invocation): string {
  const [first] = call.arguments ?? [];
  return first && ts.isStringLiteralLike(first) && /^(?:query|exec|execute|run|raw)$/.test(calledName(call) ?? '')
    ? first.text
    : '';
}

export function acquires(call: Invocation): boolean {
  return ACQUIRES.test(calledName(call) ?? '') || /^\s*(?:begin|start transaction|lock tables?)\b/i.test(sqlOf(call));
}

export function releases(call: Invocation): boolean {
  return RELEASES.test(calledName(call) ?? '') || /^\s*(?:commit|rollback|unlock tables?)\b/i.test(sqlOf(call));
}

/** Whether the code goes on to use a call's result as more than data. */
export function isLiveResult(model: Model, call: Invocation): boolean {
  if (OPENS.test(calledName(call) ?? '') && model.flow.callees(call).length === 0) return true;
  const values = model.flow.values(call);
  const isOpened = values.some(
    (value) =>
      value.kind === 'external' &&
      value.site &&
      isInvocation(value.site) &&
      OPENS.test(calledName(value.site) ?? '') &&
      /^[^(]*\(\)$/.test(value.path),
  );
  if (isOpened || values.some((value) => value.kind === 'function' || value.kind === 'instance')) return true;
  return model.flow.callees(call).some((fn) => 'asteriskToken' in fn && fn.asteriskToken) || isUsedAsLive(call);
}

/** Whether a value, or a variable that takes it, is called or has methods called that plain data lacks. */
export function isUsedAsLive(value: ts.Node): boolean {
  const pattern = (outermostAwait(value).parent as ts.VariableDeclaration).name;
  const parts =
    pattern && ts.isVariableDeclaration(pattern.parent) && !ts.isIdentifier(pattern)
      ? [...(pattern as ts.ObjectBindingPattern).elements]
      : [];
  const variables = [variableHolding(value), ...parts.map((part) => part.name && bindingOf(part.name))];
  return [outermostAwait(value), ...variables.flatMap((variable) => variable?.references ?? [])].some(isCalledUpon);
}

function isCalledUpon(use: ts.Node): boolean {
  const node = outermost(use);
  const isCallee = (each: ts.Node): boolean => ts.isCallExpression(each.parent) && each.parent.expression === each;
  return (
    isCallee(node) ||
    (isAccess(node.parent) &&
      node.parent.expression === node &&
      isCallee(node.parent) &&
      !isBuiltInName(nameOf(node.parent) ?? ''))
  );
}
