// What a route does when a session opens and when it closes, apart from keeping its transport.
import { isReached } from '../reach.js';
import { effectsOf } from '../effects.js';
import { ANY_TRANSPORT, type Connection, transportOption } from '../entries/entries.js';
import { indexOf } from '../../analysis/syntax/file-index.js';
import type { Model } from '../model.js';
import { type Binding, declaredBindings, freeBindings, scopeOf } from '../../analysis/syntax/scope.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { isSessionId, isTransport, isTransportTable, usesTransports } from './sessions.js';
import { keyedAt } from './stashes.js';
import {
  type FunctionNode,
  calledName,
  contains,
  findAll,
  findOwn,
  isAccess,
  nameOf,
  valueOfProperty,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export interface Routine {
  statements: ts.Node[];
  /** The variables of the route that they use, other than the session id. */
  locals: Binding[];
}

/** The widest expressions in some code that stand for the session id. */
export function sessionIdsIn(model: Model, root: ts.Node): ts.Node[] {
  const all = findAll(root, (node) => isSessionId(model, node));
  return all.filter((node) => !all.some((other) => other !== node && contains(other, node)));
}

/** The properties, in a record that some code writes out, that hold the session's transport or server. */
export function connectionParts(model: Model, root: ts.Node): ts.ObjectLiteralElementLike[] {
  return findAll(root, ts.isObjectLiteralExpression)
    .flatMap(({ properties }) => [...properties])
    .filter((property) => !ts.isSpreadAssignment(property))
    .filter((property) =>
      [ANY_TRANSPORT, ANY_SERVER].some((kind) => isSdk(model.flow, valueOfProperty(property), kind)),
    );
}

export function openHooks(model: Model, { transports }: Connection): FunctionNode[] {
  return transports
    .flatMap((transport) => transportOption(model, transport, 'onsessioninitialized'))
    .flatMap((property) => model.flow.functions(valueOfProperty(property)));
}

export function closeHooks(model: Model, { transports, setUp, kind }: Connection): FunctionNode[] {
  const options = transports
    .flatMap((transport) => transportOption(model, transport, 'onsessionclosed'))
    .map(valueOfProperty);
  const assigned = [...model.flow.files]
    .flatMap((file) => indexOf(file).assignments)
    .filter(
      ({ left }) =>
        isAccess(left) && nameOf(left) === 'onclose' && isTransport(model, left.expression) && isReached(setUp, left),
    )
    .map(({ right }) => right);
  const listeners =
    kind === 'sse'
      ? model
          .callsNamed(/^(?:on|once)$/)
          .filter((call) => isReached(setUp, call) && /^['"]close/.test(call.arguments?.[0]?.getText() ?? ''))
      : [];
  return [...options, ...assigned, ...listeners.flatMap((call) => call.arguments?.[1] ?? [])].flatMap((callback) =>
    model.flow.functions(callback),
  );
}

/** The clean-up of one session. Where several hooks do the same, it counts once. */
export function closingRoutine(model: Model, connection: Connection): Routine {
  const statements = closeHooks(model, connection).flatMap((hook) => ownWork(model, hook.body!));
  const shape = (node: ts.Node): string =>
    sessionIdsIn(model, node)
      .reduce((text, id) => text.replaceAll(id.getText(), ''), node.getText())
      .replace(/[;!\s]/g, '');
  return routineOf(model, [...new Map(statements.map((statement) => [shape(statement), statement])).values()]);
}

/** The statements, run for a new session, that put something into one of the containers. */
export function openingRoutine(
  model: Model,
  connection: Connection,
  isStash: (container: ts.Node) => boolean,
): Routine {
  const hooks = openHooks(model, connection);
  const routes = [...connection.setUp].filter((fn) => findOwn(fn, (node) => isTransport(model, node)).length > 0);
  const fills = (statement: ts.Node): boolean =>
    effectsOf(model)
      .summaryOf(statement, 'now')
      .mutations.some(({ node, target, kind }) => {
        const use = keyedAt(model, ts.isCallExpression(node) ? node : target);
        return kind !== 'removes' && use !== undefined && isStash(use.container);
      });
  const leaves = [...hooks, ...routes].flatMap((fn): ts.Node[] =>
    ts.isBlock(fn.body!) ? findOwn(fn, ts.isExpressionStatement) : [fn.body!],
  );
  const isWork = (leaf: ts.Node): boolean =>
    findAll(leaf, ts.isFunctionLike).length === 0 && sessionIdsIn(model, leaf).length > 0;
  return routineOf(
    model,
    leaves.filter((leaf) => isWork(leaf) && fills(leaf)),
  );
}

/** A hook's statements without its logging, its checks for an id and its handling of transports. */
function ownWork(model: Model, node: ts.Node | undefined): ts.Node[] {
  if (!node || effectsOf(model).onlyLogs(node) || ts.isReturnStatement(node)) return [];
  if (ts.isBlock(node)) return node.statements.flatMap((statement) => ownWork(model, statement));
  const isId = (each: ts.Node): boolean => isSessionId(model, each);
  if (ts.isIfStatement(node)) {
    const others = findAll(
      node.expression,
      (each) =>
        ts.isIdentifier(each) &&
        each.parent.getStart() === each.getStart() &&
        !isId(each) &&
        !isTransport(model, each) &&
        !isTransportTable(model, each),
    );
    const isGuard = others.length === 0 || usesTransports(model, node.expression, isId);
    if (isGuard) return [node.thenStatement, node.elseStatement].flatMap((branch) => ownWork(model, branch));
  }
  if (ts.isVariableStatement(node) && declaredBindings(node).every(({ references }) => references.every(isId)))
    return [];
  const closesServer = findAll(node, ts.isCallExpression).some(
    (call) =>
      calledName(call) === 'close' &&
      isSdk(model.flow, (call.expression as ts.PropertyAccessExpression).expression, ANY_SERVER),
  );
  return closesServer || usesTransports(model, node, isId) ? [] : [node];
}

function routineOf(model: Model, statements: ts.Node[]): Routine {
  const own = new Set(statements.flatMap(declaredBindings));
  const locals = statements.flatMap((statement) => {
    const ids = [...sessionIdsIn(model, statement), ...connectionParts(model, statement)];
    const isUsed = ({ references }: Binding): boolean =>
      references.some((use) => contains(statement, use) && !ids.some((id) => contains(id, use)));
    return [...freeBindings(statement)].filter(
      (binding) => !own.has(binding) && !ts.isSourceFile(scopeOf(binding.declaration)) && isUsed(binding),
    );
  });
  return { statements, locals: [...new Set(locals)] };
}

/** Whether a routine can run only inside the route, since it uses what the route made for one session. */
export function needsRoute({ locals, statements }: Routine, { setUp }: Connection): boolean {
  const usesThis = statements.some(
    (statement) => findAll(statement, (node) => node.kind === ts.SyntaxKind.ThisKeyword).length > 0,
  );
  return usesThis || locals.some(({ declaration }) => isReached(setUp, declaration.name!));
}
