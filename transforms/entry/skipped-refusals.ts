// A 2026 branch may have been written by hand, or by a release that copied the checks which it recognised and
// dropped the others. This holds such a branch to the same proof.
import { directReachOf } from '../../src/model/reach.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  findAll,
  findOwn,
  isFunction,
  isInvocation,
} from '../../src/analysis/syntax/syntax.js';
import type { LibraryCall } from '../../src/analysis/effects/summary.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf } from '../../src/model/effects.js';
import { type Connection, connectionsOf } from '../../src/model/entries/entries.js';
import { modernCalls } from '../../src/model/entries/entry-points.js';
import { mountsOf } from '../../src/model/entries/mounts.js';
import { continuation } from '../../src/analysis/syntax/control.js';
import { divide, routesOf } from '../../src/model/entries/routes.js';
import { buildOf, isBuilt } from '../../src/model/entries/server-build.js';
import { SessionCode } from '../../src/model/entries/session-code.js';
import { type Stop, isStop } from '../../src/model/entries/stops.js';
import type { Model } from '../../src/model/model.js';
import { supportCallee } from '../../src/model/sdk.js';
import { stopsBefore } from './decide/route.js';
import { lostFailures } from './decide/session.js';
import { endpointsOf, stopsBeforeStream } from './decide/sse.js';
import { SKIPPED_REFUSAL } from './rules.js';

const ANSWERS = /^(?:status|sendStatus|writeHead|code|end|redirect|throw)$/;

/** `if (isModernRequest(…))`, or the same choice as an expression. */
type EraChoice = ts.IfStatement | ts.ConditionalExpression;

export function skippedRefusals(model: Model): Report[] {
  if (!model.mentions(/serveModern/)) return [];
  const calls = modernCalls(model).filter(({ node }) => supportCallee(model.flow, node)?.startsWith('serveModern'));
  const choices = calls.map(
    ({ node }) => ts.findAncestor(node, (each) => isEraChoice(model, each)) as EraChoice | undefined,
  );
  const inRoutes = choices.filter((choice) => choice !== undefined);
  return [
    ...[...new Set(inRoutes.map((choice) => enclosingFunction(choice)!))].flatMap((fn) =>
      inRoute(
        model,
        fn,
        inRoutes.filter((choice) => enclosingFunction(choice) === fn),
      ),
    ),
    ...calls.filter((_call, index) => !choices[index]).flatMap(({ node }) => besideStream(model, node)),
  ];
}

function isEraChoice(model: Model, node: ts.Node): boolean {
  const test = ts.isIfStatement(node) ? node.expression : ts.isConditionalExpression(node) && node.condition;
  return test && supportCallee(model.flow, test) === 'isModernRequest';
}

function skippedBy(choice: EraChoice): ts.Node[] {
  if (!ts.isIfStatement(choice)) return [choice.whenFalse];
  return choice.elseStatement ? [choice.elseStatement] : continuation(choice);
}

function inRoute(model: Model, fn: FunctionNode, choices: EraChoice[]): Report[] {
  const overHttp = connectionsOf(model).filter(({ kind }) => kind === 'http');
  const connections = routesOf(model, overHttp)
    .filter((route) => contains(route.fn, fn) || directReachOf(model, [fn]).has(route.fn))
    .flatMap((route) => route.connections);
  if (connections.length === 0) return [];
  const route = { fn, connections };
  const shared = stopsBefore(model, route, divide(model, route), [...choices, ...choices.flatMap(skippedBy)]);
  return [...choices.flatMap((choice) => lostIn(model, skippedBy(choice), choice)), ...bypassed(model, shared, fn)];
}

/** A route of its own, for a server that had only HTTP+SSE. */
function besideStream(model: Model, call: ts.CallExpression): Report[] {
  const route = enclosingFunction(call);
  const [mount] = route ? mountsOf(model, route).mounts : [];
  const streams = connectionsOf(model).filter(
    (each) => each.kind === 'sse' && each.call.getSourceFile() === call.getSourceFile(),
  );
  if (!mount || connectionsOf(model).some(({ kind }) => kind === 'http')) return [];
  return streams.flatMap((connection: Connection) => {
    const [stream, messages] = endpointsOf(model, connection);
    if (!stream || !messages) return [];
    const bodies = [stream.fn.body!, messages.fn.body!];
    const shared = stopsBeforeStream(model, stream, messages, bodies);
    return [...lostIn(model, bodies, mount.call), ...bypassed(model, shared, route!)];
  });
}

/** The checks in the session code of which the 2026 code has no copy. */
function lostIn(model: Model, skipped: ts.Node[], modern: ts.Node): Report[] {
  const session = new SessionCode(model).prove(skipped);
  const builds = session.connects.map((connect) => buildOf(connect, session, skipped[0]!));
  const isCopy = (node: ts.Node): boolean =>
    (ts.isExpression(node) || ts.isStatement(node)) && !skipped.some((each) => contains(each, node));
  const copies = new Set(findAll(modern, isCopy).map(shapeOf));
  const built = builds.flatMap((build) => (isStop(build) ? [] : [...build.code, ...directReachOf(model, build.code)]));
  return [...session.stops, ...lostFailures(session, built)]
    .filter(({ node }) => !builds.some((build) => !isStop(build) && isBuilt(build, node)))
    .filter((stop) => !copies.has(shapeOf(stop.node)) && isRefusal(model, stop))
    .map(({ node }) => SKIPPED_REFUSAL.at(node, 'inSessionCode', node));
}

/** An `if` is known by its test, since a copy of it may have lost its logs. */
function shapeOf(node: ts.Node): string {
  return (ts.isIfStatement(node) ? node.expression : node).getText().replace(/\s+/g, '');
}

function isRefusal(model: Model, { node, reason }: Stop): boolean {
  const isClosingHook = (each: ts.Node): boolean =>
    isFunction(each) && /close|error|finish/.test(each.parent.getText().split(/=>|function|\{/)[0]!);
  if (reason === 'sessionHook' && ts.findAncestor(node, isClosingHook)) return false;
  const jumps = ts.isStatement(node) && findOwn(node, ts.isReturnStatement).length > 0;
  return reason === 'interceptsTransport' || reason === 'mayBeMissing' || jumps || couldRefuse(model, node);
}

/** Whether some code throws, answers the request, or calls a package that may throw. */
function couldRefuse(model: Model, code: ts.Node): boolean {
  const { calls, functions } = effectsOf(model).summaryOf(code, 'now');
  const isForeign = ({ node, row }: LibraryCall): boolean =>
    row.outside !== 'logs' &&
    isInvocation(node) &&
    model.flow
      .values(node.expression)
      .some((each) => each.kind === 'external' && !/^(?:global|builtin|sdk|support|crypto)$/.test(each.module));
  const refuses = (node: ts.Node): boolean =>
    ts.isThrowStatement(node) ||
    (ts.isNumericLiteral(node) && /^[345]\d\d$/.test(node.text)) ||
    (ts.isCallExpression(node) &&
      (ANSWERS.test(calledName(node) ?? '') || (calledName(node) === 'next' && node.arguments.length > 0)));
  return [code, ...functions].some((each) => findOwn(each, refuses).length > 0) || calls.some(isForeign);
}

/** Code above the branch that treats the eras differently, if it can refuse at all. One place in each function. */
function bypassed(model: Model, stops: Stop[], route: FunctionNode): Report[] {
  const isMiddleware = (fn: FunctionNode): boolean =>
    mountsOf(model, fn).mounts.some(({ handlers }) => handlers.some((each) => model.flow.functions(each).includes(fn)));
  const decides = (node: ts.Node): boolean => {
    const fn = enclosingFunction(node);
    if (fn === route) return couldRefuse(model, enclosingStatement(node));
    // What a helper makes of the request, its caller may act on.
    return fn !== undefined && (!isMiddleware(fn) || couldRefuse(model, fn));
  };
  return stops
    .filter(({ node, reason }) => /^reads(?:Session|Method|Path)$/.test(reason) && decides(node))
    .filter(
      ({ node }, index, all) =>
        all.findIndex((each) => enclosingFunction(each.node) === enclosingFunction(node)) === index,
    )
    .map(({ node }) => SKIPPED_REFUSAL.at(node, 'inMiddleware', node));
}
