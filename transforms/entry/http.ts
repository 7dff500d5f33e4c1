// Adds the 2026 branch to a Streamable HTTP route.
import { code } from '../../src/edit/code.js';
import { Draft } from '../../src/edit/draft.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import {
  type Route,
  buildsServer,
  dispatchesIn,
  routesOf,
  runs,
  sessionParts,
  truthForPost,
} from '../../src/model/entries/routes.js';
import { isSdk } from '../../src/model/sdk.js';
import { concernsSession } from '../../src/model/state/sessions.js';
import { contains, findOwn } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Branch } from './branch.js';
import { eraTest } from './era-test.js';
import type { Factories } from './factories.js';
import { openInPlace } from './in-place.js';
import { NotConverted } from './rules.js';
import { passSessionGuards } from './session-guards.js';

export function openRoute(model: Model, draft: Draft, route: Route, factories: Factories): void {
  const { fn, connections } = route;
  const dispatches = dispatchesIn(model, fn);
  const [dispatch] = dispatches as [ts.CallExpression];
  const body = fn.body!;
  if (!ts.isBlock(body)) {
    const serve = new Branch(model, draft, body, connections, factories).serveInPlaceOf(dispatch);
    return draft.wrap(dispatch, `(${eraTest(model, draft, dispatches, body)} ? ${serve} : `, ')');
  }

  const connects = connections.map(({ call }) => call).filter((call) => runs(model, fn, call));
  const opens = (node: ts.Node): boolean =>
    (connects.length > 0 ? connects : dispatches).some((call) => runs(model, node, call));
  // A setting or a path may choose between several ways to serve, and each needs its branch.
  const parts = sessionParts(model, body.statements, [...dispatches, ...connects], opens);
  if (parts.length === 0 && leavesPostsToCallback(model, route)) return;
  if (parts.length === 0) throw new NotConverted(dispatch, 'the start of the session code could not be found');
  const starts = parts.map((statements) => {
    const own = connections.filter(({ call }) => statements.some((statement) => runs(model, statement, call)));
    return openPart(model, draft, statements, own.length > 0 ? own : connections, factories);
  });
  passSessionGuards(model, draft, route, dispatch.arguments[0]!, starts.at(-1)!);
}

/** A function that reads the body itself serves POSTs in a callback, which is a route of its own. */
function leavesPostsToCallback(model: Model, { fn, connections }: Route): boolean {
  const elsewhere: ts.Node[] = [
    ...routesOf(model, connections).flatMap((other) => (other.fn !== fn && contains(fn, other.fn) ? other.fn : [])),
    ...findOwn(fn, ts.isIfStatement).flatMap((each) =>
      truthForPost(each.expression) === false ? each.thenStatement : [],
    ),
  ];
  return dispatchesIn(model, fn).every((call) => elsewhere.some((part) => contains(part, call)));
}

/** Returns the statement before which a 2026 request still takes the same way as any other. */
function openPart(
  model: Model,
  draft: Draft,
  statements: ts.Statement[],
  connections: Connection[],
  factories: Factories,
): ts.Statement {
  const inPlace = (): boolean => openInPlace(model, draft, statements, connections, factories);
  if (statements.some((statement) => refusesFailedBuild(model, statement)) && inPlace()) return statements[0]!;
  try {
    // A rehearsal, since an attempt that fails leaves its imports behind.
    addBranch(model, new Draft(draft.id, ''), statements, connections, factories);
  } catch (error) {
    if (error instanceof NotConverted && inPlace()) return statements[0]!;
    throw error;
  }
  return addBranch(model, draft, statements, connections, factories);
}

/** `try { server = build(req) } catch { res.status(400) … }`. A factory's failure would be a plain 500. */
function refusesFailedBuild(model: Model, statement: ts.Statement): boolean {
  return (
    ts.isTryStatement(statement) &&
    statement.catchClause !== undefined &&
    buildsServer(model, statement.tryBlock) &&
    dispatchesIn(model, statement).length === 0
  );
}

function addBranch(
  model: Model,
  draft: Draft,
  statements: ts.Statement[],
  connections: Connection[],
  factories: Factories,
): ts.Statement {
  const first = statements[0]!;
  const dispatches = statements.flatMap((statement) => dispatchesIn(model, statement));
  const branch = new Branch(model, draft, first, connections, factories);
  const lines = branch.lines(statements);
  if (!branch.slice.hasDispatched)
    throw new NotConverted(dispatches[0] ?? first, 'no way was found from the route to this call for a new client');

  const at = aboveSessionVariables(model, first, lines.join('\n'));
  const write = code(at);
  const text = write`
    if (${eraTest(model, draft, dispatches, at)}) {
      ${lines}
      ${lines.at(-1)!.startsWith('return') ? '' : write`return;`}
    }
  `;
  draft.addBefore(at, `${text}\n`);
  return at;
}

/** `const sessionId = …` just above the session code belongs to it, unless the branch uses that variable. */
function aboveSessionVariables(model: Model, first: ts.Statement, branch: string): ts.Statement {
  const siblings = (first.parent as ts.Block).statements;
  const previous = siblings[siblings.indexOf(first) - 1];
  if (!previous || !ts.isVariableStatement(previous)) return first;
  const names = previous.declarationList.declarations.map(({ name }) => name);
  const isForSessions =
    concernsSession(model, previous) || names.some((name) => isSdk(model.flow, name, /Transport\(\)$/));
  const isUsed = names.some((name) => !ts.isIdentifier(name) || branch.split(/[^\w$]+/).includes(name.text));
  return isForSessions && !isUsed ? aboveSessionVariables(model, previous, branch) : first;
}
