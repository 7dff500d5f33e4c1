// Where servers meet transports.
import { directReachOf, isReached } from '../reach.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk, sdkValues } from '../sdk.js';
import { type ServerSite, serversAt } from '../servers/servers.js';
import { type FunctionNode, enclosingFunction, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export type TransportKind = 'stdio' | 'http' | 'sse';

export const HTTP_TRANSPORT = /^(?:Node|WebStandard)?StreamableHTTPServerTransport\(\)$/;
export const ANY_TRANSPORT = /^(?:Stdio|SSE|(?:Node|WebStandard)?StreamableHTTP)ServerTransport\(\)$/;

const KINDS: [TransportKind, RegExp][] = [
  ['stdio', /^StdioServerTransport\(\)$/],
  ['http', HTTP_TRANSPORT],
  ['sse', /^SSEServerTransport\(\)$/],
];

/** A `server.connect(transport)`, once for each kind of transport that can reach it. */
export interface Connection {
  call: ts.CallExpression;
  kind: TransportKind;
  /** The `new` expressions of the transports. */
  transports: ts.NewExpression[];
  servers: ServerSite[];
  /** Whether a client keeps this connection for more than one request. */
  hasSessions: boolean;
  /** Whether each connection gets a server of its own. Only meaningful over HTTP. */
  buildsServer: boolean;
  /** The functions that run each time a connection is made. */
  setUp: Set<FunctionNode>;
}

export function connectCalls(model: Model): ts.CallExpression[] {
  return model
    .callsNamed(/^connect$/)
    .filter(ts.isCallExpression)
    .filter((call) => {
      const receiver = receiverOf(call);
      return (
        call.arguments.length > 0 &&
        receiver?.kind !== ts.SyntaxKind.SuperKeyword &&
        isSdk(model.flow, receiver, ANY_SERVER)
      );
    });
}

export function connectionsOf(model: Model): Connection[] {
  return model.memo(connectionsOf, () =>
    connectCalls(model).flatMap((call) =>
      KINDS.flatMap(([kind, path]): Connection[] => {
        const values = sdkValues(model.flow, call.arguments[0]!, path);
        if (values.length === 0) return [];
        const transports = values.flatMap(({ site }) => (site && ts.isNewExpression(site) ? [site] : []));
        const servers = serversAt(model, receiverOf(call)!);
        const hasSessions =
          kind !== 'http' ||
          transports.length === 0 ||
          transports.some((transport) => makesSessionIds(model, transport));
        if (kind === 'stdio')
          return [{ call, kind, transports, servers, hasSessions, buildsServer: false, setUp: new Set() }];
        const setUp = setUpFrom(model, routesAround(model, [call, ...transports], kind), receiverOf(call)!);
        const isShared =
          !enclosingFunction(call) ||
          effectsOf(model)
            .summaryOf([...setUp], 'surely')
            .originOf(receiverOf(call)!).places.size > 0 ||
          setUp.size === 0;
        return [{ call, kind, transports, servers, hasSessions, buildsServer: !isShared, setUp }];
      }),
    ),
  );
}

/** A route that is handed its server may get a new one or a shared one. Only its callers can tell. */
function setUpFrom(model: Model, routes: FunctionNode[], server: ts.Node): Set<FunctionNode> {
  const setUp = directReachOf(model, routes);
  const callers = [...effectsOf(model).summaryOf(routes, 'surely').originOf(server).through]
    .filter(ts.isParameter)
    .flatMap(({ parent }) => routes.filter((route) => route === parent))
    .flatMap((route) => model.flow.callersOf(route))
    .flatMap((call) => enclosingFunction(call) ?? [])
    .filter((caller) => !setUp.has(caller));
  return callers.length === 0 ? setUp : setUpFrom(model, [...routes, ...callers], server);
}

/** The calls that hand an HTTP request to a Streamable HTTP transport. */
export function dispatchCalls(model: Model): ts.CallExpression[] {
  return model.memo(dispatchCalls, () =>
    model
      .callsNamed(/^handleRequest$/)
      .filter(ts.isCallExpression)
      .filter((call) => isSdk(model.flow, receiverOf(call), HTTP_TRANSPORT)),
  );
}

/** The functions that serve a request and, in doing so, run one of these nodes. */
function routesAround(model: Model, nodes: ts.Node[], kind: TransportKind): FunctionNode[] {
  if (kind === 'sse') return nodes.slice(1).flatMap((node) => enclosingFunction(node) ?? []);
  return nearestRoutes(model, dispatchCalls(model), nodes);
}

/** For each call that hands a request on, the nearest function that runs both it and one of these nodes. */
export function nearestRoutes(model: Model, dispatches: ts.CallExpression[], nodes: ts.Node[]): FunctionNode[] {
  const runsOne = (fn: FunctionNode): boolean => nodes.some((node) => isReached(directReachOf(model, [fn]), node));
  const candidates = new Set(dispatches.flatMap((call) => enclosingFunction(call) ?? []));
  const routes: FunctionNode[] = [];
  for (const fn of candidates) {
    const isContinuation = ts.isCallExpression(fn.parent) && fn.parameters.length === 0;
    const calls = isContinuation ? [fn.parent] : model.flow.callersOf(fn);
    if (runsOne(fn)) routes.push(fn);
    else for (const caller of calls.flatMap((call) => enclosingFunction(call) ?? [])) candidates.add(caller);
  }
  return routes;
}

/** The calls that hand a request to one of a connection's transports, or to one that is known only by its type. */
export function dispatchesOf(model: Model, { transports }: Connection): ts.CallExpression[] {
  return dispatchCalls(model).filter((call) => {
    const sites = sdkValues(model.flow, receiverOf(call)!, HTTP_TRANSPORT).flatMap(({ site }) => site ?? []);
    return sites.length === 0 || transports.length === 0 || transports.some((each) => sites.includes(each));
  });
}

export function transportOption(
  model: Model,
  transport: ts.NewExpression,
  name: string,
): ts.ObjectLiteralElementLike[] {
  const options = transport.arguments?.at(-1);
  const objects = options
    ? model.flow.values(options).flatMap((value) => (value.kind === 'object' ? [value.node] : []))
    : [];
  return objects.flatMap(({ properties }) =>
    properties.filter((property) => property.name?.getText().replace(/['"]/g, '') === name),
  );
}

function makesSessionIds(model: Model, transport: ts.NewExpression): boolean {
  const generators = transportOption(model, transport, 'sessionIdGenerator');
  const options = transport.arguments?.[0];
  if (generators.length === 0)
    return (
      options !== undefined &&
      (!ts.isObjectLiteralExpression(options) || options.properties.some(ts.isSpreadAssignment))
    );
  return generators.some(
    (property) => !ts.isPropertyAssignment(property) || !/^(?:undefined|void 0)\b/.test(property.initializer.getText()),
  );
}

/** Whether every entry point of the project is stdio, so that a process has one client. */
export function isStdioOnly(model: Model): boolean {
  const isHttp = model.hasCode(/(?:HTTP|SSE)ServerTransport|serveModern|createMcpHandler/);
  return !isHttp && model.hasCode(/StdioServerTransport|(?:serve|connect)Stdio/);
}
