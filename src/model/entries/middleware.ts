// Everything that a request passes on its way to a route.
import { indexOf } from '../../analysis/syntax/file-index.js';
import type { External, Value } from '../../analysis/flow/values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  calledName,
  enclosingFunction,
  isInvocation,
  outermost,
  outermostAwait,
  pathOf,
  rootOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { WEB_FRAMEWORKS } from '../frameworks/index.js';
import type { Model } from '../model.js';
import { type Mounted, allMounts, handlerAt, mountsOf, takes } from './mounts.js';
import { joinPaths, mayOverlap, pathsOf } from './paths.js';

/** Packages that work with any framework, and know nothing of MCP's sessions and methods. */
const NEUTRAL_PACKAGES =
  /^(?:sdk|support|https?|http2|url|accepts|basic-auth|cookie|on-finished|parseurl|proxy-addr|supertest|swagger-ui-express|@trpc\/server\/.+|serverless-http|@sentry\/.+|@opentelemetry\/.+|better-auth(?:\/.+)?)$/;

export interface Passed {
  mount: Mounted;
  handler: ts.Node;
}

export function isNeutralPackage({ module }: External): boolean {
  return NEUTRAL_PACKAGES.test(module) || WEB_FRAMEWORKS.some(({ neutralPackages }) => neutralPackages?.test(module));
}

/** The handlers that may run for a request to a route, before the route's own. `paths` are the route's by default. */
export function middlewareBefore(
  model: Model,
  route: Mounted,
  verb: string,
  paths = pathsOf(model, route.path),
  seen = new Set<Mounted>(),
): Passed[] {
  if (seen.has(route)) return [];
  seen.add(route);
  const siblings = allMounts(model).filter(
    (each) => each !== route && isOnSameApp(each, route) && mayPrecede(each, route),
  );
  const outer = allMounts(model).filter((each) => each.handlers.some((handler) => holdsApp(model, handler, route)));
  return [
    ...outer.flatMap((link) => [
      ...middlewareBefore(model, link, verb, joinPaths(pathsOf(model, link.path), paths), seen),
      ...link.handlers
        .filter((each) => routersIn(model, each).length === 0)
        .map((handler) => ({ mount: link, handler })),
    ]),
    ...siblings
      .filter((each) => !outer.includes(each))
      .flatMap((each) => passedIn(model, each, verb, [''], paths, seen)),
  ];
}

function passedIn(
  model: Model,
  mount: Mounted,
  verb: string,
  prefixes: string[],
  paths: string[],
  seen: Set<Mounted>,
): Passed[] {
  const own = joinPaths(prefixes, pathsOf(model, mount.path));
  const fits = own.some((pattern) => paths.some((path) => mayOverlap(pattern, mount.isPrefix, path)));
  if (seen.has(mount) || !fits || !takes(mount, verb) || !(mount.isPrefix || passesOn(model, mount))) return [];
  return mount.handlers.flatMap((handler) => {
    const inner = routersIn(model, handler);
    if (inner.length === 0) return [{ mount, handler }];
    const below = new Set([...seen, mount]);
    return inner.flatMap((each) => passedIn(model, each, verb, own, paths, below));
  });
}

/** A route that answers every request itself lets none in, whatever it reads. */
function passesOn(model: Model, { handlers, framework: { nextAt } }: Pick<Mounted, 'handlers' | 'framework'>): boolean {
  if (nextAt === undefined || handlers.length === 0) return false;
  const { functions, wrapped } = handlerAt(model, handlers.at(-1)!);
  const own = wrapped.length > 0 ? wrapped : functions;
  return (
    own.length === 0 || own.some(({ parameters }) => parameters.length > nextAt || parameters.at(-1)?.dotDotDotToken)
  );
}

function isOnSameApp(a: Mounted, b: Mounted): boolean {
  const isUntraced = a.sites.length === 0 || b.sites.length === 0;
  return a.framework === b.framework && (isUntraced || a.sites.some((site) => b.sites.includes(site)));
}

function mayPrecede({ call, framework }: Mounted, route: Mounted): boolean {
  const isBeside =
    call.getSourceFile() === route.call.getSourceFile() && enclosingFunction(call) === enclosingFunction(route.call);
  return !framework.runsInOrder || !isBeside || call.end < route.call.end;
}

function holdsApp(model: Model, handler: ts.Node, { sites }: Mounted): boolean {
  return model.flow.values(handler).some((value) => value.kind === 'external' && sites.includes(value.site!));
}

/** The mounts of the routers that an argument may be. */
function routersIn(model: Model, handler: ts.Node): Mounted[] {
  return allMounts(model).filter((mount) => holdsApp(model, handler, mount));
}

/** Where the app itself is called, or is handed to a package that may put middleware on it. */
export function handOvers(model: Model, { app, sites, framework }: Mounted): ts.Node[] {
  const uses = (app && bindingOf(rootOf(app))?.references) ?? [];
  const byName = uses.map(outermost).flatMap((use) => {
    const call = use.parent;
    // In `app[verb](path, handler)`, no mount is found.
    if (ts.isElementAccessExpression(call) && call.expression === use && ts.isCallExpression(call.parent)) {
      const handlers = call.parent.arguments;
      return handlers.length > 0 && passesOn(model, { handlers, framework }) ? [call.parent] : [];
    }
    if (!isInvocation(call) || allMounts(model).some((mount) => mount.call === call)) return [];
    if (call.expression === use) return [call];
    const isSeen = (value: Value): boolean =>
      value.kind !== 'external' || value.module === 'global' || isNeutralPackage(value);
    return model.flow.values(call.expression).every(isSeen) ? [] : [call];
  });
  const isOfApp = (value: Value): boolean =>
    value.kind === 'external' && sites.includes(value.site!) && /(?:\)|\.(?:fetch|handle|routing))$/.test(value.path);
  const forwards = forwardingCalls(model).filter((call) => model.flow.values(call.expression).some(isOfApp));
  return [...new Set([...byName, ...forwards.filter((call) => !onlyForwards(model, call))])];
}

/** The calls that may give a request to an app under any name: `handler(req, res)` and `app.fetch(request)`. */
function forwardingCalls(model: Model): ts.CallExpression[] {
  const mayForward = (call: ts.CallExpression): boolean => {
    if (/^(?:fetch|handle|routing)$/.test(calledName(call) ?? '')) return true;
    const [request, response] = call.arguments.map((each) => bindingOf(rootOf(each))?.declaration);
    const isBare = !ts.isPropertyAccessExpression(call.expression);
    return isBare && [request, response].every((each) => each && ts.isParameter(each));
  };
  return model.memo(forwardingCalls, () =>
    [...model.flow.files]
      .filter((file) => !model.sources.isTest(pathOf(file)) && /req|http/i.test(file.text))
      .flatMap((file) => indexOf(file).calls.filter(ts.isCallExpression).filter(mayForward)),
  );
}

/** Whether a call is all that a runtime's handler does, as in `fetch: (request, env) => app.fetch(request, env)`. */
function onlyForwards(model: Model, call: ts.CallExpression): boolean {
  const fn = enclosingFunction(call);
  if (!fn || model.flow.callersOf(fn).length > 0) return false;
  const [step, other] = ts.isBlock(fn.body!) ? fn.body.statements : [fn.body!];
  const whole = step && (ts.isReturnStatement(step) || ts.isExpressionStatement(step)) ? step.expression : step;
  const isOutermost = mountsOf(model, fn).mounts.every(
    ({ framework }) => framework.nextAt === undefined && framework.runsInOrder,
  );
  return !other && whole === outermostAwait(call) && isOutermost;
}
