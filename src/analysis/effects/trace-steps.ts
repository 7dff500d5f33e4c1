// The steps of a trace from an expression to the objects that it may be.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { declarationsOf } from '../flow/declarations.js';
import { asyncBodyOf } from '../syntax/calls.js';
import { valueOf } from '../flow/values.js';
import { type Call, argumentsIn, calleeOf, isCall, operandsOf } from '../library/call-row.js';
import type { Row } from '../library/row.js';
import { bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  findOwn,
  hasModifier,
  isAccess,
  isAwait,
  isFunction,
  nameOf,
  returnedExpressions,
  unwrap,
  valueOfProperty,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Store } from './bodies.js';
import { type Calls, classesOf } from './calls.js';
import { ownerOf } from './scope.js';
import { traceDeclaration, traceItem, traceName, traceThis } from './trace-names.js';
import { ANY, DEEP, type Path, type Stack, type Trace, isEmpty, mayBeEmpty, past } from './trace.js';

const Kind = ts.SyntaxKind;
const CHOICE = /^(?:(?:\?\?|\|\||&&)=?|=|,)$/;

export function step(trace: Trace, node: ts.Node, path: Path, stack: Stack): void {
  const follow = (next: ts.Node | undefined, rest = path): void => trace.follow(next, rest, stack);
  if (unwrap(node) !== node) follow(unwrap(node));
  else if (isAwait(node)) follow(node.expression);
  else if (ts.isIdentifier(node)) traceName(trace, node, path, stack);
  else if (node.kind === Kind.ThisKeyword || node.kind === Kind.SuperKeyword) traceThis(trace, node, path, stack);
  else if (ts.isSpreadElement(node)) traceItem(trace, node.expression, path, stack);
  else if (isAccess(node)) {
    const exported = trace.calls.isOfModule(node) ? declarationsOf(trace.calls, node) : [];
    for (const declaration of exported) trace.follow(declaration, path, []);
    if (exported.length === 0) follow(node.expression, [nameOf(node) ?? ANY, ...path]);
    if (trace.followsValues && ts.isElementAccessExpression(node)) follow(node.argumentExpression, []);
  } else if (ts.isConditionalExpression(node)) {
    [node.whenTrue, node.whenFalse].forEach((each) => follow(each));
    if (trace.followsValues) follow(node.condition, []);
  } else if (ts.isBinaryExpression(node) && CHOICE.test(ts.tokenToString(node.operatorToken.kind)!)) {
    const operator = ts.tokenToString(node.operatorToken.kind)!;
    if (operator === '&&' ? trace.followsValues : operator !== '=' && operator !== ',') follow(node.left);
    follow(node.right);
  } else if (isCall(node)) traceCall(trace, node, path, stack);
  else if (ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node) || ts.isClassLike(node))
    traceObject(trace, node, path, stack);
  else if (isFunction(node)) traceObject(trace, node, path[0] === DEEP ? [] : path, stack);
  else if (!ts.isExpression(node)) traceDeclaration(trace, node as ts.NamedDeclaration, path, stack);
  else if (trace.followsValues) {
    const parts: ts.Node[] = [];
    if (ts.isTemplateExpression(node)) parts.push(...node.templateSpans.map(({ expression }) => expression));
    else ts.forEachChild(node, (child) => void (ts.isExpression(child) && parts.push(child)));
    parts.forEach((part) => follow(part, [DEEP]));
  }
}

/** An object at the place where it is made: itself, the members that it starts with, and those stored in it later. */
function traceObject(trace: Trace, site: ts.Node, path: Path, stack: Stack): void {
  const isOwn = trace.scope.has(site);
  const members: { value: ts.Node; rest: Path }[] = [];
  for (const [key, value] of isEmpty(path) ? [] : membersOf(trace.calls, site)) {
    const isSpread = ts.isSpreadAssignment(value);
    const rest = isSpread ? path : past(path, key, !ts.isArrayLiteralExpression(site));
    if (rest) members.push({ value: isSpread ? value.expression : value, rest });
  }
  if (!isOwn) {
    // `setUp(server, { cart })` only hands on the variables in it.
    const isHandedOn = members.length > 0 && !mayBeEmpty(path) && ts.isObjectLiteralExpression(site);
    if (!isHandedOn && (!isFunction(site) || path.length > 0)) trace.reaches(site, path);
    if (!ts.isObjectLiteralExpression(site)) return;
  } else {
    trace.finds(({ made, keys }) => {
      if (mayBeEmpty(path)) getOrCreate(made, site, () => new Set()).add(stack[0] ?? site);
      getOrCreate(keys, site, () => new Set()).add(path[0] ?? '');
    });
  }
  if (isEmpty(path)) return;

  const inside = ts.isNewExpression(site) ? trace.enter(site, stack) : stack;
  for (const { value, rest } of members) {
    if (ts.isGetAccessor(value)) returnedExpressions(value).forEach((each) => trace.follow(each, rest, []));
    else trace.follow(value, rest, inside);
  }
  const maker = ownerOf(site);
  for (const { node, key, isProperty, value, merges, owner } of storesInto(trace, site)) {
    const rest = merges ? path : past(path, key, isProperty);
    if (!rest) continue;
    const frames = owner === maker ? stack : inside !== stack && ts.isConstructorDeclaration(owner) ? inside : [];
    trace.finds(({ stores }) => stores.add(node));
    trace.follow(value, rest, frames);
  }
}

const stored = new WeakMap<Trace, Map<ts.Node, (Store & { owner: ts.Node })[]>>();

/** Each with the function that it is in. A site may be many values, and a store be into them all. */
function storesInto(trace: Trace, site: ts.Node): (Store & { owner: ts.Node })[] {
  return getOrCreate(
    getOrCreate(stored, trace, () => new Map()),
    site,
    () => {
      const values = trace.calls.flow.values(site);
      const instances = ts.isNewExpression(site) ? classesOf(trace.calls, values) : [];
      const owners = [...values, ...instances.map((each) => valueOf('instance', each))];
      const stores = new Set(owners.flatMap((owner) => trace.scope.storesInto(owner)));
      return [...stores].map((store) => ({ ...store, owner: ownerOf(store.node) }));
    },
  );
}

type Member = [key: string | undefined, value: ts.Node];

function membersOf(calls: Calls, site: ts.Node): Member[] {
  if (ts.isArrayLiteralExpression(site)) return site.elements.map((item) => [undefined, item]);
  if (ts.isObjectLiteralExpression(site)) return site.properties.map((each) => [nameOf(each), valueOfProperty(each)]);
  const isStatic = ts.isClassLike(site);
  if (!isStatic && !ts.isNewExpression(site)) return [];
  return classesOf(calls, calls.flow.values(site))
    .flatMap(({ members }) =>
      members.flatMap((each): readonly ts.Node[] => (ts.isConstructorDeclaration(each) ? each.parameters : [each])),
    )
    .filter((member) => !ts.isMethodDeclaration(member) && hasModifier(member, Kind.StaticKeyword) === isStatic)
    .flatMap((member): Member[] => {
      const isField = ts.isGetAccessor(member) || ts.isParameterPropertyDeclaration(member, member.parent);
      const value = isField ? member : ts.isPropertyDeclaration(member) ? member.initializer : undefined;
      return value ? [[nameOf(member), value]] : [];
    });
}

function traceCall(trace: Trace, call: Call, path: Path, stack: Stack): void {
  const { functions, row, unknown } = trace.calls.callAt(call);
  if (unknown) trace.finds(({ unknowns }) => unknowns.push(unknown));
  if (ts.isNewExpression(call) && !row) return traceObject(trace, call, path, stack);
  for (const fn of functions) {
    const isGenerator = fn.asteriskToken && !(ts.isCallExpression(call) && asyncBodyOf(call));
    const results = isGenerator ? findOwn(fn, ts.isYieldExpression) : trace.calls.returnedBy(fn);
    if (isGenerator) traceObject(trace, call, path, stack);
    if (!isGenerator || !isEmpty(path))
      for (const each of results) trace.follow(each, isGenerator ? [DEEP] : path, trace.enter(call, stack));
  }
  if (row) traceResult(trace, call, row, path, stack);
}

function traceResult(trace: Trace, call: Call, { returns, from, changes }: Row, path: Path, stack: Stack): void {
  const followAll = (nodes: readonly ts.Node[], rest: Path | undefined): void =>
    nodes.forEach((each) => rest && trace.follow(each, rest, stack));
  const sources = operandsOf(call, from);
  const callbacks = (): FunctionNode[] => argumentsIn(call).flatMap((each) => trace.calls.functionsAt(each));
  const item = past(path, undefined);
  if (/^(?:data|new|copy|results|any)$/.test(returns)) traceObject(trace, call, path, stack);

  if (returns === 'same' || returns === 'result') followAll(sources, path);
  if (returns === 'result')
    followAll(
      callbacks().flatMap((fn) => trace.calls.returnedBy(fn)),
      path,
    );
  else if (returns === 'item') followAll(sources, [ANY, ...path]);
  else if (returns === 'copy')
    followAll(sources, item && [path[0] === DEEP || /^\d+$/.test(path[0]!) ? ANY : path[0]!, ...item]);
  else if (returns === 'new') followAll(sources, item && [DEEP]);
  else if (returns === 'any')
    followAll([...sources, ...callbacks().flatMap((fn) => trace.calls.returnedBy(fn))], [DEEP]);
  else if (returns === 'resolved') followAll(callbacks().flatMap(resolvedBy), path);
  else if (returns === 'results') {
    const results = callbacks().flatMap((fn) => trace.calls.returnedBy(fn));
    followAll(results, item);
    // `flatMap` takes the items out of each result.
    if (nameOf(calleeOf(call)) === 'flatMap') followAll(results, item && [ANY, ...item]);
    if (results.length === 0) followAll(sources, item && [DEEP]);
  }
  if (!trace.followsValues) return;
  const isLookUp = returns === 'item' || changes.length > 0;
  followAll(operandsOf(call, isLookUp ? ['arguments'] : ['all']), [DEEP]);
  followAll(
    callbacks().flatMap((fn) => trace.calls.returnedBy(fn)),
    [DEEP],
  );
  if (ts.isIdentifier(unwrap(calleeOf(call)))) followAll([calleeOf(call)], []);
}

/** What an executor passes to `resolve`. */
function resolvedBy({ parameters: [resolve] }: FunctionNode): ts.Node[] {
  const uses = (resolve && bindingOf(resolve.name)?.references) ?? [];
  return uses.flatMap(({ parent }) => (ts.isCallExpression(parent) ? [...parent.arguments] : []));
}
