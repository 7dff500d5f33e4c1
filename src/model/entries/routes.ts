// The functions that serve a POST on Streamable HTTP, and where in them a 2026 request can part from the rest.
import { directReachOf, isReached } from '../reach.js';
import { continuation, leaves } from '../../analysis/syntax/control.js';
import { bindingOf, declaredBindings } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findOwn,
  isFunction,
  isInvocation,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isTransport } from '../state/sessions.js';
import { type Connection, connectionsOf, dispatchCalls, dispatchesOf, nearestRoutes } from './entries.js';
import { mountsOf, takes } from './mounts.js';
import { truthForPost } from './paths.js';
import { isQuiet } from './quiet.js';
import { isAboutSession } from './session-parts.js';
import { isSessionTest } from './session-tests.js';

export interface Route {
  fn: FunctionNode;
  connections: Connection[];
}

/** How a route divides. A setting or a path may choose between several ways to serve, and each is a part. */
export interface Division {
  /** The statements that a 2026 request skips, if its branch goes above the first. */
  parts: ts.Node[][];
  /** Branches that no request to the endpoint takes. */
  elsewhere: ts.Node[];
  lookUps: ts.VariableDeclaration[];
}

export function routesOf(model: Model, connections: Connection[]): Route[] {
  const routes = new Map<FunctionNode, Connection[]>();
  for (const connection of connections) {
    const dispatches = dispatchesOf(model, connection).filter((call) => !isForOtherVerbs(call));
    const own = nearestRoutes(model, dispatches, [connection.call]);
    // One transport for the whole process is connected at start-up, outside any route.
    const found = own.length > 0 ? own : dispatches.flatMap((call) => enclosingFunction(call) ?? []);
    for (const fn of new Set(found.filter((each) => takesPost(model, each))))
      routes.set(fn, [...(routes.get(fn) ?? []), connection]);
  }
  return [...routes].map(([fn, list]) => ({ fn, connections: list }));
}

function takesPost(model: Model, fn: FunctionNode): boolean {
  const { mounts } = mountsOf(model, fn);
  return mounts.length === 0 || mounts.some((mount) => takes(mount, 'POST'));
}

export function isForOtherVerbs(node: ts.Node): boolean {
  const isOther = (each: ts.Node): boolean => {
    const { parent } = each;
    if (ts.isCaseClause(each))
      return /^['"](?:GET|DELETE|OPTIONS)['"]$/.test(each.expression.getText()) && !isFallenInto(each);
    if (ts.isBinaryExpression(each) && each.operatorToken.getText() === '&&')
      return truthForPost(each.left) === false && !contains(each.left, node);
    if (!parent || !ts.isIfStatement(parent) || each === parent.expression) return false;
    return truthForPost(parent.expression) === (each !== parent.thenStatement);
  };
  return ts.findAncestor(node, isOther) !== undefined;
}

function isFallenInto(clause: ts.CaseClause): boolean {
  const earlier = clause.parent.clauses.slice(0, clause.parent.clauses.indexOf(clause));
  const open = earlier.slice(earlier.findLastIndex(({ statements }) => leaves(statements.at(-1), true)) + 1);
  return open.some((each) => /POST|default/.test(each.getText().split(':')[0]!));
}

/** Whether some code runs a node, itself or through the functions that it calls. */
export function runs(model: Model, code: ts.Node, node: ts.Node): boolean {
  return contains(code, node) || isReached(directReachOf(model, [code]), node);
}

/** Whether some code makes a transport, connects a server, or hands a request on. */
export function isServing(model: Model, code: ts.Node): boolean {
  const steps = connectionsOf(model).flatMap(({ call, transports }) => [call, ...transports]);
  const reach = directReachOf(model, [code]);
  return [...steps, ...dispatchCalls(model), ...model.callsNamed(/^handlePostMessage$/)].some(
    (step) => contains(code, step) || isReached(reach, step),
  );
}

export function divide(model: Model, { fn, connections }: Route): Division {
  const division: Division = { parts: [], elsewhere: [], lookUps: [] };
  const dispatches = connections.flatMap((each) => dispatchesOf(model, each)).filter((call) => !isForOtherVerbs(call));
  const connects = connections.map(({ call }) => call).filter((call) => runs(model, fn, call));
  const has = (code: readonly ts.Node[], calls: ts.Node[]): boolean =>
    code.some((each) => calls.some((call) => runs(model, each, call)));
  const isWhole = (code: readonly ts.Node[]): boolean =>
    has(code, dispatches) && (connects.length === 0 || has(code, connects));
  const hasSessions = connections.some((each) => each.hasSessions);
  const concernsSession = (code: ts.Node): boolean =>
    hasSessions &&
    findOwn(code, (node) => isAboutSession(model, node) || division.lookUps.some((each) => declares(each, node)))
      .length > 0;

  function scan(list: readonly ts.Statement[]): void {
    for (const [index, statement] of list.entries()) {
      if (isFunction(statement) || isQuiet(model, statement)) continue;
      const isWork = has([statement], [...dispatches, ...connects]) || (hasSessions && opensInside(statement));
      if (
        !isWork &&
        isLookUp(model, statement) &&
        (concernsSession(statement) || callsSessionHelper(model, statement))
      ) {
        division.lookUps.push(...statement.declarationList.declarations);
        continue;
      }
      const arms = armsOf(statement, concernsSession);
      if (arms?.every((arm) => isWhole(arm) || !has(arm, [...dispatches, ...connects]))) {
        const isChoice = !ts.isTryStatement(statement) && !ts.isBlock(statement);
        const isLast = isWork && !has(list.slice(index + 1), dispatches);
        for (const arm of arms) {
          const endsHere = isLast && (ts.isIfStatement(statement) || leaves(arm.at(-1), true));
          const isApart = isChoice && (endsHere || leaves(arm.at(-1)) || arm.some(isForOtherVerbs));
          if (isWhole(arm)) scan(arm);
          else if (isApart) division.elsewhere.push(...arm);
        }
        if (isWork && ts.isTryStatement(statement)) division.elsewhere.push(...afterFailure(statement));
        if (isLast) return void division.elsewhere.push(...unreached(list, index));
        if (
          isWork ||
          arms.every((arm) => arm.every((each) => division.elsewhere.includes(each) || !concernsSession(each)))
        )
          continue;
      }
      if (isWork || concernsSession(statement)) return void division.parts.push(partFrom(list, index));
    }
  }

  function opensInside(statement: ts.Statement): boolean {
    return has(
      [statement],
      connections.flatMap(({ transports }) => transports),
    );
  }

  /** The look-ups right above the session code belong to it. */
  function partFrom(list: readonly ts.Statement[], index: number): ts.Node[] {
    const isAbove = (each: ts.Statement | undefined): boolean =>
      each !== undefined && division.lookUps.some((lookUp) => contains(each, lookUp));
    return isAbove(list[index - 1]) ? partFrom(list, index - 1) : [...list.slice(index), ...continuation(list.at(-1)!)];
  }

  /** What follows a choice that serves requests is in a part, or is for other requests. */
  function unreached(list: readonly ts.Statement[], index: number): ts.Node[] {
    return list.slice(index + 1).filter((each) => !division.parts.flat().includes(each));
  }

  if (ts.isBlock(fn.body!)) scan(fn.body.statements);
  else division.parts.push([fn.body!]);
  return division;
}

/** The lists of statements that a request may enter whatever its session. Undefined for any other statement. */
function armsOf(
  statement: ts.Statement,
  concernsSession: (code: ts.Node) => boolean,
): (readonly ts.Statement[])[] | undefined {
  if (ts.isBlock(statement)) return [statement.statements];
  if (ts.isTryStatement(statement)) return [statement.tryBlock.statements];
  if (ts.isSwitchStatement(statement) && !concernsSession(statement.expression))
    return statement.caseBlock.clauses.map((clause) => clause.statements);
  if (
    !ts.isIfStatement(statement) ||
    (concernsSession(statement.expression) && truthForPost(statement.expression) !== false)
  )
    return undefined;
  const arms = [statement.thenStatement, statement.elseStatement];
  return arms.flatMap((arm): (readonly ts.Statement[])[] => (!arm ? [] : ts.isBlock(arm) ? [arm.statements] : [[arm]]));
}

/** What runs after a request has failed or been served cannot let one in. */
function afterFailure({ catchClause, finallyBlock }: ts.TryStatement): ts.Node[] {
  return [...(catchClause?.block.statements ?? []), ...(finallyBlock?.statements ?? [])];
}

function declares(declaration: ts.VariableDeclaration, node: ts.Node): boolean {
  return declaredBindings(declaration).some((binding) => binding === bindingOf(node));
}

/** A declaration that finds a session, and can neither change anything nor refuse the request. */
function isLookUp(model: Model, statement: ts.Statement): statement is ts.VariableStatement {
  if (!ts.isVariableStatement(statement)) return false;
  const helpers = [...directReachOf(model, [statement])];
  const acts = (node: ts.Node): boolean =>
    ts.isThrowStatement(node) ||
    (ts.isExpressionStatement(node) && !isQuiet(model, node)) ||
    (isInvocation(node) && (calledName(node) === 'delete' || (isTransport(model, node) && ts.isNewExpression(node))));
  return (
    statement.declarationList.declarations.every(
      ({ initializer }) => !initializer || isSessionTest(model, initializer, new Map()),
    ) && [statement, ...helpers].every((each) => findOwn(each, acts).length === 0)
  );
}

function callsSessionHelper(model: Model, statement: ts.Statement): boolean {
  const helpers = findOwn(statement, isInvocation).length > 0 ? [...directReachOf(model, [statement])] : [];
  return helpers.some((helper) => findOwn(helper, (node) => isAboutSession(model, node)).length > 0);
}
