// Opens each package's entry points to 2026 clients, if every one of them is proven. They open together or not at all.
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { ANY_TRANSPORT, type Connection, connectCalls, connectionsOf } from '../../src/model/entries/entries.js';
import { isOpen, modernCalls } from '../../src/model/entries/entry-points.js';
import { ownHttpTransports, ownTransportsAt } from '../../src/model/entries/own-transports.js';
import { routesOf } from '../../src/model/entries/routes.js';
import type { Stop } from '../../src/model/entries/stops.js';
import { endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { folderOf } from '../../src/model/packages.js';
import { isSdk } from '../../src/model/sdk.js';
import { bridgesOf } from '../../src/model/entries/bridges.js';
import type { Settings } from '../settings.js';
import { removeBridge } from './bridge/place.js';
import { NOTHING, type Outcome } from '../transform.js';
import type { Proof } from './decide/decision.js';
import { decideRoute } from './decide/route.js';
import { isShared, makersOf, serverStops } from './decide/server.js';
import { decideSse } from './decide/sse.js';
import { addBranch, openInPlace } from './edit/route.js';
import { addRoute } from './edit/sse.js';
import { openStdio } from './edit/stdio.js';
import { BRIDGED_ENTRY, OTHER_TRANSPORT, SERVES_ONLY_2025 } from './rules.js';

/** The first few say what to do. Later ones often follow from them. */
const MAX_STOPS = 3;

export function entry(model: Model, { legacy }: Settings): Outcome {
  if (!model.mentions(/\.connect\(|ServerTransport\(/) || !model.mentions(/@modelcontextprotocol\//)) return NOTHING;
  const all = connectionsOf(model);
  const overHttp = ownHttpTransports(model);
  const untraced = connectCalls(model).filter((call) => {
    const own = ownTransportsAt(model, call);
    if (own.length > 0) return own.some((each) => !overHttp.includes(each));
    return !all.some((each) => each.call === call) && !call.getSourceFile().text.includes('InMemoryTransport');
  });
  const outcome: Outcome = { drafts: [], reports: untraced.map((call) => OTHER_TRANSPORT.at(call, 'untraced')) };
  outcome.reports.push(...overHttp.map((node) => BRIDGED_ENTRY.at(node, 'ownTransport')));
  if (all.length + untraced.length + overHttp.length === 0)
    outcome.reports.push(...unconnectedTransports(model).map((node) => BRIDGED_ENTRY.at(node, 'noServer')));

  for (const folder of new Set(all.map(({ call }) => folderOf(model, call)))) {
    const closed = stillClosed(model, folder);
    const bridges = bridgesOf(model).filter((each) => each.folder === folder);
    // Without its bridge, such a server would take 2025 clients again.
    if (closed.length === 0 || (legacy !== 'reject' && bridges.some(({ refuses2025 }) => refuses2025))) continue;
    const proof = decide(model, closed);
    if (proof.stops.length > 0) outcome.reports.push(...reportsOf(proof.stops));
    else {
      const draft = edit(model, folder, closed, proof);
      for (const bridge of bridges) removeBridge(draft, bridge);
      outcome.drafts.push(draft);
    }
  }
  return outcome;
}

/** In a project that connects no server, transports that a proxy or another package drives. */
function unconnectedTransports(model: Model): ts.Node[] {
  if (modernCalls(model).length > 0 || endpointsOf(model).length > 0) return [];
  return model.callsNamed(/ServerTransport$/).filter((call) => isSdk(model.flow, call, ANY_TRANSPORT));
}

/** An SSE stream needs a route for 2026 clients only where the package has no other on HTTP. */
function stillClosed(model: Model, folder: string): Connection[] {
  const own = connectionsOf(model).filter(({ call }) => folderOf(model, call) === folder);
  const hasHttp =
    own.some(({ kind }) => kind === 'http') ||
    modernCalls(model).some(({ node, transport }) => transport === 'http' && folderOf(model, node) === folder);
  return own.filter((connection) => (connection.kind === 'sse' ? !hasHttp : !isOpen(model, connection)));
}

function decide(model: Model, connections: Connection[]): Proof {
  const overHttp = connections.filter(({ kind }) => kind === 'http');
  const routes = routesOf(model, overHttp);
  const proofs = [
    ...routes.map((route) => decideRoute(model, route)),
    ...connections.filter(({ kind }) => kind === 'sse').map((connection) => decideSse(model, connection)),
  ];
  const unrouted = overHttp.filter((each) => !routes.some((route) => route.connections.includes(each)));
  return {
    decisions: proofs.flatMap(({ decisions }) => decisions),
    stops: [
      ...unrouted.map(({ call }): Stop => ({ node: call, reason: 'noRoute' })),
      ...proofs.flatMap(({ stops }) => stops),
      ...connections.filter(({ kind }) => kind !== 'stdio').flatMap((each) => serverStops(model, each)),
    ],
  };
}

export function reportsOf(stops: Stop[]): Report[] {
  const byStatement = new Map<ts.Node, Stop>();
  for (const stop of stops) {
    const statement = ts.findAncestor(stop.node, ts.isStatement) ?? stop.node;
    if (!byStatement.has(statement)) byStatement.set(statement, stop);
  }
  return [...byStatement.values()].slice(0, MAX_STOPS).map(({ node, reason }) => BRIDGED_ENTRY.at(node, reason, node));
}

function edit(model: Model, folder: string, connections: Connection[], { decisions }: Proof): Draft {
  const kinds = new Set(connections.map(({ kind }) => (kind === 'stdio' ? kind : 'HTTP')));
  const title = `Serve 2026 clients on ${[...kinds].join(' and ')}`;
  const draft = new Draft(folder === '.' ? 'entry' : `entry:${folder}`, title, ['sdk-v2']);
  draft.ifSkipped.push(...connections.map(({ call }) => SERVES_ONLY_2025.at(call, 'skipped')));

  // A server that all HTTP clients share gives way to a stand-in, from which each request gets one of its own.
  const sharing = decisions.filter(({ connection }) => !connection.buildsServer);
  const wrapped = new Set(sharing.flatMap(({ connection }) => makersOf(model, connection)));
  for (const maker of wrapped)
    if (!isShared(model, maker))
      draft.wrap(maker, `${draft.support(maker, 'per-connection', 'perConnection')}(() => `, ')');
  const hasStandIn = (connection: Connection): boolean =>
    makersOf(model, connection).some((maker) => wrapped.has(maker) || isShared(model, maker));

  for (const connection of connections.filter(({ kind }) => kind === 'stdio'))
    openStdio(model, draft, connection, hasStandIn(connection));
  for (const decision of decisions) {
    const isStandIn = hasStandIn(decision.connection);
    if (decision.kind === 'branch') addBranch(model, draft, decision, isStandIn);
    else if (decision.kind === 'in-place') openInPlace(model, draft, decision, isStandIn);
    else addRoute(model, draft, decision, isStandIn);
  }
  return draft;
}
