// HTTP routes, and where in them the session code starts.
import { type Connection, dispatchCalls } from './entries.js';
import type { Model } from '../model.js';
import { directReachOf, isReached } from '../../analysis/effects/reach.js';
import { ANY_SERVER, isSdk, isSdkMethod } from '../sdk.js';
import { concernsSession, isLogging, isTransport } from '../state/sessions.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findAll,
  findOwn,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { isExternal } from '../../analysis/flow/values.js';

export interface Route {
  fn: FunctionNode;
  connections: Connection[];
}

/** The functions in which a POST is handed to a transport, and a new session gets its server. */
export function routesOf(model: Model, connections: Connection[]): Route[] {
  const routes = new Map<FunctionNode, Connection[]>();
  for (const connection of connections) {
    const opens = (node: ts.Node): node is FunctionNode =>
      isFunction(node) && connection.setUp.has(node) && runs(model, node, connection.call);
    const own = dispatchCalls(model).flatMap((call) => ts.findAncestor(call, opens) ?? []);
    // One transport for the whole process is connected at start-up, outside any route.
    const usesIt = (call: ts.CallExpression): boolean =>
      model.flow
        .values(call.expression)
        .some((value) => value.kind === 'external' && connection.transports.includes(value.site as ts.NewExpression));
    const found =
      own.length > 0
        ? own
        : dispatchCalls(model)
            .filter(usesIt)
            .flatMap((call) => enclosingFunction(call) ?? []);
    for (const fn of new Set(found.filter((each) => takesPost(model, each))))
      routes.set(fn, [...(routes.get(fn) ?? []), connection]);
  }
  return [...routes].map(([fn, list]) => ({ fn, connections: list }));
}

/** The calls such as `app.post('/mcp', fn)` that mount a function. */
export function mountsOf(model: Model, fn: FunctionNode): ts.CallExpression[] {
  const isMounted = (each: FunctionNode): boolean => each === fn || (contains(each, fn) && each.parameters.length > 0);
  return model
    .callsNamed(/^(?:get|post|put|delete|all|use)$/)
    .filter(ts.isCallExpression)
    .filter((call) => call.arguments.length > 1 && model.flow.functions(call.arguments.at(-1)!).some(isMounted));
}

function takesPost(model: Model, fn: FunctionNode): boolean {
  const mounts = mountsOf(model, fn);
  return mounts.length === 0 || mounts.some((call) => !/^(?:get|delete)$/.test(calledName(call)!));
}

/** Whether some code runs a node, itself or through the functions that it calls. */
export function runs(model: Model, code: ts.Node, node: ts.Node): boolean {
  return contains(code, node) || isReached(directReachOf(model, [code]), node);
}

export function dispatchesIn(model: Model, code: ts.Node): ts.CallExpression[] {
  return dispatchCalls(model).filter((call) => contains(code, call));
}

/** Whether a statement makes a server, or an object that holds one. */
export function buildsServer(model: Model, statement: ts.Node): boolean {
  const holdsServer = (call: ts.Node): boolean =>
    isSdk(model.flow, call, ANY_SERVER) ||
    model.flow
      .members(call, undefined)
      .concat(model.flow.members(call, 'server'))
      .some((value) => isExternal(value, 'sdk', ANY_SERVER));
  return findOwn(statement, isInvocation).some(
    (call) => (ts.isNewExpression(call) || model.flow.callees(call).length > 0) && holdsServer(call),
  );
}

/** A route with one server for all clients may close it before it connects the next. */
export function closesServer(model: Model, statement: ts.Node): boolean {
  return findOwn(statement, ts.isCallExpression).some((call) => isSdkMethod(model.flow, call, ANY_SERVER, /^close$/));
}

/** Whether some code intercepts a transport's messages. */
export function hooksTransport(model: Model, code: ts.Node): boolean {
  const assignments = [code, ...directReachOf(model, [code])].flatMap((part) => findOwn(part, isAssignment));
  return assignments.some(
    ({ left }) =>
      ts.isPropertyAccessExpression(left) &&
      /^(?:onmessage|send)$/.test(left.name.text) &&
      isTransport(model, left.expression),
  );
}

/** What a test of the HTTP method comes to for a POST. Undefined if it depends on anything else. */
export function truthForPost(test: ts.Node): boolean | undefined {
  const node = unwrap(test);
  if (!ts.isBinaryExpression(node)) return undefined;
  const { left, right } = node;
  const operator = node.operatorToken.getText();
  if (operator === '&&' || operator === '||') {
    const [parts, decisive] = [[truthForPost(left), truthForPost(right)], operator === '||'];
    return parts.includes(decisive) ? decisive : parts.includes(undefined) ? undefined : !decisive;
  }
  const isMethod =
    (nameOf(left) ?? left.getText()) === 'method' &&
    ts.isStringLiteralLike(right) &&
    /^(?:GET|POST|DELETE|OPTIONS|HEAD|PUT)$/.test(right.text);
  return isMethod && /^[!=]==?$/.test(operator) ? (right.text === 'POST') === operator.startsWith('=') : undefined;
}

/**
 * The statements from the first one that has to do with sessions, transports or building the server.
 * A route that serves in several ways has several such parts. `opens` says whether some code connects a new client.
 */
export function sessionParts(
  model: Model,
  list: readonly ts.Statement[],
  anchors: ts.Node[],
  opens: (code: ts.Node) => boolean,
): ts.Statement[][] {
  const isWork = (statement: ts.Statement): boolean =>
    anchors.some((anchor) => runs(model, statement, anchor)) ||
    buildsServer(model, statement) ||
    closesServer(model, statement);
  const isHarmless = (statement: ts.Statement): boolean =>
    isLogging(statement) ||
    ts.isFunctionDeclaration(statement) ||
    (ts.isVariableStatement(statement) &&
      findAll(statement, (node) => ts.isAwaitExpression(node) || ts.isNewExpression(node)).length === 0);
  for (const [index, statement] of list.entries()) {
    if (!isWork(statement) && (isHarmless(statement) || !concernsSession(model, statement))) continue;
    const partsIn = (each: readonly ts.Statement[]): ts.Statement[][] =>
      each.some(opens) && each.some((part) => dispatchesIn(model, part).length > 0)
        ? sessionParts(model, each, anchors, opens)
        : [];
    const found = innerLists(model, statement).flatMap(partsIn);
    if (found.length > 0) return [...found, ...partsIn(list.slice(index + 1))];
    // A branch for another path or method, or one that only logs.
    if (ts.isIfStatement(statement) && truthForPost(statement.expression) === false && !statement.elseStatement)
      continue;
    const isElsewhere =
      ts.isIfStatement(statement) &&
      !opens(statement) &&
      (truthForPost(statement.expression) === false ||
        !concernsSession(model, statement.expression) ||
        findOwn(statement, (node) => (ts.isExpressionStatement(node) && !isLogging(node)) || ts.isReturnStatement(node))
          .length === 0);
    if (!isElsewhere) return [list.slice(index)];
  }
  return [];
}

/** The blocks of a statement that a POST can enter whatever its session. */
function innerLists(model: Model, statement: ts.Statement | undefined): (readonly ts.Statement[])[] {
  if (!statement) return [];
  if (ts.isBlock(statement)) return [statement.statements];
  if (ts.isTryStatement(statement)) return [statement.tryBlock.statements];
  if (ts.isSwitchStatement(statement)) return statement.caseBlock.clauses.map((clause) => clause.statements);
  if (!ts.isIfStatement(statement) || concernsSession(model, statement.expression)) return [];
  const truth = truthForPost(statement.expression);
  return [
    ...(truth === false ? [] : innerLists(model, statement.thenStatement)),
    ...(truth === true ? [] : innerLists(model, statement.elseStatement)),
  ];
}
