// TypeScript forgets, inside a callback, what it had learnt about properties and `let` variables. Nor does it learn
// anything from a test or an assignment that has moved into one.
import { assignmentsTo, bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isTypeScript,
  nameOf,
  outermost,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** What a step uses that an earlier test or assignment in its function may have narrowed. */
export function narrowedUses(step: ts.Node): ts.Node[] {
  const fn = enclosingFunction(step);
  if (!fn || !isTypeScript(step)) return [];
  const earlier = findOwn(fn, (node) => node.end <= step.getStart() && narrows(node));
  const narrowed = new Set(earlier.flatMap((node) => findAll(node, isNarrowable)).map(textOf));
  const target = isAssignment(step) ? step.left : undefined;
  return findAll(
    step,
    (node) => node !== target && isNarrowable(node) && needsType(node) && narrowed.has(textOf(node)),
  );
}

/** Whether later code may rely on what a test or an assignment in this step tells the compiler. */
export function narrowsLater(step: ts.Node): boolean {
  const fn = enclosingFunction(step);
  if (!fn || !isTypeScript(step)) return false;
  const isTested = (node: ts.Node): boolean => {
    const { parent } = node;
    const isOrdered = ts.isBinaryExpression(parent) && /^[<>]/.test(parent.operatorToken.getText());
    const isInner =
      (isAccess(parent) && parent.expression === node && !parent.questionDotToken) ||
      (ts.isCallExpression(parent) && !narrows(node));
    const test = ts.findAncestor(node, (each) => (ts.isExpression(each) ? narrows(each) : 'quit'));
    return test !== undefined && !isOrdered && !isInner && !/^(?:length|size)$/.test(nameOf(node) ?? '');
  };
  const tested = new Set(findOwn(step, (node) => isNarrowable(node) && isTested(node)).map(textOf));
  const isSame = (node: ts.Node): boolean => node.pos >= step.end && isNarrowable(node) && tested.has(textOf(node));
  return tested.size > 0 && findOwn(fn, isSame).some((use) => needsType(use) && !isNullTested(use) && !isTarget(use));
}

/** `asserts x`, `x is T` and `never` tell the compiler something at the call, and nothing through a callback. */
export function guards({ type }: FunctionNode): boolean {
  return type !== undefined && (ts.isTypePredicateNode(type) || type.kind === ts.SyntaxKind.NeverKeyword);
}

/** Whether all that matters of a value is that it is there. */
export function isNullTested(node: ts.Node): boolean {
  const outer = outermost(node);
  const { parent } = outer;
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === ts.SyntaxKind.ExclamationToken;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent)) return true;
  if (ts.isConditionalExpression(parent)) return parent.condition === outer;
  if (!ts.isBinaryExpression(parent)) return false;
  const operator = parent.operatorToken.getText();
  if (operator === '&&') return parent.left === outer || isNullTested(parent);
  return operator === '||' ? isNullTested(parent) : /^[!=]==?$/.test(operator) && isNull(parent.right);
}

function isNull(node: ts.Node): boolean {
  return /^(?:null|undefined)$/.test(node.getText());
}

function isTarget(node: ts.Node): boolean {
  return isAssignment(node.parent) && node.parent.left === node;
}

/** A template takes any type, and `?.`, `??` and `!` take a missing value. */
function needsType(node: ts.Node): boolean {
  const { parent } = node;
  const hasDefault = ts.isBinaryExpression(parent) && parent.left === node && parent.operatorToken.getText() === '??';
  const isGuarded = ts.isNonNullExpression(parent) || (isAccess(parent) && parent.questionDotToken !== undefined);
  return !ts.isTemplateSpan(parent) && !hasDefault && !isGuarded;
}

function isNarrowable(node: ts.Node): boolean {
  if (ts.isCallExpression(node.parent) && node.parent.expression === node) return false;
  const binding = ts.isIdentifier(node) && isUse(node) ? bindingOf(node) : undefined;
  return isAccess(node) || (binding !== undefined && assignmentsTo(binding).length > 0);
}

function textOf(node: ts.Node): string {
  return node.getText().replaceAll('?.', '.');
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
    (parent.operatorToken.kind === ts.SyntaxKind.EqualsToken ||
      /^(?:\?\?|\|\|)=$/.test(parent.operatorToken.getText()) ||
      /^(?:&&|\|\|)$/.test(parent.operatorToken.getText()))
  );
}
