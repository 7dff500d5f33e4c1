import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { compile, makeProject, migrate, readFiles } from './helpers/project.js';
import { ERAS, connect, startHttp, stdio } from './helpers/servers.js';

const manifest = JSON.stringify({
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.30.0', zod: '^4.2.0' },
});

/** A server of another project. ERA says whom it serves. */
const UPSTREAM = `import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer, acceptedContent, createMcpHandler, inputRequired } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';

const say = (text) => ({ content: [{ type: 'text', text }] });
let handler;
function build() {
  const server = new McpServer({ name: 'buoy', version: '1.0.0' }, {
    capabilities: { logging: {}, resources: { subscribe: true } },
    cacheHints: { 'tools/list': { ttlMs: 60_000, cacheScope: 'public' } },
  });
  server.registerResource('waves', 'buoy://waves', {}, (uri) => ({ contents: [{ uri: uri.href, text: '2 m' }] }));
  server.server.setRequestHandler('resources/subscribe', () => ({}));
  server.server.setRequestHandler('resources/unsubscribe', () => ({}));
  server.registerTool('measure', {}, async (ctx) => {
    await ctx.mcpReq.log('debug', 'dipping');
    await ctx.mcpReq.log('error', 'rough');
    if (handler) handler.notify.resourceUpdated('buoy://waves');
    else await server.server.sendResourceUpdated({ uri: 'buoy://waves' });
    if (handler) handler.notify.toolsChanged();
    else server.sendToolListChanged();
    return say(server.server.getNegotiatedProtocolVersion());
  });
  server.registerTool('moor', {}, (ctx) => {
    const answer = acceptedContent(ctx.mcpReq.inputResponses, 'berth');
    const requestedSchema = { type: 'object', properties: { berth: { type: 'string' } } };
    return answer ? say('Moored at ' + answer.berth) : inputRequired({ inputRequests: { berth: inputRequired.elicit({ message: 'Where?', requestedSchema }) } });
  });
  server.registerTool('scuttle', {}, () => say('Sunk'));
  return server;
}
if (process.env.PORT) createServer(toNodeHandler((handler = createMcpHandler(build, { legacy: 'reject' })))).listen(Number(process.env.PORT), '127.0.0.1');
else if (process.env.ERA === '2025') await build().connect(new StdioServerTransport());
else serveStdio(build, { legacy: process.env.ERA === '2026' ? 'reject' : 'serve' });
`;

const WATCHER = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { LoggingMessageNotificationSchema, ResourceUpdatedNotificationSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';

const [era, place] = process.argv.slice(2);
const heard: unknown[] = [];
const client: Client = new Client({ name: 'watcher', version: '1.0.0' }, { capabilities: { roots: { listChanged: true } } });
client.onclose = () => void heard.push('closed');
client.onerror = (error) => void heard.push(error.message);
client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void heard.push(params.data));
const updated = new Promise((resolve) => client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => resolve(params.uri)));
const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, () => resolve('changed')));
await client.connect(
  place.startsWith('http')
    ? new StreamableHTTPClientTransport(new URL(place))
    : new StdioClientTransport({ command: process.execPath, args: [place], env: { ERA: era } }),
);
await client.ping();
await client.sendRootsListChanged();
await client.subscribeResource({ uri: 'buoy://waves' });
await client.callTool({ name: 'measure' });
await client.setLoggingLevel('error');
const { content } = await client.callTool({ name: 'measure' });
console.log(JSON.stringify({ content, heard, notices: [await updated, await changed] }));
await client.unsubscribeResource({ uri: 'buoy://waves' });
await client.close();
`;

const GATEWAY = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ElicitRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const server = new Server({ name: 'gateway', version: '1.0.0' }, { capabilities: { tools: {} } });
const upstream = new Client({ name: 'gateway', version: '1.0.0' }, { capabilities: { elicitation: {} } });
upstream.setRequestHandler(ElicitRequestSchema, ({ params }) => server.elicitInput(params));
await upstream.connect(new StdioClientTransport({ command: process.execPath, args: [process.env.UPSTREAM], env: { ERA: '2026' } }));
server.setRequestHandler(ListToolsRequestSchema, async () => {
  const list = await upstream.listTools();
  return { ...list, tools: list.tools.filter(({ name }) => name !== 'scuttle') };
});
server.setRequestHandler(CallToolRequestSchema, ({ params }) => upstream.callTool({ name: params.name, arguments: params.arguments }));
await server.connect(new StdioServerTransport());
`;

const upstream = makeProject({ 'index.mjs': UPSTREAM });
const run = async (project, ...args) =>
  (await promisify(execFile)(process.execPath, args, { cwd: project, timeout: 60_000 })).stdout;

describe('a client', () => {
  const compilerOptions = {
    target: 'ES2022',
    module: 'Node16',
    strict: true,
    skipLibCheck: true,
    rootDir: 'src',
    outDir: 'build',
    types: ['node'],
  };
  const project = makeProject({
    'package.json': manifest,
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'src/index.ts': WATCHER,
  });
  beforeAll(async () => {
    await migrate(project);
    compile(project);
    expect((await plan({ cwd: project })).files).toEqual([]);
  });

  test.each([
    ['2025', 'stdio', '2025-11-25'],
    ['both eras', 'stdio', '2025-11-25'],
    ['2026', 'stdio', '2026-07-28'],
    ['2026', 'HTTP', '2026-07-28'],
  ])('pings, subscribes and hears logs at a server of %s on %s', async (era, transport, version) => {
    const place = transport === 'HTTP' ? (await startHttp(upstream, 'index.mjs')).url : join(upstream, 'index.mjs');
    expect(JSON.parse(await run(project, 'build/index.js', era, place))).toEqual({
      content: [{ type: 'text', text: version }],
      heard: ['dipping', 'rough', 'rough'],
      notices: ['buoy://waves', 'changed'],
    });
  });
});

test("a gateway passes on a 2026 server's questions, and neither its cache scope nor its name", async () => {
  const project = makeProject({ 'package.json': manifest, 'index.js': GATEWAY });
  await migrate(project);
  for (const era of ERAS) {
    const party = await connect(era, stdio(project, 'index.js', { UPSTREAM: join(upstream, 'index.mjs') }));
    const list = await party.client.listTools();
    expect(list.tools.map(({ name }) => name)).toEqual(['measure', 'moor']);
    expect(JSON.stringify(list)).not.toMatch(/public|buoy/);
    expect(await party.call('moor', {}, [{ berth: 'B4' }])).toBe('Moored at B4');
  }
});

describe('with --legacy reject', () => {
  const files = {
    'package.json': manifest,
    'server.js': `import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';

function createServer() {
  const server = new McpServer({ name: 'tally', version: '1.0.0' });
  let count = 0;
  server.registerTool('add', {}, async () => ({ content: [{ type: 'text', text: String(++count) }] }));
  return server;
}
const app = express();
app.use(express.json());
const transports = new Map();
app.all('/mcp', async (req, res) => {
  let transport = transports.get(req.get('mcp-session-id'));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => randomUUID(), onsessioninitialized: (id) => transports.set(id, transport) });
    await createServer().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`,
    'test/smoke.js': `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const client = new Client({ name: 'smoke', version: '1.0.0' });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
await client.callTool({ name: 'add' });
console.log((await client.callTool({ name: 'add' })).content[0].text);
await client.close();
`,
  };

  test("the project's own client still reaches its server, and keeps its state by a handle", async () => {
    const project = makeProject(files);
    await migrate(project, { legacy: 'reject' });
    const { url } = await startHttp(project, 'server.js');
    await expect(connect('2025', { url })).rejects.toThrow(/version/i);
    expect([await run(project, 'test/smoke.js', url), await run(project, 'test/smoke.js', url)]).toEqual([
      '2\n',
      '2\n',
    ]);
  });

  test('the server is not closed to 2025 clients without it', async () => {
    const { findings, serves } = await plan({ cwd: makeProject(files), legacy: 'reject', skip: ['client'] });
    expect(findings.map(({ rule }) => rule)).toContain('client-cut-off');
    expect(serves).toEqual(['2025-11-25']);
  });
});

test('a client that a test mocks, or that is only linked in memory, stays as it is', async () => {
  const linked = `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
const [near] = InMemoryTransport.createLinkedPair();
await new Client({ name: 'near', version: '1.0.0' }).connect(near);
`;
  const mock = `import { vi } from 'vitest';\nvi.mock('@modelcontextprotocol/sdk/client/index.js');\n`;
  for (const [others, notes] of [
    [{ 'index.ts': linked }, []],
    [{ 'index.ts': WATCHER, 'index.test.ts': mock }, ['client-code']],
  ]) {
    const project = makeProject({ 'package.json': manifest, ...others });
    const { findings } = await migrate(project);
    expect(readFileSync(join(project, 'index.ts'), 'utf8')).toContain('new Client(');
    expect(findings.map(({ rule }) => rule).filter((rule) => rule.startsWith('client'))).toEqual(notes);
  }
});

describe('a script that hands its client to a library', () => {
  const SCRIPT = `import { mcpToTool } from '@google/genai';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
const client = new Client({ name: 'eval', version: '1' });
await client.connect(new StdioClientTransport({ command: 'node', args: ['server.js'] }));
console.log(mcpToTool(client));\n`;
  const projectWith = (script, more) =>
    makeProject({
      'package.json': JSON.stringify({
        type: 'module',
        dependencies: { '@google/genai': '^2.0.1', '@modelcontextprotocol/sdk': '^1.32.0' },
      }),
      'eval.js': script,
      ...more,
      'schemas.js': `export { objectFromShape } from '@modelcontextprotocol/sdk/server/zod-compat.js';\n`,
      'server.js': `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
await new McpServer({ name: 'judged', version: '1' }).connect(new StdioServerTransport());\n`,
    });

  test('stays on SDK 1 while the server moves', async () => {
    const project = projectWith(SCRIPT);
    const { serves, oneProcess, findings } = await migrate(project);
    expect([serves, oneProcess]).toEqual([['2025-11-25', '2026-07-28'], []]);
    expect(findings).toContainEqual(expect.objectContaining({ rule: 'sdk-kept', file: 'eval.js', line: 6 }));
    const after = readFiles(project);
    expect(after['eval.js']).toBe(SCRIPT);
    expect(JSON.parse(after['package.json']).dependencies).toHaveProperty(['@modelcontextprotocol/sdk']);
    expect((await migrate(project)).changes).toEqual([]);
  });

  test('holds the package back if it runs a helper that would move', async () => {
    const helper = `import { McpError } from '@modelcontextprotocol/sdk/types.js';
export const isOurs = (error) => error instanceof McpError;\n`;
    const script = `import { isOurs } from './errors.js';\n${SCRIPT}await client.ping().catch(isOurs);\n`;
    expect((await migrate(projectWith(script, { 'errors.js': helper }))).oneProcess).toEqual(['bridged-entry']);
  });

  test('holds the package back if it exports that client', async () => {
    const { oneProcess } = await migrate(projectWith(`${SCRIPT}export const tools = () => client.listTools();\n`));
    expect(oneProcess).toEqual(['bridged-entry']);
  });
});
