// What running some code does to the world.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { type Effect, gravest, libraryEffect, soundsLikeRead, tagEffect } from './library-effects.js';
import type { Model } from '../../model/model.js';
import { type Mutation, mutatedBy, mutationAt } from './places.js';
import { calledParameter, reachOf } from './reach.js';
import { bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  findAll,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  rootOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { External } from '../flow/values.js';

export type { Effect };

const LOGS = /^(?:console\.\w+|process\.stderr\.write|(?:this\.)?log(?:ger)?(?:\.(?:trace|debug|info|warn|error))?)$/;

/** The gravest thing that a call, a function or any other code may do, with everything that it runs. */
export function effectOf(model: Model, node: ts.Node): Effect {
  const known = model.memo(effectOf, () => new Map<ts.Node, Effect>());
  return getOrCreate(known, node, () => effectOfParts(model, [node], node));
}

/** What the functions that a call runs may do, leaving out the working out of its arguments. */
export function effectOfCallee(model: Model, call: Invocation, functions: FunctionNode[]): Effect {
  return effectOfParts(model, functions, call);
}

function effectOfParts(model: Model, roots: ts.Node[], named: ts.Node): Effect {
  const reach = reachOf(model, roots);
  const parts = [...roots, ...reach];
  const changes = mutationsIn(model, parts).filter((each) => !isLazySetUp(model, each.node));
  if (changes.some((mutation) => mutatedBy(model, mutation, reach).places.size > 0)) return 'write';
  const effects = parts
    .flatMap((part) => findOwn(part, isInvocation))
    .flatMap((call) => [call, ...fieldInitializers(model, call).flatMap((field) => findOwn(field, isInvocation))])
    .filter((call) => !isLazySetUp(model, call))
    .map((call) => ownEffect(model, call));
  for (const template of parts.flatMap((part) => findOwn(part, ts.isTaggedTemplateExpression)))
    if (model.flow.functions(template.tag).length === 0) effects.push(tagEffect(template));
  // `listApps()` over a general HTTP helper: only the name tells that this one reads.
  const isNamedRead =
    isInvocation(named) && soundsLikeRead(calledName(named) ?? '') && model.flow.callees(named).length > 0;
  return gravest(effects.map((effect) => (effect === 'io' && isNamedRead ? 'read' : effect)));
}

/** What `new` runs besides a constructor. */
export function fieldInitializers(model: Model, call: Invocation): ts.Expression[] {
  if (!ts.isNewExpression(call)) return [];
  return model.flow
    .values(call)
    .flatMap((value) => (value.kind === 'instance' ? value.node.members.filter(ts.isPropertyDeclaration) : []))
    .flatMap((field) => (hasModifier(field, ts.SyntaxKind.StaticKeyword) ? [] : (field.initializer ?? [])));
}

/** What a call does by itself, apart from the project's functions that it runs. */
export function ownEffect(model: Model, call: Invocation): Effect {
  const values = model.flow.values(call.expression);
  if (values.some((value) => value.kind !== 'external') || mutationAt(model, call)) return 'pure';
  // The executor's `resolve`, or a callback that is followed where it is passed.
  const parameter = calledParameter(call);
  if (parameter && values.length === 0) return ts.isNewExpression(parameter.parent.parent) ? 'pure' : 'io';
  if (
    call.expression.kind === ts.SyntaxKind.ImportKeyword ||
    call.expression.kind === ts.SyntaxKind.SuperKeyword ||
    calledName(call)?.startsWith('__')
  )
    return 'pure';
  const effect =
    values.length === 0
      ? libraryEffect(call, undefined)
      : gravest((values as External[]).map((value) => libraryEffect(call, value)));
  return effect === 'fresh' && isOnlyLogged(call) ? 'pure' : effect;
}

/** A time stamp or a duration that ends in a log line and nowhere else. */
function isOnlyLogged(node: ts.Node, depth = 0): boolean {
  for (let { parent } = node; !ts.isStatement(parent) && !ts.isFunctionLike(parent); parent = parent.parent) {
    if (ts.isSourceFile(parent) || isAssignment(parent)) return false;
    if (isInvocation(parent)) {
      const callee = parent.expression.getText();
      if (LOGS.test(callee)) return true;
      if (!contains(parent.expression, node) && !/^(?:JSON\.stringify|String|Math\.\w+)$/.test(callee)) return false;
    }
    if (ts.isVariableDeclaration(parent)) {
      const uses = bindingOf(parent.name)?.references.filter((use) => use !== (parent as ts.VariableDeclaration).name);
      return depth < 3 && Boolean(uses?.length && uses.every((use) => isOnlyLogged(use, depth + 1)));
    }
  }
  return false;
}

export function mutationsIn(model: Model, parts: Iterable<ts.Node>): Mutation[] {
  const known = model.memo(mutationsIn, () => new Map<ts.Node, Mutation[]>());
  return [...parts].flatMap((part) =>
    getOrCreate(known, part, () =>
      findOwn(part, (node) => mutationAt(model, node) !== undefined).map((node) => mutationAt(model, node)!),
    ),
  );
}

/** Whether code only fills in what is missing, for a function that then returns it. Running that again does nothing. */
export function isLazySetUp(model: Model, node: ts.Node): boolean {
  const filled = lazyTarget(model, node);
  const fn = ts.findAncestor(node, (each): each is FunctionNode => ts.isFunctionLike(each));
  if (!filled || !fn) return false;
  // A local variable is empty again on the next run.
  const locals = findOwn(
    fn,
    (each) => ts.isVariableDeclaration(each) || ts.isParameter(each) || ts.isBindingElement(each),
  );
  if (filled.every((name) => locals.some((local) => nameOf(local) === /^[\w$]+/.exec(name)?.[0]))) return false;
  const returned = model.flow.returned(fn).map((each) => each.getText());
  return returned.some((text) => filled.some((name) => text.includes(name)));
}

/** For code in `x ??= …`, `if (!x) { x = … }` or `if (x) return x; x = …`, the names of what is filled in. */
export function lazyTarget(model: Model, node: ts.Node): string[] | undefined {
  for (let current = node; !ts.isFunctionLike(current) && current.parent; current = current.parent) {
    if (isAssignment(current) && /^(?:\?\?|\|\|)=$/.test(current.operatorToken.getText()))
      return [current.left.getText()];
    if (isAssignment(current) && isReturnedIfSet(current)) return [current.left.getText()];
    const { parent } = current;
    if (!ts.isIfStatement(parent) || parent.thenStatement !== current) continue;
    const test = unwrap(parent.expression);
    const isNegation = ts.isPrefixUnaryExpression(test) && test.operator === ts.SyntaxKind.ExclamationToken;
    const isNullCheck =
      ts.isBinaryExpression(test) &&
      /^===? (?:null|undefined)$/.test(`${test.operatorToken.getText()} ${test.right.getText()}`);
    if (!isNegation && !isNullCheck) continue;
    const tested = findAll(test, (each) => ts.isIdentifier(each) || isAccess(each)).map((each) => each.getText());
    const targets = mutationsIn(model, [current]).map(({ target }) => target);
    const filled = targets.filter((target) => tested.includes(target.getText()) && contains(current, rootOf(target)));
    if (filled.length > 0) return filled.map((target) => target.getText());
  }
  return undefined;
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
