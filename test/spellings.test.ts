// Less common spellings of code that SDK 2 would break in silence. Each is only planned.
import { expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { compile, makeProject, migrate } from './helpers/project.js';

const SDK = '@modelcontextprotocol/sdk';
const manifest = (more = {}) =>
  JSON.stringify({ type: 'module', dependencies: { [SDK]: '^1.25.0', zod: '^4.2.0' }, ...more });
const from = (names, module) => `import { ${names} } from '${SDK}/${module}.js';\n`;
const CLIENT = `${from('Client', 'client/index')}const client = new Client({ name: 'a', version: '1' });\n`;
const HTTP = from('StreamableHTTPClientTransport', 'client/streamableHttp');
const MCP = from('McpServer', 'server/mcp');
const TSCONFIG = JSON.stringify({
  compilerOptions: { strict: true, noUnusedLocals: true, module: 'nodenext', skipLibCheck: true, types: ['node'] },
});

const planned = (source, path = 'index.js') =>
  plan({ cwd: makeProject({ 'package.json': manifest(), [path]: source }), stateless: true });

test.each([
  ['a code in a parameter', `${CLIENT}client.ping().catch(({ code }) => code === -32001);`, '= asSdk1Error(thrown)'],
  [
    'a code against a constant',
    `${CLIENT}const LATE = -32001;\nexport const isLate = (x) => x.code === LATE;`,
    'asSdk1Error(x).code',
  ],
  ['an error as text', `${CLIENT}client.onerror = (e) => e.toString().includes('-32001');`, 'asSdk1Error(e).toString'],
  ['an error in a template', `${CLIENT}client.onerror = (e) => \`\${e}\`.includes('McpError');`, '${asSdk1Error(e)}'],
  [
    "the context of a client's handler",
    `${from('ElicitRequestSchema', 'types')}${CLIENT}client.setRequestHandler(ElicitRequestSchema, (_, { signal }) => ask(signal));`,
    'ask(ctx.mcpReq.signal)',
  ],
  [
    'a wrapper of callTool() that is given no options',
    `${CLIENT}const call = (...args) => client.callTool(...args);\ncall({ name: 'a' });`,
    'new NegotiatingClient',
  ],
  ['a status in a list', `${HTTP}${CLIENT}export const isAuth = (e) => [401, 403].includes(e.code);`, 'asSdk1Error(e)'],
  ["a status in a transport's hook", `${HTTP}${CLIENT}transport.onerror = (x) => x.code === 404;`, 'asSdk1Error(x)'],
  [
    'the wording of an HTTP error',
    `${HTTP}${CLIENT}client.onerror = (e) => e.message.startsWith('Streamable HTTP error');`,
    'asSdk1Error(e).message',
  ],
  ['an absent schema', `${CLIENT}client.callTool(params, void 0, options);`, 'callTool(params, options)'],
  [
    'an SDK that is loaded on use',
    `export async function open() {\n  const { Client } = await import('${SDK}/client/index.js');\n  return new Client(info);\n}`,
    'open() {\n  return new NegotiatingClient',
  ],
  [
    'a task from a table',
    `${MCP}const server = new McpServer(info, { taskStore });
for (const tool of [{ config: { execution: {} }, createTask() {} }])
  server.experimental.tasks.registerToolTask('a', tool.config, tool);`,
    'taskTool(tool, tool.config.execution)',
  ],
  [
    "a router's options in a constant",
    `${from('mcpAuthRouter', 'server/auth/router')}const provider = {
  authorize(client, { redirectUri }, res) {
    const back = new URL(redirectUri);
    back.searchParams.set('code', 'a');
    res.redirect(back.href);
  },
};
const options = { provider, issuerUrl: new URL('https://example.com') };
export default mcpAuthRouter(options);`,
    'authorizationResponseIssParameterSupported: true',
  ],
])('%s is rewritten', async (_title, source, expected) => {
  const { files } = await planned(source);
  expect(files.find(({ path }) => path === 'index.js').after).toContain(expected);
});

test.each([
  [
    'options that are spread into callTool()',
    `${CLIENT}const call = (...args) => client.callTool(...args);\ncall({ name: 'a' }, undefined, { timeout: 1 });`,
  ],
  ['callTool() under another name', `${CLIENT}const run = client.callTool.bind(client);\nrun(a, undefined, b);`],
  ['callTool() by a computed name', `${CLIENT}const run = (name, ...args) => client[name](...args);\nrun('callTool');`],
  ['a schema that is handed on', `${CLIENT}export const call = (a, b, c) => client.callTool(a, b, c);`],
  [
    "an OAuth error's class in a client",
    `${from('InvalidGrantError', 'server/auth/errors')}${CLIENT}client.transport.finishAuth('a').catch((e) => e instanceof InvalidGrantError);`,
  ],
  [
    'a wrapper with the type of setRequestHandler()',
    `${CLIENT}export const on: Client['setRequestHandler'] = (schema, run) => client.setRequestHandler(schema, run);`,
  ],
])('%s: the package stays on SDK 1', async (_title, source) => {
  const { findings, files } = await planned(source, 'index.ts');
  expect([findings.find(({ severity }) => severity === 'blocker')?.rule, files]).toEqual(['sdk-untraced', []]);
});

test("beside a peer, the adapter's converter is a dependency", async () => {
  const declared = { [SDK]: '^1.25.0' };
  const cwd = makeProject({
    'package.json': manifest({
      dependencies: { zod: '^3.25.0' },
      peerDependencies: declared,
      devDependencies: declared,
    }),
    'index.js': `${MCP}import { z } from 'zod';\nnew McpServer({ name: 'a', version: '1' }).tool('a', { n: z.number() }, () => {});\n`,
  });
  const { files } = await plan({ cwd });
  const { dependencies } = JSON.parse(files.find(({ path }) => path === 'package.json').after);
  expect(dependencies).toHaveProperty('zod-to-json-schema');
});

test("a task's handlers keep their types, and its options their constant", async () => {
  const project = makeProject({
    'package.json': manifest(),
    'tsconfig.json': TSCONFIG,
    'index.ts': `${MCP}${from('InMemoryTaskStore, type TaskRequestHandlerExtra, type ToolTaskHandler', 'experimental/tasks/index')}import { z } from 'zod';
const inputSchema = { ttl: z.number() };
const handlers: ToolTaskHandler<typeof inputSchema> = {
  createTask: async ({ ttl }, extra) => ({ task: await extra.taskStore.createTask({ ttl }) }),
  getTask: (_args, extra: TaskRequestHandlerExtra) => extra.taskStore.getTask(extra.taskId + extra.requestId),
  getTaskResult: () => ({ content: [] }),
};
const options = { taskStore: new InMemoryTaskStore() };
const server = new McpServer({ name: 'a', version: '1' }, options);
server.experimental.tasks.registerToolTask('a', { inputSchema }, handlers);
`,
  });
  const { changes } = await migrate(project);
  expect(changes.map(({ id }) => id)).toContain('tasks');
  compile(project);
});

test("beside a server, a client's handler does not get the type of a server's context", async () => {
  const { files } = await planned(
    `${MCP}${from('ListRootsRequestSchema', 'types')}${CLIENT}export const server = new McpServer(info);
client.setRequestHandler(ListRootsRequestSchema, (_, { signal }: { signal: AbortSignal }) => roots(signal));`,
    'index.ts',
  );
  expect(files.find(({ path }) => path === 'index.ts').after).toContain('ctx: BaseContext');
});

test('the handlers of an ext-apps view get the new context', async () => {
  const cwd = makeProject({
    'package.json': manifest({ dependencies: { [SDK]: '^1.25.0', '@modelcontextprotocol/ext-apps': '^1.0.1' } }),
    'server.js': `${MCP}export const server = new McpServer(info);\n`,
    'view.js': `import { App } from '@modelcontextprotocol/ext-apps';
const app = new App(info);
app.oncalltool = (params, { signal }) => run(signal);
`,
  });
  const { files } = await plan({ cwd });
  expect(files.find(({ path }) => path === 'view.js').after).toContain('run(ctx.mcpReq.signal)');
});
