// The stashes in the variables and fields of what is built for each session.
import { asksOf } from '../asks/asks.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { effectOf, lazyTarget, mutationsIn } from '../../analysis/effects/effects.js';
import { changesByLibraries, changesByListeners, holdersByValue } from './hidden-changes.js';
import { isPerConnection } from '../servers/hooks.js';
import { isSharedClass } from './instances.js';
import type { Model } from '../model.js';
import {
  type Mutation,
  type Place,
  fieldAt,
  fieldIn,
  mutatedBy,
  mutationAt,
  originOf,
} from '../../analysis/effects/places.js';
import { isReached, reachOf } from '../../analysis/effects/reach.js';
import { OPENS } from '../asks/live.js';
import { bindingOf, freeBindings, isUse } from '../../analysis/syntax/scope.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { isLogged, isSessionId } from './sessions.js';
import {
  type FunctionNode,
  calledName,
  contains,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  outermost,
  rootOf,
  unwrap,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

type Reach = ReadonlySet<FunctionNode>;

const HOLDS_STATE = /Cache|Store|Database|Queue|Session|Jar|Conversation|Chat/;

export function initializerOf(place: Place): ts.Expression | undefined {
  if (isAccess(place)) return (place.parent as ts.BinaryExpression).right;
  return ts.isExpression(place) ? place : (place as ts.VariableDeclaration).initializer;
}

/** The variables and fields, made for each session, that requests change or that differ from one session to the next. */
export function closureStashes(model: Model, reach: Reach): Map<Place, ts.Node[]> {
  const stashes = new Map<Place, ts.Node[]>();
  const add = (place: Place, use: ts.Node): unknown => stashes.set(place, [...(stashes.get(place) ?? []), use]);
  const isCandidate = (place: Place): boolean =>
    isPerConnection(model, place, true) && !isConverted(model, place) && !holdsServer(model, place);

  const hidden = [...changesByLibraries(model, reach), ...changesByListeners(model, reach)];
  for (const mutation of [...mutationsIn(model, reach), ...hidden]) {
    if (fillsCache(model, mutation, reach) || changesSharedObject(model, mutation)) continue;
    const origin = mutatedBy(model, mutation, reach);
    const { fields, through } = origin;
    const places = origin.places.size > 0 ? origin.places : holdersByValue(model, mutation, origin, reach);
    for (const place of [...places].filter(isCandidate)) {
      // An object that holds the server or a request's credentials cannot outlive them, but its fields can.
      const isHolder = fields.size > 0 && !fields.has(place) && isBoundToRequest(model, place);
      if (isHolder && leadToSharedObject(model, [...fields])) continue;
      for (const each of isHolder ? fields : [partTakenAtSetUp(place, through, reach) ?? place])
        add(each, mutation.node);
    }
  }
  for (const use of [...reach].flatMap((fn) =>
    findOwn(fn, (node) => isAccess(node) || (ts.isIdentifier(node) && isUse(node))),
  )) {
    // Code may know a stash under another name. A helper that a handler passes it to is no use of its own.
    const aliased = stashes.size > 0 && !isOfParameter(use, reach) ? originOf(model, use, reach).places : [];
    for (const place of new Set([...placesAt(model, use), ...aliased].filter((each) => !isReached(reach, each)))) {
      if (
        stashes.has(place) ||
        (!isLogged(use) &&
          (isUniqueValue(model, place) || isUsedAsKey(model, place, use)) &&
          !isSessionId(model, use) &&
          isCandidate(place))
      )
        add(place, use);
    }
  }
  return stashes;
}

/** `[]` in `const shared = { server, notes: [] }`, where set-up code takes `notes` out of it. */
function partTakenAtSetUp(place: Place, through: Set<ts.Node>, reach: Reach): Place | undefined {
  const object = initializerOf(place) && unwrap(initializerOf(place)!);
  if (!object || !ts.isObjectLiteralExpression(object)) return undefined;
  const taken = [...through].filter((node) => (ts.isBindingElement(node) || isAccess(node)) && !isReached(reach, node));
  return object.properties
    .filter(ts.isPropertyAssignment)
    .find(
      ({ name, initializer }) =>
        taken.some((node) => nameOf(node) === name.getText()) && /^(?:[[{]|new )/.test(initializer.getText()),
    )?.initializer;
}

/** `const me = {}` or a symbol, which only tells one session from another. */
function isUsedAsKey(model: Model, place: Place, use: ts.Node): boolean {
  const isToken = /^(?:\{\s*\}$|Symbol\()/.test(initializerOf(place)?.getText() ?? '');
  return isToken && isKeyOfContainer(model, use);
}

/** Whether a value picks an entry of a `Map`, a `Set` or a record, here or in a helper that it is passed to. */
export function isKeyOfContainer(model: Model, use: ts.Node, seen = new Set<ts.Node>()): boolean {
  const node = outermost(use);
  const { parent } = node;
  if (ts.isElementAccessExpression(parent)) return parent.argumentExpression === node;
  if (!ts.isCallExpression(parent) || seen.has(node)) return false;
  const index = parent.arguments.indexOf(node as ts.Expression);
  const callees = model.flow.callees(parent);
  if (callees.length === 0)
    return index === 0 && mutationAt(model, parent) !== undefined && calledName(parent) !== 'push';
  return callees
    .flatMap(({ parameters }) => (parameters[index] && bindingOf(parameters[index].name)?.references) ?? [])
    .some((reference) => isKeyOfContainer(model, reference, seen.add(node)));
}

/** A session's own object may hold one that all clients share, such as a logger. */
function changesSharedObject(model: Model, { target }: Mutation): boolean {
  const holder = ts.findAncestor(target, (node) => ts.isFunctionLike(node) && !ts.isArrowFunction(node))?.parent;
  return (
    rootOf(target).kind === ts.SyntaxKind.ThisKeyword &&
    holder !== undefined &&
    ts.isClassLike(holder) &&
    isSharedClass(model, holder)
  );
}

/** What a shared object holds is shared too, even if a handler made it. */
function leadToSharedObject(model: Model, fields: Place[]): boolean {
  const owners = fields.flatMap((field) => ts.findAncestor(field, ts.isClassLike) ?? []);
  return !fields.some((field) => isPerConnection(model, field)) && owners.some((owner) => isSharedClass(model, owner));
}

function isOfParameter(use: ts.Node, reach: Reach): boolean {
  const declaration = bindingOf(rootOf(use))?.declaration;
  return declaration !== undefined && ts.isParameter(declaration) && reach.has(declaration.parent as FunctionNode);
}

/** The variable or field that a name or a property means. */
export function placesAt(model: Model, use: ts.Node): Place[] {
  if (!isAccess(use)) return declarationsOf(model, use);
  if (use.expression.kind === ts.SyntaxKind.ThisKeyword) return [fieldAt(use) ?? []].flat();
  return model.flow
    .values(use.expression)
    .flatMap((owner) => (owner.kind === 'instance' ? [fieldIn(owner.node, nameOf(use)) ?? []].flat() : []));
}

function isConverted(model: Model, place: Place): boolean {
  const initializer = initializerOf(place);
  return initializer !== undefined && (supportCallee(model.flow, initializer) ?? '').startsWith('perClient');
}

function holdsServer(model: Model, place: Place): boolean {
  const initializer = initializerOf(place);
  return initializer !== undefined && isSdk(model.flow, initializer, /^(?:Mcp)?Server\(\)|Transport\(\)/);
}

function isBoundToRequest(model: Model, place: Place): boolean {
  const initializer = initializerOf(place);
  if (!initializer) return false;
  const usesParameter = [...freeBindings(initializer)].some(({ declaration }) => ts.isParameter(declaration));
  return (
    usesParameter ||
    findAll(initializer, (node) => ts.isExpression(node) && isSdk(model.flow, node, ANY_SERVER)).length > 0
  );
}

/** `nextId++`, or a call that returns it. */
function takesNextNumber(model: Model, initializer: ts.Node): boolean {
  const results = findOwn(initializer, ts.isCallExpression)
    .flatMap((call) => model.flow.callees(call))
    .flatMap((fn) => model.flow.returned(fn));
  const counts = (node: ts.Node): boolean =>
    (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) && mutationAt(model, node) !== undefined;
  return [initializer, ...results].some((each) => !ts.isFunctionLike(each) && findOwn(each, counts).length > 0);
}

/** A random id, a start time, or a live object that a package made. */
function isUniqueValue(model: Model, place: Place): boolean {
  const initializer = initializerOf(place);
  if (!initializer || ts.isFunctionLike(initializer) || ts.isParameter(place)) return false;
  const made = unwrapAwait(initializer);
  const name = isInvocation(made) && model.flow.callees(made).length === 0 ? (calledName(made) ?? '') : '';
  const isLive =
    (OPENS.test(name) && !/^(?:connect|\w+Connection|set\w+)$/.test(name)) ||
    name.startsWith('mkdtemp') ||
    (ts.isNewExpression(made) &&
      HOLDS_STATE.test(name) &&
      model.flow.values(made).every(({ kind }) => kind === 'external'));
  return (
    isLive ||
    takesNextNumber(model, initializer) ||
    (!ts.isNewExpression(made) || name === 'Date'
      ? findOwn(initializer, isInvocation).some((call) => effectOf(model, call) === 'fresh')
      : false)
  );
}

/** `client ??= makeClient(token)`: a later request can fill it in again and get the same. */
function fillsCache(model: Model, { node }: Mutation, reach: Reach): boolean {
  if (!lazyTarget(model, node)) return false;
  const [key, value] = isAssignment(node) ? [node.left, node.right] : ts.isCallExpression(node) ? node.arguments : [];
  const source = value && unwrapAwait(value);
  if (!key || !source || !isInvocation(source) || /^(?:Map|Set|Array|String|Number)$/.test(calledName(source) ?? ''))
    return false;
  const keyed = freeBindings(key);
  const usesRequest = [...freeBindings(source)].some(
    (binding) =>
      !keyed.has(binding) &&
      isReached(reach, ts.isFunctionDeclaration(binding.declaration) ? binding.declaration : binding.declaration.name!),
  );
  // Roots are the same when asked for again. An answer that the user gave once must be kept.
  const called = reachOf(model, [source]);
  const asksUser = asksOf(model).some(
    ({ call, kind }) => kind !== 'listRoots' && (contains(source, call) || isReached(called, call)),
  );
  return !usesRequest && !asksUser && /^(?:pure|read)$/.test(effectOf(model, source));
}
