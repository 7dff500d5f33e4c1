import { calledName, receiverOf } from '../../analysis/syntax/syntax.js';
import { type WebFramework, isMethodOf } from './framework.js';
import { ROUTER_METHODS, routerMount } from './router.js';

export const hono: WebFramework = {
  name: 'Hono',
  methods: new RegExp(`^(?:${ROUTER_METHODS}|on|route|mount)$`),
  mountAt(model, call) {
    if (!isMethodOf(model, call, /^(?:hono(?:\/(?:tiny|quick))?|@hono\/zod-openapi)$/, /^createMcpHonoApp\(\)/))
      return undefined;
    const [app, [first, ...rest]] = [receiverOf(call), call.arguments];
    if (/^(?:route|mount)$/.test(calledName(call)!)) return { app, path: first, isPrefix: true, handlers: rest };
    if (calledName(call) === 'on') return { app, path: rest[0], isPrefix: false, handlers: rest.slice(1) };
    return routerMount(model, call);
  },
  runsInOrder: true,
  nextAt: 1,
  neutralPackages: new RegExp(
    `^(?:hono/(?:${[
      'adapter|basic-auth|bearer-auth|body-limit|compress|context-storage|cookie|cors|csrf|etag|factory|ip-restriction',
      'jwk|jwt|logger|pretty-json|request-id|secure-headers|timeout|timing|trailing-slash',
    ].join('|')})|hono-rate-limiter|@hono/(?:clerk-auth|node-server)(?:/.*)?)$`,
  ),
  wrapsRequest: true,
};
