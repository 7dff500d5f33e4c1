import { express } from './express.js';
import { fastify } from './fastify.js';
import { fetchHandlers } from './fetch.js';
import type { WebFramework } from './framework.js';
import { hono } from './hono.js';
import { koa } from './koa.js';
import { nodeHttp } from './node-http.js';

export const WEB_FRAMEWORKS: readonly WebFramework[] = [express, fastify, hono, koa, nodeHttp, fetchHandlers];
