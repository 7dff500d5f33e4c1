// With Redis, a call takes the state out of the store, has it to itself, and saves it when it returns.
import { workAfter } from '../../src/analysis/effects/later.js';
import { DEEP } from '../../src/analysis/effects/trace.js';
import { isCall } from '../../src/analysis/library/call-row.js';
import { contains, findOwn, isAssignment, isAwait, isFunction, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import type { Handler } from '../../src/model/servers/servers.js';
import { isOfSession, isRunOnce } from '../../src/model/state/session-code.js';
import { type SessionState, initializerOf } from '../../src/model/state/session-state.js';
import { type Touch, changesAt } from '../../src/model/state/touches.js';
import { UNSTORABLE } from './rules.js';
import { makeStorable } from './storable.js';

/** Registers the classes that go to Redis, and reports what cannot go there or would change its meaning. */
export function prepareForRedis(model: Model, draft: Draft, state: SessionState): Report[] {
  const { touches, lasting, stashes, openings } = state;
  const changes = [...new Set(lasting.flatMap(changesAt))];
  const firstValues = (place: ts.Node): ts.Node[] => {
    const value = initializerOf(place);
    const maker = value && supportCallee(model.flow, value) && (value as ts.CallExpression).arguments[1];
    return maker ? model.flow.functions(maker).flatMap((fn) => model.flow.returned(fn)) : [value ?? []].flat();
  };
  const stored: [at: ts.Node, values: ts.Node[]][] = [
    ...changes
      .filter(({ isKnown }) => isKnown)
      .map(({ node }): [ts.Node, ts.Node[]] => [node, valuesStored(node, state)]),
    ...[...stashes.keys()].map((place): [ts.Node, ts.Node[]] => [place, firstValues(place)]),
    ...[...openings.values()]
      .flatMap(({ statements }) => statements)
      .map((each): [ts.Node, ts.Node[]] => [each, findOwn(each, ts.isNewExpression)]),
  ];
  const unstorable = stored.flatMap(([at, values]) => values.flatMap((value) => makeStorable(model, draft, value, at)));
  const live =
    unstorable.length > 0 ? [] : changes.filter(({ node, isKnown }) => !isKnown && isMethodOfPackage(model, node));
  return [
    ...unstorable,
    ...live.map(({ node }) => UNSTORABLE.at(node, 'holds', "a package's object")),
    ...[...touches].flatMap(([handler, all]) => {
      const own = all.filter((touch) => lasting.includes(touch));
      return [
        ...usedLate(model, handler, own, state),
        ...waitedFor(model, handler, own),
        ...filedInProcess(model, handler, own, state),
      ];
    }),
  ];
}

function valuesStored(change: ts.Node, { entries }: SessionState): ts.Node[] {
  if (isAssignment(change)) return [change.right];
  const given = ts.isCallExpression(change) ? change.arguments : [];
  return given.filter((argument) => !isFunction(argument) && !entries.some(({ use }) => use.key === argument));
}

function isMethodOfPackage(model: Model, call: ts.Node): boolean {
  const callees = ts.isCallExpression(call) ? model.flow.values(call.expression) : [];
  return callees.some(
    (each) =>
      each.kind === 'external' && each.site !== undefined && each.module !== 'global' && !isRunOnce(model, each.site),
  );
}

/** Work that goes on after the call, on the state or on an object that the call put there. */
function usedLate(model: Model, handler: Handler, touches: Touch[], state: SessionState): Report[] {
  const effects = effectsOf(model);
  const code = effects.summaryOf(handler);
  const ofState = touches.filter((touch) => changesAt(touch).length > 0);
  if (ofState.length === 0) return [];
  const after = workAfter(effects, code);
  const changes = ofState.flatMap(changesAt).map(({ node }) => node);
  const kept = code.originOf(
    changes.filter((node) => code.scope.has(node)).flatMap((node) => valuesStored(node, state)),
    [DEEP],
  ).made;
  const late = after.mutations.filter(
    (each) =>
      changes.includes(each.node) ||
      [...code.changedBy(each).made.keys()].some((site) => kept.has(site) && !after.scope.has(site)),
  );
  return [...ofState.filter(({ node }) => after.scope.has(node)), ...late].map(({ node }) =>
    UNSTORABLE.at(node, 'late'),
  );
}

/** A test of the state in a loop that waits, or of a flag after a wait, where another tool sets it. */
function waitedFor(model: Model, handler: Handler, touches: Touch[]): Report[] {
  const effects = effectsOf(model);
  const code = effects.summaryOf(handler);
  const tests = [...code.functions].flatMap((fn) => {
    const waits = findOwn(fn, isAwait);
    return findOwn(
      fn,
      (node) => ts.isIfStatement(node) || ts.isIterationStatement(node, false) || ts.isConditionalExpression(node),
    ).flatMap((node) => {
      const test = (node as ts.ForStatement).condition ?? (node as ts.IfStatement).expression;
      const loop = ts.findAncestor(node, (each) => (isFunction(each) ? 'quit' : ts.isIterationStatement(each, false)));
      const isPolled = waits.some((wait) => loop && contains(loop, wait)) && !ts.isForOfStatement(node);
      const isAfterWait = waits.some((wait) => wait.end <= node.pos);
      return test && (isPolled || isAfterWait) ? [{ test, isPolled }] : [];
    });
  });
  return tests.flatMap(({ test, isPolled }) => {
    const { through } = effects.sourcesOf(test, code.scope);
    const isSignal = (touch: Touch, change: ts.Node): boolean => {
      if (!isAssignment(change) || !/^(?:true|false|['"].*)$/.test(change.right.getText()))
        return isPolled && contains(test, touch.node);
      const flag = nameOf(change.left) ?? change.left.getText();
      return [...through].some((each) => (nameOf(each) ?? each.getText()) === flag);
    };
    return touches.some(
      (touch) =>
        through.has(touch.node) && changesAt(touch).some(({ node }) => !code.scope.has(node) && isSignal(touch, node)),
    )
      ? [UNSTORABLE.at(test, 'waits')]
      : [];
  });
}

/** `meals.push({ diaryId, dish })`: the handle's state is in Redis, and what it names would stay on one replica. */
function filedInProcess(model: Model, handler: Handler, touches: Touch[], { lasting }: SessionState): Report[] {
  const effects = effectsOf(model);
  const code = effects.summaryOf(handler);
  const names = touches
    .filter(({ kind }) => kind === 'id' || kind === 'unique')
    .flatMap(({ sinks }) => sinks.map(({ node }) => node));
  const converted = lasting.flatMap(changesAt).map(({ node }) => node);
  return (names.length === 0 ? [] : code.writes)
    .filter(
      ({ node, place }) =>
        !converted.includes(node) &&
        !isOfSession(model, place) &&
        !ts.isParameter(place) &&
        (isCall(node) || isAssignment(node)),
    )
    .filter(({ node }) => names.some((name) => contains(node, name)))
    .map(({ node }) => UNSTORABLE.at(node, 'key'));
}
