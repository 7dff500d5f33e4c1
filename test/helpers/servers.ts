// Real server processes, and the official client of each era.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import * as modern from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernStdio } from '@modelcontextprotocol/client/stdio';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport as LegacyStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as schemas from '@modelcontextprotocol/sdk/types.js';
import { afterAll } from 'vitest';

export const ERAS = ['2025', '2026'];

const stops = [];
afterAll(() => Promise.allSettled(stops.splice(0).map((stop) => stop())));

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

async function startListening(command, args, options, port) {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const exited = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), exited);
  stops.push(kill);
  while (child.exitCode === null) {
    const socket = createConnection({ port, host: '127.0.0.1' });
    const isOpen = await once(socket, 'connect').then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isOpen) return { port, child, kill, stderr: () => stderr };
    await sleep(30);
  }
  throw new Error(`${args.join(' ')} exited:\n${stderr}`);
}

/** Starts `node <entry>` with PORT set. The result is an endpoint for `connect`. */
export async function startHttp(project, entry, env = {}) {
  const port = await freePort();
  const started = await startListening(
    process.execPath,
    [entry],
    { cwd: project, env: { PATH: process.env.PATH, PORT: String(port), ...env } },
    port,
  );
  return { ...started, url: `http://127.0.0.1:${port}/mcp` };
}

/** As `startHttp`, for another program than Node. `args` gives its arguments for a port. */
export async function startProgram(project, command, args) {
  const port = await freePort();
  return {
    ...(await startListening(command, args(port), { cwd: project }, port)),
    url: `http://127.0.0.1:${port}/mcp`,
  };
}

/** An endpoint for `connect`, which starts the process. */
export function stdio(project, entry, env = {}) {
  return {
    command: process.execPath,
    args: [entry].flat(),
    cwd: project,
    env,
    stderr: process.env.DEBUG ? 'inherit' : 'ignore',
  };
}

const STORE = ['valkey-server', 'redis-server'].find((name) => spawnSync(name, ['--version']).status === 0);

/** For `describe.skipIf`. In CI nothing is skipped, so a missing server fails there. */
export function lacksRedis(what) {
  if (STORE || process.env.CI) return false;
  console.warn(`Skipped ${what}: neither valkey-server nor redis-server is on PATH.`);
  return true;
}

/** A configuration file must come `before` all flags. */
export async function startRedis(port = undefined, flags = [], before = []) {
  port ??= await freePort();
  const args = [...before, '--bind', '127.0.0.1', '--port', String(port), '--save', '', ...flags];
  return { ...(await startListening(STORE ?? 'valkey-server', args, {}, port)), url: `redis://127.0.0.1:${port}` };
}

const QUESTIONS = [
  ['elicitation', 'elicitation/create', schemas.ElicitRequestSchema],
  ['sampling', 'sampling/createMessage', schemas.CreateMessageRequestSchema],
  ['roots', 'roots/list', schemas.ListRootsRequestSchema],
];

/**
 * A client of one era. `call(name, args, answers)` returns the result's text. An answer is an action such as
 * 'decline', the content to accept with, or a sampled text. As a model would, it gets a handle when a tool lists one.
 */
export async function connect(era, endpoint, options = {}) {
  const {
    name = 'tester',
    capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} },
    headers,
    roots = [],
    fetch,
    rewrite,
  } = options;
  const isModern = era === '2026';
  const client = isModern
    ? new modern.Client(
        { name, version: '1.0.0' },
        { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } }, inputRequired: { maxRounds: 100 } },
      )
    : new LegacyClient({ name, version: '1.0.0' }, { capabilities });
  const party = { client, questions: [], notifications: [], answers: [], handle: undefined, roots };

  for (const [capability, method, schema] of QUESTIONS.filter(([each]) => capabilities[each])) {
    client.setRequestHandler(isModern ? method : schema, async ({ params }) => {
      if (capability === 'roots') return { roots: party.roots };
      party.questions.push(params.message ?? params.messages[0].content.text);
      const answer = await (typeof party.answers === 'function' ? party.answers(params) : party.answers.shift());
      if (capability === 'sampling')
        return { role: 'assistant', model: 'scripted', content: { type: 'text', text: answer } };
      return typeof answer === 'string' ? { action: answer } : { action: 'accept', content: answer };
    });
  }
  client.fallbackNotificationHandler = async (notification) => void party.notifications.push(notification);

  const Http = isModern
    ? modern.StreamableHTTPClientTransport
    : endpoint.url?.endsWith('/sse')
      ? SSEClientTransport
      : LegacyHttp;
  const transport = endpoint.url
    ? new Http(new URL(endpoint.url), { fetch, requestInit: { headers } })
    : new (isModern ? ModernStdio : LegacyStdio)(endpoint);
  if (rewrite) {
    const send = transport.send.bind(transport);
    transport.send = (message, sendOptions) => send(rewrite(structuredClone(message)), sendOptions);
  }
  stops.push(() => client.close());
  await client.connect(transport);

  let tools;
  party.result = async (tool, args = {}, answers = []) => {
    tools ??= (await client.listTools()).tools;
    const needsHandle = tools.find((each) => each.name === tool)?.inputSchema.properties?.handle;
    if (needsHandle) party.handle ??= (await client.callTool({ name: 'create_handle' })).structuredContent.handle;
    party.answers = typeof answers === 'function' ? answers : [...answers];
    return client.callTool({ name: tool, arguments: needsHandle ? { handle: party.handle, ...args } : args });
  };
  party.call = async (...args) => (await party.result(...args)).content.map(({ text }) => text).join('\n');
  party.subscribe = (uri) =>
    isModern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri });
  return party;
}
