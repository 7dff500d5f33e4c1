// Accounts for the code that a 2026 request would skip: it is plumbing, or it builds the server, or `handles` has it.
import { spelling } from '../../../src/analysis/syntax/control.js';
import { bindingOf, freeBindings } from '../../../src/analysis/syntax/scope.js';
import {
  contains,
  enclosingFunction,
  findAll,
  findOwn,
  isInvocation,
  rootOf,
} from '../../../src/analysis/syntax/syntax.js';
import type { LibraryCall, Write } from '../../../src/analysis/effects/summary.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { effectsOf } from '../../../src/model/effects.js';
import type { Connection } from '../../../src/model/entries/entries.js';
import { mayThrow } from '../../../src/model/entries/quiet.js';
import { definitionsOf, meansTheSameAt, relocate } from '../../../src/model/entries/relocation.js';
import { type Build, buildOf, isBuilt, repeatStops } from '../../../src/model/entries/server-build.js';
import type { SessionCode } from '../../../src/model/entries/session-code.js';
import { isAboutSession } from '../../../src/model/entries/session-parts.js';
import { type Stop, isStop } from '../../../src/model/entries/stops.js';
import { watchersOf } from '../../../src/model/entries/table-reads.js';
import type { Model } from '../../../src/model/model.js';
import { directReachOf } from '../../../src/model/reach.js';
import { ANY_SERVER, isSdk, supportCallee } from '../../../src/model/sdk.js';
import {
  closingRoutine,
  connectionParts,
  needsRoute,
  openingRoutine,
  sessionIdsIn,
} from '../../../src/model/state/lifecycle.js';
import { isOfSession } from '../../../src/model/state/session-code.js';
import { containerSites, isKeyedByClient } from '../../../src/model/state/stashes.js';
import type { Filing, Option } from './decision.js';
import { optionsOf } from './options.js';

export interface Accounted {
  stops: Stop[];
  /** Undefined where a stop says why. */
  serving?: { connection: Connection; build: Build; options: Option[]; filing?: Filing };
}

/** `at` is the place of the code that serves 2026 requests. */
export function accountFor(model: Model, session: SessionCode, connections: Connection[], at: ts.Node): Accounted {
  const [first, second] = session.connects.filter(
    ({ node }, index, all) => all.findIndex((each) => each.node === node) === index,
  );
  const connection = connections.find(({ call }) => call === first?.node) ?? connections[0]!;
  const build = buildOf(first ?? { node: connection.call, given: new Map() }, session, at);
  session.proveTransports(connection.transports);
  const { options, stops: unclear } = optionsOf(model, session.transports, { at, skipped: session.read });
  const { taken, filing, stops: unfiled } = lifecycleOf(model, connection, session, at);

  const own = [...taken, ...options.filter(({ name }) => name !== undefined).map(({ value }) => value.node)];
  const timers = session.foreignTimers().map((node): Stop => ({ node, reason: 'skippedWork' }));
  const stops = [...session.stops, ...timers].filter(
    ({ node }) => !own.some((each) => contains(each, node)) && (isStop(build) || !isBuilt(build, node)),
  );
  if (second) stops.unshift({ node: second.node, reason: 'severalBuilds' });
  if (isStop(build)) return { stops: [...stops.filter(({ reason }) => reason !== 'skippedWork'), build, ...stops] };
  if (connection.hasSessions && connection.buildsServer) stops.push(...repeatStops(model, build.code));
  return {
    stops: [
      ...stops,
      ...unclear,
      ...unfiled,
      ...watchersOf(model, session.tables).map((node): Stop => ({ node, reason: 'watchesSessions' })),
      ...lostRefusals(model, session, build),
      ...lostFailures(session, [...build.code, ...directReachOf(model, build.code), ...own]),
    ],
    serving: { connection, build, options, filing },
  };
}

/** A factory that answers the request itself, or whose failure the session code turns into an answer. */
function lostRefusals(model: Model, session: SessionCode, build: Build): Stop[] {
  const responses = session.dispatches.flatMap(
    ({ node }) => (node.arguments[1] && bindingOf(rootOf(node.arguments[1]))) || [],
  );
  const answers = build.code.flatMap((part) => findAll(part, (node) => responses.includes(bindingOf(node)!)));
  const isRefusal = ({ catchClause }: ts.TryStatement): boolean =>
    catchClause !== undefined && findOwn(catchClause, ts.isNumericLiteral).some(({ text }) => /^4\d\d$/.test(text));
  const attempts = [...session.read]
    .filter(ts.isTryStatement)
    .filter(
      (each) =>
        isRefusal(each) && effectsOf(model).summaryOf(build.code, 'now').calls.length > 0 && dependsOnRequest(build),
    );
  return [...answers, ...attempts].map((node) => ({ node, reason: 'skippedCheck' }));
}

/** A request that lacks a value fails in both eras only if the code that both run needs it too. */
export function lostFailures({ missing }: SessionCode, kept: ts.Node[]): Stop[] {
  const needed = new Set(missing.filter((node) => kept.some((part) => contains(part, node))).map(spelling));
  return missing.filter((node) => !needed.has(spelling(node))).map((node) => ({ node, reason: 'mayBeMissing' }));
}

function dependsOnRequest({ code }: Build): boolean {
  return code.some((part) =>
    [...freeBindings(part)].some(
      ({ declaration }) => enclosingFunction(declaration.name!) && !code.some((each) => contains(each, declaration)),
    ),
  );
}

/** Whether the route must see the failure of the build, since it may be a refusal. */
export function mayRefuse(model: Model, build: Build): boolean {
  const isForeign = ({ node }: LibraryCall): boolean =>
    isInvocation(node) &&
    model.flow
      .values(node.expression)
      .some((each) => each.kind === 'external' && !/^(?:global|sdk|support|zod.*)$/.test(each.module));
  return (
    dependsOnRequest(build) &&
    (mayThrow(model, build.code) || effectsOf(model).summaryOf(build.code, 'now').calls.some(isForeign))
  );
}

/** What a session's opening and closing do besides plumbing. `handles` has moved what does not need the route. */
function lifecycleOf(
  model: Model,
  connection: Connection,
  session: SessionCode,
  at: ts.Node,
): { taken: ts.Node[]; filing?: Filing; stops: Stop[] } {
  if (!connection.hasSessions) return { taken: [], stops: [] };
  const isKeyed = (container: ts.Node): boolean =>
    containerSites(model, container).some((site) => isKeyedByClient(model, site));
  const [opening, closing] = [openingRoutine(model, connection, isKeyed), closingRoutine(model, connection)];
  const calls = (name: string): boolean =>
    model.callsNamed(new RegExp(name, 'i')).some((call) => supportCallee(model.flow, call) === name);
  const isMoved = !needsRoute(closing, connection) && calls('onHandleExpired');
  const taken = [...opening.statements, ...closing.statements.filter((each) => isMoved || onlyForgets(model, each))];
  const { statements } = opening;
  if (statements.length === 0 || (!needsRoute(opening, connection) && calls('onHandleCreated')))
    return { taken, stops: [] };

  const ids = statements.flatMap((statement) => sessionIdsIn(model, statement));
  const isVisible = (name: ts.Identifier): boolean => {
    const binding = bindingOf(name);
    if (!binding || ids.some((id) => contains(id, name))) return true;
    return meansTheSameAt(binding, at) && definitionsOf(binding, session.read).length === 0;
  };
  const stuck = statements.find(
    (statement) =>
      !ts.isStatement(at) ||
      statement.parent !== statements[0]!.parent ||
      !ts.findAncestor(statement, (each) => each === enclosingFunction(at)) ||
      connectionParts(model, statement).length > 0 ||
      !findAll(statement, ts.isIdentifier).every(isVisible) ||
      relocate(statement, { at, skipped: new Set(), given: new Map() }).lost?.kind === ts.SyntaxKind.ThisKeyword,
  );
  return stuck
    ? { taken, stops: [{ node: stuck, reason: 'sessionHook' }] }
    : { taken, filing: { statements, ids }, stops: [] };
}

/** Clean-up that only drops a session's own entries has nothing to do where there was no session. */
function onlyForgets(model: Model, statement: ts.Node): boolean {
  const { writes, unknowns, outside } = effectsOf(model).summaryOf(statement, 'now');
  const namesSession = (node: ts.Node): boolean => isAboutSession(model, node) || isSdk(model.flow, node, ANY_SERVER);
  const dropsOwn = ({ kind, node, place }: Write): boolean =>
    kind === 'removes' && (isOfSession(model, place) || findAll(node, namesSession).length > 0);
  return unknowns.length === 0 && outside !== 'writes' && writes.every(dropsOwn);
}
