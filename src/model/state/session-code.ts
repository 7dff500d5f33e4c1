// The code that runs once for each session, and so makes what a session has to itself.
import { isInstanceField } from '../../analysis/effects/bodies.js';
import { fillsSingleton } from '../../analysis/effects/lazy.js';
import { Scope, ownerOf } from '../../analysis/effects/scope.js';
import type { Summary } from '../../analysis/effects/summary.js';
import type { Path, Place } from '../../analysis/effects/trace.js';
import {
  calledName,
  findAll,
  hasModifier,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
} from '../../analysis/syntax/syntax.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import { connectionsOf } from '../entries/entries.js';
import type { Model } from '../model.js';
import { type Handler, type ServerSite, anyHandlersOf, serversOf } from '../servers/servers.js';
import { openHooks } from './lifecycle.js';
import { isTransportTable } from './sessions.js';

/** These never run for a 2026 request, or run in a stand-in session. */
const HAS_SESSION = /^(?:initialize|ping|logging\/setLevel|resources\/(?:un)?subscribe)$/;

export interface SessionCode {
  setUp: Summary;
  handlers: Handler[];
  /** All that the set-up and the handlers may run, now or later. */
  whole: Summary;
  /** Every function that may run more than once. What a trace finds outside it, all clients share. */
  scope: Scope;
}

export function sessionCodeOf(model: Model): SessionCode {
  return model.memo(sessionCodeOf, () => {
    const effects = effectsOf(model);
    const all = connectionsOf(model);
    const connections = all.filter(({ kind, hasSessions }) => kind !== 'stdio' && hasSessions);
    // Where a route is not found, whatever makes a server or a transport more than once stands for it.
    const makers = [
      ...connections.flatMap(({ setUp, call, transports }) => (setUp.size > 0 ? [] : [call, ...transports])),
      ...serversOf(model).flatMap((server) =>
        all.some(({ servers }) => servers.includes(server)) ? [] : [server.construction ?? server.site],
      ),
    ];
    const roots = new Set([
      ...connections.flatMap((connection) => [...connection.setUp, ...openHooks(model, connection)]),
      ...makers.map(ownerOf).filter((owner) => !runsOnce(model, owner)),
    ]);
    const handlers = anyHandlersOf(model).filter(({ method }) => !HAS_SESSION.test(method));
    const setUp = effects.summaryOf([...roots], 'now');
    const whole = effects.summaryOf([...roots, ...handlers.flatMap(({ functions }) => functions)]);
    // Other routes reach a session's objects through the tables that its set-up fills.
    const tables = setUp.mutations
      .map(({ target }) => (ts.isElementAccessExpression(target) ? target.expression : target))
      .filter((table) => isAccess(table) || !setUp.scope.has(bindingOf(table)?.declaration ?? table))
      .filter((table) => isTransportTable(model, table))
      .map((table) => nameOf(table) ?? table.getText());
    return { setUp, handlers, whole, scope: scopeWith(model, whole.scope.parts, tables) };
  });
}

/** False for a server that is known to be reached only by stdio, or by a route without sessions. */
export function keepsSessions(model: Model, server: ServerSite): boolean {
  const own = connectionsOf(model).filter(({ servers }) => servers.includes(server));
  return own.length === 0 || own.some(({ kind, hasSessions }) => kind !== 'stdio' && hasSessions);
}

/** A scope that also sees what is stored by the functions that use one of these names. */
export function scopeWith(model: Model, parts: Iterable<ts.Node>, names: string[]): Scope {
  const users = [...model.flow.files]
    .filter(({ text }) => names.some((name) => text.includes(name)))
    .flatMap((file) => findAll(file, (node) => ts.isIdentifier(node) && names.includes(node.text)))
    .map(ownerOf)
    .filter(isFunction);
  const covers = (owner: ts.Node): boolean => !runsOnce(model, owner);
  return new Scope(new Set([...parts, ...users]), [], effectsOf(model).bodyOf, covers);
}

/** Whether a function, a field's initializer or a file runs once in the life of the process. */
export function runsOnce(model: Model, owner: ts.Node): boolean {
  const known = model.memo(runsOnce, () => new Map<ts.Node, boolean>());
  return getOrCreate(known, owner, () => {
    if (!isFunction(owner) && !isInstanceField(owner)) return true;
    known.set(owner, false);
    const holder = outermost(owner).parent;
    const calls: readonly ts.Node[] = !isFunction(owner)
      ? effectsOf(model).makersOf(owner.parent)
      : isInvocation(holder) && calledName(holder) === 'then'
        ? [holder]
        : model.flow.callersOf(owner);
    return calls.length > 0 && calls.every((call) => isRunOnce(model, call)) && !isHandedOver(model, owner);
  });
}

export function isRunOnce(model: Model, node: ts.Node): boolean {
  return runsOnce(model, ownerOf(node)) || fillsSingleton(effectsOf(model), node);
}

function isHandedOver({ flow }: Model, owner: ts.Node): boolean {
  return (
    isFunction(owner) &&
    flow.callersOf(owner).length > 0 &&
    flow.traceCallers(owner).unknowns.some(({ reason }) => reason === 'escapes')
  );
}

/** Whether each session has its own copy of a variable, a field or an object. */
export function isOfSession(model: Model, place: Place): boolean {
  const isMadeAtSetUp = (node: ts.Node): boolean =>
    sessionCodeOf(model).setUp.scope.has(node) && !isRunOnce(model, node);
  return getOrCreate(
    model.memo(isOfSession, () => new Map<Place, boolean>()),
    place,
    () => startsOf(model, place, []).some(([node]) => isMadeAtSetUp(node)),
  );
}

/** The names in a function that may stand for something of a session's: its variables, `this`, and bound parameters. */
export function sessionNamesIn(model: Model, part: ts.Node): ts.Node[] {
  const effects = effectsOf(model);
  const mayBeOfSession = (name: ts.Node): boolean => {
    if (!ts.isIdentifier(name)) {
      const member = ts.findAncestor(
        name,
        (node) => ts.isClassElement(node) || (isFunction(node) && !ts.isArrowFunction(node)),
      );
      return member !== undefined && (!ts.isClassLike(member.parent) || isOfSession(model, member.parent));
    }
    const declaration = bindingOf(name)?.declaration;
    if (!declaration || isFunction(declaration)) return false;
    if (ownerOf(declaration) !== ownerOf(name) && isOfSession(model, declaration)) return true;
    const slot = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    return (
      ts.isParameter(slot) &&
      isFunction(slot.parent) &&
      effects.bindsOf(slot.parent).some((bind) => bind.arguments.length > 1)
    );
  };
  return getOrCreate(
    model.memo(sessionNamesIn, () => new Map<ts.Node, ts.Node[]>()),
    part,
    () => effects.bodyOf(part).names.filter(mayBeOfSession),
  );
}

/** Where a trace of a place begins. For a field, that is each instance of its class. */
export function startsOf(model: Model, place: Place, path: Path): [ts.Node, Path][] {
  const isField = ts.isClassElement(place) || ts.isParameterPropertyDeclaration(place, place.parent) || isAccess(place);
  const owner = isField || ts.isClassLike(place) ? ts.findAncestor(place, ts.isClassLike) : undefined;
  if (!owner || hasModifier(place, ts.SyntaxKind.StaticKeyword)) return [[place, path]];
  const name = nameOf(place)!;
  const rest = !isField ? path : path.length === 0 ? [name] : [name, ...path];
  return effectsOf(model)
    .makersOf(owner)
    .map((maker) => [maker, rest]);
}
