// Statements that give shared state an empty entry where it has none.
import type { Model } from '../model.js';
import { type Mutation, mutationAt } from '../../analysis/effects/places.js';
import { contains, findAll, isInvocation } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** The store in `if (!a.b) a.b = []` or `if (!a.has(b)) a.set(b, [])`, for a node in its test or in itself. */
export function fillInAround(model: Model, node: ts.Node): Mutation | undefined {
  const guard = ts.findAncestor(node, (each) => ts.isIfStatement(each) || (ts.isFunctionLike(each) && 'quit'));
  if (!guard || !ts.isIfStatement(guard) || guard.elseStatement) return undefined;
  const [only, other] = ts.isBlock(guard.thenStatement) ? guard.thenStatement.statements : [guard.thenStatement];
  const fill = only && !other && ts.isExpressionStatement(only) ? mutationAt(model, only.expression) : undefined;
  if (!fill || !(contains(guard.expression, node) || contains(fill.node, node))) return undefined;

  const target = fill.target.getText();
  const [missing, value] = ts.isCallExpression(fill.node)
    ? [`!${target}.has(${fill.node.arguments[0]?.getText()})`, fill.node.arguments[1]]
    : [`!${target}`, (fill.node as ts.BinaryExpression).right];
  const isContainer =
    value && (ts.isArrayLiteralExpression(value) || ts.isObjectLiteralExpression(value) || ts.isNewExpression(value));
  const isConstant =
    isContainer && findAll(value, isInvocation).every((call) => /^new (?:Map|Set)\b/.test(call.getText()));
  return isConstant && guard.expression.getText() === missing ? fill : undefined;
}
