// State that is set up on first use. Each process must do that for itself, so no round may skip it and then rely on it.
import { firstUsesAround } from '../../analysis/effects/lazy.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { isCall } from '../../analysis/library/call-row.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isAwait,
  nameOf,
  returnedExpressions,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { leaves, loopsAround, triesAround } from './order.js';
import type { AskPaths } from './paths.js';
import type { Step } from './steps.js';

/** Whether a call does nothing but set the process up, once and for good, so that each round may make it. */
export function onlySetsUp(effects: Effects, call: Summary, node: ts.Node): boolean {
  const { functions = [], row } = ts.isCallExpression(node) ? effects.callAt(node) : {};
  const goesOnIfItFails = (): boolean =>
    triesAround(node).some(({ catchClause }) => catchClause && !leaves(catchClause.block));
  return functions.length > 0 && !row && functions.every((fn) => isSetUpAlone(effects, call, fn)) && !goesOnIfItFails();
}

/** A use of what a step sets up, which a later round in another process would find missing. */
export function relianceOn(effects: Effects, paths: AskPaths, steps: Step[]): ts.Node | undefined {
  const { summary: call } = paths;
  // With one ask, every step runs in the first round.
  const asksOnce = [...paths.functions]
    .map((fn) => paths.linksIn(fn))
    .every(([link, ...more]) => link && more.length + loopsAround(link.node).length === 0);
  const setUps = steps
    .flatMap(({ hazards }) => hazards.filter(({ kind }) => kind === 'stores'))
    .flatMap(({ node }) => {
      const owner = enclosingFunction(node);
      const isInSetUp = owner && firstUsesAround(effects, node).length > 0;
      return isInSetUp && isAssignment(node) && isOfProcess(node.left) ? [{ owner, target: unwrap(node.left) }] : [];
    });
  for (const { owner, target } of setUps) {
    const isStep = (node: ts.Node): boolean => steps.some((step) => contains(step.node, node));
    const setsUp = (node: ts.Node): boolean => {
      const code = isCall(node) && !isStep(node) ? effects.summaryOf(node) : undefined;
      return code !== undefined && code.functions.has(owner) && !steps.some((step) => code.scope.has(step.node));
    };
    const setsUpInStep = (use: ts.Node): boolean =>
      steps.some(({ node }) => contains(node, use) && (asksOnce || effects.summaryOf(node).scope.has(target)));
    const skipped = new Set(steps.flatMap(({ node }) => [...effects.summaryOf(node).scope.parts]));
    const isInStep = (part: ts.Node): boolean =>
      skipped.has(part) && effects.summaryOf(part).functions.has(owner) && !call.scope.roots.has(part);
    for (const part of call.scope.parts) {
      const uses = isInStep(part) ? [] : findOwn(part, (node) => isSame(node, target) && !setsUpInStep(node));
      const bare = uses.find((use) => findOwn(part, (node) => node.end <= use.pos && setsUp(node)).length === 0);
      if (bare) return bare;
    }
  }
  return undefined;
}

function isSetUpAlone(effects: Effects, call: Summary, fn: FunctionNode): boolean {
  const setUp = findOwn(fn, isAssignment)
    .flatMap((each) => firstUsesAround(effects, each))
    .find(({ change, isCertain }) => isCertain && isAssignment(change.node));
  if (!setUp || fn.parameters.some(({ initializer }) => initializer)) return false;
  const { change, code } = setUp;
  const target = unwrap(change.target);
  const isValue = (node: ts.Node): boolean => {
    const inner = unwrap(node);
    return isAwait(inner) ? isValue(inner.expression!) : inner === change.node || isSame(inner, target);
  };
  const isPlain = (statement: ts.Statement): boolean =>
    code.includes(statement) ||
    ts.isReturnStatement(statement) ||
    (ts.isExpressionStatement(statement) && isValue(statement.expression));
  const { places, made, unknowns } = call.changedBy(change);
  return (
    (!ts.isBlock(fn.body!) || fn.body.statements.every(isPlain)) &&
    returnedExpressions(fn).every(isValue) &&
    places.size > 0 &&
    made.size + unknowns.length === 0 &&
    isOfProcess(target) &&
    isSetOnce(effects, target) &&
    !mayBeEmpty(effects, (change.node as ts.BinaryExpression).right)
  );
}

/** Whether the code shows a way to a value that counts as missing, after which the set-up would run in each round. */
function mayBeEmpty(effects: Effects, value: ts.Node, isAwaited = false, seen = new Set<ts.Node>()): boolean {
  const node = unwrap(value);
  const via = (part: ts.Node | undefined): boolean => !part || mayBeEmpty(effects, part, isAwaited, seen);
  if (seen.has(node) || !seen.add(node)) return false;
  if (isAwait(node)) return mayBeEmpty(effects, node.expression!, true, seen);
  if (ts.isConditionalExpression(node)) return via(node.whenTrue) || via(node.whenFalse);
  if (ts.isBinaryExpression(node)) return !/^(?:\?\?|\|\||\+|=)$/.test(node.operatorToken.getText()) || via(node.right);
  const declaration = bindingOf(node)?.declaration;
  if (declaration && ts.isVariableDeclaration(declaration)) return via(declaration.initializer);
  if (!ts.isCallExpression(node)) return /^(?:null|undefined|false|0|''|""|void .*|!.*)$/.test(node.getText());
  const { functions, row } = effects.callAt(node);
  const givesNothing = (fn: FunctionNode): boolean =>
    ts.isBlock(fn.body!) &&
    (!alwaysLeaves(fn.body) || findOwn(fn, ts.isReturnStatement).some((each) => !each.expression));
  return (
    /^(?:primitive|item)$/.test(row?.returns ?? '') ||
    (row?.returns === 'data' && row.outside !== 'none') ||
    functions
      .filter((fn) => fn.body && (isAwaited || !hasModifier(fn, ts.SyntaxKind.AsyncKeyword)))
      .some((fn) => givesNothing(fn) || returnedExpressions(fn).some(via))
  );
}

function alwaysLeaves(block: ts.Block): boolean {
  const last = block.statements.at(-1);
  if (!last || !ts.isTryStatement(last)) return leaves(block);
  return alwaysLeaves(last.tryBlock) && (!last.catchClause || alwaysLeaves(last.catchClause.block));
}

/** A variable or a service's own field, unlike the field of a record or a session's state. */
function isOfProcess(target: ts.Node): boolean {
  const owner = isAccess(target) ? unwrap(target.expression) : undefined;
  const isClass = owner && ts.isClassLike(bindingOf(owner)?.declaration ?? owner);
  return owner ? owner.kind === ts.SyntaxKind.ThisKeyword || Boolean(isClass) : ts.isIdentifier(target);
}

function isSetOnce({ flow }: Effects, target: ts.Node): boolean {
  const binding = bindingOf(target);
  if (binding) return assignmentsTo(binding).length === 1;
  const isFirstValue = (each: ts.Node): boolean => ts.isConstructorDeclaration(enclosingFunction(each) ?? each);
  const name = isAccess(target) ? nameOf(target) : undefined;
  return name !== undefined && flow.program.targetsNamed(name).filter((each) => !isFirstValue(each)).length === 1;
}

function isSame(node: ts.Node, target: ts.Node): boolean {
  if (ts.isIdentifier(target))
    return ts.isIdentifier(node) && node.text === target.text && bindingOf(node) === bindingOf(target);
  return isAccess(node) && isAccess(target) && nameOf(target) !== undefined && nameOf(node) === nameOf(target);
}
