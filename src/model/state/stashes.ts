// Stashes are state that lives as long as a session. These are the ones that its id or its server is the key of.
import { isCompoundKey } from './compound-keys.js';
import { ANY_TRANSPORT } from '../entries/entries.js';
import type { Model } from '../model.js';
import { isReached } from '../../analysis/effects/reach.js';
import { mayGetSessionId } from './request-values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { isLogged, isSessionId, usesTransports } from './sessions.js';
import {
  type FunctionNode,
  calledName,
  findAll,
  findOwn,
  isAccess,
  isInvocation,
  outermost,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

type Reach = ReadonlySet<FunctionNode>;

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
  // A set that is never asked about its members is a list of whom to notify.
  const isListed =
    isMethod && calledName(node) === 'add' && !node.getSourceFile().text.includes(`${container.getText()}.has(`);
  const isKey = isConnection && !isAnyObject && isMethod && !isListed;
  return isKey && container.getText() !== 'Reflect' ? { node, container, key, byObject: true } : undefined;
}

/** The expressions that make a container, such as `new Map()` and `{}`. */
export function containerSites(model: Model, container: ts.Node): ts.Node[] {
  return model.flow.values(container).flatMap((value) => {
    if (value.kind === 'object') return [value.node];
    return value.kind === 'external' &&
      value.module === 'global' &&
      /^(?:Map|WeakMap|Set|WeakSet|Object\.create)\(\)$/.test(value.path)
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
          copiesContext(model, node.expression) ||
          !isReached(reach, bindingOf(unwrap(node.expression))?.declaration.name ?? node)
        );
      const { declaration } = bindingOf(node)!;
      return (
        !isReached(reach, declaration.name!) ||
        (ts.isBindingElement(declaration) &&
          (isMadeOutside(declaration.parent.parent) ||
            copiesContext(model, declaration.parent.parent) ||
            model.flow.values(declaration.parent.parent).some((value) => value.kind === 'external')))
      );
    });
}

/** `{ ...ctx, startedAt }` has the session id as the context had it. */
function copiesContext({ flow }: Model, owner: ts.Node): boolean {
  return flow
    .values(owner)
    .some(
      (value) =>
        value.kind === 'object' &&
        value.node.properties.some((each) => ts.isSpreadAssignment(each) && isSdk(flow, each.expression, /^Context$/)),
    );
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
