// Stashes are state that lives as long as a session. These are the ones that its id or its server is the key of.
import { isReached } from '../reach.js';
import { ANY_TRANSPORT } from '../entries/entries.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { isSessionId } from './sessions.js';
import {
  type FunctionNode,
  calledName,
  contains,
  findOwn,
  isAccess,
  nameOf,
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
  byObject?: boolean;
  /** Whether the key holds the id among other things, as `${id}:${tab}` does. */
  isCompound?: boolean;
}

/** `container.get(key)`, `container[key]` and the like. */
export function keyedAt(model: Model, node: ts.Node): KeyedUse | undefined {
  const isMethod =
    ts.isCallExpression(node) &&
    /^(?:get|set|has|delete|add)$/.test(calledName(node) ?? '') &&
    model.flow.callees(node).length === 0;
  const container = isMethod ? receiverOf(node) : ts.isElementAccessExpression(node) ? node.expression : undefined;
  const key = isMethod ? node.arguments[0] : ts.isElementAccessExpression(node) ? node.argumentExpression : undefined;
  return container && key && container.getText() !== 'Reflect' ? { node, container, key } : undefined;
}

/** Such a use with the session's server or transport for its key. */
export function keyedByObject(model: Model, node: ts.CallExpression): KeyedUse | undefined {
  const use = keyedAt(model, node);
  if (!use || ![ANY_SERVER, ANY_TRANSPORT, /\.transport$/].some((kind) => isSdk(model.flow, use.key, kind)))
    return undefined;
  // A helper that takes any object, such as a serializer, keeps nothing for the session.
  const isAnyObject = model.flow.values(use.key).some(({ kind }) => /^(?:object|array|string)$/.test(kind));
  // A set that is never asked about its members is a list of whom to notify.
  const isListed =
    /^(?:add|delete)$/.test(calledName(node)!) &&
    !new RegExp(`\\b${nameOf(use.container) ?? use.container.getText().replace(/\W/g, '.')}\\.(?:has|get)\\(`).test(
      node.getSourceFile().text,
    );
  return isAnyObject || isListed ? undefined : { ...use, byObject: true };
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
    .flatMap((fn) =>
      getOrCreate(
        model.memo(sessionReads, () => new Map<ts.Node, ts.Node[]>()),
        fn,
        () => idsIn(model, fn),
      ),
    )
    .filter((node) => {
      if (ts.isObjectLiteralExpression(node.parent.parent) && supportCallee(model.flow, node.parent.parent.parent))
        return false;
      if (supportCallee(model.flow, outermost(node).parent) === 'handleOr') return false;
      if (ts.isCallExpression(node))
        return model.flow.callees(node).length === 0 && !/^(?:on|with)/.test(supportCallee(model.flow, node) ?? '');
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

/** The id enters a function by a property, a header, a pattern, or a variable from outside it. */
function idsIn(model: Model, fn: FunctionNode): ts.Node[] {
  const mayEnter = (node: ts.Node): boolean => {
    if (!ts.isIdentifier(node))
      return isAccess(node) || (ts.isCallExpression(node) && model.flow.callees(node).length === 0);
    const declaration = bindingOf(node)?.declaration;
    return declaration !== undefined && (ts.isBindingElement(declaration) || !contains(fn, declaration));
  };
  return findOwn(fn, (node) => mayEnter(node) && isSessionId(model, node));
}
