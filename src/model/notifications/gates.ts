// The conditions and loops that stand between the start of a function and some code in it.
import { iterationOf } from '../servers/chains.js';
import { argumentsOf } from '../../analysis/flow/arguments.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import { type FunctionNode, type Invocation, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export type Gate =
  /** The code runs only if `test` gives `wanted`. */
  | { kind: 'condition'; node: ts.Node; test: ts.Expression; wanted: boolean }
  /** The code runs for each item of `test`. */
  | { kind: 'loop'; node: ts.Node; test: ts.Expression; item: ts.Node | undefined }
  /** A `switch`, or a loop of another kind. */
  | { kind: 'other'; node: ts.Node; test: ts.Expression }
  /** A statement that runs first, and is no guard. */
  | { kind: 'statement'; node: ts.Node; test?: undefined };

const Kind = ts.SyntaxKind;

/** The innermost comes first. An early `return` or `continue` is a condition like any other. */
export function gatesAround(start: ts.Node): Gate[] {
  const gates: Gate[] = [];
  const iteration = iterationOf(start);
  const items = iteration && receiverOf(iteration);
  if (items)
    gates.push({ kind: 'loop', node: iteration, test: items, item: (start as ts.ArrowFunction).parameters[0]?.name });
  for (let node = start; node.parent && !ts.isFunctionLike(node.parent); node = node.parent)
    gates.push(...gatesOf(node));
  return gates;
}

function gatesOf(child: ts.Node): Gate[] {
  const node = child.parent;
  if (ts.isIfStatement(node) && child !== node.expression)
    return conditions(node, node.expression, child === node.thenStatement);
  if (ts.isConditionalExpression(node) && child !== node.condition)
    return conditions(node, node.condition, child === node.whenTrue);
  if (ts.isBinaryExpression(node) && child === node.right && /^(?:&&|\|\|)$/.test(node.operatorToken.getText()))
    return conditions(node, node.left, node.operatorToken.kind === Kind.AmpersandAmpersandToken);
  if (ts.isSwitchStatement(node) && child !== node.expression) return [{ kind: 'other', node, test: node.expression }];
  if (ts.isIterationStatement(node, false) && child === node.statement) {
    if (ts.isForOfStatement(node) && ts.isVariableDeclarationList(node.initializer))
      return [{ kind: 'loop', node, test: node.expression, item: node.initializer.declarations[0]!.name }];
    const test = ts.isForStatement(node) ? node.condition : (node as ts.WhileStatement).expression;
    return test ? [{ kind: 'other', node, test }] : [];
  }
  const siblings: readonly ts.Node[] = ts.isBlock(node) || ts.isCaseClause(node) ? node.statements : [];
  return siblings
    .filter((sibling) => sibling.end <= child.pos)
    .toReversed()
    .flatMap((sibling) =>
      ts.isIfStatement(sibling) && !sibling.elseStatement && leaves(sibling.thenStatement)
        ? conditions(sibling, sibling.expression, false)
        : [{ kind: 'statement', node: sibling }],
    );
}

function leaves(statement: ts.Statement | undefined): boolean {
  if (statement && ts.isBlock(statement)) return leaves(statement.statements.at(-1));
  return statement !== undefined && (ts.isReturnStatement(statement) || ts.isContinueStatement(statement));
}

/** Splits `a && b`, and `!(a || b)`, into the parts that must each hold. */
function conditions(node: ts.Node, test: ts.Expression, wanted: boolean): Gate[] {
  if (ts.isParenthesizedExpression(test)) return conditions(node, test.expression, wanted);
  if (ts.isPrefixUnaryExpression(test) && test.operator === Kind.ExclamationToken)
    return conditions(node, test.operand, !wanted);
  if (
    ts.isBinaryExpression(test) &&
    test.operatorToken.kind === (wanted ? Kind.AmpersandAmpersandToken : Kind.BarBarToken)
  )
    return [test.right, test.left].flatMap((part) => conditions(node, part, wanted));
  return [{ kind: 'condition', node, test, wanted }];
}

/** What gives a variable its value: its initializer, or the collection whose items it takes. */
export function sourceOf(declaration: ts.Node): ts.Expression | undefined {
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  if (ts.isParameter(root)) {
    const iteration = iterationOf(root.parent);
    return iteration && receiverOf(iteration);
  }
  if (!ts.isVariableDeclaration(root)) return undefined;
  const loop = root.parent.parent;
  return ts.isForOfStatement(loop) || ts.isForInStatement(loop) ? loop.expression : root.initializer;
}

/** What a call passes for a parameter, or for the pattern that a name is part of. */
export function argumentFor(declaration: ts.Node, call: Invocation): ts.Expression | undefined {
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  return ts.isParameter(root) ? argumentsOf(call)[parametersOf(root.parent as FunctionNode).indexOf(root)] : undefined;
}
