// Where a handler touches something that was made for one session. A handler with no touch needs no handle.
import { ownerOf } from '../../analysis/effects/scope.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { DEEP, type Path, type Place, isLost } from '../../analysis/effects/trace.js';
import { fieldIn } from '../../analysis/effects/trace-names.js';
import { type Sink, sinksOf } from '../../analysis/effects/uses.js';
import { argumentsIn, isCall } from '../../analysis/library/call-row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { isAccess, isFunction, outermost, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, CONTEXT, isSdk } from '../sdk.js';
import type { Handler } from '../servers/servers.js';
import { type Change, type Seen, changesSeen } from './changes.js';
import { type Entry, entryAt, handedOver } from './keyed-entries.js';
import { isOfSession, sessionCodeOf, sessionNamesIn } from './session-code.js';
import { isSessionId, usesTransports } from './sessions.js';
import { keyedAt, keyedByObject, sessionReads } from './stashes.js';
import { causeOfUniqueness } from './unique.js';

export type Touch = { node: ts.Node; sinks: Sink[] } &
  /** A variable, a field or an object of the session's that something changes. */
  (
    | { kind: 'changed'; place: Place; changes: Change[] }
    /** One whose value differs from session to session. */
    | { kind: 'unique'; place: Place; cause: ts.Node }
    /** The session's entry in a container, looked up here or by the route. */
    | { kind: 'keyed' | 'handed-over'; entry: Entry }
    /** The session id in any other use, and code that may use it unseen. */
    | { kind: 'id' }
    | { kind: 'unknown' }
  );

const MAX_NAMES = 200;
const FLAT_TYPE = /^(?:string|number|boolean|undefined|null|Promise<|[>|\s])+$/;

export function touchesOf(model: Model, handler: Handler): Touch[] {
  return getOrCreate(
    model.memo(touchesOf, () => new Map<ts.Node, Touch[]>()),
    handler.callback,
    () => {
      const code = effectsOf(model).summaryOf(handler);
      return [...ofPlaces(model, code), ...touchesOfId(model, code), ...unseen(model, handler, code)];
    },
  );
}

/** An entry that holds only what each request brings, such as credentials, needs no handle. */
export function needsHandle(touch: Touch): boolean {
  return !('entry' in touch) || !touch.entry.isOfRequest;
}

/** What handlers do to the state that a touch reaches. */
export function changesAt(touch: Touch): Entry['changes'] {
  return touch.kind === 'changed' ? touch.changes : 'entry' in touch ? touch.entry.changes : [];
}

function ofPlaces(model: Model, code: Summary): Touch[] {
  const effects = effectsOf(model);
  const judged = model.memo(ofPlaces, () => new Map<Place, Map<string, Seen & { cause?: ts.Node }>>());
  const judge = (place: Place, path: Path, flat?: string): Seen & { cause?: ts.Node } =>
    getOrCreate(
      getOrCreate(judged, place, () => new Map()),
      `${path.join()} ${flat}`,
      () => {
        // A primitive is changed by what sets it, and not by what later happens to the data that it was taken from.
        const settings = flat === undefined ? undefined : changesSeen(model, place, path, flat);
        const seen = settings?.changes.length || settings?.isLost ? settings : changesSeen(model, place, path);
        return seen.changes.length > 0 || seen.isLost
          ? seen
          : { ...seen, cause: causeOfUniqueness(model, place, path) };
      },
    );

  const touchesAt = (name: ts.Node): Touch[] => {
    let node = outermost(name);
    while (isAccess(node.parent) && node.parent.expression === node) node = outermost(node.parent);
    if (isSessionId(model, node) || isSessionId(model, node.parent)) return [];
    const declaration = bindingOf(name)?.declaration;
    const isOuter = declaration && !code.scope.declares(model.flow, declaration);
    if (declaration && !isOuter && ownerOf(declaration) !== ownerOf(name)) return [];
    return sinksOf(effects, name, code.scope).flatMap((sink): Touch[] => {
      // The SDK's own methods do not look at what a project adds to a server.
      if (isSessionId(model, sink.part) || isSdk(model.flow, sink.part, ANY_SERVER)) return [];
      const path = [...sink.path, DEEP];
      const origin = isOuter
        ? undefined
        : declaration
          ? effects.sourcesOf(name, code.scope, path)
          : code.originOf(name, path);
      if (origin && isLost(origin)) return [{ kind: 'unknown', node, sinks: [sink] }];
      return [...(origin?.places ?? [[declaration!, [path]] as const])].flatMap(([place, paths]): Touch[] => {
        const verdicts = isOfSession(model, place) ? paths.map((each) => judge(place, each, flatFieldAt(name))) : [];
        const changes = verdicts.flatMap((each) => each.changes);
        const lost: Touch[] = verdicts.some((each) => each.isLost) ? [{ kind: 'unknown', node, sinks: [sink] }] : [];
        if (changes.length > 0) return [{ kind: 'changed', node, sinks: [sink], place, changes }, ...lost];
        if (lost.length > 0) return lost;
        const cause =
          verdicts.find((each) => each.cause)?.cause ?? (isKey(model, sink) ? tokenAt(model, place) : undefined);
        return cause ? [{ kind: 'unique', node, sinks: [sink], place, cause }] : [];
      });
    });
  };
  const touches: Touch[] = [];
  const names = [...code.scope.parts].flatMap((part) => sessionNamesIn(model, part));
  for (const [index, name] of names.entries()) {
    // One touch is enough for a handle. The rewrite would need them all, and is not tried on so many.
    if (index > MAX_NAMES && touches.length > 0) return [...touches, { kind: 'unknown', node: name, sinks: [] }];
    touches.push(...touchesAt(name));
  }
  return touches;
}

/** For the `this` in `this.token`, the field's name if its type says that it holds a primitive, or a promise of one. */
function flatFieldAt(name: ts.Node): string | undefined {
  const { parent } = name;
  if (name.kind !== ts.SyntaxKind.ThisKeyword || !ts.isPropertyAccessExpression(parent)) return undefined;
  const owner = ts.findAncestor(
    name,
    (node) => ts.isClassElement(node) || (isFunction(node) && !ts.isArrowFunction(node)),
  )?.parent;
  const field = owner && ts.isClassLike(owner) ? fieldIn(owner, parent.name.text) : undefined;
  const type = field && (ts.isPropertyDeclaration(field) || ts.isParameter(field)) ? field.type : undefined;
  return type && FLAT_TYPE.test(type.getText()) ? parent.name.text : undefined;
}

/** An object of the session's tells it from others wherever it is a key, or is compared. */
function isKey(model: Model, { node, derived, path }: Sink): boolean {
  const { parent } = node;
  const isCompared =
    ts.isBinaryExpression(parent) &&
    /^[!=]==?$/.test(parent.operatorToken.getText()) &&
    !/^(?:null|undefined)$/.test(parent.right.getText());
  return !derived && path.length === 0 && (isCompared || keyedAt(model, parent)?.key === node);
}

function tokenAt(model: Model, place: Place): ts.Node | undefined {
  const { initializer } = place as ts.VariableDeclaration;
  const value = initializer && unwrap(initializer);
  const isObject = value && (ts.isObjectLiteralExpression(value) || ts.isNewExpression(value) || isFunction(value));
  return isObject && !isSdk(model.flow, value, /./) ? value : undefined;
}

export function touchesOfId(model: Model, code: Summary): Touch[] {
  const byId = sessionReads(model, code.functions).flatMap((read) =>
    sinksOf(effectsOf(model), read, code.scope).map((sink): Touch => {
      const use = sink.derived !== 'computed' ? keyedAt(model, outermost(sink.node).parent) : undefined;
      if (!use || use.key !== outermost(sink.node)) return { kind: 'id', node: sink.node, sinks: [sink] };
      const entry = entryAt(model, { ...use, isCompound: sink.derived === 'joined' }, code);
      return { kind: 'keyed', node: use.node, sinks: [sink], entry };
    }),
  );
  const candidates = model.memo(keyedByObject, () =>
    model
      .callsNamed(/^(?:get|set|has|delete|add)$/)
      .filter(ts.isCallExpression)
      .filter((call) => sessionCodeOf(model).whole.scope.has(call))
      .flatMap((call) => keyedByObject(model, call) ?? []),
  );
  const byObject = candidates
    .filter(({ node }) => code.scope.has(node))
    .filter(
      ({ container }) =>
        code.originOf(container).places.size > 0 &&
        ![...code.originOf(container).places.keys()].every((place) => isOfSession(model, place)),
    )
    .map((use): Touch => ({ kind: 'keyed', node: use.node, sinks: [], entry: entryAt(model, use, code) }));
  const touches = [
    ...byId,
    ...byObject,
    ...handedOver(model, code).map(([node, entry]): Touch => ({ kind: 'handed-over', node, sinks: [], entry })),
  ];
  // Beside look-ups, `if (!ctx.sessionId)` only guards them.
  const hasEntries = touches.some(({ kind }) => kind === 'keyed');
  return touches.filter(
    ({ kind, node }) => kind !== 'id' || !((hasEntries && isGuard(node)) || picksOwnSession(model, node)),
  );
}

function unseen(model: Model, { callback, functions }: Handler, code: Summary): Touch[] {
  const effects = effectsOf(model);
  const isUntracedId = (node: ts.Node): boolean =>
    ts.isPropertyAccessExpression(node) &&
    node.name.text === 'sessionId' &&
    !isSessionId(model, node) &&
    model.flow.trace(node.expression).unknowns.length > 0;
  const given = code.calls
    .filter(({ node, unknown }) => unknown && !isOurs(model, node))
    .flatMap(({ node }) => argumentsIn(node).filter((argument) => isSdk(model.flow, argument, CONTEXT)));
  // A handler that a package makes for each session may keep anything.
  const made = isFunction(unwrap(callback))
    ? []
    : [...effects.summaryOf(callback, 'now').originOf(callback).unknowns].map(({ node }) => node).filter(isCall);
  const isUntraced =
    functions.length === 0 && made.length === 0 && !bindingOf(unwrap(callback)) && isOfSession(model, callback);
  return [
    ...model.flow.program.accessesNamed('sessionId').filter((node) => code.scope.has(node) && isUntracedId(node)),
    ...given,
    ...made.filter((call) => !isOurs(model, call) && isOfSession(model, call) && ownerOf(call) === ownerOf(callback)),
    ...(isUntraced ? [callback] : []),
  ].map((node) => ({ kind: 'unknown', node, sinks: [] }));
}

function isGuard(node: ts.Node): boolean {
  const { parent } = outermost(node);
  if (ts.isBinaryExpression(parent))
    return parent.operatorToken.getText() === '&&' || /^(?:null|undefined)$/.test(parent.right.getText());
  return (
    ts.isPrefixUnaryExpression(parent) ||
    ts.isIfStatement(parent) ||
    ts.isConditionalExpression(parent) ||
    ts.isTypeOfExpression(parent)
  );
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
