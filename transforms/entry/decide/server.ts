// What must hold of a server that is now made, or closed, for each request and not for each client.
import { isReached } from '../../../src/model/reach.js';
import { calledName, findOwn, isAwait, isInvocation, outermost } from '../../../src/analysis/syntax/syntax.js';
import type { LibraryCall } from '../../../src/analysis/effects/summary.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { effectsOf } from '../../../src/model/effects.js';
import type { Connection } from '../../../src/model/entries/entries.js';
import { endsProcessWithStream } from '../../../src/model/entries/plumbing.js';
import { repeatStops } from '../../../src/model/entries/server-build.js';
import type { Stop } from '../../../src/model/entries/stops.js';
import type { Model } from '../../../src/model/model.js';
import { supportCallee } from '../../../src/model/sdk.js';
import { assignedHooks } from '../../../src/model/servers/hooks.js';
import { serversAt } from '../../../src/model/servers/servers.js';

export function serverStops(model: Model, connection: Connection): Stop[] {
  const { servers, hasSessions, buildsServer, call, setUp } = connection;
  const effects = effectsOf(model);
  const closedEachTime = !hasSessions && isReached(setUp, call);
  const lastActs = assignedHooks(model, 'onclose').filter(({ node, server, functions }) => {
    if (connection.kind === 'sse' && endsProcessWithStream(model, node)) return false;
    if (closedEachTime || !serversAt(model, server).some((each) => servers.includes(each))) return false;
    return functions.length === 0 || effects.summaryOf(functions, 'now').calls.some(outlivesServer);
  });
  const makers = buildsServer ? [] : makersOf(model, connection);
  const subclasses = makers.filter((maker) => model.flow.values(maker).some(({ kind }) => kind === 'instance'));
  const unclear = !buildsServer && makers.length === 0 ? [call] : makers.flatMap((maker) => findOwn(maker, isAwait));
  return [
    ...lastActs.map(({ node }): Stop => ({ node, reason: 'endsWithClient' })),
    ...(hasOneSession(connection) ? [{ node: call, reason: 'oneClient' } as const] : []),
    ...unclear.map((node): Stop => ({ node, reason: 'buildOutOfReach' })),
    ...subclasses.flatMap((maker) => repeatStops(model, [maker])),
  ];
}

/** Whether a hook does more than stop what its own server has started. */
function outlivesServer({ node, row, chain }: LibraryCall): boolean {
  const stops = (call: ts.Node): boolean =>
    isInvocation(call) && /^(?:off|remove(?:Event)?Listener|clear(?:Interval|Timeout))$/.test(calledName(call) ?? '');
  return row.outside === 'writes' && ![node, ...chain].some(stops);
}

/** A transport with session ids that is connected at start-up refuses every client after the first. */
function hasOneSession({ kind, hasSessions, transports, setUp }: Connection): boolean {
  return kind === 'http' && hasSessions && transports.length > 0 && !transports.some((each) => isReached(setUp, each));
}

/** The `new` expressions that make a connection's server. */
export function makersOf(model: Model, { servers }: Pick<Connection, 'servers'>): ts.Node[] {
  return servers.flatMap((server) =>
    ts.isClassLike(server.site)
      ? model.callsNamed(/./).filter((call) => ts.isNewExpression(call) && serversAt(model, call).includes(server))
      : [server.site],
  );
}

/** Whether an earlier run has put a stand-in in the place of this server. */
export function isShared(model: Model, maker: ts.Node): boolean {
  return supportCallee(model.flow, outermost(maker).parent.parent) === 'perConnection';
}
