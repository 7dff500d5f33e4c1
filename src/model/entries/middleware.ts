// Everything that a request passes on its way to a route.
import type { External, Value } from '../../analysis/flow/values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { enclosingFunction, isInvocation, outermost, rootOf } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { WEB_FRAMEWORKS } from '../frameworks/index.js';
import type { Model } from '../model.js';
import { type Mounted, allMounts, handlerAt, takes } from './mounts.js';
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
function passesOn(model: Model, { handlers, framework: { nextAt } }: Mounted): boolean {
  if (nextAt === undefined) return false;
  const { functions, wrapped } = handlerAt(model, handlers.at(-1)!);
  const own = wrapped.length > 0 ? wrapped : functions;
  return own.length === 0 || own.some(({ parameters }) => parameters.length > nextAt);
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
export function handOvers(model: Model, { app }: Mounted): ts.Node[] {
  const uses = (app && bindingOf(rootOf(app))?.references) ?? [];
  return uses.map(outermost).flatMap((use) => {
    const call = use.parent;
    if (!isInvocation(call) || allMounts(model).some((mount) => mount.call === call)) return [];
    if (call.expression === use) return [call];
    const isSeen = (value: Value): boolean =>
      value.kind !== 'external' || value.module === 'global' || isNeutralPackage(value);
    return model.flow.values(call.expression).every(isSeen) ? [] : [call];
  });
}
