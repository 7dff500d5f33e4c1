import { type WebFramework, isMethodOf } from './framework.js';
import { ROUTER_METHODS, routerMount } from './router.js';

export const express: WebFramework = {
  name: 'Express',
  methods: new RegExp(`^(?:${ROUTER_METHODS})$`),
  mountAt: (model, call) =>
    isMethodOf(model, call, /^express$/, /^createMcpExpressApp\(\)/) ? routerMount(model, call) : undefined,
  runsInOrder: true,
  nextAt: 2,
  neutralPackages: new RegExp(
    `^(?:${[
      'express',
      'body-parser',
      'compression',
      'connect-timeout',
      'cookie-parser',
      'cookie-session',
      'cors',
      'express-(?:async-handler|basic-auth|bearer-token|ipfilter|jwt|oauth2-jwt-bearer|prom-bundle|rate-limit)',
      'express-(?:request-id|session|slow-down|winston)',
      'helmet',
      'morgan',
      'nocache',
      'passport',
      'pino-http',
      'request-ip',
      'response-time',
      'serve-(?:favicon|static)',
      '@clerk/express',
    ].join('|')})$`,
  ),
  wrapsRequest: false,
  postRoute: (app, path, middleware, handler) => `${app}.post(${[path, ...middleware, handler].join(', ')})`,
  nodeArguments: (request, response) => [request, response, `${request}.body`],
};
