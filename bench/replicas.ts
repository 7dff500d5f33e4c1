// `npm run demo:replicas`: migrates the example, starts three replicas, and kills one in the middle of a conversation.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { startListening, startRedis } from './listening.js';
import { migratedExample } from './migrated-example.js';

const redis = await startRedis();
console.log('Migrating a copy of fixtures/examples/library-desk with --store redis, and building it');
const cwd = migratedExample('library-desk', '--store', 'redis');

const env = { MCP_STATE_URL: `redis://127.0.0.1:${redis.port}`, MCP_STATE_SECRET: randomBytes(32).toString('hex') };
const replicas = await Promise.all(
  [1, 2, 3].map(async (number) => ({
    number,
    ...(await startListening(process.execPath, () => ['build/index.js'], { cwd, env })),
  })),
);
console.log(`Started ${redis.child.spawnfile} and three replicas\n`);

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
