// The assignments and calls, after a session's set-up, that may change some objects. Only these are traced back.
import { targetsOf } from '../../analysis/effects/calls.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { DEEP, type Origin } from '../../analysis/effects/trace.js';
import { sinksOf } from '../../analysis/effects/uses.js';
import { type Value, isContainer, isExternal } from '../../analysis/flow/values.js';
import { type Call, argumentsIn, calleeOf, isCall, operandsOf } from '../../analysis/library/call-row.js';
import { builtInRow } from '../../analysis/library/library.js';
import { isAccess, isFunction, nameOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';
import { sessionCodeOf } from './session-code.js';

export interface PossibleChange {
  node: ts.Expression;
  /** The trace of what it changes. */
  origin: Origin;
  /** False for a call with no row, which only may change what it is given. */
  isKnown: boolean;
}

const MAX_OBJECTS = 500;

/** The handlers, and the timers and listeners that a set-up starts. */
export function laterCodeOf(model: Model): Summary {
  return model.memo(laterCodeOf, () => {
    const effects = effectsOf(model);
    const { setUp, handlers } = sessionCodeOf(model);
    const listeners = [...setUp.scope.parts]
      .flatMap((part) => effects.bodyOf(part).callbacks)
      .filter(
        ([, call]) =>
          !isOurs(model, call) && (effects.callAt(call).unknown || effects.callAt(call).row?.callbacks === 'later'),
      )
      .map(([fn]) => fn);
    return effects.summaryOf([...handlers.flatMap((handler) => effects.rootsOf(handler)), ...listeners]);
  });
}

/** Those that one of these expressions flows into, and those that are given an object which one of them holds. */
export function changesThrough(model: Model, starts: ts.Node[]): PossibleChange[] {
  if (starts.length === 0) return [];
  const { flow } = model;
  const later = laterCodeOf(model);
  const { all, byObject } = indexOfChanges(model);
  const found = new Set<ts.Node>();
  const sinks = starts.flatMap((start) =>
    sinksOf(effectsOf(model), start, later.scope).filter(({ derived }) => !derived),
  );
  for (const start of [...starts, ...sinks.map(({ node }) => node)])
    for (let node = start; !ts.isStatement(node) && !isFunction(node); node = node.parent)
      if (all.has(node)) found.add(node);

  const objects = new Set(sinks.flatMap(({ part }) => flow.values(part)).filter(identityOf));
  for (const object of objects) {
    if (objects.size > MAX_OBJECTS) break;
    for (const member of flow.memberOf(object, undefined).filter(identityOf)) objects.add(member);
  }
  const given =
    objects.size > MAX_OBJECTS ? all.keys() : [...objects].flatMap((object) => byObject.get(identityOf(object)!) ?? []);
  return [...new Set([...found, ...given])].map((node) => all.get(node)!());
}

function indexOfChanges(model: Model): { all: Map<ts.Node, () => PossibleChange>; byObject: Map<ts.Node, ts.Node[]> } {
  return model.memo(indexOfChanges, () => {
    const later = laterCodeOf(model);
    const all = new Map<ts.Node, () => PossibleChange>();
    // Which tools a server lists is a rule of its own.
    for (const { node } of later.calls.filter((call) => call.unknown && !isOurs(model, call.node)))
      all.set(node, () => ({
        node,
        origin: later.originOf(
          isUnknownOnlyForOthers(model, node) ? argumentsIn(node) : [...operandsOf(node, ['all']), calleeOf(node)],
          [DEEP],
        ),
        isKnown: false,
      }));
    for (const mutation of later.mutations.filter(({ node }) => !(isCall(node) && isOurs(model, node))))
      all.set(mutation.node, () => ({ node: mutation.node, origin: later.changedBy(mutation), isKnown: true }));
    const byObject = new Map<ts.Node, ts.Node[]>();
    for (const node of all.keys())
      for (const value of ownersAt(model, node)
        .flatMap((owner) => model.flow.values(owner))
        .filter(identityOf))
        getOrCreate(byObject, identityOf(value)!, () => []).push(node);
    return { all, byObject };
  });
}

/**
 * A method call that is unknown only because code outside the project may supply another receiver. On each of the
 * project's own objects it runs a method that is seen, so it hides no change to them.
 */
function isUnknownOnlyForOthers({ flow }: Model, call: Call): boolean {
  const callee = unwrap(calleeOf(call));
  const name = isAccess(callee) ? nameOf(callee) : undefined;
  if (!isAccess(callee) || name === undefined) return false;
  // The SDK makes it for one request. What a project adds to it is among the values too.
  const isOfContext = (value: Value): boolean => isExternal(value, 'sdk', /^Context\./);
  const isSeenOn = (owner: Value): boolean => {
    if (isOfContext(owner)) return true;
    if (isContainer(owner)) return builtInRow(name)?.changes.length === 0;
    const { values, unknowns } = flow.traceMember(owner, name);
    const isComplete = unknowns.length === 0 && (values.length > 0 || owner.kind === 'object');
    return isComplete && values.every((each) => each.kind === 'function' || isOfContext(each));
  };
  const { values, unknowns } = flow.trace(callee.expression);
  return values.length > 0 && unknowns.every(({ reason }) => reason === 'outside-caller') && values.every(isSeenOn);
}

/** The expressions for the objects that an assignment or a call may change. */
export function ownersAt(model: Model, node: ts.Node): ts.Node[] {
  const mutation = effectsOf(model).mutationAt(node);
  if (isCall(node))
    return mutation ? [mutation.target] : operandsOf(node, ['all']).filter((each) => !ts.isLiteralExpression(each));
  return mutation ? targetsOf(mutation).flatMap((target) => (isAccess(target) ? [target.expression] : [])) : [];
}

/** Where an object is made, or its class. */
export function identityOf(value: Value): ts.Node | undefined {
  if (value.kind === 'external')
    return value.module === 'sdk' && !value.path.startsWith('Client()') ? undefined : value.site;
  return /^(?:object|array|instance|derived)$/.test(value.kind) && 'node' in value ? value.node : undefined;
}
