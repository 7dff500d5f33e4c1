// Code that fills in what is missing, and so runs once for the place that it fills.
import { bindingOf, scopeOf } from '../syntax/scope.js';
import {
  contains,
  enclosingFunction,
  findAll,
  hasModifier,
  isAccess,
  isAssignment,
  rootOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Effects } from './summaries.js';

/** For code in `x ??= …`, `if (!x) { x = … }` or `if (x) return x; x = …`, what is filled in. */
export function lazyTargets(effects: Effects, node: ts.Node): ts.Expression[] {
  for (let current = node; !ts.isFunctionLike(current) && current.parent; current = current.parent) {
    if (isAssignment(current) && (/^(?:\?\?|\|\|)=$/.test(current.operatorToken.getText()) || isReturnedIfSet(current)))
      return [current.left];
    const { parent } = current;
    if (!ts.isIfStatement(parent) || parent.thenStatement !== current) continue;
    const test = unwrap(parent.expression);
    const isNegation = ts.isPrefixUnaryExpression(test) && test.operator === ts.SyntaxKind.ExclamationToken;
    const isNullCheck =
      ts.isBinaryExpression(test) &&
      /^===? (?:null|undefined)$/.test(`${test.operatorToken.getText()} ${test.right.getText()}`);
    if (!isNegation && !isNullCheck) continue;
    const tested = findAll(test, (each) => ts.isIdentifier(each) || isAccess(each)).map((each) => each.getText());
    const targets = effects.bodyOf(current).mutations.map(({ target }) => target);
    const filled = targets.filter((target) => tested.includes(target.getText()) && contains(current, rootOf(target)));
    if (filled.length > 0) return filled;
  }
  return [];
}

/** Whether code fills in a variable of a module or a static field. It runs once, whoever calls it. */
export function fillsSingleton(effects: Effects, node: ts.Node): boolean {
  return lazyTargets(effects, node).some((target) => {
    const root = rootOf(target);
    const declaration = bindingOf(root)?.declaration;
    const isKeyed =
      ts.isElementAccessExpression(target) || (isAccess(target.parent) && ts.isCallExpression(target.parent.parent));
    if (root.kind === ts.SyntaxKind.ThisKeyword)
      return !isKeyed && hasModifier(enclosingFunction(node) ?? node, ts.SyntaxKind.StaticKeyword);
    return !isKeyed && declaration !== undefined && ts.isSourceFile(scopeOf(declaration));
  });
}

function isReturnedIfSet({ left, parent, operatorToken }: ts.BinaryExpression): boolean {
  if (operatorToken.kind !== ts.SyntaxKind.EqualsToken || !ts.isBlock(parent.parent)) return false;
  const name = left.getText();
  return parent.parent.statements.some(
    (guard) =>
      guard.end <= parent.pos &&
      ts.isIfStatement(guard) &&
      guard.expression.getText().replace(/\s*!==?\s*(?:null|undefined)$/, '') === name &&
      guard.thenStatement.getText().replace(/[{};\s]/g, '') === `return${name}`,
  );
}

/** Whether code only fills in something lasting that its function then returns. Running that again does nothing. */
export function isFillIn(effects: Effects, node: ts.Node): boolean {
  const fn = enclosingFunction(node);
  const isLasting = (target: ts.Node): boolean =>
    !contains(fn!, bindingOf(rootOf(target))?.declaration ?? node.getSourceFile());
  const filled = fn ? lazyTargets(effects, node).filter(isLasting) : [];
  return filled.some((target) =>
    effects.flow.returned(fn!).some((result) => result.getText().includes(target.getText())),
  );
}
