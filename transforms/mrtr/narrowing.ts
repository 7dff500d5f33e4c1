// TypeScript forgets, inside a callback, what it had learnt about properties and `let` variables.
import { assignmentsTo, bindingOf, isUse } from '../../src/model/scope.js';
import { enclosingFunction, findAll, findOwn, isAccess, isAssignment } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';

/** Whether code uses something that an earlier test or assignment in its function may have narrowed. */
export function dependsOnNarrowing(step: ts.Node): boolean {
  const fn = enclosingFunction(step);
  const isNarrowable = (node: ts.Node): boolean => {
    const binding = ts.isIdentifier(node) && isUse(node) ? bindingOf(node) : undefined;
    return isAccess(node) || (binding !== undefined && assignmentsTo(binding).length > 0);
  };
  const isCallee = (node: ts.Node): boolean => ts.isCallExpression(node.parent) && node.parent.expression === node;
  const textsIn = (root: ts.Node): string[] =>
    findAll(root, isNarrowable)
      .filter((node) => !isCallee(node))
      .map((node) => node.getText().replaceAll('?.', '.'));

  const earlier = fn ? findOwn(fn, (node) => node.end <= step.getStart() && narrows(node)) : [];
  const narrowed = new Set(earlier.flatMap(textsIn));
  // A template takes any type, so nothing in one can fail to compile.
  const used = findAll(isAssignment(step) ? step.right : step, isNarrowable).filter(
    (node) => !ts.isTemplateSpan(node.parent) && !isCallee(node),
  );
  return used.some((node) => narrowed.has(node.getText().replaceAll('?.', '.')));
}

function narrows(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent) || ts.isSwitchStatement(parent))
    return parent.expression === node;
  if (ts.isConditionalExpression(parent)) return parent.condition === node;
  if (ts.isCallExpression(parent)) return /assert|invariant/i.test(parent.expression.getText());
  return (
    ts.isBinaryExpression(parent) &&
    parent.left === node &&
    (isAssignment(parent) || /^(?:&&|\|\|)$/.test(parent.operatorToken.getText()))
  );
}
