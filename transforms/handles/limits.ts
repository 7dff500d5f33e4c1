// Session state that a handle cannot stand for.
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { isKeyOfContainer, placesAt, initializerOf } from '../../src/model/state/closure-stashes.js';
import { mutationsIn } from '../../src/analysis/effects/effects.js';
import { isPerConnection } from '../../src/model/servers/hooks.js';
import { connectionParts } from '../../src/model/state/lifecycle.js';
import type { Model } from '../../src/model/model.js';
import { mutatedBy, mutationAt, originOf } from '../../src/analysis/effects/places.js';
import { isReached, reachOf } from '../../src/analysis/effects/reach.js';
import { ANY_SERVER, isSdk } from '../../src/model/sdk.js';
import type { SessionState } from '../../src/model/state/session-state.js';
import { isSessionId, isTransportTable, usesTransports } from '../../src/model/state/sessions.js';
import {
  type FunctionNode,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  rootOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { notConverted, outsideTools } from './rules.js';
import { makeStorable } from './storable.js';

export function blockersOf(
  model: Model,
  { handlers, lasting, stashes, reach, hooked, openings }: SessionState,
): Report[] {
  const withoutArguments = handlers
    .filter(({ method }) => method !== 'tools/call')
    .flatMap((handler) => {
      const own = reachOf(model, handler);
      const uses = lasting.filter((use) => isReached(own, use) && !isOfSharedObject(model, use, own, stashes));
      const firstOfEach = new Map(uses.toReversed().map((use) => [enclosingFunction(use), use]));
      return [...firstOfEach.values()].map((use) => outsideTools(use, handler.method));
    });
  const resets = mutationsIn(model, hooked)
    .filter(
      (mutation) =>
        !isReached(reach, mutation.node) &&
        [...mutatedBy(model, mutation, hooked).places].some((place) => stashes.has(place)),
    )
    .map(({ node }) =>
      notConverted(
        node,
        'the initialized hook would set it again before each request',
        'Give it its first value where it is declared.',
      ),
    );
  const fromTransports = [...openings.values()]
    .flatMap(({ statements }) => statements)
    .filter((statement) => {
      const parts: ts.Node[] = connectionParts(model, statement);
      const isTable = (node: ts.Node): boolean => parts.length > 0 && isTransportTable(model, node);
      return usesTransports(
        model,
        statement,
        (node) => isSessionId(model, node) || parts.includes(node) || isTable(node),
      );
    })
    .map((statement) => notConverted(statement, "it is made from the session's transport"));
  return [...withoutArguments, ...resets, ...fromTransports];
}

/** A method may work on a session's object for one handler, and on an object that all clients share for another. */
function isOfSharedObject(
  model: Model,
  use: ts.Node,
  reach: ReadonlySet<FunctionNode>,
  stashes: SessionState['stashes'],
): boolean {
  const places = [...originOf(model, mutationAt(model, use)?.target ?? use, reach).places];
  return (
    [...stashes.values()].some((uses) => uses.includes(use)) &&
    !placesAt(model, use).some((place) => stashes.has(place)) &&
    places.length > 0 &&
    places.every((place) => ts.isVariableDeclaration(place) && !isPerConnection(model, place))
  );
}

/** A sweep by name, for a context that the flow lost on its way to a helper. */
export function untracedIds(model: Model, { reach }: SessionState): Report[] {
  const isUntraced = (node: ts.Node): boolean =>
    ts.isPropertyAccessExpression(node) &&
    /^_?(?:extra|ctx)\??\.sessionId$/.test(node.getText()) &&
    model.flow.values(node.expression).length === 0;
  return [...reach]
    .flatMap((fn) => findOwn(fn, isUntraced))
    .map((node) =>
      notConverted(
        node,
        'this may be the session id, but it could not be traced',
        'Give the parameter the type ServerContext. If this is another id, accept the finding.',
      ),
    );
}

/** `server.visits++`: a property of the project's own on a server that is built for each session. */
export function keptOnServer(model: Model, { reach }: SessionState): Report[] {
  return mutationsIn(model, reach)
    .filter(({ target }) => {
      const own = findAll(target, isAccess).find(({ expression }) => isSdk(model.flow, expression, ANY_SERVER));
      if (!own || rootOf(own).kind === ts.SyntaxKind.ThisKeyword || /^(?:on|_|server$)/.test(nameOf(own) ?? ''))
        return false;
      const isSubclass = model.flow.values(own.expression).some(({ kind }) => kind === 'instance');
      const { places } = originOf(model, own.expression, reach);
      return !isSubclass && [...places].some((place) => isPerConnection(model, place, true));
    })
    .map(({ node }) =>
      notConverted(node, 'it is a property of the server', 'Keep it in a variable beside the server.'),
    );
}

/** Registers the classes that go to Redis, and reports what cannot. */
export function prepareForRedis(
  model: Model,
  draft: Draft,
  { changes, keyed, stashes, openings, lasting }: SessionState,
): Report[] {
  const valuesOf = (node: ts.Node): ts.Node[] =>
    isAssignment(node)
      ? [node.right]
      : ts.isCallExpression(node)
        ? node.arguments.filter((argument) => !isFunction(argument) && !keyed.some(({ key }) => key === argument))
        : [];
  const stored: [at: ts.Node, values: ts.Node[]][] = [
    ...changes.map(({ node }): [ts.Node, ts.Node[]] => [node, valuesOf(node)]),
    ...[...stashes.keys()].map((place): [ts.Node, ts.Node[]] => [place, [initializerOf(place) ?? []].flat()]),
    ...[...openings.values()]
      .flatMap(({ statements }) => statements)
      .map((statement): [ts.Node, ts.Node[]] => [statement, findAll(statement, ts.isNewExpression)]),
  ];
  const late = [...lasting, ...changes.map(({ node }) => node)].filter(isInTimer);
  const keys = [...stashes.values()].flat().filter((use) => isKeyOfContainer(model, use) && isIdentity(model, use));
  return [
    ...keys.map((use) =>
      notConverted(
        use,
        'it is the key of a container that stays in one process',
        'Key the container by ctx.sessionId.',
      ),
    ),
    ...stored.flatMap(([at, values]) => values.flatMap((value) => makeStorable(model, draft, value, at))),
    ...late.map((use) =>
      notConverted(
        use,
        'a timer uses it after the call has saved it to Redis',
        'Do the work before the call returns, or use --store memory.',
      ),
    ),
  ];
}

/** A value that a session gets once and keeps, unlike a chosen account or a count. */
function isIdentity(model: Model, use: ts.Node): boolean {
  return placesAt(model, use).some(
    (place) => ts.isVariableDeclaration(place) && (place.parent.flags & ts.NodeFlags.Const) !== 0,
  );
}

function isInTimer(use: ts.Node): boolean {
  const timer = ts.findAncestor(
    use,
    (node) =>
      isFunction(node) &&
      ts.isCallExpression(node.parent) &&
      /^set(?:Timeout|Interval)$/.test(node.parent.expression.getText()),
  );
  return (
    timer !== undefined &&
    !ts.findAncestor(timer, (node) => ts.isNewExpression(node) && node.expression.getText() === 'Promise')
  );
}
