// Servers that keep a secret behind a check of the caller's key. The check takes many forms, in many places.
import fc from 'fast-check';

export const KEY = 'open-sesame';
export const SECRET = 'The code is 4471';

/** How each framework spells a header, a refusal and the rest. `req` and `res` are a handler's parameters. */
const NODE = {
  header: (name) => `req.headers['${name}']`,
  refuse: (status) => `void res.writeHead(${status}).end()`,
  transport: 'StreamableHTTPServerTransport',
  dispatch: (transport) => `await ${transport}.handleRequest(req, res, req.body)`,
  body: 'req.body',
};
const FRAMEWORKS = {
  express: {
    ...NODE,
    header: (name) => `req.get('${name}')`,
    serve: ({ before, own, route }) => `
      const app = express();
      app.use(express.json());
      ${before ? `app.use('/mcp', async (req, res, next) => { ${before} next(); });` : ''}
      app.all('/mcp', ${own ? `async (req, res, next) => { ${own} next(); },` : ''} async (req, res) => { ${route} });
      app.use((error, req, res, next) => res.sendStatus(401));
      const listener = app.listen(0, '127.0.0.1');`,
  },
  http: {
    ...NODE,
    dispatch: (transport) => `await ${transport}.handleRequest(req, res, body)`,
    body: 'body',
    serve: ({ before, own, route }) => `
      const listener = http.createServer(async (req, res) => {
        try {
          const body = req.method === 'POST' ? await json(req) : undefined;
          ${before} ${own} ${route}
        } catch {
          res.writeHead(401).end();
        }
      }).listen(0, '127.0.0.1');`,
  },
  fastify: {
    ...NODE,
    refuse: (status) => `res.code(${status}).send()`,
    dispatch: (transport) => `await ${transport}.handleRequest(req.raw, res.raw, req.body)`,
    serve: ({ before, own, route }) => `
      const app = Fastify();
      app.all('/mcp', ${own ? `{ preHandler: async (req, res) => { ${own} } },` : ''} async (req, res) => { ${route} });
      ${before ? `app.addHook('preHandler', async (req, res) => { ${before} });` : ''}
      await app.listen({ port: 0, host: '127.0.0.1' });
      const listener = app.server;`,
  },
  hono: {
    header: (name) => `c.req.header('${name}')`,
    refuse: (status) => `c.text('No', ${status})`,
    transport: 'WebStandardStreamableHTTPServerTransport',
    dispatch: (transport) => `return ${transport}.handleRequest(c.req.raw, { parsedBody: c.get('parsedBody') })`,
    body: "c.get('parsedBody')",
    serve: ({ before, own, route }) => `
      const app = new Hono();
      app.onError((error, c) => c.text('No', 401));
      app.use(async (c, next) => { if (c.req.method === 'POST') c.set('parsedBody', await c.req.raw.clone().json()); await next(); });
      ${before ? `app.use('/mcp/*', async (c, next) => { ${before} await next(); });` : ''}
      app.all('/mcp', ${own ? `async (c, next) => { ${own} await next(); },` : ''} async (c) => { ${route} });
      const listener = serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false });`,
  },
};

/** The requests that a check applies to. */
const WHEN = {
  always: () => undefined,
  opening: (words) => `isInitializeRequest(${words.body})`,
  method: (words) => `${words.body}?.method === 'initialize'`,
  withoutSession: (words) => `!${words.header('mcp-session-id')}`,
  unknownSession: (words) => `!sessions.has(${words.header('mcp-session-id')})`,
  calls: (words) => `['tools/call'].includes(${words.body}?.method)`,
  unlessPublic: (words) => `!isPublic(${words.body})`,
};

/** Each gives statements that refuse a stranger, if `when` holds. */
const FORMS = {
  test: (words, key, when) => `if (${when ? `${when} && ` : ''}${key} !== KEY) return ${words.refuse(401)};`,
  nested: (words, key, when) =>
    `if (${when ?? 'KEY'}) { const given = ${key}; if (!isKey(given)) { return ${words.refuse(403)}; } }`,
  thrown: (_words, key, when) => `${when ? `if (${when}) ` : ''}admit(${key});`,
  awaited: (_words, key, when) => `${when ? `if (${when}) ` : ''}await logVisit(${key});`,
  operator: (_words, key, when) => `${when ? `${when} && ` : ''}(isKey(${key}) || admit());`,
  declared: (_words, key, when) =>
    `const visitor = ${when ? `${when} ? admit(${key}) : undefined` : `admit(${key})`}; console.error(visitor);`,
  logged: (_words, key, when) => `console.error(${when ? `${when} && ` : ''}admit(${key}));`,
  chosen: (words, key, when) =>
    `switch (${when ? `${when} ? ${key} : KEY` : key}) { case KEY: break; default: return ${words.refuse(401)}; }`,
  conditional: (_words, key, when) => `${when ?? 'KEY'} ? admit(${key}) : undefined;`,
  // A stranger has no entry, so these throw a TypeError.
  unguarded: (_words, key, when) => `${when ? `if (${when}) ` : ''}console.error(MEMBERS.get(${key}).name);`,
  unpacked: (_words, key, when) =>
    `if (${when ?? 'KEY'}) { const { name } = MEMBERS.get(${key}); console.error(name); }`,
  library: (_words, key, when) => `${when ? `if (${when}) ` : ''}assert.equal(${key}, KEY);`,
};

const options = (hook) => `{
  sessionIdGenerator: () => randomUUID(),
  enableJsonResponse: true,
  onsessioninitialized: async (id) => { ${hook} sessions.set(id, transport); },
}`;

/** `at` has the check at one place, and nothing at the others. */
const STYLES = {
  readme: (words, at) => `
    ${at.top}
    const sessionId = ${words.header('mcp-session-id')};
    let transport;
    ${at.between}
    if (sessionId && sessions.has(sessionId)) {
      ${at.existing}
      transport = sessions.get(sessionId);
    } else if (!sessionId && isInitializeRequest(${words.body})) {
      ${at.opening}
      transport = new ${words.transport}(${options(at.hook)});
      const server = build(${at.factory});
      await server.connect(transport);
    } else {
      return ${words.refuse(400)};
    }
    ${at.last}
    ${words.dispatch('transport')};`,
  compact: (words, at) => `
    ${at.top}
    let transport = sessions.get(${words.header('mcp-session-id')});
    ${at.between}
    if (!transport) {
      ${at.opening}
      transport = new ${words.transport}(${options(at.hook)});
      await build(${at.factory}).connect(transport);
    } else {
      ${at.existing}
    }
    ${at.last}
    ${words.dispatch('transport')};`,
  sessionless: (words, at) => `
    ${at.top}
    const server = build(${at.factory});
    ${at.between}${at.existing}
    const transport = new ${words.transport}({ sessionIdGenerator: undefined, enableJsonResponse: true });
    ${at.opening}${at.hook}
    await server.connect(transport);
    ${at.last}
    ${words.dispatch('transport')};`,
};

const PLACES = ['before', 'own', 'top', 'between', 'existing', 'opening', 'hook', 'factory', 'last'];
const CANNOT_ANSWER = /^(?:unguarded|unpacked|thrown|awaited|operator|declared|logged|conditional|library)$/;

export const guardedRoute = fc
  .record({
    framework: fc.constantFrom(...Object.keys(FRAMEWORKS)),
    style: fc.constantFrom(...Object.keys(STYLES)),
    place: fc.constantFrom(...PLACES),
    form: fc.constantFrom(...Object.keys(FORMS)),
    when: fc.oneof(fc.constant('always'), fc.constantFrom(...Object.keys(WHEN))),
  })
  .filter(({ place, form }) => place !== 'hook' || CANNOT_ANSWER.test(form))
  // No request would meet such a check.
  .filter(({ place, when }) => !(/^(?:opening|hook)$/.test(place) && /^(?:calls|unlessPublic)$/.test(when)))
  .filter(({ place, when }) => place !== 'existing' || /^(?:always|calls|unlessPublic)$/.test(when));

/** A module that listens on a free port, and prints its name and that port. */
export function sourceOf(name, { framework, style, place, form, when }) {
  const words = FRAMEWORKS[framework];
  const key = words.header('x-key');
  const at = Object.fromEntries(PLACES.map((each) => [each, '']));
  at[place] = place === 'factory' ? key : FORMS[form](words, key, WHEN[when](words));
  const imports = {
    express: "import express from 'express';",
    http: "import http from 'node:http';\nimport { json } from 'node:stream/consumers';",
    fastify: "import Fastify from 'fastify';",
    hono: "import { serve } from '@hono/node-server';\nimport { Hono } from 'hono';",
  };
  const module = framework === 'hono' ? 'webStandardStreamableHttp' : 'streamableHttp';
  return `import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { ${words.transport} } from '@modelcontextprotocol/sdk/server/${module}.js';
import { isInitializeRequest } from '@modelcontextprotocol/sdk/types.js';
${imports[framework]}

const KEY = '${KEY}';
const MEMBERS = new Map([[KEY, { name: 'Ada' }]]);
const sessions = new Map();
const isKey = (key) => key === KEY;
const isPublic = (body) => !body || /^(initialize|notifications|tools.list)/.test(body.method);
function admit(key) {
  if (!isKey(key)) throw new Error('No');
  return 'a member';
}
async function logVisit(key) {
  console.error(admit(key));
}
function build(key) {
  ${place === 'factory' ? 'admit(key);' : ''}
  const server = new McpServer({ name: '${name}', version: '1.0.0' });
  server.registerTool('code', {}, () => ({ content: [{ type: 'text', text: '${SECRET}' }] }));
  return server;
}
${words.serve({ ...at, route: STYLES[style](words, at) })}
if (!listener.listening) await once(listener, 'listening');
console.log('${name}', listener.address().port);
`;
}
