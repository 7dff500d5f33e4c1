// Where control goes from a statement, and what is known on the way to one.
import { findAll, isAccess, isFunction, isStatementList, unwrap } from './syntax.js';
import { ts } from './typescript.js';

/** Whether control never runs past the end of a statement. With `orJumps`, it may leave by `break` or `continue`. */
export function leaves(statement: ts.Node | undefined, orJumps = false): boolean {
  if (!statement) return false;
  if (ts.isBlock(statement)) return leaves(statement.statements.at(-1), orJumps);
  if (ts.isIfStatement(statement))
    return [statement.thenStatement, statement.elseStatement].every((arm) => leaves(arm, orJumps));
  if (ts.isTryStatement(statement))
    return (
      leaves(statement.tryBlock, orJumps) && (!statement.catchClause || leaves(statement.catchClause.block, orJumps))
    );
  if (ts.isSwitchStatement(statement)) {
    const { clauses } = statement.caseBlock;
    const breaks = findAll(statement, ts.isBreakStatement).length > 0;
    return !breaks && clauses.some(ts.isDefaultClause) && leaves(clauses.at(-1)!.statements.at(-1), orJumps);
  }
  const isExit = ts.isReturnStatement(statement) || ts.isThrowStatement(statement);
  return isExit || (orJumps && ts.isBreakOrContinueStatement(statement));
}

/** The statements that run after this one, once its own list has ended. */
export function continuation(statement: ts.Node): ts.Statement[] {
  const following: ts.Statement[] = [];
  for (let node = statement; !isFunction(node) && !leaves(following.at(-1) ?? statement); node = node.parent) {
    const siblings: readonly ts.Node[] = isStatementList(node.parent) ? node.parent.statements : [];
    following.push(...(siblings.slice(siblings.indexOf(node) + 1) as ts.Statement[]));
  }
  return following;
}

/** Whether the tests on the way to an expression, in its own function or around it, show that it has a value. */
export function isGuarded(value: ts.Node, at = value): boolean {
  const shows = (test: ts.Node, truth: boolean): boolean => showsPresent(test, truth, spelling(value));
  const guards = (node: ts.Node): boolean => {
    const { parent } = node;
    if (!parent) return false;
    if (ts.isIfStatement(parent) || ts.isConditionalExpression(parent)) {
      const [test, first] = ts.isIfStatement(parent)
        ? [parent.expression, parent.thenStatement]
        : [parent.condition, parent.whenTrue];
      return node !== test && shows(test, node === first);
    }
    if (ts.isBinaryExpression(parent) && parent.right === node && /^(?:&&|\|\|)$/.test(parent.operatorToken.getText()))
      return shows(parent.left, parent.operatorToken.getText() === '&&');
    const above = isStatementList(parent) ? parent.statements.filter(({ end }) => end <= node.pos) : [];
    return above.some((each) => ts.isIfStatement(each) && leaves(each.thenStatement) && shows(each.expression, false));
  };
  return ts.findAncestor(at, guards) !== undefined;
}

function showsPresent(test: ts.Node, truth: boolean, text: string): boolean {
  const node = unwrap(test);
  if (ts.isPrefixUnaryExpression(node))
    return node.operator === ts.SyntaxKind.ExclamationToken && showsPresent(node.operand, !truth, text);
  if (!ts.isBinaryExpression(node)) {
    const owner = isAccess(node) || ts.isCallExpression(node) ? node.expression : undefined;
    return truth && (spelling(node) === text || (owner !== undefined && showsPresent(owner, true, text)));
  }
  const [operator, left] = [node.operatorToken.getText(), unwrap(node.left)];
  if (operator === (truth ? '&&' : '||')) return [left, node.right].some((each) => showsPresent(each, truth, text));
  if (!/^[!=]==?$/.test(operator)) return false;
  const isEqual = operator.startsWith('=') === truth;
  const isFit = /^(?:null|.?undefined.?)$/.test(node.right.getText())
    ? !isEqual && (operator.length === 2 || node.right.getText() !== 'null')
    : isEqual && ts.isLiteralExpression(node.right);
  return isFit && showsPresent(ts.isTypeOfExpression(left) ? left.expression : left, true, text);
}

/** The same for `req.user`, `req?.user` and `(req as Authed).user!`. */
export function spelling(expression: ts.Node): string {
  const node = unwrap(expression);
  return ts.isPropertyAccessExpression(node) ? `${spelling(node.expression)}.${node.name.text}` : node.getText();
}
