import { type WebFramework, isMethodOf } from './framework.js';
import { ROUTER_METHODS, routerMount } from './router.js';

export const koa: WebFramework = {
  name: 'Koa',
  methods: new RegExp(`^(?:${ROUTER_METHODS})$`),
  mountAt: (model, call) =>
    isMethodOf(model, call, /^(?:koa|koa-router|@koa\/router)$/) ? routerMount(model, call) : undefined,
  runsInOrder: true,
  nextAt: 1,
  neutralPackages:
    /^(?:@koa\/(?:bodyparser|cors|router)|koa-(?:basic-auth|body|bodyparser|compress|helmet|jwt|logger|ratelimit|router|static))$/,
  wrapsRequest: true,
};
