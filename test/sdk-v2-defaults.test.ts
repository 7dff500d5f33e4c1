// What SDK 1 allowed by default and SDK 2 does not. Each server is migrated, run, and given what would have failed.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { compile, makeProject, migrate } from './helpers/project.js';
import { connect, startHttp, stdio } from './helpers/servers.js';

const ONLY = { only: ['sdk-v2'] };
const manifest = (sdk, more = {}) =>
  JSON.stringify({ type: 'module', dependencies: { '@modelcontextprotocol/sdk': sdk, ...more } });
const from = (names, module) => `import { ${names} } from '@modelcontextprotocol/sdk/${module}.js';\n`;
const MCP = from('McpServer', 'server/mcp');
const LOW = from('Server', 'server/index');
const STDIO = from('StdioServerTransport', 'server/stdio');
const HTTP = from('StreamableHTTPServerTransport', 'server/streamableHttp');
const BUILD = `function build() {
  const server = new McpServer({ name: 'a', version: '1' });
  server.registerTool('slow', {}, async () => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    return { content: [{ type: 'text', text: 'done' }] };
  });
  return server;
}\n`;
const ROUTE = `async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await build().connect(transport);
  await transport.handleRequest(req, res, req.body);
}`;
const LISTEN = ".listen(Number(process.env.PORT), '127.0.0.1');\n";
const call = (padding = '') => ({
  jsonrpc: '2.0',
  id: 2,
  method: 'tools/call',
  params: { name: 'slow', arguments: { padding } },
});
const post = (url, body, headers = {}) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    body: JSON.stringify(body),
  });

async function migrated(sdk, source, options = ONLY, more = {}) {
  const project = makeProject({ 'package.json': manifest(sdk, more), 'index.js': source });
  await migrate(project, options);
  return project;
}

test.each([
  ['sdk-v2 alone', ONLY],
  ['the whole migration', {}],
])('after %s, a long call that is piped in is answered, and the process ends', async (_title, options) => {
  const source = `${MCP}${STDIO}${BUILD}await build().connect(new StdioServerTransport());\n`;
  const project = await migrated('1.29.0', source, options);
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  const messages = [{ jsonrpc: '2.0', id: 1, method: 'initialize', params }, call('x'.repeat(11e6))];
  const input = messages.map((each) => `${JSON.stringify(each)}\n`).join('');
  const { stdout, status } = spawnSync(process.execPath, ['index.js'], { cwd: project, input, encoding: 'utf8' });
  expect([stdout.includes('"done"'), status]).toEqual([true, 0]);
});

test.each([
  ['1.29.0', 200],
  ['1.31.0', 413],
])('a body of 5 MB is treated as SDK %s did', async (sdk, status) => {
  const source = `import { createServer } from 'node:http';\n${MCP}${HTTP}${BUILD}createServer(${ROUTE})${LISTEN}`;
  const { url } = await startHttp(await migrated(sdk, source), 'index.js');
  expect((await post(url, call('x'.repeat(5e6)))).status).toBe(status);
});

test('an app that allows other origins still takes their requests', async () => {
  const app = `const app = createMcpExpressApp();\napp.use(cors());\napp.post('/mcp', ${ROUTE});\napp${LISTEN}`;
  const source = `import cors from 'cors';\n${from('createMcpExpressApp', 'server/express')}${MCP}${HTTP}${BUILD}${app}`;
  const { url } = await startHttp(await migrated('^1.25.0', source), 'index.js');
  expect((await post(url, call(), { origin: 'https://page.example' })).status).toBe(200);
});

test.each([
  ['an object', 'const provider = { clientsStore: {}, authorize() {} };'],
  ['a class', 'class Provider {\n  clientsStore = {};\n  authorize() {}\n}\nconst provider = new Provider();'],
  ['something untraced', 'const provider = JSON.parse(\'{ "clientsStore": {} }\');'],
])('the OAuth router does not advertise iss for a provider that is %s', async (_title, provider) => {
  const metadata = "createOAuthMetadata({ provider, issuerUrl: new URL('https://as.example') })";
  const source = `${from('createOAuthMetadata', 'server/auth/router')}${provider}\nconsole.log(${metadata}.authorization_response_iss_parameter_supported);\n`;
  const { stdout } = spawnSync(process.execPath, ['index.js'], {
    cwd: await migrated('^1.25.0', source),
    encoding: 'utf8',
  });
  expect(stdout).toBe('false\n');
});

test.each([
  ['0.4.0', '', ['completions', 'logging', 'prompts']],
  ['1.12.0', ', { capabilities: { logging: {}, prompts: {} } }', ['completions', 'logging', 'prompts']],
  ['1.12.0', ', JSON.parse(\'{ "capabilities": { "prompts": {} } }\')', ['completions', 'prompts']],
])('a server of SDK %s%s declares what it has handlers for', async (sdk, options, capabilities) => {
  const source = `${LOW}${STDIO}${from('CompleteRequestSchema, ListPromptsRequestSchema', 'types')}
const server = new Server({ name: 'a', version: '1' }${options});
server.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: [] }));
server.setRequestHandler(CompleteRequestSchema, () => ({ completion: { values: [] } }));
export const log = (data) => server.sendLoggingMessage({ level: 'info', data });
await server.connect(new StdioServerTransport());\n`;
  const { client } = await connect('2025', stdio(await migrated(sdk, source), 'index.js'));
  expect(Object.keys(client.getServerCapabilities()).sort()).toEqual(capabilities);
});

test("keys of the project's own that old types let through still compile", async () => {
  const source = `${LOW}${from('Client', 'client/index')}const prompts = { greet: {} };
const table = () => ({ notes: {} });
export const server = new Server(
  { name: 'a', version: '1', capabilities: { tools: {} }, owner: 'me' },
  { capabilities: { sampling: {}, tools: { list: true }, prompts, resources: table() } },
);
export const client = new Client({ name: 'b', version: '1' }, { capabilities: { prompts: {} } });
${from('type ListResourcesResult, type Prompt', 'types')}export const listed: Prompt[] = [{ name: 'a', group: 1 }];
const found: ListResourcesResult['resources'] = [];
found.push({ uri: 'a://b', name: 'b', methods: [] });
export async function read() {
  const { contents } = await client.readResource({ uri: 'a://b' });
  const first = contents[0];
  for (const each of contents) console.log(each.text, first.text);
}\n`;
  const compilerOptions = { module: 'nodenext', strict: true, skipLibCheck: true, noEmit: true, types: ['node'] };
  const files = { 'package.json': manifest('1.12.0'), 'tsconfig.json': JSON.stringify({ compilerOptions }) };
  const project = makeProject({ ...files, 'index.ts': source });
  const { after } = (await migrate(project, ONLY)).files.find(({ path }) => path === 'index.ts');
  compile(project);
  expect(after).toMatch(/owner: 'me'.*sampling: \{\}.*list: true.*prompts: \{\}/s);
});

test.each([
  ['1.24.1', '({ params: { id, name } }) => [id, name]', ['sdk-untraced']],
  ['1.24.1', '(request) => request.params.id', ['sdk-untraced']],
  ['1.24.1', '({ params }) => [params.name.length, params.arguments.id, params._meta.id]', []],
  ['1.25.0', '(request) => request.params.id', []],
])('on SDK %s, the handler %s has the blockers %j', async (sdk, handler, rules) => {
  const source = `${LOW}${from('CallToolRequestSchema', 'types')}
new Server({ name: 'a', version: '1' }).setRequestHandler(CallToolRequestSchema, ${handler});\n`;
  const cwd = makeProject({ 'package.json': manifest(sdk), 'index.js': source });
  const { findings } = await plan({ cwd, stateless: true });
  expect(findings.filter(({ severity }) => severity === 'blocker').map(({ rule }) => rule)).toEqual(rules);
});

test('a test that lists the options of a client transport gains the lifted limit too', async () => {
  const imported = from('StdioClientTransport', 'client/stdio');
  const cwd = makeProject({
    'package.json': manifest('1.20.0'),
    'index.js': `${imported}export const link = () => new StdioClientTransport({ command: 'a' });\n`,
    'index.test.js': `${imported}expect(StdioClientTransport).toHaveBeenCalledWith({ command: 'a' });\n`,
  });
  const { files } = await plan({ cwd, ...ONLY });
  const lifted = files.filter(({ after }) => after.includes("{ command: 'a', maxBufferSize: Infinity }"));
  expect(lifted.map(({ path }) => path)).toEqual(['index.js', 'index.test.js']);
});

test.each([
  ['^3.25.0', ['index.test.js:3']],
  ['^4.2.0', []],
])('with zod %s, a test that looks into a registered schema is reported at %j', async (zod, places) => {
  const cwd = makeProject({
    'package.json': manifest('^1.25.0', { zod }),
    'index.js': `${MCP}import { z } from 'zod';
export const add = (server) => server.registerTool('a', { inputSchema: { id: z.string() } }, () => ({ content: [] }));
add(new McpServer({ name: 'a', version: '1' }));\n`,
    'index.test.js': `${MCP}import { add } from './index.js';
add({ registerTool: (name, config) => expect(config.inputSchema.id).toBeDefined() });\n`,
  });
  const { findings } = await plan({ cwd, ...ONLY });
  const found = findings.filter(({ message }) => message.includes('wrapped by fromZod3()'));
  expect(found.map(({ file, line }) => `${file}:${line}`)).toEqual(places);
});

describe('a package stays on SDK 1', () => {
  const SERVE = 'await server.connect(new StdioServerTransport());\n';
  const server = `${LOW}${STDIO}const server = new Server({ name: 'a', version: '1' }, { capabilities: { tools: {} } });\n`;
  const high = `${MCP}${STDIO}const server = new McpServer({ name: 'a', version: '1' }, { capabilities: { tools: {} } });\n`;
  test.each([
    [
      'setRequestHandler is replaced',
      `${server}const set = server.setRequestHandler.bind(server);\nserver.setRequestHandler = (schema, run) => set(schema, run);\n`,
      'sdk-untraced',
    ],
    [
      'a class extends Protocol',
      `${server}${from('Protocol', 'shared/protocol')}export class Link extends Protocol {}\n`,
      'sdk-untraced',
    ],
    [
      'a tool has JSON Schema',
      `${high}server.registerTool('a', { inputSchema: { type: 'object' } }, () => ({ content: [] }));\n`,
      'sdk-untraced',
    ],
    [
      'a fallback would be passed by',
      `${high}server.server.fallbackRequestHandler = async () => ({ tools: [] });\n`,
      'sdk-untraced',
    ],
    [
      'a dependency makes the server',
      `${STDIO}import { make } from 'kit';\nconst server = make();\n`,
      'sdk-dependency',
    ],
    [
      'a dependency has the base class',
      `${STDIO}import { Base } from 'kit';\nclass Own extends Base {}\nconst server = new Own();\n`,
      'sdk-dependency',
    ],
  ])('where %s', async (_title, source, rule) => {
    const cwd = makeProject({ 'package.json': manifest('^1.25.0', { kit: '^1.0.0' }), 'index.js': source + SERVE });
    const strict = await plan({ cwd, stateless: true });
    expect([strict.findings.find(({ severity }) => severity === 'blocker')?.rule, strict.files]).toEqual([rule, []]);
    const bridged = await plan({ cwd });
    expect(bridged.serves).toContain('2026-07-28');
    expect(bridged.files.find(({ path }) => path === 'index.js').after).toContain('@modelcontextprotocol/sdk/');
  });
});

test('a server that SDK 1.20 connected for each request goes on answering, whatever is selected', async () => {
  const route = ROUTE.replace('build()', 'server');
  const source = `import { createServer } from 'node:http';\n${MCP}${HTTP}${BUILD}const server = build();\ncreateServer(${route})${LISTEN}`;
  const project = makeProject({ 'package.json': manifest('1.20.0'), 'index.js': source });
  const { changes } = await migrate(project, ONLY);
  expect(changes.map(({ transform }) => transform)).toEqual(['sdk-v2', 'entry']);
  const { url } = await startHttp(project, 'index.js');
  const answers = await Promise.all([1, 2].map(async () => (await post(url, call())).text()));
  expect(answers).toEqual([expect.stringContaining('done'), expect.stringContaining('done')]);
});

test.each([
  ['1.13.0', ['sdk-untraced']],
  ['1.25.0', []],
])('a list of older protocol versions, on SDK %s', async (sdk, rules) => {
  const files = { 'index.js': MCP + BUILD, 'check.js': "export const KNOWN = ['2025-03-26', '2025-06-18'];\n" };
  const { findings } = await plan({ cwd: makeProject({ 'package.json': manifest(sdk), ...files }), stateless: true });
  expect(findings.filter(({ file }) => file === 'check.js').map(({ rule }) => rule)).toEqual(rules);
});
