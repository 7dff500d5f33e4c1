// Opens each package's entry points to 2026 clients. They open together or not at all.
import { Draft } from '../../src/edit/draft.js';
import { ANY_TRANSPORT, type Connection, connectCalls, connectionsOf } from '../../src/model/entries/entries.js';
import { endpointsOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { isReached } from '../../src/analysis/effects/reach.js';
import { routesOf } from '../../src/model/entries/routes.js';
import { isSdk } from '../../src/model/sdk.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { NOTHING, type Outcome } from '../transform.js';
import { makeFactories } from './factories.js';
import { openRoute } from './http.js';
import { NotConverted, noServer, otherTransport, singleSession, stays2025 } from './rules.js';
import { addModernRoute } from './sse.js';
import { extendStdioMocks } from './stdio-mocks.js';
import { openStdio } from './stdio.js';

const ALREADY_OPEN = /\b(?:isModernRequest|serveModern(?:Request)?|createMcpHandler)\(/;

export function entry(model: Model): Outcome {
  if (!model.mentions(/\.connect\(|ServerTransport\(/) || !model.mentions(/@modelcontextprotocol\//)) return NOTHING;
  const all = connectionsOf(model);
  const folderOf = (node: ts.Node): string => model.tree.packageOf(pathOf(node)).folder;
  const strangers = connectCalls(model).filter(
    (call) => !all.some((each) => each.call === call) && !call.getSourceFile().text.includes('InMemoryTransport'),
  );
  const outcome: Outcome = { drafts: [], reports: strangers.map(otherTransport) };
  if (all.length + strangers.length === 0) outcome.reports.push(...unconnectedTransports(model).map(noServer));

  for (const folder of new Set(all.map(({ call }) => folderOf(call)))) {
    const draft = new Draft(folder === '.' ? 'entry' : `entry:${folder}`, '', ['sdk-v2']);
    try {
      const opened = openAll(
        model,
        draft,
        all.filter(({ call }) => folderOf(call) === folder),
      );
      if (opened.some(({ kind }) => kind === 'stdio')) outcome.reports.push(...extendStdioMocks(model, draft, folder));
      draft.title = `Serve 2026 clients on ${[...new Set(opened.map(({ kind }) => (kind === 'stdio' ? kind : 'HTTP')))].join(' and ')}`;
      draft.ifSkipped.push(...opened.map(({ call }) => stays2025(call)));
      if (opened.length > 0) outcome.drafts.push(draft);
      outcome.reports.push(...opened.filter(hasOneSession).map(({ call }) => singleSession(call)));
    } catch (error) {
      if (!(error instanceof NotConverted)) throw error;
      outcome.reports.push(error.report);
    }
  }
  return outcome;
}

/** In a project that connects no server, transports that a proxy or another package drives. */
function unconnectedTransports(model: Model): ts.Node[] {
  if (model.hasCode(ALREADY_OPEN) || model.hasCode(/\bserveStdio\(/) || endpointsOf(model).length > 0) return [];
  return model.callsNamed(/ServerTransport$/).filter((call) => isSdk(model.flow, call, ANY_TRANSPORT));
}

/** A transport with session ids that is connected at start-up refuses every client after the first. */
function hasOneSession({ kind, hasSessions, transports, setUp }: Connection): boolean {
  return kind === 'http' && hasSessions && transports.length > 0 && !transports.some((each) => isReached(setUp, each));
}

function openAll(model: Model, draft: Draft, connections: Connection[]): Connection[] {
  const overHttp = connections.filter(({ kind }) => kind === 'http');
  const routes = routesOf(model, overHttp);
  const isOpen = (connection: Connection): boolean => {
    if (connection.kind === 'stdio') return /\bserveStdio\(/.test(connection.call.parent.getText());
    if (connection.kind === 'sse') return overHttp.length > 0 || model.mentions(ALREADY_OPEN);
    const places = [
      connection.call,
      ...routes.filter((route) => route.connections.includes(connection)).map(({ fn }) => fn),
    ];
    return places.some((node) => ALREADY_OPEN.test(node.getSourceFile().text));
  };
  const closed = connections.filter((connection) => !isOpen(connection));
  if (closed.length === 0) return [];
  // The SSE routes of a shared server go on using it, so they take part in how it is shared.
  const factories = makeFactories(model, draft, [
    ...closed,
    ...connections.filter((each) => each.kind === 'sse' && !closed.includes(each)),
  ]);

  for (const connection of closed) {
    const isOneOfSeveral = connections.some((other) => other !== connection && other.call === connection.call);
    if (connection.kind === 'stdio')
      openStdio(model, draft, connection, factories.of.get(connection.call)!, isOneOfSeveral);
    else if (connection.kind === 'sse') addModernRoute(model, draft, connection, factories);
    else if (!routes.some((route) => route.connections.includes(connection)))
      throw new NotConverted(connection.call, 'the route that hands requests to this transport could not be found');
  }
  for (const route of routes.filter((each) => each.connections.some((connection) => closed.includes(connection))))
    openRoute(model, draft, route, factories);
  return closed;
}
