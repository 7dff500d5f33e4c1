// Code that only logs. It may read anything, and a request may skip it.
import { isExternal } from '../../analysis/flow/values.js';
import { contains, findOwn, isFunction, isInvocation } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { missingValues } from './missing-values.js';

export function isLog(model: Model, node: ts.Node): boolean {
  if (!ts.isCallExpression(node) || !(effectsOf(model).onlyLogs(node) || isConsole(model, node))) return false;
  return !mayThrow(model, [node]) && node.arguments.every((argument) => isIdle(model, argument));
}

/** A project may replace the console's methods, to keep or forward its lines. They are logs all the same. */
function isConsole(model: Model, { expression }: ts.CallExpression): boolean {
  return (
    ts.isPropertyAccessExpression(expression) &&
    expression.expression.getText() === 'console' &&
    model.flow.values(expression).some((each) => isExternal(each, 'global', /^console\.(?:log|info|debug|warn|error)$/))
  );
}

/** Whether some code has a `throw` of its own, with which it could refuse a request. */
export function mayThrow(model: Model, code: readonly ts.Node[]): boolean {
  const parts = [...code.filter((each) => !isFunction(each)), ...effectsOf(model).summaryOf(code, 'now').functions];
  return parts.some((part) => findOwn(part, ts.isThrowStatement).length > 0);
}

/** Whether working an expression out does nothing. A package's function may throw, whatever its row says. */
function isIdle(model: Model, expression: ts.Node): boolean {
  const { calls, writes } = effectsOf(model).summaryOf(expression, 'now');
  const isBuiltIn = (callee: ts.Node): boolean =>
    model.flow
      .values(callee)
      .every((each) => each.kind === 'external' && /^(?:global|util|sdk|support)$/.test(each.module));
  return (
    writes.length === 0 &&
    calls.every(
      ({ node, row, unknown }) =>
        isInvocation(node) && isBuiltIn(node.expression) && (unknown || row.outside !== 'writes'),
    ) &&
    !mayThrow(model, [expression])
  );
}

/** A log, or a choice between logs. */
export function isQuiet(model: Model, statement: ts.Node | undefined): boolean {
  if (!statement) return true;
  if (ts.isBlock(statement)) return statement.statements.every((each) => isQuiet(model, each));
  if (ts.isExpressionStatement(statement)) return isLog(model, statement.expression);
  return (
    ts.isIfStatement(statement) &&
    isQuiet(model, statement.thenStatement) &&
    isQuiet(model, statement.elseStatement) &&
    isIdle(model, statement.expression) &&
    missingValues(model, statement).every((value) => contains(statement.expression, value))
  );
}

/** Whether a value goes into a log, or decides on one, and no further. */
export function isOnlyLogged(model: Model, node: ts.Node): boolean {
  const found = ts.findAncestor(node.parent, (each) => {
    if (isFunction(each)) return 'quit';
    return ts.isStatement(each) ? isQuiet(model, each) || 'quit' : isFunction(each.parent) && isLog(model, each);
  });
  return found !== undefined;
}
