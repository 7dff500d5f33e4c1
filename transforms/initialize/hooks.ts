// `oninitialized`, and handlers of `notifications/initialized`.
import type { Draft } from '../../src/edit/draft.js';
import { setHookThrough } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { asksOf } from '../../src/model/asks/asks.js';
import { isOpenEndedLoop, waitFor } from '../../src/model/asks/promises.js';
import { effectsOf } from '../../src/model/effects.js';
import { type Hook, isPerConnection, lastingChanges, runsOverHttp } from '../../src/model/servers/hooks.js';
import type { Model } from '../../src/model/model.js';
import { reachOf } from '../../src/model/reach.js';
import { calledName, findOwn, isAssignment, isInvocation } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { NOT_CONVERTED, SHARED_CLIENT_FACT } from './rules.js';

export function rewriteHook(model: Model, draft: Draft, hook: Hook): Report[] {
  const { remembers, repeated, reports } = judgeOverHttp(model, hook);
  const onlyGreets = runsOverHttp(model, hook) && !remembers;
  setHookThrough(draft, hook, 'client', onlyGreets ? 'onClientArrives' : 'onClientReady');
  draft.notes.push(
    onlyGreets
      ? 'For a 2026 client the initialized hook runs on server/discover, which a client may skip.'
      : "For a 2026 client the initialized hook runs before its connection's first request. Over HTTP that is every request.",
  );
  return [
    ...loopsWaitedFor(model, hook).map((loop) => NOT_CONVERTED.at(loop, 'mayNotEnd')),
    ...(remembers ? [...reports, ...repeated.map((effect) => NOT_CONVERTED.at(effect, 'repeatsEffect'))] : []),
  ];
}

/** A 2026 request waits for the hook, where a 2025 one did not. */
function loopsWaitedFor(model: Model, { functions }: Hook): ts.Node[] {
  const waited = new Set<ts.Node>(functions);
  for (const fn of waited)
    for (const call of findOwn(fn, isInvocation).filter(waitFor))
      for (const callee of model.flow.callees(call)) waited.add(callee);
  return [...waited].flatMap((fn) => findOwn(fn, isOpenEndedLoop));
}

/** What it would mean to run a hook for each HTTP request. */
export function judgeOverHttp(
  model: Model,
  hook: Hook,
): { remembers: boolean; repeated: ts.Node[]; reports: Report[] } {
  if (!runsOverHttp(model, hook)) return { remembers: true, repeated: [], reports: [] };
  const changes = lastingChanges(model, hook.functions);
  const isShared = ({ places }: (typeof changes)[number]): boolean =>
    places.some((place) => !isPerConnection(model, place));
  const accumulates = (change: (typeof changes)[number]): boolean => {
    const { node, kind } = change.mutation;
    const isPlainSet = isAssignment(node) ? /^(?:\?\?|\|\|)?=$/.test(node.operatorToken.getText()) : kind === 'stores';
    return isShared(change) && !isPlainSet;
  };
  const calls = [...reachOf(model, hook.functions)].flatMap((fn) => findOwn(fn, isInvocation));
  const configures = (call: ts.Node): boolean =>
    /^(?:close|register\w+|set\w+Handler|enable|disable)$/.test(calledName(call as ts.CallExpression) ?? '');
  // `mrtr` decides what becomes of an ask.
  const asks = (node: ts.Node): boolean => asksOf(model).some(({ call }) => call === node);
  const effects = calls.filter(
    (call) => effectsOf(model).callAt(call).row?.outside === 'writes' && !configures(call) && !asks(call),
  );
  const kept = changes.filter((change) => !accumulates(change));
  return {
    remembers: kept.length > 0 || calls.some(configures),
    repeated: [...changes.filter(accumulates).map(({ mutation }) => mutation.node), ...effects],
    reports: kept
      .filter(isShared)
      .filter(({ mutation }) => mutation.kind === 'assigns')
      .map(({ mutation }) => SHARED_CLIENT_FACT.at(mutation.node, 'shared')),
  };
}
