// Hooks: code that a server runs for a connection and not for a request.
import { isReached } from '../reach.js';
import type { Place } from '../../analysis/effects/trace.js';
import type { Mutation } from '../../analysis/effects/calls.js';
import { fillsSingleton } from '../../analysis/effects/lazy.js';
import { effectsOf, isOurs } from '../effects.js';
import { type Connection, connectionsOf } from '../entries/entries.js';
import { indexOf } from '../../analysis/syntax/file-index.js';
import type { Model } from '../model.js';
import { LOW_LEVEL_SERVER, isSdk, supportCallee } from '../sdk.js';
import { usesTransports } from '../state/sessions.js';
import { serversAt } from './servers.js';
import {
  type FunctionNode,
  enclosingFunction,
  hasModifier,
  isAccess,
  nameOf,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export interface Hook {
  /** The assignment or call that sets it. */
  node: ts.BinaryExpression | ts.CallExpression;
  server: ts.Expression;
  callback: ts.Expression;
  functions: FunctionNode[];
}

/** `server.oninitialized = …` and the like. */
export function assignedHooks(model: Model, property: string): Hook[] {
  return [...model.flow.files]
    .flatMap((file) => indexOf(file).assignments)
    .flatMap((node) => {
      const { left, right } = node;
      if (!isAccess(left) || nameOf(left) !== property || !isSdk(model.flow, left.expression, LOW_LEVEL_SERVER))
        return [];
      return [{ node, server: left.expression, callback: right, functions: model.flow.functions(right) }];
    });
}

/**
 * Whether session code sets an `onclose` that tends the table of transports, on a server of the session's own. A 2026
 * request's server goes without it. One that all clients share would run it after each request.
 */
export function forgetsSession(model: Model, assignment: ts.Node): boolean {
  const hook = assignedHooks(model, 'onclose').find(({ node }) => node === assignment);
  const isBeside = ({ call, buildsServer }: Connection): boolean =>
    buildsServer && enclosingFunction(call) === enclosingFunction(assignment);
  return hook !== undefined && connectionsOf(model).some(isBeside) && usesTransports(model, hook.callback);
}

/** The hooks that run when a 2026 request's server closes. */
export function requestCloseHooks(model: Model): Hook[] {
  return assignedHooks(model, 'onclose').filter(({ node }) => !forgetsSession(model, node));
}

export function notificationHooks(model: Model, method: string): Hook[] {
  return model
    .callsNamed(/^setNotificationHandler$/)
    .filter(ts.isCallExpression)
    .flatMap((node) => {
      const [server, callback] = [receiverOf(node), node.arguments.at(-1)];
      if (
        !server ||
        !callback ||
        !isSdk(model.flow, server, LOW_LEVEL_SERVER) ||
        !model.flow.strings(node.arguments[0]!).includes(method)
      )
        return [];
      return [{ node, server, callback, functions: model.flow.functions(callback) }];
    });
}

/** Hooks that are already set through a support function, such as `onClientReady(server, …)`. */
export function supportHooks(model: Model, name: RegExp): Hook[] {
  return model
    .callsNamed(/^(?:mcpO|o)n[A-Z]/)
    .filter(ts.isCallExpression)
    .flatMap((node) => {
      const [server, callback] = node.arguments;
      return server && callback && name.test(supportCallee(model.flow, node) ?? '')
        ? [{ node, server, callback, functions: model.flow.functions(callback) }]
        : [];
    });
}

/** Whether a hook is set on servers that are reached over HTTP, where it would run for each 2026 request. */
export function runsOverHttp(model: Model, { node, server }: Hook): boolean {
  const servers = serversAt(model, server);
  return connectionsOf(model).some((connection) => {
    if (connection.kind === 'stdio' || !connection.servers.some((each) => servers.includes(each))) return false;
    return !connection.buildsServer || isReached(connection.setUp, node);
  });
}

/** Whether each HTTP connection has its own copy of a variable or a field. */
export function isPerConnection(model: Model, place: Place): boolean {
  const connections = connectionsOf(model).filter(({ buildsServer }) => buildsServer);
  const owner =
    ts.isClassElement(place) || ts.isParameterPropertyDeclaration(place, place.parent) || isAccess(place)
      ? ts.findAncestor(place, ts.isClassLike)
      : undefined;
  if (!owner) return enclosingFunction(place) !== undefined && connections.some(({ setUp }) => isReached(setUp, place));
  if (hasModifier(place, ts.SyntaxKind.StaticKeyword)) return false;
  return effectsOf(model)
    .makersOf(owner)
    .some(
      (maker) => connections.some(({ setUp }) => isReached(setUp, maker)) && !fillsSingleton(effectsOf(model), maker),
    );
}

/** What a hook changes that outlives it. */
export function lastingChanges(model: Model, functions: FunctionNode[]): { mutation: Mutation; places: Place[] }[] {
  const summary = effectsOf(model).summaryOf(functions);
  return summary.mutations
    .filter(({ node }) => !(ts.isCallExpression(node) && isOurs(model, node)))
    .map((mutation) => ({ mutation, places: [...summary.changedBy(mutation).places.keys()] }))
    .filter(({ places }) => places.length > 0);
}
