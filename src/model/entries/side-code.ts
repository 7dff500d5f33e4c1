// Code that sees a route's requests, though it is not mounted on the way to the route.
import type { Value } from '../../analysis/flow/values.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { type FunctionNode, calledName, pathOf, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { fastify } from '../frameworks/fastify.js';
import type { Model } from '../model.js';
import type { Passed } from './middleware.js';
import { allMounts, handlerAt, takes } from './mounts.js';
import { isOnlyLogged } from './quiet.js';
import { RequestUses } from './request-uses.js';

const HTTP_SERVER = /(?:^|\.)(?:(?:create\w*Server|Server|listen|serve)\(\)|server)(?:\.|$)/;

/** The other `request` listeners of HTTP servers. Each gets every request, and may answer it first. */
export function requestListeners(model: Model, passed: Passed[]): ts.Node[] {
  const isServer = (value: Value): boolean => value.kind === 'external' && HTTP_SERVER.test(value.path);
  return callsOf(model, /^(?:on|once|addListener|prepend(?:Once)?Listener)$/).flatMap((call) => {
    const [receiver, [event, listener]] = [receiverOf(call), call.arguments];
    if (!receiver || !event || !listener || !model.flow.strings(event).includes('request')) return [];
    if (passed.some(({ mount }) => mount.call === call)) return [];
    const owners = model.flow.values(receiver);
    // A browser's page has this event too, without a response.
    const mayAnswer = model.flow.functions(listener).some((fn) => parametersOf(fn).length > 1);
    return owners.some(isServer) || mayAnswer || (owners.length === 0 && calledName(call) !== 'on') ? [listener] : [];
  });
}

/** The methods and getters that Fastify's requests and replies are given, and what may add code that cannot be read. */
export function fastifyExtensions(model: Model, passed: Passed[]): { methods: FunctionNode[]; unread: ts.Node[] } {
  if (!passed.some(({ mount }) => mount.framework === fastify)) return { methods: [], unread: [] };
  const given = callsOf(model, /^decorate(?:Request|Reply)$/).flatMap((call) => call.arguments[1] ?? []);
  const valuesOf = (node: ts.Node): Value[] => [...model.flow.values(node), ...model.flow.members(node, 'getter')];
  // A package's function could read `this`. What a package has made, such as a client, is data.
  const isForeign = (value: Value): boolean =>
    value.kind === 'external' && value.module !== 'global' && !value.path.includes('(');
  // An `onRoute` hook may give any route more hooks, or another handler.
  const routeHooks = callsOf(model, /^addHook$/).filter(({ arguments: [event, hook] }) => {
    if (!event || !hook) return false;
    const events = model.flow.strings(event);
    return (events.length === 0 || events.includes('onRoute')) && !onlyLogsArguments(model, hook);
  });
  return {
    methods: given.flatMap(valuesOf).flatMap((value) => (value.kind === 'function' ? [value.node] : [])),
    unread: [...routeHooks, ...given.filter((each) => valuesOf(each).some(isForeign))],
  };
}

/** Middleware on any path may send a request on to the route, after checks of its own. */
export function pathRewrites(model: Model, passed: Passed[], verbs: string[]): ts.Node[] {
  if (!model.hasCode(/\b(?:url|path)(?:['"]\])?\s*[+|&?]*=(?![=>])/)) return [];
  const mounts = allMounts(model).filter(
    (each) =>
      each.framework.nextAt !== undefined &&
      verbs.some((verb) => takes(each, verb)) &&
      passed.some(({ mount }) => mount.framework === each.framework),
  );
  const handlers = mounts.flatMap((mount) => mount.handlers.map((each) => handlerAt(model, each)));
  const uses = new RequestUses(model, { skipped: [], wrapped: [] });
  for (const fn of handlers.flatMap(({ functions, wrapped }) => [...functions, ...wrapped]))
    uses.bind(parametersOf(fn)[0], 'request');
  return uses.rewrites;
}

function onlyLogsArguments(model: Model, callback: ts.Node): boolean {
  const { functions, externals, isUnknown } = handlerAt(model, callback);
  const isLogged = (name: ts.BindingName): boolean =>
    ts.isIdentifier(name)
      ? (bindingOf(name)?.references.every((use) => isOnlyLogged(model, use)) ?? false)
      : name.elements.every((each) => !ts.isBindingElement(each) || isLogged(each.name));
  return (
    !isUnknown &&
    externals.length === 0 &&
    functions.every((fn) => parametersOf(fn).every(({ name }) => isLogged(name)))
  );
}

function callsOf(model: Model, name: RegExp): ts.CallExpression[] {
  return model
    .callsNamed(name)
    .filter(ts.isCallExpression)
    .filter((call) => !model.sources.isTest(pathOf(call)));
}
