// The fixtures are run before and after the move, with the official 2025 client, and must answer alike.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { plan } from '../dist/index.js';
import { FIXTURES, ROOT, compile, copyProject, makeProject, migrate, transpile } from './helpers/project.js';
import { connect, startHttp, stdio } from './helpers/servers.js';

const ONLY = { only: ['sdk-v2'] };
const copy = (name) => copyProject(join(FIXTURES, 'sdk-v2', name, 'input'));
const failure = ({ code, message }) => ({ code, message: message.replaceAll(/MCP error -\d+: /g, '') });

/** What a model learns of a tool. The dialect of JSON Schema differs between the SDKs. */
const summary = ({ name, description, annotations, inputSchema: { properties, required }, outputSchema }) => ({
  name,
  description,
  annotations,
  properties,
  required,
  output: outputSchema?.properties,
});

async function transcript(project, start, play) {
  const party = await connect('2025', await start(project), { headers: { 'x-tenant': 'north' } });
  const call = async (...args) => (await party.call(...args)).replace(/^MCP error -\d+: /, '');
  const tools = (await party.client.listTools()).tools.map(summary);
  return { tools, steps: await play({ ...party, call }) };
}

/** Returns the transcript, once it is known to be the same as before. */
async function expectSame(name, play, start = (project) => stdio(project, 'build/index.js')) {
  const [old, project] = [copy(name), copy(name)];
  transpile(old);
  const before = await transcript(old, start, play);
  expect((await migrate(project, ONLY)).findings.filter(({ rule }) => rule.startsWith('sdk-'))).toEqual([]);
  if (name !== 'commonjs') compile(project);
  expect(await transcript(project, start, play)).toEqual(before);
  return { ...before, project };
}

const complete = (client, prompt, name) =>
  client
    .complete({ ref: { type: 'ref/prompt', name: prompt }, argument: { name, value: '' } })
    .then(({ completion }) => completion.values);

describe('a migrated server builds under strict TypeScript and answers as before', () => {
  test('tool(), prompt() and resource() in every form', async () => {
    const { tools, steps } = await expectSame('registrations', async ({ call, client }) => [
      await call('sow', { plant: 'kale' }),
      await complete(client, 'plan', 'season'),
      await call('sow', { plant: 'weed' }),
      await call('empty'),
      await call('water', { litres: 2 }),
      await call('prune', { branch: 'low' }),
      await call('weigh', { grams: 500 }),
      await call('loaded'),
      await client.listPrompts(),
      await client.readResource({ uri: 'seeds://shelf' }),
      await client.readResource({ uri: 'seeds://packet/7' }),
    ]);
    expect(steps.slice(0, 2)).toEqual(['kale at 2', ['spring', 'summer']]);
    expect(tools.find(({ name }) => name === 'sow').required).toEqual(['plant']);
  });

  test('zod 3 keeps its descriptions, defaults, transforms and completions', async () => {
    const { steps } = await expectSame('zod-3', async ({ call, client }) => [
      await call('bake', { flour: 'rye', note: 'dark' }),
      await complete(client, 'recipe', 'oven'),
      (await client.callTool({ name: 'order', arguments: { name: 'A', more: 1 } })).isError,
      await client.callTool({ name: 'order', arguments: { name: 'A' } }),
      await call('rest'),
      await call('glaze'),
      await call('slice', { slices: 3 }),
      await client.listPrompts(),
    ]);
    expect(steps.slice(0, 3)).toEqual(['2 rye 4', ['deck', 'stone'], true]);
  });

  test('the context, over HTTP', async () => {
    const play = async ({ call, client }) => {
      const progress = [];
      await client.callTool({ name: 'progress' }, undefined, { onprogress: (each) => progress.push(each) });
      return [
        await call('headers'),
        progress,
        await call('session'),
        await call('shadow', { items: ['a'] }),
        await call('parts', { requestId: 'abc' }),
        await call('ask', {}, ['decline']),
        await call('sample', {}, ['Hi']),
      ];
    };
    const { steps } = await expectSame('context', play, (project) => startHttp(project, 'build/index.js'));
    expect(steps.slice(0, 2)).toEqual(['north undefined north', [{ progress: 1 }]]);
  });

  test('low-level handlers, a custom method, and the client beside them', async () => {
    const { steps, project } = await expectSame('low-level', async ({ call, client }) => [
      await client.request({ method: 'ferry/fare', params: { seats: 3 } }, z.any()),
      await call('fly').catch(failure),
      await call('sail', { to: 'Iona' }),
      await client.getPrompt({ name: 'briefing' }),
    ]);
    expect(steps.slice(0, 2)).toEqual([
      { method: 'ferry/fare', fare: 12 },
      { code: -32001, message: 'The tide is out' },
    ]);
    const printed = execFileSync(process.execPath, ['build/client.js'], { cwd: project, encoding: 'utf8' });
    expect(printed).toBe('2 [{"type":"text","text":"to Skye"}] closed\n');
  });

  test('timeouts by class, number, list, name and wording, one page of a list, and private fields', async () => {
    const { steps } = await expectSame('gateway', async ({ call, client }) => [
      await call('upstream'),
      await call('own'),
      await client.callTool({ name: 'through' }).catch(failure),
      await client.listPrompts(),
      await client.listPrompts({ cursor: '7' }),
      await call('who'),
    ]);
    const timedOut = '["RequestTimeout",true,-32001,true,true,false,"slow",true,true,true,true,true]';
    expect(steps.slice(0, 4)).toMatchObject([timedOut, timedOut, { code: -32001 }, { nextCursor: '1' }]);
  });

  test('the arguments of prompts, and a schema that is no object', async () => {
    const { steps } = await expectSame('prompts', async ({ call, client }) => [
      await client.listPrompts(),
      await complete(client, 'menu', 'main'),
      await complete(client, 'menu', 'side'),
      await client.getPrompt({ name: 'dated', arguments: { day: '2027-01-02' } }),
      await client.getPrompt({ name: 'shared', arguments: { day: '2027-01-02' } }),
      await client.getPrompt({ name: 'menu', arguments: { side: 'rice' } }).catch(({ code }) => code),
      await call('measure', { cups: 1 }),
    ]);
    expect([steps[1], steps[2], steps[5], steps[6]]).toEqual([['soup'], ['soup'], -32602, 'imperial']);
  });

  test("types of the project's own stay as they are", async () => {
    const { project } = await expectSame('own-types', async ({ call }) => [await call('handed'), await call('typed')]);
    const calls = (folder) => readFileSync(join(folder, 'src/calls.ts'), 'utf8');
    expect(calls(project)).toBe(calls(join(FIXTURES, 'sdk-v2/own-types/input')));
  });

  test('CommonJS, by hand and compiled', async () => {
    const play = async ({ call, client }) => [
      await call('stamps'),
      await call('sell', { title: 'Gazette' }),
      await client.readResource({ uri: 'kiosk://times' }),
      await client.readResource({ uri: 'kiosk://other' }).catch(failure),
    ];
    const { steps } = await expectSame('commonjs', play, (project) => stdio(project, 'index.js'));
    expect(steps[0]).toBe('cancelled: false');
  });
});

test("a project's own tests pass with their mocks and doubles", async () => {
  const project = copy('mocks');
  await migrate(project, ONLY);
  const vitest = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--reporter=json'];
  const { numPassedTests, numFailedTests } = JSON.parse(
    execFileSync(process.execPath, vitest, { cwd: project, encoding: 'utf8' }),
  );
  expect([numPassedTests, numFailedTests]).toEqual([2, 0]);
});

const SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
export const server = new McpServer({ name: 'a', version: '1' });
`;
const TOOL = `${SERVER}server.tool('a', { b: z.string() }, async () => ({ content: [] }));\n`;
const manifest = (dependencies = {}, rest = {}) =>
  JSON.stringify(
    { type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.25.0', ...dependencies }, ...rest },
    null,
    2,
  );
const rules = ({ findings }) =>
  findings.filter(({ rule }) => rule.startsWith('sdk-')).map(({ severity, rule }) => `${severity} ${rule}`);

describe('the manifest', () => {
  const lock = JSON.stringify({ packages: { 'node_modules/zod': { version: '3.24.1' } } });
  test.each([
    ['zod 4.2 or later', { zod: '4.3.6' }, {}, '4.3.6', false],
    ['zod 4.0', { zod: '4.0.5' }, {}, '4.2.0', false],
    ['zod 3', { zod: '~3.22.4' }, {}, '~3.25.28', true],
    ['no zod', {}, {}, '^4.2.0', false],
    ['no zod and an old SDK', { '@modelcontextprotocol/sdk': '1.12.0' }, {}, '^3.25.28', true],
    ['no zod and an install', {}, { 'node_modules/zod/package.json': '{ "version": "3.25.76" }' }, '^3.25.28', true],
    ['no zod and a lockfile', {}, { 'package-lock.json': lock }, '^3.25.28', true],
  ])('with %s', async (_title, dependencies, files, range, isAdapted) => {
    const project = makeProject({ 'package.json': manifest(dependencies), 'index.js': TOOL, ...files });
    await migrate(project, ONLY);
    expect(JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).dependencies.zod).toBe(range);
    expect(readFileSync(join(project, 'index.js'), 'utf8').includes('fromZod3(')).toBe(isAdapted);
  });

  test.each([
    ['1.24.3', 'JSONRPCResultResponse'],
    ['^1.24.3', 'JSONRPCResponse'],
  ])('JSONRPCResponse keeps the meaning that it had in %s', async (range, name) => {
    const source = "export type { JSONRPCResponse as Reply } from '@modelcontextprotocol/sdk/types.js';\n";
    const project = makeProject({
      'package.json': manifest({ '@modelcontextprotocol/sdk': range }),
      'index.ts': source,
    });
    await migrate(project, ONLY);
    expect(readFileSync(join(project, 'index.ts'), 'utf8')).toContain(`{ ${name} as Reply }`);
  });

  test('an override that forces zod 3 blocks the move', async () => {
    const files = { 'package.json': manifest({ zod: '3.25.76' }, { overrides: { zod: '$zod' } }), 'index.js': TOOL };
    const result = await plan({ cwd: makeProject(files), ...ONLY });
    expect([rules(result), result.files]).toEqual([['blocker sdk-zod'], []]);
  });

  test("Jest's list of mapped files gains the support modules", async () => {
    const config = "export default { moduleNameMapper: { '^(.+)/utils\\\\.js$': '$1/utils.ts' } };\n";
    const project = makeProject({
      'package.json': manifest({ zod: '^3.25.76' }),
      'index.ts': TOOL,
      'jest.config.js': config,
    });
    await migrate(project, ONLY);
    const { moduleNameMapper } = (await import(join(project, 'jest.config.js'))).default;
    const [pattern, targets] = Object.entries(moduleNameMapper)[1];
    const tried = (specifier) => targets.map((target) => specifier.replace(new RegExp(pattern), target));
    expect(tried('../mcp-stateless/zod3.js')).toEqual(['../mcp-stateless/zod3.js', '../mcp-stateless/zod3.ts']);
    expect(tried('./request.js')).toEqual(['./request.js', './request.ts']);
  });

  test('a manifest that only sets the module type gains nothing', async () => {
    const files = { 'package.json': manifest(), 'lib/package.json': '{ "type": "module" }', 'lib/index.js': TOOL };
    const result = await plan({ cwd: makeProject(files), ...ONLY });
    expect(result.files.map(({ path }) => path)).toEqual(['lib/index.js', 'package.json']);
  });

  test('packages that pass a server between them need each other', async () => {
    const { changes } = await plan({ cwd: copy('workspaces'), only: ['sdk-v2:packages/tools'] });
    expect(changes.map(({ id }) => id).sort()).toEqual(['sdk-v2:packages/app', 'sdk-v2:packages/tools']);
  });

  test('skipping the change is a blocker', async () => {
    const project = makeProject({ 'package.json': manifest(), 'index.js': TOOL });
    expect(rules(await plan({ cwd: project, skip: ['sdk-v2'] }))).toEqual(['blocker sdk-v1']);
  });
});

describe('when a part of a package is named', () => {
  const planPart = (other) =>
    plan({
      cwd: makeProject({ 'package.json': manifest(), 'a/index.js': TOOL, 'b/index.js': other }),
      paths: ['a'],
      ...ONLY,
    });

  test('SDK 1 stays installed for the rest', async () => {
    const { files } = await planPart(TOOL);
    const { dependencies } = JSON.parse(files.find(({ path }) => path === 'package.json').after);
    expect(Object.keys(dependencies)).toEqual(['@modelcontextprotocol/sdk', '@modelcontextprotocol/server', 'zod']);
  });

  test('halves that share a server are blocked', async () => {
    const result = await planPart(
      `import { server } from '../a/index.js';\nserver.tool('b', () => ({ content: [] }));\n`,
    );
    expect([rules(result), result.files]).toEqual([['blocker sdk-split'], []]);
  });
});

describe('single forms', () => {
  const after = async (source, path = 'index.ts') => {
    const result = await plan({ cwd: makeProject({ 'package.json': manifest(), [path]: source }), ...ONLY });
    expect(rules(result)).toEqual([]);
    return result.files.find((file) => file.path === path).after;
  };

  test.each([
    [
      'arguments of a wrapped handler are not taken for the context',
      `const logged = (run) => (...args) => run(...args);
server.tool('a', { requestId: z.string() }, logged(({ requestId }) => requestId));
server.tool('b', { signal: z.string() }, logged((args, extra) => [args.signal, extra.signal]));`,
      ['logged(({ requestId }) => requestId)', '[args.signal, ctx.mcpReq.signal]'],
    ],
    [
      'a name that the function already uses is not hidden',
      `const ctx = 1;\nserver.tool('a', (extra) => [ctx, extra.signal]);\nserver.tool('b', ({ signal }) => [ctx, signal]);`,
      ['[ctx, extra.mcpReq.signal]', '(context) => [ctx, context.mcpReq.signal]'],
    ],
    [
      'an assertion covers the new group',
      `server.tool('a', (extra) => extra.authInfo!.token);`,
      ['ctx.http!.authInfo!.token'],
    ],
    [
      'a default in a pattern',
      `server.tool('a', ({ sessionId = 'none' }) => sessionId);`,
      ["const sessionId = ctx.sessionId ?? 'none';\n  return sessionId;"],
    ],
    [
      'the fallback handler',
      `server.server.fallbackRequestHandler = async (request, extra) => ({ id: extra.requestId });`,
      ['ctx.mcpReq.id'],
    ],
    [
      'a new name that is taken',
      `import { McpError } from '@modelcontextprotocol/sdk/types.js';\nclass ProtocolError extends McpError {}`,
      ['ProtocolError as McpError', 'extends McpError'],
    ],
    [
      'modules that are loaded together',
      `const [{ McpError, ToolSchema }] = await Promise.all([import('@modelcontextprotocol/sdk/types.js')]);\nnew McpError(ToolSchema.parse(1));`,
      [
        "const [{ ProtocolError }] = await Promise.all([import('@modelcontextprotocol/server')]);",
        "from '@modelcontextprotocol/core'",
      ],
    ],
    [
      'a field that the project adds to its server is not private',
      `server._mine = 1;\nserver.tool('a', () => server._mine);`,
      ["registerTool('a', {}, () => server._mine)"],
    ],
    [
      'a handler that is typed with every key present',
      `server.tool('a', { b: z.string().optional() }, (args: { b: string | undefined }) => args);`,
      ['inputSchema: fromShape({ b:'],
    ],
    [
      'a private field that a pattern takes',
      'const { _clientVersion: peer } = server.server as any;\nexport const name = peer?.name;',
      ['const peer = (server.server as any).getClientVersion();'],
    ],
    [
      'a result that has nothing in common with its type',
      `import { CallToolRequestSchema } from '@modelcontextprotocol/sdk/types.js';
server.server.setRequestHandler(CallToolRequestSchema, async () => ({ toolResult: 1 }));`,
      ['({ toolResult: 1 })) as UncheckedHandler<'],
    ],
    [
      "Jest's mocks keep the rest of their module",
      `jest.mock('@modelcontextprotocol/sdk/server/index.js', () => ({ Server: jest.fn() }));
jest.mock('@modelcontextprotocol/sdk/server/stdio.js');`,
      [
        "...jest.requireActual<object>('@modelcontextprotocol/server'), Server: jest.fn()",
        "jest.mock('@modelcontextprotocol/server/stdio')",
      ],
    ],
    [
      'type arguments go, with the aliases that only they used',
      `import { Server } from '@modelcontextprotocol/sdk/server/index.js';
type Params = { seat: number };
type Booking = { method: 'book'; params: Params };
export const low = new Server<Booking>({ name: 'a', version: '1' });
export type Reply<S> = S extends Server<any, any, infer R> ? R[] : never;`,
      [';\nexport const low = new Server({', 'S extends Server ? Result[] : never'],
    ],
    [
      'a list whose items have the right type is not asserted',
      `import { ListToolsRequestSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
const describe = (name: string): Tool => ({ name, inputSchema: { type: 'object' } });
const first: Tool = describe('a');
const tools = [first, ...['b', 'c'].map(describe)];
server.server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools }));`,
      ['async () => ({ tools }))'],
    ],
    [
      'a namespace',
      `import * as types from '@modelcontextprotocol/sdk/types.js';\nlet found: types.ResourceTemplate | types.JSONRPCError;`,
      ['types.ResourceTemplateType | types.JSONRPCErrorResponse'],
    ],
  ])('%s', async (_title, source, expected) => {
    const text = await after(`${SERVER}${source}\n`);
    for (const part of expected) expect(text).toContain(part);
  });

  test('a BOM, CRLF and a missing final newline survive', async () => {
    const source = `${SERVER}server.tool(\n  'a',\n  'b',\n  { c: z.string() },\n  async () => ({ content: [] }),\n);`;
    const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    expect(await after(saved(source))).toBe(saved(await after(source)));
  });
});
