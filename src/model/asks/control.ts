// Carries what lies ahead backwards through statements and operators.
import { isAssignment, isFunction } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Ahead, either } from './ahead.js';

/** What lies ahead of each way out of the current statement. */
export interface Exits {
  /** After `return` and `throw`. */
  leave: Ahead;
  /** After `break` and `continue`. */
  jump: Ahead;
}

/** Takes what lies after an expression and gives what lies before it. Undefined leaves it to its children. */
export type VisitExpression = (
  node: ts.Node,
  after: Ahead,
  inner: (node: ts.Node, after: Ahead) => Ahead,
) => Ahead | undefined;

export function walkBackwards(node: ts.Node | undefined, after: Ahead, exits: Exits, visit: VisitExpression): Ahead {
  if (!node || isFunction(node) || ts.isClassLike(node) || ts.isTypeNode(node)) return after;
  const back = (child: ts.Node | undefined, ahead: Ahead, changed: Partial<Exits> = {}): Ahead =>
    walkBackwards(child, ahead, { ...exits, ...changed }, visit);
  const inOrder = (nodes: readonly ts.Node[], ahead: Ahead, changed: Partial<Exits> = {}): Ahead =>
    nodes.reduceRight((next, child) => back(child, next, changed), ahead);

  if (ts.isReturnStatement(node) || ts.isThrowStatement(node)) return back(node.expression, exits.leave);
  if (ts.isBreakOrContinueStatement(node)) return exits.jump;
  if (ts.isLabeledStatement(node)) return back(node.statement, after, { jump: either(after, exits.jump) });
  if (ts.isIfStatement(node))
    return back(node.expression, either(back(node.thenStatement, after), back(node.elseStatement, after)));
  if (ts.isConditionalExpression(node))
    return back(node.condition, either(back(node.whenTrue, after), back(node.whenFalse, after)));

  if (ts.isSwitchStatement(node)) {
    const jump = either(after, exits.jump);
    const entries = [after];
    for (const clause of node.caseBlock.clauses.toReversed())
      entries.unshift(inOrder(clause.statements, entries[0]!, { jump }));
    return back(node.expression, either(...entries));
  }

  if (ts.isIterationStatement(node, false)) {
    const [once, repeated] = loopParts(node);
    // The second pass sees what the first found, as one turn of the loop sees the next.
    let top = after;
    for (let pass = 0; pass < 2; pass++) top = either(after, inOrder(repeated, top, { jump: either(top, exits.jump) }));
    return back(once, top);
  }

  if (ts.isTryStatement(node)) {
    const final = back(node.finallyBlock, after);
    const leaving = { leave: back(node.finallyBlock, exits.leave), jump: back(node.finallyBlock, exits.jump) };
    const caught = node.catchClause ? back(node.catchClause.block, final, leaving) : leaving.leave;
    // Anything in the block may throw, so the handler lies ahead of all of it.
    return back(node.tryBlock, either(final, caught), {
      leave: either(leaving.leave, caught),
      jump: either(leaving.jump, caught),
    });
  }

  const visited = ts.isExpression(node) ? visit(node, after, back) : undefined;
  if (visited) return visited;
  if (ts.isBinaryExpression(node) && !isAssignment(node))
    return back(node.left, either(after, back(node.right, after)));
  const children: ts.Node[] = [];
  ts.forEachChild(node, (child) => void children.push(child));
  return inOrder(children, after);
}

function loopParts(loop: ts.IterationStatement): [once: ts.Node | undefined, repeated: ts.Node[]] {
  if (ts.isForOfStatement(loop) || ts.isForInStatement(loop)) return [loop.expression, [loop.statement]];
  if (ts.isForStatement(loop))
    return [loop.initializer, [loop.condition ?? [], loop.statement, loop.incrementor ?? []].flat()];
  return [undefined, [(loop as ts.WhileStatement).expression, loop.statement]];
}
