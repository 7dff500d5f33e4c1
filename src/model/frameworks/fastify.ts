import { isExternal } from '../../analysis/flow/values.js';
import { calledName, nameOf, receiverOf, unwrap, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { type Mount, type WebFramework, isMethodOf } from './framework.js';

const HOOKS = /^(?:onRequest|preParsing|preValidation|preHandler)$/;

export const fastify: WebFramework = {
  name: 'Fastify',
  methods: /^(?:all|get|post|put|patch|delete|route|addHook|register|use)$/,
  // Plug-ins get an instance that cannot be traced to its parent, so no mount names an app, and every hook counts.
  mountAt(model, call) {
    if (!isMethodOf(model, call, /^fastify$/, /^createMcpFastifyApp\(\)/) || !receiverOf(call)) return undefined;
    const name = calledName(call)!;
    const [first, ...rest] = call.arguments;
    if (!first) return undefined;
    if (name === 'use') return { isPrefix: true, handlers: [call.arguments.at(-1)!] };
    if (name === 'addHook') {
      const events = model.flow.strings(first);
      return events.length === 0 || events.some((event) => HOOKS.test(event))
        ? { isPrefix: true, handlers: rest }
        : undefined;
    }
    if (name === 'register')
      return isOwnPlugin(model, first) ? undefined : { isPrefix: true, handlers: [first], options: rest[0] };
    if (name === 'route') return routeOf(model, first);
    const handlers = rest.flatMap((each) => (ts.isObjectLiteralExpression(each) ? handlersIn(model, each) : [each]));
    const verbs = name === 'all' ? undefined : [name.toUpperCase()];
    return handlers.length > 0 ? { path: first, isPrefix: false, verbs, handlers } : undefined;
  },
  runsInOrder: false,
  neutralPackages:
    /^@fastify\/(?:basic-auth|bearer-auth|compress|cookie|cors|formbody|helmet|jwt|middie|multipart|rate-limit|sensible|static|swagger(?:-ui)?|websocket)$/,
  wrapsRequest: true,
};

/** The project's own plug-ins add their hooks with calls that are mounts themselves. */
function isOwnPlugin(model: Model, plugin: ts.Node): boolean {
  return model.flow
    .values(plugin)
    .some((value) => value.kind === 'function' || (value.kind === 'external' && value.module === 'fastify-plugin'));
}

function routeOf(model: Model, options: ts.Node): Mount {
  const literal = unwrap(options);
  if (!ts.isObjectLiteralExpression(literal)) return { isPrefix: true, handlers: [options] };
  const [path, method] = [/^(?:url|path)$/, /^method$/].map((name) =>
    literal.properties.filter((each) => name.test(nameOf(each) ?? '')).map(valueOfProperty),
  ) as [ts.Node[], ts.Node[]];
  const verbs = method.flatMap((each) => model.flow.strings(each));
  return {
    path: path[0],
    isPrefix: false,
    verbs: verbs.length > 0 ? verbs : undefined,
    handlers: handlersIn(model, literal),
  };
}

function handlersIn(model: Model, { properties }: ts.ObjectLiteralExpression): ts.Node[] {
  const named = (name: RegExp): ts.Node[] =>
    properties.filter((each) => name.test(nameOf(each) ?? '')).map(valueOfProperty);
  // A spread may hold hooks, and a schema refuses a body by its method.
  const unread = properties.filter(ts.isSpreadAssignment).map(({ expression }) => expression);
  return [
    ...unread,
    ...named(/^schema$/),
    ...named(HOOKS).flatMap((each) => decorated(model, each)),
    ...named(/^handler$/),
  ];
}

/** `app.authenticate` stands for what `app.decorate('authenticate', …)` was given. */
function decorated(model: Model, hook: ts.Node): ts.Node[] {
  const node = unwrap(hook);
  if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap((each) => decorated(model, each));
  if (!ts.isPropertyAccessExpression(node) || model.flow.functions(node).length > 0) return [hook];
  const given = model
    .callsNamed(/^decorate$/)
    .flatMap(({ arguments: [name, value] = [] }) =>
      name && value && model.flow.strings(name).includes(node.name.text) ? [value] : [],
    );
  const isOfApp = model.flow.values(node.expression).every((each) => isExternal(each, 'fastify', /./));
  return isOfApp && given.length > 0 ? given : [hook];
}
