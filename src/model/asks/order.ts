// Which parts of one function may run before which. Where it is in doubt, they may.
import { contains, enclosingFunction, findOwn, isFunction } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** Whether `later` may still have to finish once `node` has, in the same call of their function. */
export function mayPrecede(node: ts.Node, later: ts.Node): boolean {
  let part = node;
  for (; !contains(part.parent, later); part = part.parent) if (leavesBefore(part, later)) return false;
  if (part !== later && leavesBefore(part, later)) return false;
  if (loopsAround(later).some((loop) => repeats(loop, node))) return true;
  if (node === later || node.end > later.end || contains(node, later)) return false;
  const { parent } = part;
  if (ts.isIfStatement(parent)) return part !== parent.thenStatement;
  if (ts.isConditionalExpression(parent)) return part !== parent.whenTrue;
  return !(ts.isCaseBlock(parent) && endsWith(part, ts.isBreakStatement));
}

/** The loops in its own function that run a node more than once. */
export function loopsAround(node: ts.Node): ts.IterationStatement[] {
  const loop = ts.findAncestor(node.parent, (each) =>
    isFunction(each) ? 'quit' : ts.isIterationStatement(each, false),
  );
  if (!loop) return [];
  return [
    ...(repeats(loop as ts.IterationStatement, node) ? [loop as ts.IterationStatement] : []),
    ...loopsAround(loop),
  ];
}

function repeats(loop: ts.IterationStatement, node: ts.Node): boolean {
  const once = ts.isForStatement(loop)
    ? loop.initializer
    : ts.isForOfStatement(loop) || ts.isForInStatement(loop)
      ? loop.expression
      : undefined;
  return contains(loop, node) && !(once && contains(once, node));
}

/** The `try` statements in its own function that see a node fail. */
export function triesAround(node: ts.Node): ts.TryStatement[] {
  const fn = enclosingFunction(node);
  return (fn ? findOwn(fn, ts.isTryStatement) : []).filter(
    ({ tryBlock, catchClause }) => contains(tryBlock, node) || (catchClause && contains(catchClause, node)),
  );
}

/** Whether code that is entered can only end by leaving its function. */
export function leaves(part: ts.Node): boolean {
  const jumpsOut = (jump: ts.Node): boolean => {
    if (!ts.isBreakOrContinueStatement(jump)) return false;
    const isTarget = (each: ts.Node): boolean =>
      ts.isIterationStatement(each, false) || (ts.isSwitchStatement(each) && ts.isBreakStatement(jump));
    return jump.label !== undefined || !contains(part, ts.findAncestor(jump, isTarget)!);
  };
  const isExit = (last: ts.Node): boolean => ts.isReturnStatement(last) || ts.isThrowStatement(last);
  return endsWith(part, isExit) && findOwn(part, jumpsOut).length === 0;
}

function leavesBefore(part: ts.Node, later: ts.Node): boolean {
  const comesBack = (statement: ts.TryStatement): boolean =>
    !contains(statement.tryBlock, later)
      ? contains(statement, later) || !statement.catchClause || !leaves(statement.catchClause.block)
      : loopsAround(statement).length > 0;
  return leaves(part) && !triesAround(part).some(comesBack);
}

function endsWith(part: ts.Node, isEnd: (last: ts.Node) => boolean): boolean {
  if (!ts.isBlock(part) && !ts.isCaseClause(part) && !ts.isDefaultClause(part)) return isEnd(part);
  const last = part.statements.at(-1);
  return last !== undefined && endsWith(last, isEnd);
}
