// The code that has a say in a value: what it is computed from, what changes it, and the conditions on the way.
import { callbacksOf } from '../reach.js';
import type { Mutation } from '../../analysis/effects/calls.js';
import { accessorsAt } from '../../analysis/effects/bodies.js';
import { fieldIn } from '../../analysis/effects/trace-names.js';
import { effectsOf, isOurs } from '../effects.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { argumentFor, gatesAround, sourceOf } from './gates.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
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
  const found: Influences = { nodes: new Set(), changes: new Map() };
  const roots = new Set(start);
  const entered = new Set<ts.Node>();
  const follow = (nodes: (ts.Node | undefined)[]): void => nodes.forEach((node) => node && roots.add(node));
  const declarations = new Set<ts.Node>();
  const lists = new Set<Mutation[]>();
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

  for (const root of roots) {
    walk(root, (node) => {
      if (isFunction(node) || ts.isTypeNode(node) || found.nodes.has(node)) return false;
      found.nodes.add(node);
      if (isAccess(node) || bindingOf(node)) {
        const read = readAt(model, node);
        read.declarations.forEach(followDeclaration);
        read.accessors.forEach(enter);
        for (const mutation of read.mutations.filter((list) => isNew(lists, list)).flat()) {
          if (found.changes.has(mutation)) continue;
          found.changes.set(mutation, node);
          follow([mutation.node, ...testsAround(mutation.node)]);
        }
      }
      if (!isInvocation(node)) return true;
      if (ts.isNewExpression(node))
        return flow.values(node.expression).some((value) => isExternal(value, 'global', /./));
      const callees = flow.callees(node);
      callees.forEach(enter);
      if (callees.length > 0) return true;
      const { row, unknown } = effectsOf(model).callAt(node);
      if (!unknown && /^(?:reads|writes|fresh)$/.test(row?.outside ?? '')) return false;
      if (unknown?.reason === 'no-row' && !isOurs(model, node)) return false;
      // A package, such as zod, keeps its callbacks for later.
      const isBuiltIn = flow.values(node.expression).every((value) => isExternal(value, 'global', /./));
      if (isBuiltIn) callbacksOf(model, node).forEach(enter);
      return true;
    });
  }
  return found;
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
