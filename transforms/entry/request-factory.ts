// The function that builds a server for one 2026 request, as the route did for one session.
import { code } from '../../src/edit/code.js';
import { routineCallback } from '../../src/edit/routine.js';
import { type Routine, closingRoutine, needsRoute, openingRoutine } from '../../src/model/state/lifecycle.js';
import { bindingOf, declaredBindings, freeBindings, freeName } from '../../src/analysis/syntax/scope.js';
import { MCP_SERVER, isSdk } from '../../src/model/sdk.js';
import { isTransport } from '../../src/model/state/sessions.js';
import { containerSites, isKeyedByClient } from '../../src/model/state/stashes.js';
import { isAssignment, receiverOf, unwrap, unwrapAwait } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Branch } from './branch.js';
import { asFactory, waits } from './extract.js';
import { hoistInlineServer } from './inline-server.js';
import { NotConverted } from './rules.js';

export function requestFactory(branch: Branch): string {
  const { model, draft, at, connection, slice, copier, factories } = branch;
  const shared = factories.of.get(connection.call);
  const receiver = receiverOf(connection.call)!;
  if (!shared && !slice.connect)
    throw new NotConverted(connection.call, 'no way was found from the route to this call for a new client');
  copier.declare(slice.building.flatMap(declaredBindings));
  const extras = extrasOf(branch);
  if (shared?.call && extras.length === 0) return shared.text(at);

  const hoisted = shared ? undefined : hoistInlineServer(model, draft, slice.building, at);
  if (hoisted && extras.length === 0) return hoisted;
  const alias = extras.length === 0 ? aliasOf(slice.building, receiver) : undefined;
  const statements = (hoisted || alias ? [] : slice.building).map((statement) => copyBuilding(branch, statement));
  const source = alias ?? receiver;
  const needsConnection = shared ? !shared.call : connection.servers.some((each) => factories.shared.has(each));
  let server = hoisted ? `${hoisted}()` : (shared?.call ?? copier.copy(needsConnection ? source : unwrapAwait(source)));
  if (needsConnection) server = `${draft.support(at, 'per-connection', 'newConnection')}(${server})`;
  if (extras.length + statements.length === 0)
    return needsConnection ? `${waits([source]) ? 'async ' : ''}() => ${server}` : asFactory(model, source, server);

  const write = code(at);
  const isName = /^[\w.]+$/.test(server);
  const name = isName || extras.length === 0 ? server : freeName(at.getSourceFile(), 'built');
  const isAwaited = waits([source]) && !needsConnection && name !== server;
  return write`
    ${waits([...slice.building, source]) || /\bawait\b/.test(server) ? 'async ' : ''}() => {
      ${statements}
      ${name === server ? '' : write`const ${name} = ${isAwaited ? 'await ' : ''}${server};`}
      ${extras.map((extra) => write`${extra(name)};`)}
      return ${name};
    }
  `;
}

/** `build()` when the only statement is `const server = build()` or `server = build()`. */
function aliasOf([only, second]: ts.Statement[], receiver: ts.Node): ts.Expression | undefined {
  const assignment = only && !second && ts.isExpressionStatement(only) ? only.expression : undefined;
  if (assignment && isAssignment(assignment))
    return bindingOf(assignment.left) && bindingOf(assignment.left) === bindingOf(unwrap(receiver))
      ? assignment.right
      : undefined;
  const declaration =
    only && !second && ts.isVariableStatement(only) ? only.declarationList.declarations[0] : undefined;
  return declaration && bindingOf(unwrap(receiver))?.declaration === declaration ? declaration.initializer : undefined;
}

/** `server = build()` sets a variable that the session code declares, so the copy declares its own. */
function copyBuilding({ slice, copier }: Branch, statement: ts.Statement): string {
  const expression = ts.isExpressionStatement(statement) ? statement.expression : undefined;
  const assigned = expression && isAssignment(expression) ? bindingOf(expression.left) : undefined;
  if (!assigned || slice.building.some((each) => declaredBindings(each).includes(assigned)))
    return copier.copy(statement);
  copier.declare([assigned]);
  return `const ${copier.copy(statement)}`;
}

/** What a session's opening and closing did with the route's own variables. The rest has moved with `handles`. */
export function routeRoutines({ model, connection }: Branch): { opening?: Routine; closing?: Routine } {
  if (!connection.hasSessions) return {};
  const isKeyed = (site: ts.Node): boolean => isKeyedByClient(model, site);
  const opening = openingRoutine(model, connection, (container) => containerSites(model, container).some(isKeyed));
  const closing = closingRoutine(model, connection);
  const tendsStream =
    connection.kind === 'sse' &&
    closing.statements.some((statement) => /clear(?:Interval|Timeout)/.test(statement.getText()));
  return {
    ...(needsRoute(opening, connection) && { opening }),
    ...(needsRoute(closing, connection) && !tendsStream && { closing }),
  };
}

/** What the route did with a session besides connecting it: hooks on its transport, its credentials, its clean-up. */
function extrasOf(branch: Branch): ((server: string) => string)[] {
  const { model, draft, at, connection, slice, copier } = branch;
  const extras: ((server: string) => string)[] = [];
  const transports = slice.hooking
    .flatMap((statement) => [...freeBindings(statement)])
    .filter(({ references }) => references.some((use) => isTransport(model, use)));
  if (transports[0]) {
    copier.declare(transports);
    const hooks = code(
      at,
    )`(${transports[0].name}) => {\n  ${slice.hooking.map((statement) => copier.copy(statement))}\n}`;
    extras.push((server) => `${draft.support(at, 'connection', 'beforeConnect')}(${server}, ${hooks})`);
  }

  const key = freeName(at.getSourceFile(), 'key');
  const callback = (routine: Routine): string => {
    copier.declare(routine.statements.flatMap(declaredBindings));
    return routineCallback(model, routine, key, (statement, swaps) => copier.copy(statement, swaps));
  };
  const { opening, closing } = routeRoutines(branch);
  const once = model.mentions(/perRequest: true/) ? '' : ', { once: true }';
  if (opening)
    extras.push((server) => `${draft.support(at, 'state', 'withSessionData')}(${server}, ${callback(opening)}${once})`);
  if (closing) {
    const [module, name] = model.mentions(/\benableHandles\(/)
      ? (['handles', 'onSessionEnd'] as const)
      : (['connection', 'afterClose'] as const);
    const inner = isSdk(model.flow, receiverOf(connection.call), MCP_SERVER) ? '.server' : '';
    extras.push((server) => `${draft.support(at, module, name)}(${server}${inner}, ${callback(closing)})`);
  }
  return extras;
}
