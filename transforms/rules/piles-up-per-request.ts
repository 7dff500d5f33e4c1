// Over HTTP a factory now runs for each request, so what it starts and never stops grows much faster than before.
import { directReachOf, reachOf } from '../../src/model/reach.js';
import { lazyTargets } from '../../src/analysis/effects/lazy.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { triggersOf } from '../../src/model/servers/chains.js';
import { connectionsOf } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import { ANY_SERVER, isSdk } from '../../src/model/sdk.js';
import { requestCloseHooks } from '../../src/model/servers/hooks.js';
import { servingOf } from '../../src/model/servers/serving.js';
import { type FunctionNode, calledName, findOwn, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isExternal } from '../../src/analysis/flow/values.js';

const RULE = defineRule({
  id: 'piles-up-per-request',
  severity: 'blocker',
  summary: 'Building a server starts something that is never stopped.',
  page: 'basic/transports/streamable-http',
  rewriteOnly: true,
  reasons: {
    neverUndone: (kind: string) => ({
      message: `This adds one more ${kind} whenever a server is built, which would be for each 2026 request.`,
      fix: 'Move it out of the function that builds the server, or undo it in the onclose of the server.',
    }),
  },
});

/** What can pile up, and the names of the calls that undo it. */
const UNDONE_BY = {
  timer: /^clear(?:Interval|Timeout)$/,
  listener: /^(?:off|remove(?:All|Event)?Listeners?|abort)$/,
  watcher: /^(?:close|unwatchFile|abort)$/,
  'entry in a collection': /^(?:delete|splice|filter)$/,
};

export function pilesUpPerRequest(model: Model): Report[] {
  const { withSessions, factories } = servingOf(model);
  if (withSessions.length === 0 || !buildsMoreOften(model)) return [];
  const hooks = [...triggersOf(model)].flatMap(([fn, trigger]) => (trigger === 'ready' ? [fn] : []));
  const perRequest = new Set([...factories, ...directReachOf(model, hooks)]);
  // A 2026 request's server is closed when it has answered. The hooks of the session's transport do not run.
  const closing = requestCloseHooks(model).flatMap(({ functions }) => functions);
  const undoing = [...reachOf(model, closing)].flatMap((fn) =>
    findOwn(fn, ts.isCallExpression).map((call) => calledName(call) ?? ''),
  );
  return [...perRequest]
    .flatMap((fn) => findOwn(fn, ts.isCallExpression))
    .flatMap((call) => {
      const kind = startedBy(model, call, perRequest);
      if (!kind || lazyTargets(effectsOf(model), call).length > 0 || undoing.some((name) => UNDONE_BY[kind].test(name)))
        return [];
      return RULE.at(call.expression, 'neverUndone', kind);
    });
}

/** Beside a Streamable HTTP route, 2026 clients do not use the sessions of HTTP+SSE. */
function buildsMoreOften(model: Model): boolean {
  const streamable = connectionsOf(model).filter(({ kind }) => kind === 'http');
  return streamable.length === 0 || streamable.some(({ hasSessions }) => hasSessions);
}

function startedBy(
  model: Model,
  call: ts.CallExpression,
  perRequest: Set<FunctionNode>,
): keyof typeof UNDONE_BY | undefined {
  const [name, receiver] = [calledName(call) ?? '', receiverOf(call)];
  const callees = model.flow.values(call.expression);
  if (name === 'setInterval') return 'timer';
  if (
    /^watch(?:File)?$/.test(name) &&
    callees.some((each) => isExternal(each, 'fs', /./) || isExternal(each, 'chokidar', /./))
  )
    return 'watcher';
  const isLasting = (): boolean =>
    receiver !== undefined &&
    effectsOf(model)
      .summaryOf([...perRequest], 'surely')
      .originOf(receiver).places.size > 0;
  if (/^(?:on|once|addListener|addEventListener)$/.test(name)) return isLasting() ? 'listener' : undefined;
  const keepsServer = /^(?:add|push)$/.test(name) && call.arguments.some((each) => isSdk(model.flow, each, ANY_SERVER));
  return keepsServer && isLasting() ? 'entry in a collection' : undefined;
}
