// What the support modules add to a tool call on the migrated library-desk. See docs/performance.md.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startListening, startRedis } from './listening.js';
import { median } from './measure.js';
import { migratedExample } from './migrated-example.js';
import { countingProxy } from './overhead/counting-proxy.js';
import { type Call, connectReader, createHandle } from './overhead/reader.js';

interface Server {
  call: Call;
  cpuMicroseconds(): Promise<number>;
}

const MAX_ADDED = 0.1;
const MAX_ROUND_TRIPS = 2;
const CALLS_PER_BATCH = 200;
const WARM_UP_BATCHES = 15;
const ARGUMENTS: Record<string, (handle: string) => Record<string, unknown>> = {
  search: () => ({ words: 'maps' }),
  pick: (handle) => ({ id: 'b1', handle }),
};

const batches = Number(parseArgs({ options: { batches: { type: 'string', default: '25' } } }).values.batches);

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}\n`);
await compareCpuTime();
await countRoundTrips();
process.exit(0);

async function compareCpuTime(): Promise<void> {
  const project = migratedExample('library-desk');
  cpSync(join(import.meta.dirname, 'overhead/bare-server.mjs'), join(project, 'build/bare-server.mjs'));
  const bare = await start(project, 'build/bare-server.mjs');
  const migrated = await start(project, 'build/index.js');
  console.log('| tool | SDK alone | migrated, memory store | added | quartiles |\n| --- | --- | --- | --- | --- |');
  for (const tool of Object.keys(ARGUMENTS)) {
    const pairs: [bare: number, migrated: number][] = [];
    for (let batch = -WARM_UP_BATCHES; batch < batches; batch++) {
      const pair = await timeBatch(bare, migrated, tool);
      if (batch >= 0) pairs.push(pair);
    }
    const times = [0, 1].map((side) => `${Math.round(median(pairs.map((pair) => pair[side]!)))} µs`);
    const added = pairs.map(([before, after]) => after / before - 1).sort((a, b) => a - b);
    const quartiles = [0.25, 0.75].map((share) => percent(added[Math.floor(added.length * share)]!)).join(' to ');
    const verdict = percent(median(added)) + missed(median(added) > MAX_ADDED);
    console.log(`| ${[tool, ...times, verdict, quartiles].join(' | ')} |`);
  }
}

/** The CPU time of one call on each server. They take turns, so that a busy moment falls on both. */
async function timeBatch(bare: Server, migrated: Server, tool: string): Promise<[number, number]> {
  const args = ARGUMENTS[tool]!(await createHandle(migrated.call));
  const before = [await bare.cpuMicroseconds(), await migrated.cpuMicroseconds()] as const;
  for (let call = 0; call < CALLS_PER_BATCH; call++) {
    const [expected, actual] = [await bare.call(tool, args), await migrated.call(tool, args)];
    if (actual !== expected) throw new Error(`${tool} answered "${actual}", and the yardstick "${expected}"`);
  }
  return [
    ((await bare.cpuMicroseconds()) - before[0]) / CALLS_PER_BATCH,
    ((await migrated.cpuMicroseconds()) - before[1]) / CALLS_PER_BATCH,
  ];
}

async function countRoundTrips(): Promise<void> {
  const proxy = await countingProxy((await startRedis()).port);
  const env = { MCP_STATE_URL: `redis://127.0.0.1:${proxy.port}`, MCP_STATE_SECRET: randomBytes(32).toString('hex') };
  const { call } = await start(migratedExample('library-desk', '--store', 'redis'), 'build/index.js', env);
  const handle = await createHandle(call);
  const calls: [tool: string, args: Record<string, unknown>, requests: number][] = [
    ['search', ARGUMENTS['search']!(handle), 1],
    ['create_handle', {}, 1],
    ['pick', ARGUMENTS['pick']!(handle), 1],
    ['borrow', { handle }, 2],
  ];
  console.log('\n| tool | requests | round trips to the store |\n| --- | --- | --- |');
  for (const [tool, args, requests] of calls) {
    const before = proxy.roundTrips();
    for (let each = 0; each < CALLS_PER_BATCH; each++) await call(tool, args);
    const trips = (proxy.roundTrips() - before) / CALLS_PER_BATCH;
    console.log(`| ${tool} | ${requests} | ${trips}${missed(trips > MAX_ROUND_TRIPS * requests)} |`);
  }
}

async function start(cwd: string, entry: string, env: NodeJS.ProcessEnv = {}): Promise<Server> {
  const args = ['--require', join(import.meta.dirname, 'overhead/report-cpu.cjs'), entry];
  const { port, child } = await startListening(process.execPath, () => args, {
    cwd,
    env,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  return {
    call: await connectReader(port),
    async cpuMicroseconds(): Promise<number> {
      child.send('');
      const [{ user, system }] = (await once(child, 'message')) as [NodeJS.CpuUsage];
      return user + system;
    },
  };
}

function percent(share: number): string {
  return `${(share * 100).toFixed(0)}%`;
}

function missed(isMissed: boolean): string {
  return isMissed ? ' (missed)' : '';
}
