import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { plan } from '../dist/index.js';
import { compile, makeProject, migrate } from './helpers/project.js';
import { connect, lacksRedis, startHttp, startRedis } from './helpers/servers.js';

const SETUP = {
  'package.json': JSON.stringify({
    name: 'kiln',
    type: 'module',
    dependencies: { '@modelcontextprotocol/sdk': '^1.30.0', express: '^5.0.0', zod: '^4.2.0' },
  }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      target: 'ES2022',
      module: 'Node16',
      strict: true,
      skipLibCheck: true,
      rootDir: 'src',
      outDir: 'build',
      types: ['node'],
    },
  }),
  'src/index.ts': `import { randomUUID } from 'node:crypto';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { createServer } from './server.js';

const app = express();
app.use(express.json());
const transports = new Map<string, StreamableHTTPServerTransport>();
app.all('/mcp', async (req, res) => {
  let transport = transports.get(req.get('mcp-session-id') ?? '');
  if (!transport) {
    const fresh: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomUUID(),
      onsessioninitialized: (id) => void transports.set(id, fresh),
    });
    await createServer().connect(fresh);
    transport = fresh;
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`,
};

const CAPABILITIES = `{ tools: {}, tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } }`;

const REGISTERED = `import { InMemoryTaskMessageQueue, InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

const say = (text: string) => ({ content: [{ type: 'text', text }] });
const taskStore = new InMemoryTaskStore();

export function createServer() {
  const server = new McpServer(
    { name: 'kiln', version: '1.0.0' },
    { capabilities: ${CAPABILITIES}, taskStore, taskMessageQueue: new InMemoryTaskMessageQueue() },
  );
  server.experimental.tasks.registerToolTask(
    'fire',
    { inputSchema: { pot: z.string() }, execution: { taskSupport: 'optional' } },
    {
      async createTask({ pot }, extra) {
        const task = await extra.taskStore.createTask({ ttl: pot === 'brief' ? 300 : 60_000, pollInterval: 20 });
        const { taskId } = task;
        const work = async () => {
          if (pot === 'endless' || pot === 'brief') return;
          if (pot === 'cracked') return extra.taskStore.storeTaskResult(taskId, 'failed', say('It cracked'));
          if (pot === 'lost') return extra.taskStore.updateTaskStatus(taskId, 'failed', 'The kiln went out');
          if (pot !== 'glazed') return extra.taskStore.storeTaskResult(taskId, 'completed', say(pot.toUpperCase()));
          const params = { message: 'Which glaze?', requestedSchema: { type: 'object' as const, properties: { glaze: { type: 'string' as const } } } };
          await extra.taskStore.updateTaskStatus(taskId, 'input_required');
          const answer = await server.server.elicitInput(params, { relatedTask: { taskId } });
          await extra.taskStore.storeTaskResult(taskId, 'completed', say(\`Glazed \${answer.content?.glaze}\`));
        };
        setTimeout(() => work().catch((error) => extra.taskStore.storeTaskResult(taskId, 'failed', say(error.message))), 30);
        return { task };
      },
      getTask: (_args, { taskId, taskStore }) => taskStore.getTask(taskId),
      getTaskResult: async (_args, { taskId, taskStore }) => (await taskStore.getTaskResult(taskId)) as CallToolResult,
    },
  );
  server.experimental.tasks.registerToolTask(
    'cool',
    { outputSchema: { degrees: z.number() } },
    {
      async createTask({ taskStore, taskRequestedTtl, signal }) {
        signal.throwIfAborted();
        const task = await taskStore.createTask({ ttl: taskRequestedTtl, pollInterval: 20 });
        await taskStore.storeTaskResult(task.taskId, 'completed', { ...say('Cool'), structuredContent: { degrees: 20 } });
        return { task };
      },
      getTask: (extra) => extra.taskStore.getTask(extra.taskId),
      getTaskResult: async (extra) => (await extra.taskStore.getTaskResult(extra.taskId)) as CallToolResult,
    },
  );
  return server;
}
`;

const LOW_LEVEL = `import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

export function createServer() {
  const server = new Server({ name: 'kiln', version: '1.0.0' }, { capabilities: ${CAPABILITIES}, taskStore: new InMemoryTaskStore() });
  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: [{ name: 'fire', inputSchema: { type: 'object' as const }, execution: { taskSupport: 'required' as const } }],
  }));
  server.setRequestHandler(CallToolRequestSchema, async (request, extra) => {
    if (!request.params.task) throw new Error('Call this tool as a task');
    const task = await extra.taskStore!.createTask({ ttl: request.params.task.ttl, pollInterval: 20 });
    const text = String(request.params.arguments?.pot).toUpperCase();
    setTimeout(() => extra.taskStore!.storeTaskResult(task.taskId, 'completed', { content: [{ type: 'text', text }] }), 30);
    return { task };
  });
  return server;
}
`;

async function migrated(server, options = {}) {
  const project = makeProject({ ...SETUP, 'src/server.ts': server });
  const { findings, oneProcess } = await migrate(project, options);
  expect(oneProcess.length === 0).toBe(options.store === 'redis');
  compile(project);
  expect((await plan({ cwd: project, ...options })).files).toEqual([]);
  return { project, rules: findings.filter(({ severity }) => severity !== 'note').map(({ rule }) => rule) };
}

async function withExtension({ url }, headers = {}) {
  const tasks = new TasksClientExtension();
  const options = {
    versionNegotiation: { mode: { pin: '2026-07-28' } },
    extensions: [tasks],
    capabilities: { elicitation: {} },
  };
  const client = new Client({ name: 'tester', version: '1.0.0' }, options);
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const hasHandles = (await client.listTools()).tools.some(({ name }) => name === 'create_handle');
  const handle = hasHandles ? (await client.callTool({ name: 'create_handle' })).structuredContent : {};
  const fire = async (pot) => (await tasks.callTool({ name: 'fire', arguments: { pot, ...handle } })).task.taskId;
  return { tasks, client, fire };
}

async function streamed({ client }, name, args) {
  const messages = [];
  for await (const message of client.experimental.tasks.callToolStream(
    { name, arguments: args },
    CallToolResultSchema,
    { task: {} },
  ))
    messages.push(message);
  return messages;
}

const questionOf = (tasks, taskId) =>
  vi.waitFor(async () => Object.entries((await tasks.get(taskId)).inputRequests)[0], { timeout: 20_000 });

// A store that is cleared with its session keeps the package on SDK 1, behind the bridge.
const BRIDGED = REGISTERED.replace('const taskStore = new InMemoryTaskStore();\n', '')
  .replace('  const server = new', '  const taskStore = new InMemoryTaskStore();\n  const server = new')
  .replace('  return server;', '  server.server.onclose = () => taskStore.cleanup();\n  return server;');

describe.each([
  ['rewritten', REGISTERED, []],
  ['bridged', BRIDGED, ['bridged-entry']],
])('a %s server with task tools', (_kind, source, warnings) => {
  let server;
  beforeAll(async () => {
    const { project, rules } = await migrated(source);
    expect([...new Set(rules)]).toEqual(warnings);
    server = await startHttp(project, 'build/index.js');
  });

  test('a 2025 client keeps its tasks, with their questions, its list and cancelling', async () => {
    const party = await connect('2025', server);
    const { tasks } = party.client.experimental;
    expect((await party.client.listTools()).tools.map(({ execution }) => execution.taskSupport)).toEqual([
      'optional',
      'required',
    ]);
    party.answers = [{ glaze: 'blue' }];
    const messages = await streamed(party, 'fire', { pot: 'glazed' });
    expect([messages[0].type, messages.at(-1).result.content[0].text]).toEqual(['taskCreated', 'Glazed blue']);
    expect(await party.call('fire', { pot: 'jug' })).toBe('JUG');

    const { value } = await tasks
      .callToolStream({ name: 'fire', arguments: { pot: 'endless' } }, CallToolResultSchema, { task: {} })
      .next();
    await (await withExtension(server)).fire('endless');
    expect((await tasks.cancelTask(value.task.taskId)).status).toBe('cancelled');
    expect((await tasks.listTasks()).tasks.map(({ status }) => status)).toEqual([
      'completed',
      'completed',
      'cancelled',
    ]);
  });

  test('a 2026 client without the extension gets the plain result, also where a task was required', async () => {
    const party = await connect('2026', server);
    expect(await party.call('fire', { pot: 'jug' })).toBe('JUG');
    expect((await party.result('cool')).structuredContent).toEqual({ degrees: 20 });
  });

  test('a task of the extension ends with a result, a failure of the tool, or an error', async () => {
    const { tasks, client, fire } = await withExtension(server);
    expect(client.getServerCapabilities().extensions).toHaveProperty(['io.modelcontextprotocol/tasks']);
    const ended = await Promise.all(['jug', 'cracked', 'lost'].map(async (pot) => tasks.waitFor(await fire(pot))));
    expect(ended).toMatchObject([
      { status: 'completed', ttlMs: 60_000, result: { content: [{ text: 'JUG' }] } },
      { status: 'completed', result: { isError: true, content: [{ text: 'It cracked' }] } },
      { status: 'failed', error: { message: 'The kiln went out' } },
    ]);
  });

  test('it asks, is cancelled, and expires', async () => {
    const { tasks, fire } = await withExtension(server);
    const [asking, endless, brief] = [await fire('glazed'), await fire('endless'), await fire('brief')];
    const [key, question] = await questionOf(tasks, asking);
    expect(question).toMatchObject({ method: 'elicitation/create', params: { message: 'Which glaze?' } });
    await tasks.update(asking, { [key]: { action: 'accept', content: { glaze: 'red' } } });
    expect((await tasks.waitFor(asking)).result.content[0].text).toBe('Glazed red');
    await tasks.cancel(endless);
    expect((await tasks.get(endless)).status).toBe('cancelled');
    await expect(tasks.waitFor(brief)).rejects.toMatchObject({ code: -32602 });
  });

  test('it belongs to the user who made it', async () => {
    const [ann, bob] = await Promise.all(
      ['ann', 'bob'].map((name) => withExtension(server, { authorization: `Bearer ${name}` })),
    );
    const taskId = await ann.fire('endless');
    await expect(bob.tasks.get(taskId)).rejects.toMatchObject({ code: -32602 });
    await expect(bob.tasks.cancel(taskId)).rejects.toMatchObject({ code: -32602 });
    expect((await ann.tasks.get(taskId)).status).toBe('working');
  });
});

test('a low-level server keeps the handler that makes its tasks', async () => {
  const { project, rules } = await migrated(LOW_LEVEL);
  expect(rules).toEqual([]);
  const server = await startHttp(project, 'build/index.js');
  expect((await streamed(await connect('2025', server), 'fire', { pot: 'jug' })).at(-1).result.content[0].text).toBe(
    'JUG',
  );
  expect(await (await connect('2026', server)).call('fire', { pot: 'cup' })).toBe('CUP');
  const { tasks, fire } = await withExtension(server);
  expect((await tasks.waitFor(await fire('urn'))).result.content[0].text).toBe('URN');
});

test.skipIf(lacksRedis('tasks on replicas'))('with Redis, another replica answers for a task', async () => {
  const { project } = await migrated(REGISTERED, { store: 'redis' });
  const env = { MCP_STATE_URL: (await startRedis()).url, MCP_STATE_SECRET: 's'.repeat(32) };
  const [working, other] = await Promise.all([0, 1].map(() => startHttp(project, 'build/index.js', env)));
  const [{ fire }, { tasks }] = [await withExtension(working), await withExtension(other)];
  const [asking, endless] = [await fire('glazed'), await fire('endless')];
  const [key] = await questionOf(tasks, asking);
  await tasks.update(asking, { [key]: { action: 'accept', content: { glaze: 'green' } } });
  await tasks.cancel(endless);
  expect((await tasks.waitFor(endless)).status).toBe('cancelled');
  await tasks.waitFor(asking);
  await working.kill();
  expect((await tasks.get(asking)).result.content[0].text).toBe('Glazed green');
  const stranger = await withExtension(other, { authorization: 'Bearer bob' });
  await expect(stranger.tasks.get(asking)).rejects.toMatchObject({ code: -32602 });
});

test.each([
  ['cleared with its server', BRIDGED],
  [
    'is sent as part of a task',
    REGISTERED.replace(
      'const { taskId } = task;',
      `const { taskId } = task;\nconst options = { relatedTask: { taskId } };`,
    ),
  ],
  ["lists a client's tasks", REGISTERED.replace('signal.throwIfAborted();', 'await taskStore.listTasks();')],
])('under --stateless, a blocker says that something %s', async (words, server) => {
  const { findings, files } = await plan({ cwd: makeProject({ ...SETUP, 'src/server.ts': server }), stateless: true });
  expect(findings.filter(({ rule }) => rule === 'sdk-tasks').map(({ message }) => message)).toEqual([
    expect.stringContaining(words),
  ]);
  expect(files).toEqual([]);
});
