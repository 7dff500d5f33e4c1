// Ordinary servers are rewritten, and the same servers with a check that tells the eras apart are not.
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { BUILD, IMPORTS, PLUMBING, projectOf, withSessions, withSharedServer, withStream } from './helpers/routes.js';

const DEPENDENCIES = { express: '^5.1.0', koa: '^3.0.0', fastify: '^5.6.0', hono: '^4.9.0' };
const SESSIONLESS = `
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await build().connect(transport);`;
const WEB = `import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
${IMPORTS}${BUILD}`;
const WEB_ROUTE = `
  const transport = new WebStandardStreamableHTTPServerTransport();
  await build().connect(transport);`;

/** Each takes a condition on the request's body, which it puts into the check that stands before its route. */
const SERVERS = {
  'cors, logging, a rate limit and bearer tokens': (test) =>
    withSessions({
      head: `import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import cors from 'cors';
import rateLimit from 'express-rate-limit';
import jwt from 'jsonwebtoken';
import morgan from 'morgan';`,
      before: `app.use(morgan('tiny'), cors({ origin: (origin, done) => done(null, true), exposedHeaders: ['Mcp-Session-Id'] }));
app.use((req, res, next) => {
  const sessionId = req.headers['mcp-session-id'] ?? 'none';
  res.on('finish', () => console.error(\`\${req.body?.method} \${sessionId}\`, res.statusCode));
  next();
});
app.use(rateLimit({ limit: 100, skip: (req) => ${test('req.body')} }));
app.use('/mcp', requireBearerAuth({ verifier: { verifyAccessToken: async (token) => jwt.verify(token, 'k') } }));
app.use(express.json({ verify: (req, res, bytes) => { req.rawBody = bytes; } }));
app.use((req, res, next) => {
  console.error(req.body?.id, req.headers, { headers: req.headers });
  const { id = null } = req.body ?? {};
  return req.headers.authorization ? next() : res.status(401).json({ jsonrpc: '2.0', id, error: {} });
});
app.post('/hooks', (req, res) => res.json(req.body.method));`,
    }),
  'a router, a list of middleware and a wrapper that other routes use too': (test) => ({
    'index.js': `import express from 'express';
import { router } from './routes.js';
const needsKey = (key) => (req, res, next) => (${test('req.body')} || req.get('x-key') === key ? next() : res.sendStatus(401));
const chain = [express.json()];
chain.push(needsKey('k'));
const app = express();
app.use('/admin', (req, res, next) => (req.body.method ? next() : res.end()));
app.use('/api', ...chain, router);
app.listen(3000);`,
    'routes.js': `${IMPORTS}${BUILD}
const caught = (handler) => (req, res, next) => handler(req, res).catch(next);
export const router = express.Router();
router.post('/notes', caught(async (req, res) => res.json(req.body.method)));
router.post('/mcp', caught(async (req, res) => {${SESSIONLESS}
  await transport.handleRequest(req, res, req.body);
}));`,
  }),
  'a class that parts old sessions from new ones': (test) => `${IMPORTS}${BUILD}
class Gateway {
  sessions = new Map();
  idOf(req) {
    const id = req.headers['mcp-session-id'];
    return Array.isArray(id) ? id[0] : id;
  }
  async post(req, res) {
    const id = this.idOf(req);
    if (!(${test('req.body')}) && !req.get('x-key')) return this.fail(res, 401);
    try {
      if (id) return await this.resume(id, req, res);
      if (!opens(req.body)) return this.fail(res, 400);
      await this.open(req, res);
    } catch (error) {
      console.error(error);
      if (!res.headersSent) this.fail(res, 500);
    }
  }
  async resume(id, req, res) {
    const session = this.sessions.get(id);
    if (!session) return this.fail(res, 404);
    session.lastSeen = Date.now();
    session.timer.refresh();
    await session.transport.handleRequest(req, res, req.body);
  }
  async open(req, res) {
    const server = build(req.get('x-team'));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => \`s-\${randomUUID()}\`,
      onsessioninitialized: (id) => {
        const timer = setTimeout(() => transport.close(), 60_000).unref();
        this.sessions.set(id, { transport, server, timer, lastSeen: Date.now() });
      },
    });
    transport.onclose = () => this.drop(transport.sessionId);
    await server.connect(transport);
    await transport.handleRequest(req, res, req.body);
  }
  drop(id) {
    const session = id && this.sessions.get(id);
    if (!session) return;
    clearTimeout(session.timer);
    this.sessions.delete(id);
    session.server.close().catch(() => {});
  }
  fail(res, status) {
    res.status(status).json({ jsonrpc: '2.0', id: null, error: { code: -32000, message: 'No' } });
  }
}
function opens(body) {
  return Array.isArray(body) ? body.some((each) => each?.method === 'initialize') : body?.method === 'initialize';
}
const gateway = new Gateway();
express().use(express.json()).post('/mcp', gateway.post.bind(gateway)).listen(3000);`,
  'a server that is written out in the route, with an event store': (test) =>
    withSessions({
      head: "import { InMemoryEventStore } from './events.js';",
      top: `if (!(${test('req.body')}) && !req.get('x-key')) return res.status(401).end();`,
      opening: 'const eventStore = new InMemoryEventStore();',
      options: 'eventStore,',
      connect: `const server = new McpServer({ name: 'teams', version: '1.0.0' });
    for (const name of ['a', 'b']) server.registerTool(name, {}, () => ({ content: [] }));
    await server.connect(transport);`,
    }),
  'node:http with its own reading of the body': (test) => `import http from 'node:http';
${IMPORTS}${BUILD}
function read(req) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    req.on('data', (chunk) => chunks.push(chunk));
    req.on('end', () => resolve(JSON.parse(Buffer.concat(chunks).toString())));
    req.on('error', reject);
  });
}
http.createServer(async (req, res) => {
  if (req.url === '/token') {
    const form = await read(req);
    return res.end(form.method);
  }
  const body = req.method === 'POST' ? await read(req) : undefined;
  if (!(${test('body')}) && !req.headers['x-key']) return res.writeHead(401).end(JSON.stringify({ id: body?.id }));
  ${SESSIONLESS}
  await transport.handleRequest(req, res, body);
}).listen(3000);`,
  Koa: (test) => `import Router from '@koa/router';
import Koa from 'koa';
import bodyParser from 'koa-bodyparser';
${IMPORTS}${BUILD}
const router = new Router();
router.post('/mcp', async (ctx) => {${SESSIONLESS}
  ctx.respond = false;
  await transport.handleRequest(ctx.req, ctx.res, ctx.request.body);
});
const app = new Koa();
app.use(bodyParser());
app.use(async (ctx, next) => {
  if (!(${test('ctx.request.body')}) && !ctx.get('x-key')) ctx.throw(401);
  await next();
});
app.use(router.routes()).listen(3000);`,
  'a Fastify plug-in': (test) => `import Fastify from 'fastify';
${IMPORTS}${BUILD}
const app = Fastify();
app.decorateRequest('user', null);
app.decorateRequest('key', function () { return this.headers['x-key']; });
app.addHook('onRoute', (route) => console.error(route.url));
app.server.on('request', (req) => console.error(req.url));
app.register(async (instance) => {
  instance.post('/mcp', async (request, reply) => {${SESSIONLESS}
    await transport.handleRequest(request.raw, reply.raw, request.body);
  });
});
app.addHook('preHandler', async ({ body, headers }, reply) => {
  if (!(${test('body')}) && !headers['x-key']) return reply.code(401).send();
});
await app.listen({ port: 3000 });`,
  'a Hono app inside another': (test) => `import { Hono } from 'hono';
import { cors } from 'hono/cors';
${WEB}
const mcp = new Hono().all('/', async (c) => {${WEB_ROUTE}
  return transport.handleRequest(c.req.raw);
});
const app = new Hono();
app.use('*', cors(), async (c, next) => (${test('(await c.req.json())')} || c.req.header('x-key') ? next() : c.text('No', 401)));
app.route('/mcp', mcp);
export default app;`,
  'a fetch handler': (test) => `${WEB}
export default {
  async fetch(request) {
    if (!(${test('(await request.clone().json())')}) && !request.headers.get('x-key')) return new Response(null, { status: 401 });
    ${WEB_ROUTE}
    const response = await transport.handleRequest(request);
    response.headers.set('access-control-allow-origin', '*');
    return response;
  },
};`,
  'a hook that Fastify is decorated with': (test) => `import Fastify from 'fastify';
${IMPORTS}${BUILD}
const app = Fastify();
app.decorate('authenticate', async ({ body, headers }, reply) => {
  if (!(${test('body')}) && !headers['x-key']) return reply.code(401).send();
});
app.post('/mcp', { preHandler: [app.authenticate] }, async (request, reply) => {${SESSIONLESS}
  await transport.handleRequest(request.raw, reply.raw, request.body);
});
await app.listen({ port: 3000 });`,
  'a Hono app that another mounts, behind a handler that only forwards': (test) => `import { Hono } from 'hono';
${WEB}
const mcp = new Hono().all('/', async (c) => {${WEB_ROUTE}
  return transport.handleRequest(c.req.raw);
});
const app = new Hono();
app.use(async (c, next) => (${test('(await c.req.json())')} || c.req.header('x-key') ? next() : c.text('No', 401)));
app.mount('/mcp', mcp.fetch);
export default { fetch: (request, env) => app.fetch(request, env) };`,
  'middleware with a fourth parameter': (test) =>
    withSessions({
      head: `function guard(req, res, next, name = 'x-key') { ${test('req.body')} || req.get(name) ? next() : res.sendStatus(401); }`,
      before: 'app.use(guard);',
    }),
  'middleware with a bound parameter': (test) =>
    withSessions({
      head: `function guard(name, req, res, next) { ${test('req.body')} || req.get(name) ? next() : res.sendStatus(401); }`,
      before: "app.use(guard.bind(null, 'x-key'));",
    }),
  'an error handler that lets a request go on': (test) =>
    withSessions({ before: `app.use((error, req, res, next) => (${test('req.body')} ? next() : next(error)));` }),
  'a wrapper that passes on its arguments': (test) =>
    withSessions({
      head: 'const caught = (fn) => function () { return fn.apply(this, arguments); };',
      before: `app.use(caught((req, res, next) => (${test('req.body')} || req.get('x-key') ? next() : res.sendStatus(401))));`,
    }),
  'a Passport strategy': (test) =>
    withSessions({
      head: `import passport from 'passport';
import { Strategy } from 'passport-custom';
passport.use('key', new Strategy((req, done) => { if (${test('req.body')}) return done(null, {}); done(null, req.get('x-key')); }));`,
      before: "app.use(passport.authenticate('key'));",
    }),
  'exceptions to a token check': (test) =>
    withSessions({
      head: "import { expressjwt } from 'express-jwt';",
      before: `app.use(expressjwt({ secret: 'k' }).unless({ custom: (req) => ${test('req.body')} }));`,
    }),
  'HTTP+SSE': (test) =>
    withStream({
      before: `const check = (req, res, next) => (${test('req.body')} ? next() : needsKey(req, res, next));
app.use((req, res, next) => (req.path === '/health' ? res.end() : next()));
app.use('/messages', check);`,
    }),
};

async function stopsIn(files) {
  const all = {
    'events.js': 'export class InMemoryEventStore {}',
    ...(typeof files === 'string' ? { 'index.js': files } : files),
  };
  const { findings, serves } = await plan({ cwd: projectOf(all, DEPENDENCIES), stateless: true });
  return { serves, stops: findings.filter(({ severity }) => severity === 'blocker').map(({ message }) => message) };
}

describe.each(Object.entries(SERVERS))('%s', (_name, serverWith) => {
  test('is rewritten', async () => {
    expect(await stopsIn(serverWith(() => 'process.env.OPEN'))).toEqual({
      serves: ['2025-11-25', '2026-07-28'],
      stops: [],
    });
  });

  test('is not, if its check looks at the method', async () => {
    const { serves, stops } = await stopsIn(serverWith((body) => `${body}?.method !== 'initialize'`));
    expect(serves).toEqual(['2025-11-25']);
    expect(stops[0]).toContain('method');
  });
});

const OPENING_CHECK = "if (!req.headers['mcp-session-id'] && !req.headers['x-key']) return res.writeHead(401).end();";
const streamAt = (path, before) => withStream({ before }).replace("'/sse'", `'${path}'`);
const withFastify = (before) => `import Fastify from 'fastify';
${IMPORTS}${BUILD}
const app = Fastify();
${before}
app.post('/mcp', async (request, reply) => {${SESSIONLESS}
  await transport.handleRequest(request.raw, reply.raw, request.body);
});`;
const withBranches = (opens) => `${IMPORTS}${BUILD}
const transports = {};
express().use(express.json()).post('/mcp', async (req, res) => {
  const id = req.headers['mcp-session-id'];
  if (id && transports[id]) {
    await transports[id].handleRequest(req, res, req.body);
    return;
  }
  if (!id && ${opens}) {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomUUID(),
      onsessioninitialized: (given) => { transports[given] = transport; },
    });
    await build().connect(transport);
    await transport.handleRequest(req, res, req.body);
    return;
  }
  res.status(400).json({ error: 'No session' });
});`;
const MAY_SET_USER = "app.use((req, res, next) => { if (req.get('x-key')) req.user = { id: 1 }; next(); });";
const keyIf = (test) =>
  `app.use((req, res, next) => { if (${test} && !req.get('x-key')) return res.sendStatus(401); next(); });`;

test.each([
  [
    'a hook that onRoute adds',
    withFastify(
      "app.addHook('onRoute', (route) => { route.preHandler = async (req) => { if (req.body.method === 'initialize') throw new Error('No'); }; });",
    ),
    'onRoute',
  ],
  ...[
    "function () { return this.body.method === 'initialize'; }",
    "{ getter() { return this.body.method === 'initialize'; } }",
  ].map((value) => [
    `a request that is decorated with ${value}`,
    withFastify(`app.decorateRequest('opens', ${value});`),
    'MCP method',
  ]),
  ...['on', 'addListener', 'prependListener', 'prependOnceListener'].map((method) => [
    `a check that the HTTP server is given with ${method}`,
    withSessions({}).replace(
      /app\.listen.*/,
      `const listener = app.listen(3000);\nlistener.${method}('request', (req, res) => { ${OPENING_CHECK} });`,
    ),
    'depends on the session',
  ]),
  [
    "a check of the bytes in a parser's options",
    withSessions({
      before:
        "app.use(express.json({ verify(req, res, bytes) { if (bytes.includes('initialize')) throw new Error('No'); } }));",
    }),
    'bytes.includes',
  ],
  [
    "a package's function in a parser's options",
    withSessions({ head: "import { verify } from 'company-login';", before: 'app.use(express.json({ verify }));' }),
    'cannot be read',
  ],
  [
    'middleware on another path that assigns the URL',
    withSessions({ before: `app.post('/v1', (req, res, next) => { ${OPENING_CHECK} req.url = '/mcp'; next(); });` }),
    'changes the path',
  ],
  [
    'a transport that is filed under a key of the client',
    withSessions({ made: "transports.set(`team-${req.get('x-team')}`, transport);" }),
    'x-team',
  ],
  ['a key that the opening branch wants', withBranches("isInitializeRequest(req.body) && req.get('x-key')"), 'x-key'],
  ...[
    { opening: 'const { id } = req.user;' },
    { opening: 'const user = req.user; console.error(user.id);' },
    { opening: 'note(req);', head: 'function note({ user }) { console.error(user.id); }' },
    { opening: "const owner = users.get(req.get('x-key')).name;", head: 'const users = new Map();' },
    { opening: "const origin = new URL(req.get('origin'));" },
    { made: 'transports.set(randomUUID(), { transport, user: req.user.id });' },
    { top: "if (req.body.method === 'initialize') console.error(req.user.id);" },
  ].map((parts) => [
    `a TypeError for a stranger in ${parts.opening ?? parts.made ?? parts.top}`,
    withSessions({ before: MAY_SET_USER, ...parts }),
    parts.head?.includes('users') ? 'users.get' : 'may be missing',
  ]),
  ...["if (req.body.method === 'initialize')", "req.body.method === 'initialize' &&"].map((test) => [
    `a TypeError for a stranger in middleware, after ${test}`,
    withSessions({
      before: `${MAY_SET_USER} app.use((req, res, next) => { ${test} console.error(req.user.id); next(); });`,
    }),
    'MCP method',
  ]),
  [
    'a session id that a schema gives',
    withSessions({
      head: "import { HEADERS } from 'company-schemas';",
      top: "const id = HEADERS.parse(req.headers)['mcp-session-id']; console.error('in');",
    }).replace("get(req.get('mcp-session-id'))", 'get(id)'),
    'HEADERS.parse',
  ],
  ...[
    "typeof req.get('mcp-session-id') !== 'string'",
    "req.get('mcp-session-id') === undefined",
    '!idOf(req)',
    "users[req.get('x-key')]?.jsonrpc !== '2.0'",
  ].map((test) => [
    `a refusal of a new client if ${test}`,
    withSessions({
      head: "const users = {}; function idOf(req) { const id = req.get('mcp-session-id'); if (id) return id; return null; }",
      opening: `if (${test}) return res.sendStatus(401);`,
    }),
    test,
  ]),
  [
    'a stream that admits one client',
    withStream({ before: 'let last;' }).replace(
      'const transport = new SSE',
      'if (last) return res.sendStatus(409);\n  const transport = last = new SSE',
    ),
    'if (last)',
  ],
  ...[
    'if (transports.size > 0)',
    'if ([...transports.values()].length === 5)',
    'const first = transports.values().next().value; const isFull = Boolean(first); if (isFull)',
    '// mcp-stateless-neutral\nif (!req.get("x-key"))',
  ].map((test) => [`a refusal with ${test}`, withSessions({ opening: `${test} return res.sendStatus(503);` }), 'if (']),
  [
    'a line that goes to a file as well as to the console',
    withSessions({
      head: "import { appendFileSync } from 'node:fs';",
      opening: "const line = String(req.ip); appendFileSync('bill.txt', line); console.error(line);",
    }),
    'appendFileSync',
  ],
  ...[
    'streams.delete(transport.sessionId);',
    'app.locals.user = undefined; if (process.env.STAY) return; process.exit(0);',
    "(await import('node:fs')).writeFileSync('notes.json', '[]'); process.exit(0);",
  ].map((onclose) => [`a shared server that closes with ${onclose}`, withSharedServer(onclose), 'server.onclose']),
  [
    "a timer of the factory's that only the session's onclose stops",
    withSessions({
      connect: `const server = build();
    server.server.onclose = () => { transports.delete(transport.sessionId); clearInterval(server.timer); };
    await server.connect(transport);`,
    }).replace('  return server;', 'server.timer = setInterval(() => {}, 1000); return server;'),
    'one more timer',
  ],
  [
    'a shared server whose exit saves data',
    `import { writeFileSync } from 'node:fs';
process.on('exit', () => writeFileSync('notes.json', '[]'));
${withSharedServer('process.exit(0);')}`,
    'server.onclose',
  ],
  [
    'a deadline for each request',
    withSessions({}).replace(
      'await transport.handleRequest',
      "const late = setTimeout(() => transport.close(), 9000); res.on('close', () => clearTimeout(late)); $&",
    ),
    'clearTimeout(late)',
  ],
  ...['idle.refresh()', 'clearTimeout(idle)'].map((call) => [
    `${call} on a timer of the process`,
    withSessions({ before: 'const idle = setTimeout(() => process.exit(0), 9000);', opening: `${call};` }),
    call,
  ]),
  ...[
    'if (transports.size === 0) process.exit(0);',
    'if (count() === 0) return; app.locals.polls++;',
    'const { size } = transports; size || process.exit(0);',
    'let isIdle = true; for (const each of transports) isIdle = false; if (isIdle) process.exit(0);',
    'if (Date.now() - Math.max(...seen.values()) > 9000) process.exit(0);',
  ].map((tick) => [
    `a timer that runs ${tick}`,
    withSessions({
      before: `const seen = new Map(); const count = () => transports.size; setInterval(() => { ${tick} }, 1000);`,
    }).replace('transports.set(id, transport),', '{ transports.set(id, transport); seen.set(id, Date.now()); },'),
    'which sessions there are',
  ]),
  [
    'a timer that asks whether the one stream is there',
    withStream({ before: 'let current; setInterval(() => { if (!current) process.exit(0); }, 1000);' })
      .replace('streams.set(transport.sessionId, transport)', 'current = transport')
      .replace('streams.get(req.query.sessionId)', 'current'),
    'which sessions there are',
  ],
  ...["flags.set('ready', true)", "flags.delete('config')", 'flags[key] = true'].map((store) => [
    `${store} in the session code`,
    withSessions({ before: 'const flags = new Map();', opening: `const key = 'ready'; ${store};` }),
    store,
  ]),
  [
    'a lock that is released when any session closes',
    withSessions({
      before: 'const locks = new Map();',
      made: "transport.onclose = () => { transports.delete(transport.sessionId); locks.delete('db'); };",
    }),
    "locks.delete('db')",
  ],
  [
    'a limit on streams that counts a copy of their table',
    withStream({}).replace(
      '  const transport = new SSE',
      'const live = Array.from(streams.values()); if (live.length > 0) return res.sendStatus(429);\n$&',
    ),
    'if (live.length',
  ],
  ...[
    "if (req.query.sessionId !== 'secret') return res.sendStatus(401);",
    "const { sessionId } = req.query; const key = 'secret'; if (key != sessionId?.trim()) return res.sendStatus(401);",
    "switch (req.query.sessionId) { case 'secret': break; default: return res.sendStatus(401); }",
  ].map((check) => [
    `a session id that is a password: ${check}`,
    withSessions({}).replace('  if (!transport) {', `if (transport) { ${check} }\n$&`),
    'is a check inside the session code',
  ]),
  ['a check of the JSON-RPC id', withSessions({ before: keyIf('req.body.id === 0') }), 'MCP method or body'],
  ...['req.headers', '{ ...req.headers }'].map((headers) => [
    `a schema that is given ${headers}`,
    withSessions({
      head: "import { z } from 'zod';\nconst inSession = z.object({ 'mcp-session-id': z.string() });",
      before: keyIf(`!inSession.safeParse(${headers}).success`),
    }),
    'safeParse',
  ]),
  ...[
    "req.headers.accept === 'text/event-stream'",
    "req.get('Accept')?.includes('stream')",
    "!req.accepts('json')",
    "parseurl(req).pathname === '/sse'",
  ].map((test) => [
    `a stream with a check if ${test}`,
    `import parseurl from 'parseurl';\n${withStream({ before: keyIf(test) })}`,
    'may not cover a new POST route',
  ]),
  [
    'a header name that is lower-cased',
    withSessions({
      head: "const ID = 'Mcp-Session-Id';",
      before: 'app.use((req, res, next) => (req.headers[ID.toLowerCase()] ? next() : res.end()));',
    }),
    'depends on the session',
  ],
  [
    'middleware that is mounted in a loop over verbs',
    withSessions({
      before: `for (const verb of ['get', 'post']) app[verb]('/mcp', (req, res, next) => { ${OPENING_CHECK} next(); });`,
    }),
    'app[verb]',
  ],
  [
    'a route that takes a rest parameter and passes on',
    withSessions({
      before: `app.post('/mcp', (...all) => { const [req, res, next] = all; ${OPENING_CHECK} next(); });`,
    }),
    'session',
  ],
  [
    'a check in another file, which calls the app',
    {
      'app.js': withSessions({}).replace(/app\.listen.*/, 'export default app;'),
      'index.js': `import http from 'node:http';
import app from './app.js';
http.createServer((req, res) => { ${OPENING_CHECK} app(req, res); }).listen(3000);`,
    },
    'app(req, res)',
  ],
  [
    'a check in a fetch handler around a Hono app',
    `import { Hono } from 'hono';
${WEB}
const app = new Hono().all('/mcp', async (c) => {${WEB_ROUTE}
  return transport.handleRequest(c.req.raw);
});
export default { fetch: (request) => (request.headers.has('mcp-protocol-version') ? app.fetch(request) : Response.error()) };`,
    'app.fetch(request)',
  ],
  [
    'a stream whose path ends in a parameter',
    streamAt('/sse/:key', "app.param('key', (req, res, next, key) => (key === 'k' ? next() : res.end()));"),
    'no POST /mcp',
  ],
  ['a stream whose path ends in a key', streamAt('/sse/9f8a7c6d5e4b'), 'no POST /mcp'],
  [
    'a stream with a check that a setting turns on',
    withStream({ before: "if (process.env.KEY) app.use('/sse', needsKey);" }),
    'no POST /mcp',
  ],
  [
    'a stream whose own middleware comes before that of all routes',
    withStream({
      before: "app.use('/sse', needsKey);\napp.use((req, res, next) => (req.banned ? res.end() : next()));",
    }),
    'no POST /mcp',
  ],
  [
    'a stream with a token check that leaves out POST',
    `import { expressjwt } from 'express-jwt';
${withStream({ before: "app.use(expressjwt({ secret: 'k' }).unless({ method: 'POST' }));" })}`,
    'unless',
  ],
  [
    'a factory that adds to a list, and stops only a timer when it closes',
    withSessions({ head: 'const visits = [];' }).replace(
      '  return server;',
      'visits.push(team); const timer = setInterval(() => {}, 1000); server.server.onclose = () => clearInterval(timer); return server;',
    ),
    'visits.push(team)',
  ],
  [
    'a tool that changes an object of the first request',
    withSessions({ connect: 'const user = req.user; await build(user).connect(transport);' }).replace(
      'String(team)',
      'String(team.calls++)',
    ),
    'under another name',
  ],
])('%s is not rewritten', async (_name, files, quoted) => {
  const { serves, stops } = await stopsIn(files);
  expect(serves).toEqual(['2025-11-25']);
  expect(stops).toContainEqual(expect.stringContaining(quoted));
});

test.each([
  ['a refusal below branches that return', withBranches('isInitializeRequest(req.body)')],
  ['a test of the JSON-RPC version', withBranches("req.body?.method === 'initialize' && req.body?.jsonrpc === '2.0'")],
  ...[
    {
      before: MAY_SET_USER,
      opening: 'console.error(req.user?.id, req.body.params.clientInfo.name, req.headers.host);',
    },
    { before: MAY_SET_USER, opening: 'if (req.user) console.error(req.user.id);' },
    { before: MAY_SET_USER, top: 'if (!req.user) return res.sendStatus(401);', opening: 'console.error(req.user.id);' },
    {
      before: MAY_SET_USER,
      opening: 'console.error(req.user.id);',
      connect: 'await build(req.user.id).connect(transport);',
    },
    {
      before:
        "app.use((req, res, next) => { if (!req.get('x-key')) return res.end(); req.user = { id: 1 }; next(); });",
      opening: 'console.error(req.user.id);',
    },
    {
      head: "import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';",
      before: 'app.use(requireBearerAuth({ verifier: {} }));',
      opening: 'console.error(req.auth.clientId);',
    },
  ].map((parts, index) => [`a log that fails for nobody who gets in, form ${index + 1}`, withSessions(parts)]),
  ...Object.entries(PLUMBING),
  ['an app with a route that has no handler', withSessions({ before: "app.post('/mcp');" })],
  [
    'a transport that is filed under a random key until it has an id',
    withSessions({
      head: "import { randomBytes } from 'node:crypto';",
      opening: "const key = `pending-${randomBytes(8).toString('hex')}`;",
      made: 'transports.set(key, transport); transport.onclose = () => transports.delete(key);',
    }),
  ],
  [
    'a log of the session id, on a console that also keeps its lines',
    withSessions({
      head: 'const lines = []; const { log } = console; console.log = (line) => { lines.push(line); log(line); };',
      top: "console.log(req.get('mcp-session-id')); if (!req.get('x-key')) return res.sendStatus(401);",
    }),
  ],
])('%s is rewritten', async (_name, files) => {
  expect(await stopsIn(files)).toEqual({ serves: ['2025-11-25', '2026-07-28'], stops: [] });
});

test('two settings that are spread into the transport get a constant each', async () => {
  const options =
    '...(hosts.length > 0 && { allowedHosts: hosts }), ...(hosts.length > 1 && { allowedOrigins: hosts }),';
  const source = `${IMPORTS}${BUILD}
const hosts = process.argv.slice(2);
express().post('/mcp', express.json(), async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, ${options} });
  await build().connect(transport);
  await transport.handleRequest(req, res, req.body);
}).listen(3000);`;
  const { files } = await plan({ cwd: projectOf(source) });
  const { after } = files.find(({ path }) => path === 'index.js');
  expect(after.match(/(?<=const )httpOptions\w*/g)).toEqual(['httpOptions', 'httpOptions2']);
  expect(after.match(/\.\.\.httpOptions, \.\.\.httpOptions2/g)).toHaveLength(2);
});
