// What a test of the session comes to for a client that sends initialize, and no session id.
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, enclosingFunction, isAccess, receiverOf, unwrapAwait } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isOpeningTest, readsIdOffRequest } from './session-tests.js';

/** Undefined where it cannot be told. */
export function truthForNewClient(model: Model, expression: ts.Node): boolean | undefined {
  const node = unwrapAwait(expression);
  const truth = (part: ts.Node): boolean | undefined => truthForNewClient(model, part);
  if (isOpeningTest(model, node)) return !(ts.isBinaryExpression(node) && node.operatorToken.getText().startsWith('!'));
  if (isMissing(model, node)) return false;
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken) {
    const inner = truth(node.operand);
    return inner === undefined ? undefined : !inner;
  }
  if (ts.isIdentifier(node)) {
    const value = valueBefore(node);
    return value && truth(value);
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const operator = node.operatorToken.getText();
  if (operator === 'in') return isMissing(model, node.left) ? false : undefined;
  if (/^[!=]==?$/.test(operator) && isMissing(model, node.left) && ts.isStringLiteralLike(node.right))
    return operator.startsWith('!');
  if (operator !== '&&' && operator !== '||') return undefined;
  const [parts, decisive] = [[truth(node.left), truth(node.right)], operator === '||'];
  return parts.includes(decisive) ? decisive : parts.includes(undefined) ? undefined : !decisive;
}

/** The session id, and whatever is looked up by it. */
function isMissing(model: Model, expression: ts.Node | undefined): boolean {
  const node = expression && unwrapAwait(expression);
  if (!node) return false;
  if (readsIdOffRequest(model, node)) return true;
  if (ts.isIdentifier(node)) return isMissing(model, valueBefore(node));
  if (ts.isConditionalExpression(node))
    return isMissing(model, node.condition) && /^(?:undefined|null)$/.test(node.whenFalse.getText());
  if (ts.isElementAccessExpression(node) && isMissing(model, node.argumentExpression)) return true;
  if (isAccess(node)) return isMissing(model, node.expression);
  const isLookUp = ts.isCallExpression(node) && receiverOf(node) && /^(?:get|has)$/.test(calledName(node) ?? '');
  return Boolean(isLookUp) && isMissing(model, (node as ts.CallExpression).arguments[0]);
}

/** A local variable's first value, if nothing above this use gives it another. */
function valueBefore(use: ts.Identifier): ts.Node | undefined {
  const binding = bindingOf(use);
  if (!binding || !ts.isVariableDeclaration(binding.declaration) || !enclosingFunction(binding.declaration))
    return undefined;
  const { initializer, end } = binding.declaration;
  return end <= use.pos && assignmentsTo(binding).every(({ pos }) => pos > use.pos) ? initializer : undefined;
}
