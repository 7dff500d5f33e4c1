// Decides how a Streamable HTTP route serves 2026 requests, if all of it and all before it can be accounted for.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  findOwn,
  isFunction,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { type Passed, handOvers, middlewareBefore } from '../../../src/model/entries/middleware.js';
import { mountsOf, takes } from '../../../src/model/entries/mounts.js';
import { relocate } from '../../../src/model/entries/relocation.js';
import { type Division, type Route, divide, runs } from '../../../src/model/entries/routes.js';
import { SessionCode } from '../../../src/model/entries/session-code.js';
import { sharedCodeStops } from '../../../src/model/entries/shared-code.js';
import type { Stop } from '../../../src/model/entries/stops.js';
import type { Model } from '../../../src/model/model.js';
import { supportCallee } from '../../../src/model/sdk.js';
import type { Branch, PartProof, Proof } from './decision.js';
import { decideInPlace } from './in-place.js';
import { accountFor } from './session.js';

export function decideRoute(model: Model, route: Route): Proof {
  const division = divide(model, route);
  const { fn, connections } = route;
  if (division.parts.length === 0) return { decisions: [], stops: [{ node: fn.name ?? fn, reason: 'noRoute' }] };
  const parts = division.parts.map(
    (part) => decideInPlace(model, part, connections) ?? decideBranch(model, part, route),
  );
  const shared = stopsBefore(
    model,
    route,
    division,
    parts.flatMap(({ skipped }) => skipped),
  );

  // The session code may start in the caller, which looks the session up and leaves new ones to this function.
  const [call, other] = model.flow.callersOf(fn);
  const caller = call && !other ? enclosingFunction(call) : undefined;
  if (caller && caller !== fn && shared.some(({ node }) => enclosingFunction(node) === caller))
    return decideRoute(model, { fn: caller, connections });

  const context = contextOf(model, fn);
  return {
    decisions: parts.flatMap(({ decisions }) => decisions.map((each) => ({ ...each, context }))),
    stops: [...shared, ...parts.flatMap(({ stops }) => stops)],
  };
}

function decideBranch(model: Model, part: ts.Node[], { fn, connections }: Route): PartProof {
  const at = part[0]!;
  const session = new SessionCode(model).prove(part);
  const own = connections.filter(({ call }) => part.some((each) => runs(model, each, call)));
  const { serving, stops } = accountFor(model, session, own.length > 0 ? own : connections, at);
  const moved = [...(serving?.build.code ?? []), ...(serving?.filing?.statements ?? [])];
  const skipped = [...part, ...session.read].flatMap((each) => without(each, moved));

  // A new client's request is handed on with its body, where the route has read one.
  const [dispatch] = session.dispatches.toSorted((a, b) => b.node.arguments.length - a.node.arguments.length);
  if (!dispatch) return { decisions: [], stops: stops.length > 0 ? stops : [{ node: at, reason: 'noRoute' }], skipped };
  const request = dispatch.node.arguments.map((each) =>
    relocate(each, { at, skipped: session.read, given: dispatch.given }),
  );
  const tellsCaller = part
    .flatMap((each) => findOwn(each, ts.isReturnStatement))
    .filter(
      ({ expression }) =>
        expression && /^(?:true|false|[{'"\d])/.test(expression.getText()) && enclosingFunction(expression) === fn,
    );
  stops.push(
    ...[...request.flatMap(({ lost }) => lost ?? []), ...tellsCaller].map((node): Stop => ({
      node,
      reason: 'skippedWork',
    })),
  );
  const decisions: Branch[] = serving ? [{ kind: 'branch', at, dispatch: dispatch.node, request, ...serving }] : [];
  return { decisions, stops, skipped };
}

/** All of some code but certain pieces of it. */
export function without(root: ts.Node, pieces: readonly ts.Node[]): ts.Node[] {
  if (pieces.some((piece) => contains(piece, root))) return [];
  if (!pieces.some((piece) => contains(root, piece))) return [root];
  const parts: ts.Node[] = [];
  ts.forEachChild(root, (child) => void parts.push(...without(child, pieces)));
  return parts;
}

/** The stops in all that both eras run: the middleware, and the route apart from what is skipped. */
export function stopsBefore(
  model: Model,
  { fn, connections }: Route,
  division: Omit<Division, 'parts'>,
  skipped: ts.Node[],
): Stop[] {
  const { mounts, unmounted } = mountsOf(model, fn);
  const own = mounts.filter((mount) => takes(mount, 'POST'));
  const passed = own.flatMap((mount): Passed[] => [
    ...middlewareBefore(model, mount, 'POST'),
    ...mount.handlers.map((handler) => ({ mount, handler })),
  ]);
  // A decorated method is a controller, whose guards and pipes a framework finds for itself.
  const hidden = [
    ...unmounted
      .filter((each) => ts.canHaveDecorators(each) && ts.getDecorators(each)?.length)
      .map((each) => each.name!),
    ...new Set(passed.flatMap(({ mount }) => handOvers(model, mount))),
  ];
  return sharedCodeStops(model, {
    passed,
    hidden,
    foreign: unmounted.flatMap((each) => handedToPackages(model, each)),
    exported: unmounted,
    lookUps: division.lookUps,
    skipped: [...skipped, ...division.elsewhere],
    hasSessions: connections.some(({ hasSessions }) => hasSessions),
  });
}

/** A handler that is given to a framework which is not known has middleware that cannot be found. */
function handedToPackages(model: Model, fn: FunctionNode): ts.Node[] {
  return model.flow
    .traceCallers(fn)
    .unknowns.flatMap(({ node, reason }) =>
      reason === 'exported' || supportCallee(model.flow, node.parent) ? [] : [node],
    );
}

function contextOf(model: Model, fn: FunctionNode): ts.Identifier | undefined {
  const { mounts } = mountsOf(model, fn);
  const mounted = ts.findAncestor(
    fn,
    (each) =>
      isFunction(each) &&
      mounts.some(({ handlers }) => handlers.some((handler) => model.flow.functions(handler).includes(each))),
  );
  const name = mounted && (mounted as FunctionNode).parameters[0]?.name;
  return name && bindingOf(name) && mounts.every(({ framework }) => framework.wrapsRequest)
    ? (name as ts.Identifier)
    : undefined;
}
