// Stashes: state that lives as long as a session.
import { asksOf } from './asks.js';
import { isCompoundKey } from './compound-keys.js';
import { declarationsOf } from './declarations.js';
import { effectOf, lazyTarget, mutationsIn } from './effects.js';
import { ANY_TRANSPORT } from './entries.js';
import { changesByLibraries, changesByListeners } from './hidden-changes.js';
import { isPerConnection } from './hooks.js';
import { isSharedClass } from './instances.js';
import type { Model } from './model.js';
import { type Mutation, type Place, fieldAt, fieldIn, mutatedBy, originOf } from './places.js';
import { isReached, reachOf } from './reach.js';
import { OPENS } from './replay/live.js';
import { mayGetSessionId } from './request-values.js';
import { bindingOf, freeBindings, isUse } from './scope.js';
import { ANY_SERVER, isSdk, supportCallee } from './sdk.js';
import { isLogged, isSessionId, usesTransports } from './sessions.js';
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
  receiverOf,
  rootOf,
  unwrap,
  unwrapAwait,
} from './syntax.js';
import { ts } from './typescript.js';

type Reach = ReadonlySet<FunctionNode>;

const HOLDS_STATE = /Cache|Store|Database|Queue|Session|Jar|Conversation|Chat/;

export interface KeyedUse {
  node: ts.Node;
  container: ts.Expression;
  key: ts.Expression;
  /** Whether the key is the session's server or transport, and not its id. */
  byObject: boolean;
}

/** `container.get(id)`, `container[id]` and the like, with a session's id, server or transport for a key. */
export function keyedUseAt(model: Model, node: ts.Node): KeyedUse | undefined {
  const isMethod =
    ts.isCallExpression(node) &&
    /^(?:get|set|has|delete|add)$/.test(calledName(node) ?? '') &&
    model.flow.callees(node).length === 0;
  const container = isMethod ? receiverOf(node) : ts.isElementAccessExpression(node) ? node.expression : undefined;
  const key = isMethod ? node.arguments[0] : ts.isElementAccessExpression(node) ? node.argumentExpression : undefined;
  if (!container || !key) return undefined;
  if (findAll(key, (part) => isSessionId(model, part)).length > 0 || isCompoundKey(model, key))
    return { node, container, key, byObject: false };
  const isConnection =
    isSdk(model.flow, key, ANY_SERVER) ||
    isSdk(model.flow, key, ANY_TRANSPORT) ||
    isSdk(model.flow, key, /\.transport$/);
  // A helper that takes any object, such as a serializer, keeps nothing for the session.
  const isAnyObject = model.flow.values(key).some(({ kind }) => /^(?:object|array|string)$/.test(kind));
  const isKey = isConnection && !isAnyObject && isMethod && calledName(node) !== 'add';
  return isKey && container.getText() !== 'Reflect' ? { node, container, key, byObject: true } : undefined;
}

/** The expressions that make a container, such as `new Map()` and `{}`. */
export function containerSites(model: Model, container: ts.Node): ts.Node[] {
  return model.flow.values(container).flatMap((value) => {
    if (value.kind === 'object') return [value.node];
    return value.kind === 'external' &&
      value.module === 'global' &&
      /^(?:Map|WeakMap|Set|Object\.create)\(\)$/.test(value.path)
      ? [value.site!]
      : [];
  });
}

/** Whether the container that is made here has been given handles for keys. */
export function isKeyedByClient(model: Model, site: ts.Node): boolean {
  return /^(?:keyedByClient|sessionTable)$/.test(supportCallee(model.flow, outermost(site).parent) ?? '');
}

/** Where the session id enters a request's code: `ctx.sessionId`, a header, or a variable from outside it. */
export function sessionReads(model: Model, reach: Reach): ts.Node[] {
  // An object that a route fills in may reach a handler through async storage or a helper.
  const isMadeOutside = (owner: ts.Node): boolean =>
    model.flow.values(owner).some((value) => value.kind === 'object' && !isReached(reach, value.node));
  return [...reach]
    .flatMap((fn) => findOwn(fn, (node) => isSessionId(model, node)))
    .filter((node) => {
      if (ts.isObjectLiteralExpression(node.parent.parent) && supportCallee(model.flow, node.parent.parent.parent))
        return false;
      if (ts.isCallExpression(node)) return model.flow.callees(node).length === 0 && !supportCallee(model.flow, node);
      if (isAccess(node))
        return (
          isSdk(model.flow, node.expression, /./) ||
          node.expression.kind === ts.SyntaxKind.ThisKeyword ||
          isMadeOutside(node.expression) ||
          !isReached(reach, bindingOf(unwrap(node.expression))?.declaration.name ?? node)
        );
      const { declaration } = bindingOf(node)!;
      return (
        !isReached(reach, declaration.name!) ||
        (ts.isBindingElement(declaration) &&
          (isMadeOutside(declaration.parent.parent) ||
            model.flow.values(declaration.parent.parent).some((value) => value.kind === 'external')))
      );
    });
}

/** The uses of the session id that matter: not those that only log it or pass it on. */
export function sessionUses(model: Model, reach: Reach): ts.Node[] {
  const isPassedOn = (node: ts.Node): boolean => {
    const { parent } = outermost(node);
    if (ts.isVariableDeclaration(parent) || ts.isReturnStatement(parent) || ts.isArrowFunction(parent)) return true;
    if (ts.isBinaryExpression(parent))
      return /^(?:\?\?|\|\|)$/.test(parent.operatorToken.getText()) && isPassedOn(parent);
    if (ts.isObjectLiteralElement(parent)) return isInvocation(parent.parent.parent) && isPassedOn(parent.parent);
    return isInvocation(parent) && model.flow.callees(parent).length > 0;
  };

  return [...reach]
    .flatMap((fn) => findOwn(fn, (node) => isSessionId(model, node)))
    .filter((node) => !isPassedOn(node) && !isLogged(node) && !picksOwnSession(model, node))
    .filter((node) => mayGetSessionId(model, node, reach));
}

/** `id === ctx.sessionId` in a loop over the open sessions. A 2026 client is none of them, and needs no handle for that. */
function picksOwnSession(model: Model, node: ts.Node): boolean {
  const { parent } = outermost(node);
  if (!ts.isBinaryExpression(parent) || !/^[!=]==?$/.test(parent.operatorToken.getText())) return false;
  return [parent.left, parent.right].some((side) => {
    const loop = ts.findAncestor(bindingOf(side)?.declaration, ts.isVariableDeclarationList)?.parent;
    return loop !== undefined && ts.isForOfStatement(loop) && usesTransports(model, loop.expression);
  });
}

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
    const { places, fields } = mutatedBy(model, mutation, reach);
    for (const place of [...places].filter(isCandidate)) {
      // An object that holds the server or a request's credentials cannot outlive them, but its fields can.
      const isHolder = fields.size > 0 && !fields.has(place) && isBoundToRequest(model, place);
      if (isHolder && leadToSharedObject(model, [...fields])) continue;
      for (const each of isHolder ? fields : [place]) add(each, mutation.node);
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
        (!isLogged(use) && isUniqueValue(model, place) && !isSessionId(model, use) && isCandidate(place))
      )
        add(place, use);
    }
  }
  return stashes;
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
  const asksUser = asksOf(model).some(
    ({ call, kind }) => kind !== 'listRoots' && (contains(source, call) || isReached(reachOf(model, [source]), call)),
  );
  return !usesRequest && !asksUser && /^(?:pure|read)$/.test(effectOf(model, source));
}
