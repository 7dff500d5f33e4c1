// Code that fills in what is missing, and so runs once for the place that it fills.
import { bindingOf, scopeOf } from '../syntax/scope.js';
import {
  contains,
  enclosingFunction,
  findAll,
  hasModifier,
  isAccess,
  isAssignment,
  outermost,
  rootOf,
  unwrap,
  unwrapAwait,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Mutation, isCounting } from './calls.js';
import type { Effects } from './summaries.js';

export interface FirstUse {
  /** What fills it in. */
  change: Mutation;
  /** The code that runs only while it is missing, with its test first. */
  code: readonly ts.Node[];
  /** It is assigned whenever it is missing, and only then. */
  isCertain: boolean;
  /** Where it is not missing, the function returns something else, so its callers can tell. */
  isNoticed: boolean;
}

/** For code in `x ??= …`, in `if (!x) { x = … }`, or below the test in `if (x) return x; x = …`. */
export function firstUsesAround(effects: Effects, node: ts.Node): FirstUse[] {
  for (let part = node; !ts.isFunctionLike(part) && part.parent; part = part.parent) {
    if (isAssignment(part) && /^(?:\?\?|\|\|)=$/.test(part.operatorToken.getText()))
      return [{ change: effects.mutationAt(part)!, code: [part], isCertain: true, isNoticed: false }];
    const { parent } = part;
    const tests = ts.isBlock(parent) ? parent.statements.filter(({ end }) => end <= part.pos) : [parent];
    const found = tests.filter(ts.isIfStatement).flatMap((test) => firstUsesBy(effects, test, part));
    if (found.length > 0) return found;
  }
  return [];
}

function firstUsesBy(effects: Effects, test: ts.IfStatement, part: ts.Node): FirstUse[] {
  const { thenStatement, elseStatement, parent } = test;
  const [tested, ifSet] = testOf(unwrap(test.expression));
  const branch: readonly ts.Statement[] = ts.isBlock(thenStatement) ? thenStatement.statements : [thenStatement];
  const exit = branch.length === 1 ? branch.find((each) => ts.isReturnStatement(each)) : undefined;
  if (ifSet ? !exit || elseStatement || part.parent !== parent : part !== thenStatement) return [];
  const rest = ifSet ? (parent as ts.Block).statements.filter(({ pos }) => pos >= test.end) : [];
  // In `!cache.has(key)` it is the receiver.
  const names = ifSet ? [tested] : findAll(tested, (each) => ts.isIdentifier(each) || isAccess(each));
  const changes = ifSet
    ? rest.flatMap((each) => findAll(each, isAssignment)).map((each) => effects.mutationAt(each)!)
    : effects.bodyOf(thenStatement).mutations;
  return changes
    .filter(({ target }) => names.some((each) => each.getText() === target.getText()))
    .map((change) => ({
      change,
      code: [test, ...rest],
      isCertain:
        !elseStatement &&
        !isCounting(change.node) &&
        change.target.getText() === tested.getText() &&
        (ifSet ? rest : branch).includes(outermost(change.node).parent as ts.Statement),
      isNoticed:
        ifSet && exit!.expression !== undefined && unwrapAwait(exit!.expression).getText() !== tested.getText(),
    }));
}

/** What a condition tests, and whether it holds when that is set. */
function testOf(condition: ts.Node): [ts.Node, boolean] {
  if (ts.isPrefixUnaryExpression(condition) && condition.operator === ts.SyntaxKind.ExclamationToken)
    return [unwrap(condition.operand), false];
  if (!ts.isBinaryExpression(condition)) return [condition, true];
  const [, sign] =
    /^([!=])==? (?:null|undefined)$/.exec(`${condition.operatorToken.getText()} ${condition.right.getText()}`) ?? [];
  return sign ? [unwrap(condition.left), sign === '!'] : [condition, true];
}

/** What some code is there to fill in. Below a test that returns, only the assignment itself counts. */
export function lazyTargets(effects: Effects, node: ts.Node): ts.Expression[] {
  return firstUsesAround(effects, node)
    .filter(({ change, code, isNoticed }) => !isNoticed && (code.length === 1 || contains(change.node, node)))
    .map(({ change }) => change.target);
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
