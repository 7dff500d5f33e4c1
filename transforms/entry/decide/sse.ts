// Decides on a POST route at /mcp for a server that has only HTTP+SSE. It must stand behind all that guards the
// stream and all that guards the messages.
import { directReachOf } from '../../../src/model/reach.js';
import { freeBindings } from '../../../src/analysis/syntax/scope.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  enclosingStatement,
} from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import type { Connection } from '../../../src/model/entries/entries.js';
import { type Passed, handOvers, middlewareBefore } from '../../../src/model/entries/middleware.js';
import { type Mounted, allMounts, handlerAt, mountsOf, takes } from '../../../src/model/entries/mounts.js';
import { PRIVATE_SEGMENT, pathsOf } from '../../../src/model/entries/paths.js';
import { isSimple, meansTheSameAt } from '../../../src/model/entries/relocation.js';
import { SessionCode } from '../../../src/model/entries/session-code.js';
import { sharedCodeStops } from '../../../src/model/entries/shared-code.js';
import type { Stop } from '../../../src/model/entries/stops.js';
import type { Model } from '../../../src/model/model.js';
import type { Proof } from './decision.js';
import { without } from './route.js';
import { accountFor } from './session.js';

interface Endpoint {
  mount: Mounted;
  fn: FunctionNode;
  passed: Passed[];
}

export function decideSse(model: Model, connection: Connection): Proof {
  const [stream, messages] = endpointsOf(model, connection);
  const nowhere: Proof = {
    decisions: [],
    stops: [{ node: connection.transports[0] ?? connection.call, reason: 'noPlaceForRoute' }],
  };
  if (!stream || !messages || !stream.mount.framework.postRoute) return nowhere;
  const { mount, fn } = stream;
  const statement = enclosingStatement(mount.call);
  const streamPath = pathsOf(model, mount.path)[0]!;
  // `/mcp` takes the place of the last segment, so that must not be what lets a client in.
  if (PRIVATE_SEGMENT.test(streamPath.slice(streamPath.lastIndexOf('/')))) return nowhere;
  const path = modernPath(streamPath);
  const isBeside = (other: Mounted): boolean =>
    other.app?.getText() === mount.app?.getText() && enclosingStatement(other.call).parent === statement.parent;
  const rival = allMounts(model).find(
    (each) => !each.isPrefix && takes(each, 'POST') && isBeside(each) && pathsOf(model, each.path).includes(path),
  );
  // The new route is written in the words of the stream's handler, so that must stand where the new route will.
  const isInScope = contains(statement.parent, fn) && enclosingFunction(fn) === enclosingFunction(statement);
  if (path.includes('*') || !isInScope || !isBeside(messages.mount) || (rival && rival !== messages.mount))
    return nowhere;

  const session = new SessionCode(model).prove([fn.body!, messages.fn.body!]);
  const at = ts.isBlock(fn.body!) ? fn.body.statements[0]! : fn.body!;
  const { serving, stops } = accountFor(model, session, [connection], at);
  if (serving?.build.moved?.isLocal)
    stops.push({ node: serving.build.moved.statements[0]!, reason: 'buildOutOfReach' });
  if (serving?.filing) stops.push({ node: serving.filing.statements[0]!, reason: 'sessionHook' });

  const last = [mount, messages.mount].toSorted((a, b) => a.call.pos - b.call.pos)[rival ? 0 : 1]!;
  const anyway = middlewareBefore(model, rival ?? last, 'POST', [path]).map(({ handler }) => handler);
  const needed = [...stream.passed, ...messages.passed]
    .map(({ handler }) => handler)
    .filter((each) => !anyway.includes(each));
  const middleware = [...new Map(needed.map((each) => [each.getText(), each])).values()];
  const place = enclosingStatement((rival ?? last).call);
  const isPlain = (node: ts.Node): boolean =>
    handlerAt(model, node).externals.some(({ module }) => /^(?:express|body-parser|cors)$/.test(module));
  const isRepeatable = (node: ts.Node): boolean =>
    (isSimple(node) || isPlain(node)) &&
    node.getSourceFile() === place.getSourceFile() &&
    [...freeBindings(node)].every((binding) => meansTheSameAt(binding, place));
  stops.push(
    ...middleware.filter((each) => !isRepeatable(each)).map((node): Stop => ({ node, reason: 'noPlaceForRoute' })),
  );

  // In the new route, middleware runs whatever the settings, and after all that the app has for every path.
  for (const { passed } of [stream, messages]) {
    const lastShared = passed.findLastIndex(({ handler }) => anyway.includes(handler));
    const misplaced = passed.filter(
      (each, index) =>
        needed.includes(each.handler) &&
        ((index < lastShared && !isPlain(each.handler)) || isConditional(each.mount, statement)),
    );
    stops.push(...misplaced.map(({ handler }): Stop => ({ node: handler, reason: 'noPlaceForRoute' })));
  }

  const shared = stopsBeforeStream(
    model,
    stream,
    messages,
    [...session.read].flatMap((each) => without(each, serving?.build.code ?? [])),
  );
  const options = serving?.options.map(({ name, value }) => ({ name, value })) ?? [];
  return {
    decisions: serving
      ? [{ kind: 'new-route', ...serving, options, stream: fn, mount: rival ? mount : last, path, middleware, rival }]
      : [],
    stops: [...shared, ...stops],
  };
}

/** Whether a mount may be left out where the stream's is not. */
function isConditional({ call }: Mounted, stream: ts.Node): boolean {
  return (
    !ts.isExpressionStatement(call.parent) ||
    !contains(call.parent.parent, stream) ||
    ts.isIfStatement(call.parent.parent)
  );
}

export function stopsBeforeStream(model: Model, stream: Endpoint, messages: Endpoint, skipped: ts.Node[]): Stop[] {
  const { mount } = stream;
  const paths = [mount, messages.mount].flatMap((each) => pathsOf(model, each.path));
  return sharedCodeStops(model, {
    passed: [...stream.passed, ...messages.passed, { mount, handler: mount.handlers.at(-1)! }],
    hidden: handOvers(model, mount),
    exported: [],
    lookUps: [],
    skipped,
    hasSessions: true,
    paths: [...paths, modernPath(paths[0]!)],
  });
}

/** The route of the stream, and the route of its messages. Each must be mounted once, with no wrapper. */
export function endpointsOf(model: Model, { transports, call }: Connection): (Endpoint | undefined)[] {
  const posts = model.callsNamed(/^handlePostMessage$/);
  return (
    [
      [transports, 'GET'],
      [posts, 'POST'],
    ] as const
  ).map(([nodes, verb]) => {
    const homes = nodes.flatMap((node) => enclosingFunction(node) ?? []);
    const [mount, other] = new Set(homes.flatMap((home) => mountsOf(model, home).mounts));
    const { functions = [], wrapped = [] } = mount && !other ? handlerAt(model, mount.handlers.at(-1)!) : {};
    const [fn] = functions;
    if (!mount || !fn || functions.length > 1 || wrapped.length > 0) return undefined;
    if (verb === 'GET' && !directReachOf(model, [fn]).has(enclosingFunction(call)!)) return undefined;
    const own = mount.handlers.slice(0, -1).map((handler) => ({ mount, handler }));
    return { mount, fn, passed: [...middlewareBefore(model, mount, verb), ...own] };
  });
}

/** `/mcp` beside `/sse`, under the same prefix. */
function modernPath(path: string): string {
  return path.includes('*') ? path : path.replace(/(?:\/mcp)?\/[^/]*$/, '/mcp');
}
