// Shapes that published servers have, each in a small server that is migrated and then driven in both eras.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { plan } from '../dist/index.js';
import { verify } from '../src/verify/index.js';
import { makeProject, migrate } from './helpers/project.js';
import { ERAS, connect, startHttp, stdio } from './helpers/servers.js';

const MANIFEST = JSON.stringify({
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.32.0', express: '^5.0.0', zod: '^4.2.0' },
});
const IMPORTS = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
const text = (text) => ({ content: [{ type: 'text', text }] });
`;
const SINGLETON = `${IMPORTS}export const server = new McpServer({ name: 'tides', version: '1' });
server.tool('high', () => text('noon'));
server.tool('low', () => text('dusk'));
`;
const CONNECT = 'await server.connect(new StdioServerTransport());\n';

const projectOf = (source) => makeProject({ 'package.json': MANIFEST, 'index.js': source });
const blockers = ({ findings }) => findings.filter(({ severity }) => severity === 'blocker').map(({ rule }) => rule);

async function migrated(source) {
  const project = projectOf(source);
  const result = await migrate(project);
  expect(blockers(result)).toEqual([]);
  expect((await migrate(project)).files).toEqual([]);
  return { project, after: result.files.find(({ path }) => path === 'index.js').after };
}

async function expectInBothEras(endpoint, ask, expected) {
  for (const era of ERAS) expect(await ask(await connect(era, endpoint)), era).toEqual(expected);
}

test('a method that sets its server up through this, with the transport made in between', async () => {
  const { project } = await migrated(`${IMPORTS}class Harbour {
  tide = 'noon';
  async run() {
    const server = new McpServer({ name: 'tides', version: '1' });
    const transport = new StdioServerTransport();
    server.tool('high', () => text(this.tide));
    await server.connect(transport);
  }
}
await new Harbour().run();
`);
  await expectInBothEras(stdio(project, 'index.js'), ({ call }) => call('high'), 'noon');
});

test('a route with sessions whose async functions esbuild has turned into generators', async () => {
  const { project, after } = await migrated(`${IMPORTS}import express from 'express';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
var __async = (self, args, body) => {
  const steps = body.apply(self, args);
  const next = ({ done, value }) => (done ? value : Promise.resolve(value).then((sent) => next(steps.next(sent))));
  return Promise.resolve(next(steps.next()));
};
function createServer() {
  const server = new McpServer({ name: 'tides', version: '1' });
  server.tool('high', () => text('noon'));
  return server;
}
const transports = {};
const app = express();
app.post('/mcp', express.json(), (req, res) => __async(void 0, null, function* () {
  let transport = transports[req.headers['mcp-session-id']];
  if (!transport) {
    transport = new StreamableHTTPServerTransport(
      process.env.STATELESS
        ? { sessionIdGenerator: undefined }
        : { sessionIdGenerator: () => crypto.randomUUID(), onsessioninitialized: (id) => { transports[id] = transport; } },
    );
    yield createServer().connect(transport);
  }
  yield transport.handleRequest(req, res, req.body);
}));
app.listen(process.env.PORT, '127.0.0.1');
`);
  expect(after).toContain('yield serveModern(req, res, req.body, createServer);');
  await expectInBothEras(await startHttp(project, 'index.js'), ({ call }) => call('high'), 'noon');
});

test('a helper that is given its own results does not multiply them without end', async () => {
  const reads = Array.from({ length: 60 }, (_, index) => `asRecord(port.field${index});`);
  await migrated(`${SINGLETON}const asRecord = (value) => value ?? {};
server.tool('ports', async () => {
  const port = asRecord(await (await fetch(process.env.PORTS)).json());
  ${reads.join('\n  ')}
  return text(port.name);
});
${CONNECT}`);
});

describe('private members of the SDK', () => {
  const wrapping = (filter) => `${SINGLETON}const handlers = server.server._requestHandlers;
const list = handlers.get('tools/list');
handlers.set('tools/list', async (request, extra) => ({ tools: (await list(request, extra)).tools.filter(${filter}) }));
${CONNECT}`;

  test('a list handler that is wrapped in place is wrapped for each connection', async () => {
    const { project } = await migrated(wrapping("({ name }) => name !== 'low'"));
    const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
    await expectInBothEras(stdio(project, 'index.js'), names, ['high']);
  });

  test('the names of the registered tools can be read', async () => {
    const { project } = await migrated(
      `${SINGLETON}server.tool('names', () => text(Object.keys(server._registeredTools ?? {}).join()));\n${CONNECT}`,
    );
    await expectInBothEras(stdio(project, 'index.js'), ({ call }) => call('names'), 'high,low,names');
  });

  test.each([
    ['a wrapper that reads the context', wrapping('() => extra.authInfo')],
    ['what a registry holds', `${SINGLETON}Object.values(server._registeredTools);\n${CONNECT}`],
  ])('%s is a blocker', async (_title, source) => {
    expect(blockers(await plan({ cwd: projectOf(source), stateless: true }))).toContain('sdk-private');
  });
});

test('an inferred type in a declaration file loses the arguments that SDK 2 does not take', async () => {
  const project = makeProject({
    'package.json': MANIFEST,
    'index.d.ts':
      'export declare const server: import("@modelcontextprotocol/sdk/server/index.js").Server<{}, {}, {}>;\n',
  });
  const { files } = await plan({ cwd: project });
  expect(files.find(({ path }) => path === 'index.d.ts').after).toContain(
    'import("@modelcontextprotocol/server").Server;',
  );
});

test('a new import takes the quotes of its neighbours', async () => {
  const { after } = await migrated(SINGLETON.replace(/'(@.*)'/g, '"$1"') + CONNECT);
  expect(after).toContain('from "./mcp-stateless/connect-stdio.js";');
});

test('JavaScript that runs beside its TypeScript gets support modules that it can import', async () => {
  const source = SINGLETON + CONNECT;
  const project = makeProject({ 'package.json': MANIFEST, 'src/index.ts': source, 'src/index.js': source });
  const paths = (await migrate(project)).files.map(({ path }) => path);
  expect(paths).toContain('src/mcp-stateless/connect-stdio.ts');
  await expectInBothEras(stdio(project, 'src/index.js'), ({ call }) => call('high'), 'noon');
});

test.each(['.', 'dist'])("the build's copy of the manifest does not hide the real one, from %s", async (path) => {
  const manifest = JSON.stringify({ name: 'tides', ...JSON.parse(MANIFEST) });
  const files = { 'package.json': manifest, 'dist/package.json': manifest, 'dist/index.js': SINGLETON + CONNECT };
  const result = await plan({ cwd: makeProject(files), paths: [path] });
  expect(result.files.find((file) => file.path === 'package.json').after).toContain('@modelcontextprotocol/server');
});

test('a copy of the package that is built on its own is migrated on its own', async () => {
  const manifest = JSON.stringify({ name: 'tides', ...JSON.parse(MANIFEST) });
  const own = { 'package.json': manifest, 'index.js': SINGLETON + CONNECT };
  const copy = Object.entries({ ...own, 'bun.lock': '{}' }).map(([path, text]) => [`skill/${path}`, text]);
  const { files } = await plan({ cwd: makeProject({ ...own, ...Object.fromEntries(copy) }) });
  expect(files.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['skill/package.json', 'skill/mcp-stateless/connect-stdio.js']),
  );
});

test('comments stay with the code that they are about', async () => {
  const { after } = await migrated(`import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
${SINGLETON}
export const list = () => new Client({ name: 'a', version: '1' }).request(
  { method: 'tools/list' }, // The first page
  ListToolsResultSchema // Checks the result
);
// Start the server
const transport = new StdioServerTransport();
await server.connect(transport);
`);
  expect(after).toContain("{ method: 'tools/list' } // The first page\n);");
  expect(after).toContain('// Start the server\nawait connectStdio(server);');
});

describe("a transport of the project's own, beside stdio", () => {
  const withOwn = (body) => `import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
${SINGLETON}
class Own {
  waiting = new Map();
  async start() {
    ${body}
  }
  async send(message) {
    this.waiting.get(message.id)?.end(JSON.stringify(message));
  }
  async close() {}
}
const start = (transport) => server.connect(transport);
await start(process.env.PORT ? new Own() : new StdioServerTransport());
`;

  test('is bridged if it speaks Streamable HTTP', async () => {
    const { project } = await migrated(
      withOwn(`createServer(async (req, res) => {
      if (req.method !== 'POST') return res.writeHead(405).end();
      const message = await json(req);
      if (message.method !== 'initialize' && !req.headers['mcp-session-id']) return res.writeHead(400).end();
      if (message.id === undefined) res.writeHead(202).end();
      else this.waiting.set(message.id, res.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 'a' }));
      this.onmessage(message);
    }).listen(process.env.PORT, '127.0.0.1');`),
    );
    for (const endpoint of [await startHttp(project, 'index.js'), stdio(project, 'index.js')])
      await expectInBothEras(endpoint, ({ call }) => call('high'), 'noon');
  });

  test('is otherwise connected as before, and reported', async () => {
    const { files, findings } = await plan({ cwd: projectOf(withOwn('')) });
    expect(findings.map(({ rule }) => rule)).toContain('other-transport');
    expect(files.find(({ path }) => path === 'index.js').after).toMatch(
      /instanceof \w*StdioServerTransport\s+\? connectStdio.*\s+: server\.connect\(transport\)/,
    );
  });
});

test('a transport that no server of the project is connected to cannot be rewritten', async () => {
  const relay = `${IMPORTS}const link = new StdioServerTransport();\nlink.onmessage = console.error;\nawait link.start();\n`;
  expect(blockers(await plan({ cwd: projectOf(relay), stateless: true }))).toEqual(['bridged-entry']);
});

test.each([
  ['alone', {}],
  ['beside other build output', { 'dist/tools.js': SINGLETON }],
])('a bundled server %s is a blocker', async (_title, others) => {
  const bundle = `var __commonJS = (load) => load;\n${SINGLETON}${CONNECT}${'// filler\n'.repeat(200)}`;
  const result = await plan({ cwd: makeProject({ 'package.json': MANIFEST, 'dist/cli.js': bundle, ...others }) });
  expect(blockers(result)).toEqual(['skipped-file']);
  expect(result.files).toEqual([]);
});

test('a subclass with a registerTool of its own reaches the SDK through super', async () => {
  const { project } = await migrated(`${IMPORTS}class Tides extends McpServer {
  registerTool({ name, run }) {
    this.tool(name, run);
  }
}
const server = new Tides({ name: 'tides', version: '1' });
server.registerTool({ name: 'high', run: () => text('noon') });
${CONNECT}`);
  await expectInBothEras(stdio(project, 'index.js'), ({ call }) => call('high'), 'noon');
});

test('a context that no caller passes is no blocker', async () => {
  await migrated(`${SINGLETON}const tell = (context) => context?.sendNotification({ method: 'notifications/progress' });
const measure = (depth, context) => (tell(context), depth);
server.tool('depth', () => text(String(measure(3))));
${CONNECT}`);
});

test('a log message right after connecting reaches a 2025 client, and stops no 2026 one', async () => {
  const logging = SINGLETON.replace("version: '1' }", "version: '1' }, { capabilities: { logging: {} } }");
  const { project } = await migrated(
    `${logging}${CONNECT}await server.sendLoggingMessage({ level: 'info', data: 'afloat' });\n`,
  );
  await expectInBothEras(stdio(project, 'index.js'), ({ call }) => call('high'), 'noon');
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  const child = spawn(process.execPath, ['index.js'], { cwd: project });
  onTestFinished(() => void child.kill());
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
  expect(String(await once(child.stdout, 'data'))).toContain('afloat');
});

test('a hook on the stdio transport hears of its client once', async () => {
  const { project } = await migrated(`${SINGLETON}const seen = [];
let last;
const greet = (name) => seen.push(name);
server.tool('seen', () => text(\`\${seen.length} \${last === seen[0]}\`));
const transport = new StdioServerTransport();
transport.onmessage = (message) => {
  if (message.method === 'initialize') {
    last = message.params.clientInfo.name;
    greet(last);
  }
};
await server.connect(transport);
`);
  const twice = async ({ call }) => (await call('seen'), call('seen'));
  await expectInBothEras(stdio(project, 'index.js'), twice, '1 true');
});

test('a route that reads its own body, for a server that lists resources and no templates', async () => {
  const { project } = await migrated(`import { createServer } from 'node:http';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ListResourcesRequestSchema } from '@modelcontextprotocol/sdk/types.js';
async function open() {
  const server = new Server({ name: 'tides', version: '1' }, { capabilities: { resources: {} } });
  server.setRequestHandler(ListResourcesRequestSchema, () => ({ resources: [] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  return transport;
}
createServer(async (req, res) => {
  if (req.method === 'POST') {
    let body = '';
    req.on('data', (chunk) => (body += chunk));
    req.on('end', async () => {
      const message = JSON.parse(body);
      const transport = await open();
      await transport.handleRequest(req, res, message);
    });
    return;
  }
  if (req.method === 'GET' || req.method === 'DELETE') {
    const transport = await open();
    return transport.handleRequest(req, res);
  }
  res.writeHead(405).end();
}).listen(process.env.PORT, '127.0.0.1');
`);
  const { checks } = await verify({ urls: [(await startHttp(project, 'index.js')).url], timeoutMs: 60_000 });
  expect(checks.filter(({ status }) => status === 'fail')).toEqual([]);
  expect(checks.length).toBeGreaterThan(5);
});
