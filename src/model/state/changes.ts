// What changes a session's own variables and objects after its set-up.
import { lazyTargets } from '../../analysis/effects/lazy.js';
import { type Summary, traceIn } from '../../analysis/effects/summary.js';
import { ANY, DEEP, type Origin, type Path, type Place } from '../../analysis/effects/trace.js';
import { calleeOf, isCall, operandsOf } from '../../analysis/library/call-row.js';
import { isAccess, isAssignment, isFunction, unwrapAwait } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { isOfSession, sessionCodeOf, startsOf } from './session-code.js';
import { isOfRequest, uniqueIn } from './unique.js';

export interface Change {
  node: ts.Expression;
  /** The name by which it reaches what it changes, and the trace that led there. */
  place: Place;
  origin: Origin;
  /** False for a call with no row, which only may change what it is given. */
  isKnown: boolean;
}

export interface Changes {
  /** The handlers, and the timers and listeners that a set-up starts. */
  later: Summary;
  /** Each change that they may make to anything that lasts. */
  possible: Omit<Change, 'place'>[];
  /** By variable or by object, each change with the key that it is to. */
  to: Map<ts.Node, [key: string, Change][]>;
}

export function changesOf(model: Model): Changes {
  return model.memo(changesOf, () => {
    const effects = effectsOf(model);
    const { setUp, handlers, scope } = sessionCodeOf(model);
    const listeners = [...setUp.scope.parts]
      .flatMap((part) => effects.bodyOf(part).callbacks)
      .filter(
        ([, call]) =>
          !isOurs(model, call) && (effects.callAt(call).unknown || effects.callAt(call).row?.callbacks === 'later'),
      )
      .map(([fn]) => fn);
    const later = effects.summaryOf([
      ...handlers.flatMap((handler) => [...effects.summaryOf(handler).scope.roots]),
      ...listeners,
    ]);
    const changes: Changes = { later, possible: possibleChanges(model, later), to: new Map() };

    for (const { node, origin, isKnown } of changes.possible) {
      for (const [place, all] of [...origin.places].filter(([each]) => isOfSession(model, each))) {
        const paths = [...new Map(all.map((path) => [path.join(), path])).values()];
        if (isKnown && fillsCache(model, node, later)) continue;
        const change = { node, place, origin, isKnown };
        const setsPlace = isKnown && !isCall(node) && paths.some((path) => path.length === 0);
        const keys = paths
          .flatMap((path) => startsOf(model, place, path))
          .flatMap(([start, path]): [ts.Node, string][] => {
            if (setsPlace && start === place) return [[place, ANY]];
            const changed = setsPlace ? [`=${path[0]}`] : path;
            return keysChanged(model, traceIn(effects, scope, [start], changed), isKnown);
          });
        for (const [target, key] of keys) getOrCreate(changes.to, target, () => []).push([key, change]);
      }
      const isLost = origin.unknowns.some(({ reason }) => reason === 'budget' || reason === 'unsupported');
      for (const site of isLost ? sitesChanged(model, node).filter((each) => isOfSession(model, each) && !later.scope.has(each)) : [])
        getOrCreate(changes.to, site, () => []).push([ANY, { node, place: site, origin, isKnown: false }]);
    }
    return changes;
  });
}

/** Each mutation, and each call with no row, with what it may change. */
function possibleChanges(model: Model, code: Summary): Omit<Change, 'place'>[] {
  // Which tools a server lists is a rule of its own.
  const mutations = code.mutations.filter(({ node }) => !(isCall(node) && isOurs(model, node)));
  const calls = code.calls.filter(({ node, unknown }) => unknown && !isOurs(model, node));
  return [
    ...mutations.map((each) => ({ node: each.node, origin: code.changedBy(each), isKnown: true })),
    ...calls.map(({ node }) => ({
      node,
      origin: code.originOf([...operandsOf(node, ['all']), calleeOf(node)], [DEEP]),
      isKnown: false,
    })),
  ].filter(({ origin }) => origin.places.size + origin.unknowns.length > 0);
}

/** For a change whose trace gave up: the objects that the flow of values says it is given. */
function sitesChanged(model: Model, node: ts.Node): ts.Node[] {
  const { target } = effectsOf(model).mutationAt(node) ?? {};
  const owners = isCall(node) ? operandsOf(node, ['all']) : target && isAccess(target) ? [target.expression] : [];
  return owners
    .flatMap((owner) => model.flow.values(owner))
    .flatMap((value): ts.Node[] => {
      if (value.kind === 'instance') return effectsOf(model).makersOf(value.node);
      if (value.kind === 'external') return value.site && value.module !== 'sdk' ? [value.site] : [];
      return value.kind === 'object' || value.kind === 'array' ? [value.node] : [];
    });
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

/** The changes that one who follows a path from a place may see. */
export function changesSeen(model: Model, place: Place, path: Path): Change[] {
  const { to } = changesOf(model);
  const origins =
    to.size === 0
      ? []
      : startsOf(model, place, path).map(([start, rest]) =>
          traceIn(effectsOf(model), sessionCodeOf(model).scope, [start], rest),
        );
  const seen = origins.flatMap(({ keys, given }) =>
    [...keys, ...[...given].map((each): [ts.Node, Set<string>] => [each, new Set([ANY])])].flatMap(([site, steps]) =>
      (to.get(site) ?? []).filter(([key]) => key === ANY || [key, ANY, DEEP].some((step) => steps.has(step))),
    ),
  );
  const ofVariable = ts.isExpression(place) ? [] : (to.get(place) ?? []);
  return [...new Set([...ofVariable, ...seen].map(([, change]) => change))];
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
    later.writes.some(
      (write) => write.place === place && write.node !== node && lazyTargets(effects, write.node).length === 0,
    );
  return !isOfCall && !uniqueIn(model, sources) && ![...sources.places.keys()].some(isWritten);
}
