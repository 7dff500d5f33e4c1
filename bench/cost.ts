// The CPU time of a 2026 call to a migrated server, against a 2025 call to the same server before. See docs/performance.md.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { startListening } from './listening.js';
import { median } from './measure.js';
import { type Call, connectReader } from './overhead/reader.js';

const ROOT = resolve(import.meta.dirname, '..');
const MAX_RATIO = 1.5;
const CALLS_PER_BATCH = 100;
const WARM_UP_BATCHES = 25;

const batches = Number(parseArgs({ options: { batches: { type: 'string', default: '10' } } }).values.batches);
const scratch = mkdtempSync(join(tmpdir(), 'mcp-stateless-cost-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
symlinkSync(join(ROOT, 'node_modules'), join(scratch, 'node_modules'));

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}\n`);
console.log(
  "| tools | 2025, before | 2026, migrated | times | a new client's discovery and first call |\n| --- | --- | --- | --- | --- |",
);
for (const tools of [60, 600]) await compare(tools);
process.exit(0);

async function compare(tools: number): Promise<void> {
  const [before, after] = [project(`before-${tools}`, tools), project(`after-${tools}`, tools)];
  execFileSync(process.execPath, [join(ROOT, 'bin/mcp-stateless.js'), after, '--stateless', '--write'], {
    stdio: 'pipe',
  });
  const [old, migrated] = [await start(before), await start(after)];
  const [call2025, call2026] = [await connect2025(old.port), await connectReader(migrated.port)];

  // The servers take turns, so that a busy moment falls on both.
  const pairs: [number, number][] = [];
  for (let batch = -WARM_UP_BATCHES; batch < batches; batch++) {
    const start = [await old.cpuMs(), await migrated.cpuMs()] as const;
    for (let count = 0; count < CALLS_PER_BATCH; count++) {
      const request = [`tool_${count % tools}`, { query: 'maps' }] as const;
      const [expected, actual] = [await call2025(...request), await call2026(...request)];
      if (actual !== expected) throw new Error(`The migrated server answered "${actual}", and not "${expected}"`);
    }
    const used = [(await old.cpuMs()) - start[0], (await migrated.cpuMs()) - start[1]] as const;
    if (batch >= 0) pairs.push([used[0] / CALLS_PER_BATCH, used[1] / CALLS_PER_BATCH]);
  }

  const idle = await migrated.cpuMs();
  await (
    await connectReader(migrated.port)
  )('tool_0', { query: 'maps' });
  const first = (await migrated.cpuMs()) - idle;
  const times = [0, 1].map((side) => `${median(pairs.map((pair) => pair[side]!)).toFixed(2)} ms`);
  const ratio = median(pairs.map(([was, is]) => is / was));
  const verdict = `${ratio.toFixed(2)}×${ratio > MAX_RATIO ? ' (missed)' : ''}`;
  console.log(`| ${[tools, ...times, verdict, `${Math.round(first)} ms`].join(' | ')} |`);
}

async function start(cwd: string): Promise<{ port: number; cpuMs(): Promise<number> }> {
  const args = ['--require', join(import.meta.dirname, 'overhead/report-cpu.cjs'), 'index.js'];
  const { port, child } = await startListening(process.execPath, () => args, {
    cwd,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  return {
    port,
    async cpuMs(): Promise<number> {
      child.send('');
      const [{ user, system }] = (await once(child, 'message')) as [NodeJS.CpuUsage];
      return (user + system) / 1000;
    },
  };
}

async function connect2025(port: number): Promise<Call> {
  const client = new Client({ name: 'reader', version: '1.0.0' });
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`)));
  return async (name, args = {}) =>
    ((await client.callTool({ name, arguments: args })).content as [{ text: string }])[0].text;
}

/** An Express server with sessions, whose factory builds each tool's schema in place. */
function project(name: string, tools: number): string {
  const registrations = Array.from(
    { length: tools },
    (_, index) => `  server.registerTool('tool_${index}', {
    description: 'Searches shelf ${index}',
    inputSchema: { query: z.string().describe('Words'), limit: z.number().int().optional(), order: z.enum(['new', 'old']).optional() },
  }, async ({ query }) => ({ content: [{ type: 'text', text: '${index}: ' + query }] }));`,
  );
  const source = `import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { z } from 'zod';

function createServer() {
  const server = new McpServer({ name: 'shelves', version: '1.0.0' });
${registrations.join('\n')}
  return server;
}

const transports = new Map();
const app = express();
app.all('/mcp', express.json(), async (req, res) => {
  let transport = transports.get(req.get('mcp-session-id'));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await createServer().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`;
  const dependencies = { '@modelcontextprotocol/sdk': '^1.32.3', express: '^5.3.0', zod: '^4.6.7' };
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'index.js'), source);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, type: 'module', dependencies }));
  return folder;
}
