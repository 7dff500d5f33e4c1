// The code that has a say in a value: what it is computed from, what changes it, and the conditions on the way.
import { callbacksOf } from '../reach.js';
import type { Mutation } from '../../analysis/effects/calls.js';
import { accessorsAt, calledParameter } from '../../analysis/effects/bodies.js';
import { fieldIn } from '../../analysis/effects/trace-names.js';
import { effectsOf, isOurs } from '../effects.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { argumentFor, gatesAround, sourceOf } from './gates.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  enclosingFunction,
  findAll,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  unwrap,
  walk,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';

export interface Influences {
  nodes: Set<ts.Node>;
  /** The changes to the state that the value reads, each with the expression that reads it. */
  changes: Map<Mutation, ts.Node>;
  /** The same changes by place or collection, with every expression that reads it. */
  reads: Map<Mutation[], ts.Node[]>;
}

/** The tests of the conditions and loops around some code. */
export function testsAround(node: ts.Node): ts.Node[] {
  return gatesAround(node).flatMap(({ test }) => test ?? []);
}

/** What a function returns, and what decides between its returns. */
export function resultsOf(model: Model, fn: FunctionNode): ts.Node[] {
  return model.flow.returned(fn).flatMap((each) => [each, ...testsAround(each)]);
}

/** What goes into a constructor or into I/O is not followed: a list does not depend on the User-Agent that fetched it. */
export function influencesOn(model: Model, start: ts.Node[]): Influences {
  const { flow } = model;
  const found: Influences = { nodes: new Set(), changes: new Map(), reads: new Map() };
  const roots = new Set(start);
  const entered = new Set<ts.Node>();
  const follow = (nodes: (ts.Node | undefined)[]): void => nodes.forEach((node) => node && roots.add(node));
  const declarations = new Set<ts.Node>();
  const callbackCalls = new Map<Invocation, ts.ParameterDeclaration>();
  const enter = (fn: FunctionNode): void => void (isNew(entered, fn) && follow(resultsOf(model, fn)));

  function followDeclaration(declaration: ts.Node): void {
    if (!isNew(declarations, declaration)) return;
    found.nodes.add(declaration);
    const owner = enclosingFunction(declaration);
    const callers = owner && !entered.has(owner) ? flow.callersOf(owner) : [];
    follow([sourceOf(declaration), ...callers.map((call) => argumentFor(declaration, call))]);
    if (ts.isPropertyDeclaration(declaration)) follow([declaration.initializer]);
    else if (ts.isExpression(declaration)) follow([declaration]);
  }

  /** A wrapper runs only the callbacks that it is given on the way here, unless the way began inside it. */
  function calleesOf(call: Invocation): FunctionNode[] {
    const parameter = calledParameter(call);
    if (!parameter) return flow.callees(call);
    callbackCalls.set(call, parameter);
    return [];
  }

  function enterCallbacks(): void {
    for (const [call, parameter] of callbackCalls) {
      const seen = flow.callersOf(parameter.parent as FunctionNode).filter((each) => found.nodes.has(each));
      const given = seen.map((each) => argumentFor(parameter, each));
      const isExact = seen.length > 0 && seen.every(isPlainCall);
      const functions = new Set(given.flatMap((each) => (each ? effectsOf(model).functionsAt(each) : [])));
      for (const fn of flow.callees(call)) if (!isExact || functions.has(fn)) enter(fn);
    }
  }

  const followRoot = (root: ts.Node): void =>
    walk(root, (node) => {
      if (isFunction(node) || ts.isTypeNode(node) || found.nodes.has(node)) return false;
      found.nodes.add(node);
      if (isAccess(node) || bindingOf(node)) {
        const read = readAt(model, node);
        read.declarations.forEach(followDeclaration);
        read.accessors.forEach(enter);
        const unread = read.mutations.filter((list) => !found.reads.has(list));
        for (const list of read.mutations) getOrCreate(found.reads, list, () => []).push(node);
        for (const mutation of unread.flat()) {
          if (found.changes.has(mutation)) continue;
          found.changes.set(mutation, node);
          follow([mutation.node, ...testsAround(mutation.node)]);
        }
      }
      if (!isInvocation(node)) return true;
      if (ts.isNewExpression(node))
        return flow.values(node.expression).some((value) => isExternal(value, 'global', /./));
      const callees = flow.callees(node);
      calleesOf(node).forEach(enter);
      if (callees.length > 0) return true;
      const { row, unknown } = effectsOf(model).callAt(node);
      if (!unknown && /^(?:reads|writes|fresh)$/.test(row?.outside ?? '')) return false;
      if (unknown?.reason === 'no-row' && !isOurs(model, node)) return false;
      // A package, such as zod, keeps its callbacks for later.
      const isBuiltIn = flow.values(node.expression).every((value) => isExternal(value, 'global', /./));
      if (isBuiltIn) callbacksOf(model, node).forEach(enter);
      return true;
    });

  while (roots.size > 0) {
    for (const root of roots) followRoot(root);
    roots.clear();
    enterCallbacks();
  }
  return found;
}

/** Whether each argument stands at its parameter's position. */
function isPlainCall(call: Invocation): boolean {
  return !call.arguments?.some(ts.isSpreadElement) && !/^(?:call|apply)$/.test(calledName(call) ?? '');
}

interface Read {
  declarations: ts.Node[];
  accessors: FunctionNode[];
  /** A list for each place or collection. */
  mutations: Mutation[][];
}

/** What a name or a property reads. The lists of a large program all lead to much the same code. */
function readAt(model: Model, node: ts.Node): Read {
  return getOrCreate(
    model.memo(readAt, () => new Map<ts.Node, Read>()),
    node,
    () => {
      const index = mutationsOf(model);
      const places = placesOf(model, node);
      const mutations = [...places, ...model.flow.values(node)].map((key) => index.get(key));
      return {
        declarations: places.filter((place): place is ts.Node => typeof place !== 'string' && !isFunction(place)),
        accessors: isAccess(node) ? accessorsAt(effectsOf(model), node) : [],
        mutations: mutations.filter((list) => list !== undefined),
      };
    },
  );
}

function isNew<T>(seen: Set<T>, item: T): boolean {
  return !seen.has(item) && Boolean(seen.add(item));
}

/** The variable or field that an expression names. A property of any other object is known by its name. */
export function placesOf(model: Model, node: ts.Node): (ts.Node | string)[] {
  if (!isAccess(node)) return declarationsOf(model, node);
  if (node.expression.kind === ts.SyntaxKind.ThisKeyword) return [fieldAt(node) ?? []].flat();
  const name = nameOf(node);
  const owners = model.flow.values(node.expression).filter((value) => 'node' in value);
  const members = owners.map(({ node: owner }) => `${owner.getSourceFile().fileName}:${owner.pos}:${name}`);
  return [...declarationsOf(model, node), ...members];
}

/** The collections that a mutation changes. */
export function collectionsOf(model: Model, { node, target }: Mutation): Value[] {
  const inner = unwrap(target);
  const values = model.flow.values(
    !ts.isCallExpression(node) && ts.isElementAccessExpression(inner) ? inner.expression : inner,
  );
  return values.filter(
    (value) =>
      value.kind === 'array' || value.kind === 'object' || isExternal(value, 'global', /^(?:Weak)?(?:Map|Set)\(\)$/),
  );
}

/** Each mutation in the project, under the places and the collections that it changes. */
export function mutationsOf(model: Model): Map<unknown, Mutation[]> {
  return model.memo(mutationsOf, () => {
    const index = new Map<unknown, Mutation[]>();
    const parts = [...model.flow.files].flatMap((file) => [file, ...findAll(file, isFunction)]);
    for (const mutation of parts.flatMap((part) => effectsOf(model).bodyOf(part).plainMutations)) {
      const keys =
        mutation.kind === 'assigns' ? placesOf(model, unwrap(mutation.target)) : collectionsOf(model, mutation);
      for (const key of keys) getOrCreate(index, key, () => []).push(mutation);
    }
    return index;
  });
}

/** The field that `this.name` means. */
function fieldAt(access: ts.Node): ts.Node | undefined {
  const owner = ts.findAncestor(
    access,
    (node) =>
      ts.isClassLike(node) || (ts.isObjectLiteralExpression(node) && node.properties.some(ts.isMethodDeclaration)),
  );
  return (owner && ts.isClassLike(owner) && fieldIn(owner, nameOf(access))) || owner;
}
