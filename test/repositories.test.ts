// Shapes of TypeScript repositories. After the whole migration, each still compiles and passes its own tests.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, compile, makeProject, migrate } from './helpers/project.js';

const TSCONFIG = JSON.stringify({
  compilerOptions: { strict: true, module: 'nodenext', noEmit: true, skipLibCheck: true, types: ['node'] },
});
const IMPORTS = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
`;
const KILN = `${IMPORTS}import { z } from 'zod';

export function addTools(server: McpServer): void {
  server.tool('fire', 'Fires the kiln', { cone: z.number() }, async ({ cone }) => ({
    content: [{ type: 'text', text: \`cone \${cone}\` }],
  }));
}

export class Kiln {
  server = new McpServer({ name: 'kiln', version: '1' });

  constructor() {
    addTools(this.server);
  }

  async start(): Promise<void> {
    await this.server.connect(new StdioServerTransport());
  }
}
`;

async function migrated(files, manifest = {}) {
  const dependencies = { '@modelcontextprotocol/sdk': '^1.25.0', zod: '^4.2.0' };
  const project = makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies, ...manifest }),
    'tsconfig.json': TSCONFIG,
    ...files,
  });
  const { findings } = await migrate(project);
  expect(findings.filter(({ rule, severity }) => severity === 'blocker' || rule === 'sdk-review')).toEqual([]);
  expect((await migrate(project)).files).toEqual([]);
  compile(project);
  return project;
}

function expectTestsToPass(project) {
  const vitest = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'];
  const { status, stdout, stderr } = spawnSync(process.execPath, vitest, { cwd: project, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

test('settings that were checked before the server is built stay narrowed', async () => {
  const project = await migrated({
    'src/index.ts': `${IMPORTS}
const name = process.env.KILN_NAME;
if (!name || !process.env.KILN_VERSION) {
  console.error('Name the kiln');
  process.exit(1);
}

const server = new McpServer({ name, version: process.env.KILN_VERSION });
server.tool('cool', async () => ({ content: [{ type: 'text', text: name }] }));
await server.connect(new StdioServerTransport());
`,
  });
  expect(readFileSync(join(project, 'src/index.ts'), 'utf8')).toContain('await connectStdio(server);');
});

test('a caller that the route has checked stays narrowed in its 2026 branch', async () => {
  const project = await migrated({
    'src/index.ts': `import { createServer, type IncomingMessage } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

const build = (name: string): McpServer => new McpServer({ name, version: '1' });

createServer(async (req: IncomingMessage, res) => {
  if (!req.headers.from) return void res.writeHead(401).end();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await build(req.headers.from).connect(transport);
  await transport.handleRequest(req, res);
}).listen(3000);
`,
  });
  expect(readFileSync(join(project, 'src/index.ts'), 'utf8')).toContain('const server = build(req.headers.from);');
});

test('a package that imports itself by name is no framework', async () => {
  const example = `${IMPORTS}import { addTools } from 'kiln-mcp';\naddTools(new McpServer({ name: 'a', version: '1' }));\n`;
  await migrated({ 'src/index.ts': KILN, 'example.ts': example }, { name: 'kiln-mcp', exports: './src/index.ts' });
});

test('text that an early SDK let through is asserted', async () => {
  const source = `${KILN}
export async function advice({ server }: McpServer): Promise<string> {
  const reply = await server.createMessage({ messages: [], maxTokens: 9 });
  return \`Advice: \${reply.content.text}\`;
}
`;
  const dependencies = { '@modelcontextprotocol/sdk': '1.11.0', zod: '^4.2.0' };
  const project = makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies }),
    'tsconfig.json': TSCONFIG,
    'src/kiln.ts': source,
  });
  await migrate(project, { only: ['sdk-v2'] });
  compile(project);
});

test('spies, generated stubs and automatic mocks', async () => {
  const head = `${IMPORTS}import { expect, test, vi } from 'vitest';\nimport { Kiln, addTools } from '../src/kiln.js';\n`;
  const project = await migrated({
    'src/kiln.ts': KILN,
    'test/spies.test.ts': `${head}
test('on a server', () => {
  const server = new McpServer({ name: 'a', version: '1' });
  const spy = vi.spyOn(server, 'tool');
  addTools(server);
  expect(spy).toHaveBeenCalledWith('fire', 'Fires the kiln', { cone: expect.anything() }, expect.any(Function));
  expect(() => addTools(server)).toThrow('already registered');
});

test('on the prototype', () => {
  const spy = vi.spyOn(McpServer.prototype, 'tool');
  new Kiln();
  expect(spy.mock.calls.map(([name]) => name)).toEqual(['fire']);
});
`,
    'test/sinon.ts': `import { type Mock, vi } from 'vitest';
export type SinonStubbedInstance<T> = T & Record<keyof T, Mock>;
export function stub() {
  const fn = vi.fn();
  return Object.assign(fn, { callsFake: fn.mockImplementation });
}
export function createStubInstance<T>({ prototype }: { prototype: T }): SinonStubbedInstance<T> {
  return Object.fromEntries(Object.getOwnPropertyNames(prototype).map((name) => [name, stub()])) as never;
}
`,
    'test/stubs.test.ts': `${head}import * as sinon from './sinon.js';
test('a stub instance', () => {
  const server: sinon.SinonStubbedInstance<McpServer> = sinon.createStubInstance(McpServer);
  addTools(server);
  expect(server.tool.mock.calls[0]?.[1]).toBe('Fires the kiln');
});
`,
    'test/typed.test.ts': `${head}
test('a stand-in with the type of a server', () => {
  const server: McpServer = { tool: vi.fn() } as unknown as McpServer;
  addTools(server);
  expect(server.tool).toHaveBeenCalledOnce();
});
`,
    'test/automatic.test.ts': `${head}import { McpError } from '@modelcontextprotocol/sdk/types.js';
vi.mock('@modelcontextprotocol/sdk/server/mcp.js');
vi.mock('@modelcontextprotocol/sdk/server/stdio.js');
test('automatic mocks', async () => {
  await new Kiln().start();
  expect(McpServer.prototype.tool).toHaveBeenCalledOnce();
  const server = vi.mocked(McpServer).mock.instances[0]!;
  expect(server.tool).toHaveBeenCalledOnce();
  expect(McpServer.prototype.connect).toHaveBeenCalledWith(expect.any(StdioServerTransport));
  expect(new McpError(1, 'Cracked').message).toContain('Cracked');
});
`,
    'test/factory.test.ts': `${head}
const connect = vi.hoisted(() => vi.fn());
vi.mock('@modelcontextprotocol/sdk/server/mcp.js', () => ({ McpServer: class { tool = vi.fn(); connect = connect; } }));
vi.mock('@modelcontextprotocol/sdk/server/stdio.js', () => ({ StdioServerTransport: class { isFake = true; } }));
test('mocks with factories', async () => {
  await new Kiln().start();
  expect(connect).toHaveBeenCalledWith({ isFake: true });
});
`,
  });
  expectTestsToPass(project);
});
