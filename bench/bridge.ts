// The CPU time of a bridged call, against the same call by a 2025 client on the server without a bridge.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { buildSync } from 'esbuild';
import { startListening } from './listening.js';
import { median } from './measure.js';

type Call = (tool: string) => Promise<string>;

const MAX_RATIO = 2;
const CALLS_PER_BATCH = 200;
const KINDS = {
  sessions: 'Streamable HTTP, sessions',
  handle: 'Streamable HTTP, with a handle',
  stateless: 'Streamable HTTP, no sessions',
  sse: 'HTTP+SSE',
  stdio: 'stdio',
};
const SERVER = join(import.meta.dirname, '../node_modules/.cache/bridged-server.mjs');

const { values, positionals } = parseArgs({
  options: { batches: { type: 'string', default: '10' } },
  allowPositionals: true,
});
const batches = Number(values.batches);

buildSync({
  entryPoints: [join(import.meta.dirname, 'bridge/server.ts')],
  outfile: SERVER,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}\n`);
console.log('| transport | 2025 call | bridged call | ratio |\n| --- | --- | --- | --- |');
let isMissed = false;
for (const [kind, title] of Object.entries(KINDS)) {
  if (positionals.length > 0 && !positionals.includes(kind)) continue;
  const sides = [await start(kind, false), await start(kind, true)] as const;
  const pairs: [number, number][] = [];
  // The first half warms up. The sides take turns, so that a busy moment falls on both.
  for (let batch = -batches; batch < batches; batch++) {
    const pair: [number, number] = [await timeBatch(sides[0]), await timeBatch(sides[1])];
    if (batch >= 0) pairs.push(pair);
  }
  const ratio = median(pairs.map(([before, after]) => after / before));
  const times = [0, 1].map((side) => `${Math.round(median(pairs.map((pair) => pair[side]!)))} µs`);
  isMissed ||= ratio > MAX_RATIO;
  console.log(`| ${[title, ...times, ratio.toFixed(2) + (ratio > MAX_RATIO ? ' (missed)' : '')].join(' | ')} |`);
}
process.exit(isMissed ? 1 : 0);

async function timeBatch(call: Call): Promise<number> {
  const before = Number(await call('cpu'));
  for (let count = 1; count < CALLS_PER_BATCH; count++) {
    const text = await call('echo');
    if (text !== 'hello') throw new Error(`The server answered "${text}"`);
  }
  return (Number(await call('cpu')) - before) / CALLS_PER_BATCH;
}

async function start(kind: string, isBridged: boolean): Promise<Call> {
  const env: Record<string, string> = isBridged ? { BRIDGED: '1' } : {};
  const negotiation = isBridged ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {};
  const client = new Client({ name: 'bench', version: '1.0.0' }, negotiation);
  if (kind === 'stdio') {
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [SERVER, kind], env }));
  } else {
    const { port } = await startListening(process.execPath, () => [SERVER, kind], { env });
    const url = (path: string): URL => new URL(path, `http://127.0.0.1:${port}`);
    const isSse = kind === 'sse' && !isBridged;
    await client.connect(isSse ? new SSEClientTransport(url('/sse')) : new StreamableHTTPClientTransport(url('/mcp')));
  }
  const created = kind === 'handle' && isBridged ? await client.callTool({ name: 'create_handle' }) : undefined;
  const args = { text: 'hello', ...(created?.structuredContent as object | undefined) };
  return async (name) => ((await client.callTool({ name, arguments: args })).content[0] as { text: string }).text;
}
