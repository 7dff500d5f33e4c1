// Where the bridge is put, and what it is told.
import { describe, expect, test } from 'vitest';
import { compile, makeProject, migrate, readFiles, writeFiles } from '../helpers/project.js';
import { connect, startHttp } from '../helpers/servers.js';

const MANIFEST = JSON.stringify({
  name: 'bridged',
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.32.0' },
});
const sdk = (name, module) => `import { ${name} } from '@modelcontextprotocol/sdk/server/${module}.js';\n`;
const BUILD = `${sdk('McpServer', 'mcp')}
function build() {
  const server = new McpServer({ name: 'bridged', version: '1' });
  let count = 0;
  server.registerTool('fixed', {}, () => ({ content: [{ type: 'text', text: 'fixed' }] }));
  return server;
}`;
const COUNT = `server.registerTool('count', {}, () => ({ content: [{ type: 'text', text: String(++count) }] }));\n  return server;`;
const EXPRESS = `import express from 'express';\n${sdk('StreamableHTTPServerTransport', 'streamableHttp')}${BUILD}
const sessions = new Map();
const app = express();
app.use(express.json({ limit: '20mb' }));
app.use((req, res, next) => {
  if (req.body?.method === 'initialize' && req.get('x-key') !== 'k') return res.sendStatus(401);
  next();
});
app.all('/mcp', async (req, res) => {
  let transport = sessions.get(req.get('mcp-session-id'));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => console.error('closed', sessions.delete(id)),
    });
    await build().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(process.env.PORT, '127.0.0.1');
`;
const WEB = `${sdk('WebStandardStreamableHTTPServerTransport', 'webStandardStreamableHttp')}${BUILD}
async function answer(request: Request): Promise<Response> {
  if (request.headers.get('mcp-protocol-version') === '2024-11-05') return new Response(null, { status: 400 });
  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await build().connect(transport);
  return transport.handleRequest(request);
}
`;

async function bridged(files, options) {
  const project = makeProject({ 'package.json': MANIFEST, ...files });
  const plan = await migrate(project, options);
  expect(plan.oneProcess).toEqual(['bridged-entry']);
  expect((await migrate(project, options)).files, 'a second run').toEqual([]);
  return project;
}

test('a later run gives a new tool with state its handle, whose expiry ends the session', async () => {
  const project = await bridged({ 'server.js': EXPRESS });
  const source = () => readFiles(project)['server.js'];
  expect(source()).toContain('bridgeHttp({ maxBodyBytes: 20 * 1024 * 1024 });\napp.listen');
  writeFiles(project, { 'server.js': source().replace('return server;', COUNT) });
  expect((await migrate(project, { legacy: 'reject' })).serves).toEqual(['2026-07-28']);
  expect(source()).toContain(`handles: { tools: ['count'] }, legacy: 'reject' }`);

  const server = await startHttp(project, 'server.js', { MCP_HANDLE_TTL_MS: '1500' });
  const options = { headers: { 'x-key': 'k' } };
  await expect(connect('2025', server, options)).rejects.toThrow(/-32022/);
  const party = await connect('2026', server, options);
  expect([await party.call('count'), await party.call('count')]).toEqual(['1', '2']);
  await expect.poll(server.stderr, { timeout: 10_000 }).toContain('closed true');
});

test('in a file that does something before its requires, the bridge is loaded before it is called', async () => {
  const required = EXPRESS.replaceAll(/import (.*) from (.*);/g, 'const $1 = require($2);');
  const inMain = required.replace(/app\.listen.*/, 'function main() { $& }\nmain();');
  const project = await bridged({ 'server.cjs': `'use strict';\nexports.name = 'bridged';\n${inMain}` });
  const party = await connect('2026', await startHttp(project, 'server.cjs'), { headers: { 'x-key': 'k' } });
  expect(await party.call('fixed')).toBe('fixed');
});

test('the path of an HTTP+SSE stream is found through a router and a handler', async () => {
  const project = await bridged({
    'server.js': `import express from 'express';\n${sdk('SSEServerTransport', 'sse')}${BUILD}
const streams = new Map();
async function open(req, res) {
  const transport = new SSEServerTransport('/api/messages', res);
  streams.set(transport.sessionId, transport);
  res.on('close', () => process.exit(0));
  await build().connect(transport);
}
const router = express.Router();
router.get('/:team/events', open);
router.post('/messages', (req, res) => streams.get(req.query.sessionId).handlePostMessage(req, res));
express().use('/api', router).listen(process.env.PORT, '127.0.0.1');
`,
  });
  const { url } = await startHttp(project, 'server.js');
  expect(await (await connect('2026', { url: url.replace('/mcp', '/api/red/mcp') })).call('fixed')).toBe('fixed');
});

describe('a fetch handler', () => {
  const compiled = {};
  test.each([
    [
      'export async function POST(request: Request) {\n  return answer(request);\n}',
      'bridgeFetch(POST, { methods: {} });\nexport { bridgedPost as POST };',
    ],
    ['export { answer as GET, answer as POST };', 'bridgeFetch(answer, { methods: { GET: answer } });'],
    [
      'export default {\n  async fetch(request: Request) {\n    return answer(request);\n  },\n};',
      'fetch: bridgeFetch(async function (request: Request) {',
    ],
    [
      `import { Hono } from 'hono';\nconst app = new Hono();\napp.all('/mcp', (c) => answer(c.req.raw));\nexport default app;`,
      'app.fetch = bridgeFetch(app.fetch);\nexport default app;',
    ],
  ])('%s', async (handler, expected) => {
    const files = readFiles(await bridged({ 'src/route.ts': `${WEB}\n${handler}\n` }));
    expect(files['src/route.ts']).toContain(expected);
    Object.assign(compiled, files, { [`src/route${Object.keys(compiled).length}.ts`]: files['src/route.ts'] });
  });

  test('passes the type check in each form', () => {
    const compilerOptions = { strict: true, module: 'nodenext', types: ['node'], skipLibCheck: true, noEmit: true };
    expect(Object.keys(compiled)).toContain('src/mcp-stateless/bridge-fetch.ts');
    expect(() =>
      compile(makeProject({ ...compiled, 'tsconfig.json': JSON.stringify({ compilerOptions }) })),
    ).not.toThrow();
  });
});
