// `npm run demo:replicas`: migrates the example, starts three replicas, and kills one in the middle of a conversation.
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createConnection, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

interface Running {
  port: number;
  child: ChildProcess;
}

const store = ['valkey-server', 'redis-server'].find((name) => spawnSync(name, ['--version']).status === 0);
if (!store) {
  console.error('This demonstration needs valkey-server or redis-server on PATH.');
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), 'mcp-stateless-replicas-'));
const project = join(scratch, 'library-desk');
const children: ChildProcess[] = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
});

async function start(command: string, args: (port: number) => string[], env: NodeJS.ProcessEnv = {}): Promise<Running> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise((done) => probe.close(done));
  const child = spawn(command, args(port), {
    cwd: project,
    env: { ...process.env, ...env, PORT: String(port) },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  children.push(child);
  while (child.exitCode === null) {
    const socket = createConnection(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isOpen) return { port, child };
    await sleep(50);
  }
  throw new Error(`${command} did not start`);
}

console.log('Migrating a copy of fixtures/examples/library-desk with --store redis, and building it');
mkdirSync(project);
cpSync('fixtures/examples/library-desk', project, { recursive: true });
symlinkSync(resolve('node_modules'), join(scratch, 'node_modules'));
execFileSync(process.execPath, [resolve('bin/mcp-stateless.js'), project, '--store', 'redis', '--write'], {
  stdio: 'pipe',
});
execFileSync(process.execPath, [resolve('node_modules/typescript/bin/tsc')], { cwd: project, stdio: 'inherit' });

const redis = await start(store, (port) => ['--bind', '127.0.0.1', '--port', String(port), '--save', '']);
const shared = { MCP_STATE_URL: `redis://127.0.0.1:${redis.port}`, MCP_STATE_SECRET: randomBytes(32).toString('hex') };
const replicas = await Promise.all(
  [1, 2, 3].map(async (number) => ({ number, ...(await start(process.execPath, () => ['build/index.js'], shared)) })),
);
console.log(`Started ${store} and three replicas\n`);

let turn = 0;
let last = replicas[0]!;
const inTurn: typeof fetch = (_url, init) => {
  last = replicas[turn++ % replicas.length]!;
  return fetch(`http://127.0.0.1:${last.port}/mcp`, init);
};

const client = new Client(
  { name: 'reader', version: '1.0.0' },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: '2026-07-28' } } },
);
client.setRequestHandler('elicitation/create', async ({ params }) => {
  console.log(`replica ${last.number} asks: ${params.message}`);
  replicas.splice(replicas.indexOf(last), 1);
  last.child.kill('SIGKILL');
  await once(last.child, 'exit');
  console.log(`replica ${last.number} is killed while the reader thinks; the answer is 3 weeks`);
  return { action: 'accept', content: { weeks: 3 } };
});
await client.connect(
  new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${last.port}/mcp`), { fetch: inTurn }),
);

async function call(name: string, args: Record<string, unknown>): Promise<Record<string, unknown>> {
  const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  if (isError) throw new Error(`${name} failed: ${text}`);
  console.log(`replica ${last.number} answers ${name}: ${text}`);
  return (structuredContent ?? {}) as Record<string, unknown>;
}

const { handle } = await call('create_handle', {});
await call('pick', { handle, id: 'b1' });
await call('pick', { handle, id: 'b3' });
await call('borrow', { handle });
process.exit(0);
