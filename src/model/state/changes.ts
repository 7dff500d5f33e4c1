// What changes a session's own variables and objects after its set-up.
import { lazyTargets } from '../../analysis/effects/lazy.js';
import { type Summary, traceIn } from '../../analysis/effects/summary.js';
import { ANY, DEEP, type Origin, type Path, type Place, isLost } from '../../analysis/effects/trace.js';
import type { Value } from '../../analysis/flow/values.js';
import { isCall } from '../../analysis/library/call-row.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { isAssignment, isFunction, rootOf, unwrapAwait } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { type PossibleChange, changesThrough, identityOf, laterCodeOf, ownersAt } from './possible-changes.js';
import { isOfSession, sessionCodeOf, sessionNamesIn, startsOf } from './session-code.js';
import { isOfRequest, uniqueIn } from './unique.js';

export interface Change extends PossibleChange {
  /** The name by which it reaches what it changes. */
  place: Place;
}

/** By variable or by object, each change with the key that it is to. */
function changesOf(model: Model): Map<ts.Node, [key: string, Change][]> {
  return model.memo(changesOf, () => {
    const effects = effectsOf(model);
    const later = laterCodeOf(model);
    const changes = new Map<ts.Node, [string, Change][]>();
    const add = (target: ts.Node, key: string, change: Change): unknown =>
      getOrCreate(changes, target, () => []).push([key, change]);
    const names = [...later.scope.parts].flatMap((part) => sessionNamesIn(model, part));

    for (const { node, origin, isKnown } of changesThrough(model, names)) {
      let isUnsure = isLost(origin);
      for (const [place, all] of [...origin.places].filter(([each]) => isOfSession(model, each))) {
        if (isKnown && fillsCache(model, node, later)) continue;
        const paths = [...new Map(all.map((path) => [path.join(), path])).values()];
        const setsPlace = isKnown && !isCall(node) && paths.some((path) => path.length === 0);
        const change = { node, place, origin, isKnown };
        for (const [start, path] of paths.flatMap((each) => startsOf(model, place, each))) {
          const objects =
            setsPlace && start === place
              ? undefined
              : traceIn(effects, sessionCodeOf(model).scope, [start], setsPlace ? [`=${path[0]}`] : path);
          if (!objects || isLost(objects)) add(place, ANY, change);
          isUnsure ||= objects !== undefined && isLost(objects);
          for (const [target, key] of objects ? keysChanged(model, objects, isKnown) : []) add(target, key, change);
        }
      }
      // Where a trace gave up, the flow of values says what may be changed.
      const sites = isUnsure
        ? ownersAt(model, node).flatMap((owner) => model.flow.values(owner).flatMap((value) => sitesOf(model, value)))
        : [];
      for (const site of sites.filter((each) => isOfSession(model, each) && !later.scope.has(each)))
        add(site, ANY, { node, place: site, origin, isKnown: false });
    }
    return changes;
  });
}

function sitesOf(model: Model, value: Value): ts.Node[] {
  if (value.kind === 'instance') return effectsOf(model).makersOf(value.node);
  return [identityOf(value) ?? []].flat();
}

function keysChanged(model: Model, { keys, made, given }: Origin, isKnown: boolean): [ts.Node, string][] {
  const isState = (site: ts.Node): boolean =>
    !isFunction(site) &&
    !isOfRequest(model, site) &&
    !isSdk(model.flow, site, ANY_SERVER) &&
    !isSdk(model.flow, site, /ServerTransport\(\)$/);
  if (!isKnown) return [...made.keys()].filter(isState).map((site) => [site, ANY]);
  const changed = [...keys].flatMap(([site, steps]) => {
    // What a library makes has no inner objects of its own to tell apart.
    const isOpaque = isCall(site) && effectsOf(model).callAt(site).row !== undefined;
    return [...steps].flatMap((step): [ts.Node, string][] => {
      if (step.startsWith('=')) return [[site, step.slice(1)]];
      return step === '' || step === DEEP ? [[site, ANY]] : isOpaque ? [[site, step]] : [];
    });
  });
  return [...changed, ...[...given].map((parameter): [ts.Node, string] => [parameter, ANY])];
}

/** A trace that is lost may hide any change, besides those that it found. */
export type Seen = { changes: Change[]; isLost: boolean };

/** The changes that one who follows a path from a place may see. Past a `flat` field there is nothing to change. */
export function changesSeen(model: Model, place: Place, path: Path, flat?: string): Seen {
  const upToFlat = (rest: Path): Path =>
    flat !== undefined && rest.includes(flat) ? [...rest.slice(0, rest.lastIndexOf(flat)), `=${flat}`] : rest;
  if (isPrimitiveConstant(model, place)) return { changes: [], isLost: false };
  const to = changesOf(model);
  const origins =
    to.size === 0
      ? []
      : startsOf(model, place, path).map(([start, rest]) =>
          traceIn(effectsOf(model), sessionCodeOf(model).scope, [start], upToFlat(rest)),
        );
  const seen = origins.flatMap(({ keys, given }) =>
    [...keys, ...[...given].map((each): [ts.Node, Set<string>] => [each, new Set([ANY])])].flatMap(([site, steps]) =>
      (to.get(site) ?? []).filter(
        ([key]) => key === ANY || [key, `=${key}`, ANY, DEEP].some((step) => steps.has(step)),
      ),
    ),
  );
  const ofVariable = ts.isExpression(place) ? [] : (to.get(place) ?? []);
  return { changes: [...new Set([...ofVariable, ...seen].map(([, change]) => change))], isLost: origins.some(isLost) };
}

/** Nothing can change it, however far it was passed on its way here. */
function isPrimitiveConstant({ flow }: Model, place: Place): boolean {
  const isVariable = ts.isVariableDeclaration(place) || ts.isBindingElement(place);
  if (!isVariable || !(ts.getCombinedNodeFlags(place) & ts.NodeFlags.Const)) return false;
  const { values, unknowns } = flow.trace(place.name);
  return values.length > 0 && unknowns.length === 0 && values.every(({ kind }) => /^(?:primitive|string)$/.test(kind));
}

/** `client ??= makeClient(token)`: a later request can fill it in again and get the same. */
function fillsCache(model: Model, node: ts.Node, later: Summary): boolean {
  const effects = effectsOf(model);
  const { target } = effects.mutationAt(node)!;
  const [key, value] = isAssignment(node) ? [node.left, node.right] : ts.isCallExpression(node) ? node.arguments : [];
  if (!key || !value || !isCall(unwrapAwait(value)) || !lazyTargets(effects, node).includes(target)) return false;
  const sources = effects.sourcesOf(value, later.scope, [DEEP]);
  const inKey =
    isAssignment(node) && !ts.isElementAccessExpression(key)
      ? undefined
      : effects.sourcesOf(
          isAssignment(node) ? (key as ts.ElementAccessExpression).argumentExpression : key,
          later.scope,
        );
  const isOfCall = [...sources.given].some((parameter) => !inKey?.given.has(parameter));
  // A copy of other state is as that state was at the time.
  const isWritten = (place: Place): boolean =>
    later.mutations.some(
      (each) =>
        each.node !== node &&
        bindingOf(rootOf(each.target))?.declaration === place &&
        lazyTargets(effects, each.node).length === 0,
    );
  return !isOfCall && !uniqueIn(model, sources) && ![...sources.places.keys()].some(isWritten);
}
