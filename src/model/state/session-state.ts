// All the session state of one server, and which code touches it.
import { closureStashes } from './closure-stashes.js';
import { mutationsIn } from '../../analysis/effects/effects.js';
import type { Connection } from '../entries/entries.js';
import { isPerConnection, supportHooks } from '../servers/hooks.js';
import { type Routine, needsRoute, openingRoutine } from './lifecycle.js';
import type { Model } from '../model.js';
import { type Mutation, type Place, mutatedBy } from '../../analysis/effects/places.js';
import { isReached, reachOf } from '../../analysis/effects/reach.js';
import { mayGetSessionId } from './request-values.js';
import { type Handler, type ServerSite, handlersOf } from '../servers/servers.js';
import { type KeyedUse, containerSites, keyedUseAt, sessionUses } from './stashes.js';
import { type FunctionNode, contains, findOwn } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** These never run for a 2026 request, or run in a stand-in session. */
const HAS_SESSION = /^(?:initialize|ping|logging\/setLevel|resources\/(?:un)?subscribe)$/;

export interface SessionState {
  handlers: Handler[];
  /** The functions that the handlers run, and those that the initialized hooks run. */
  reach: Set<FunctionNode>;
  hooked: Set<FunctionNode>;
  /** Variables and fields, with their uses. */
  stashes: Map<Place, ts.Node[]>;
  keyed: KeyedUse[];
  /** Those of the keyed uses that read what each request brings, such as credentials. They need no handle. */
  passing: KeyedUse[];
  /** Every use of session state or of the session id. */
  uses: ts.Node[];
  /** Those of them that need a handle. */
  lasting: ts.Node[];
  /** What handlers do to the state. */
  changes: Mutation[];
  openings: Map<Connection, Routine>;
}

export function joined(sets: ReadonlySet<FunctionNode>[]): Set<FunctionNode> {
  return new Set(sets.flatMap((set) => [...set]));
}

export function sessionStateOf(model: Model, server: ServerSite, connections: Connection[]): SessionState {
  const handlers = handlersOf(model).filter(
    ({ servers, method }) => servers.includes(server) && !HAS_SESSION.test(method),
  );
  const reach = joined(handlers.map((handler) => reachOf(model, handler)));
  const hooked = reachOf(
    model,
    supportHooks(model, /^on(?:Client|Handshake)/).flatMap(({ functions }) => functions),
  );
  const served = joined([reach, hooked]);
  const stashes = closureStashes(model, reach);

  const isForAllSessions = ({ container, byObject }: KeyedUse): boolean =>
    !containerSites(model, container).some((site) => isReached(served, site) || isPerConnection(model, site)) &&
    (!byObject || connections.some(({ buildsServer }) => buildsServer));
  const keyed = [...served]
    .flatMap((fn) => findOwn(fn, (node) => ts.isCallExpression(node) || ts.isElementAccessExpression(node)))
    .flatMap((node) => keyedUseAt(model, node) ?? [])
    .filter((use) => isForAllSessions(use) && (use.byObject || mayGetSessionId(model, use.key, served)));
  const sitesOf = (nodes: Iterable<ts.Node>): ts.Node[] =>
    [...nodes].filter(ts.isExpression).flatMap((node) => containerSites(model, node));
  const keyedSites = sitesOf(keyed.map(({ container }) => container));

  const all =
    keyed.length + stashes.size > 0
      ? mutationsIn(model, reach).map((mutation) => ({ mutation, origin: mutatedBy(model, mutation, reach) }))
      : [];
  const changed = all.filter(
    ({ origin }) =>
      [...origin.places, ...origin.fields].some((place) => stashes.has(place)) ||
      sitesOf(origin.through).some((site) => keyedSites.includes(site)),
  );
  const changedSites = changed.flatMap(({ origin }) => sitesOf(origin.through));

  const openings = new Map(
    connections.map((each) => [
      each,
      openingRoutine(model, each, (container) => sitesOf([container]).some((site) => keyedSites.includes(site))),
    ]),
  );
  const isFilledPerRequest =
    [...openings].some(([connection, routine]) => needsRoute(routine, connection)) ||
    keyed.some(({ node }) => !isReached(reach, node));
  const passing = keyed.filter(
    ({ container }) => isFilledPerRequest && !sitesOf([container]).some((site) => changedSites.includes(site)),
  );
  const byObject = keyed.filter((use) => use.byObject && isReached(reach, use.node)).map(({ node }) => node);
  const uses = [...sessionUses(model, reach), ...byObject, ...[...stashes.values()].flat()];
  const isPassing = (use: ts.Node): boolean =>
    passing.some(({ node }) => contains(node, use)) ||
    (passing.length > 0 && passing.length === keyed.length && stashes.size === 0 && isTested(use));
  return {
    handlers,
    reach,
    hooked,
    stashes,
    keyed,
    passing,
    uses,
    lasting: uses.filter((use) => !isPassing(use)),
    changes: changed.map(({ mutation }) => mutation),
    openings,
  };
}

function isTested({ parent }: ts.Node): boolean {
  return (
    ts.isPrefixUnaryExpression(parent) ||
    ts.isIfStatement(parent) ||
    ts.isConditionalExpression(parent) ||
    ts.isBinaryExpression(parent)
  );
}
