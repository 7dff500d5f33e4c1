// TypeScript narrows `a.b` by the tests before it. An edit that wraps the read loses that, and has to say it again.
import { enclosingFunction, findAll, isAccess, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** Whether all that is asked of a value is whether it is there. */
export function isPresenceTest(read: ts.Node): boolean {
  const value = outermost(read);
  const { parent } = value;
  if (ts.isIfStatement(parent) || ts.isPrefixUnaryExpression(parent)) return true;
  if (ts.isConditionalExpression(parent)) return parent.condition === value;
  if (!ts.isBinaryExpression(parent)) return false;
  const operator = parent.operatorToken.getText();
  if (operator === '&&') return parent.left === value || isPresenceTest(parent);
  return /^[!=]==?$/.test(operator) && /^(?:undefined|null)$/.test(parent.right.getText());
}

/** The earlier reads of the same thing, in the same function. */
export function earlierReads(read: ts.Node): ts.Node[] {
  const spelling = (node: ts.Node): string => node.getText().replaceAll('?.', '.');
  return findAll(
    enclosingFunction(read) ?? read.getSourceFile(),
    (each) => each.kind === read.kind && each.end <= read.pos && spelling(each) === spelling(read),
  );
}

/** The type that the tests before a read give it. Undefined where there is none, or where any type will do. */
export function narrowedType(read: ts.Node): string | undefined {
  const { parent } = outermost(read);
  const isCompared = ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText());
  if (isCompared || ts.isTypeOfExpression(parent) || ts.isSwitchStatement(parent) || parent !== read.parent)
    return undefined;
  const earlier = earlierReads(read);
  for (const { parent: test } of earlier) {
    const type =
      ts.isTypeOfExpression(test) &&
      /^['"](number|string)['"]$/.exec((test.parent as ts.BinaryExpression).right?.getText() ?? '')?.[1];
    if (type) return type;
  }
  const isNameable = isAccess(read) && /^[\w$.]+$/.test(read.getText());
  return isNameable && earlier.some(isPresenceTest) ? `typeof ${read.getText()}` : undefined;
}
