// The stdio bridge, in a process of its own.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test, vi } from 'vitest';
import { makeProject } from '../helpers/project.js';
import { ERAS, connect, stdio } from '../helpers/servers.js';
import { META, converse } from '../helpers/wire.js';

function build(body) {
  const project = makeProject();
  const contents = `import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { bridgeStdio } from '../../src/support/bridge/bridge-stdio.js';
import { pantry, say } from './pantry.js';
${body}`;
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm' };
  buildSync({ ...options, stdin: { contents, resolveDir: import.meta.dirname }, outfile: join(project, 'server.mjs') });
  return project;
}

const project = build(`const events = [];
const mcp = pantry(events);
let roots = [];
mcp.server.oninitialized = async () => {
  events.push('ready');
  if (mcp.server.getClientCapabilities().roots) ({ roots } = await mcp.server.listRoots());
};
mcp.registerTool('events', {}, () => say([...events, ...roots.map(({ uri }) => uri)]));
// The usual guard against stray output: only the transport keeps the real stream.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (chunk) => process.stderr.write(chunk);
bridgeStdio(process.env.OPTIONS && JSON.parse(process.env.OPTIONS));
await mcp.connect(new StdioServerTransport(process.stdin, { write, once: process.stdout.once.bind(process.stdout) }));`);

const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };

test.each(ERAS)('a %s client has one session, with its roots, questions, updates and cancellation', async (era) => {
  const party = await connect(era, stdio(project, 'server.mjs'), { roots: [{ uri: 'file:///larder' }] });
  await party.subscribe('pantry://shelf');
  expect([await party.call('add', { text: 'rice' }), await party.call('add', { text: 'oats' })]).toEqual([
    'rice',
    'rice,oats',
  ]);
  expect([party.handle, party.notifications.length]).toEqual([undefined, 2]);
  const both = await Promise.all(
    ['a', 'b'].map((text) => party.call('confirm', { text }, ({ message }) => (message === 'a' ? {} : 'decline'))),
  );
  expect(both).toEqual(['a: accept', 'b: decline']);
  expect(await party.call('echo', { text: 'é'.repeat(300_000) })).toHaveLength(300_000);

  const cancel = new AbortController();
  const options = [...(era === '2025' ? [undefined] : []), { signal: cancel.signal }];
  void party.client.callTool({ name: 'wait' }, ...options).catch(() => {});
  await vi.waitFor(async () => expect(await party.call('events')).toContain('waiting'));
  cancel.abort();
  await vi.waitFor(async () =>
    expect(await party.call('events')).toMatch(/^ready,before.*waiting,cancelled,file:\/\/\/larder$/),
  );
});

test('a client may probe for 2026 and then choose 2025', async () => {
  const pipe = converse(project, 'server.mjs');
  expect((await pipe.modern('server/discover')).at(-1).result.supportedVersions).toEqual(['2026-07-28']);
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'cook', version: '1' } };
  expect((await pipe.send({ method: 'initialize', params })).at(-1).result.protocolVersion).toBe('2025-06-18');
  pipe.notify('notifications/initialized');
  expect((await pipe.send({ method: 'tools/call', params: { name: 'events' } })).at(-1).result).toEqual({
    content: [{ type: 'text', text: 'ready' }],
  });
});

test('requests that are piped in are answered, and the process ends', () => {
  const requests = [
    { method: 'subscriptions/listen', params: { notifications: { toolsListChanged: true }, _meta } },
    {
      method: 'tools/call',
      params: { name: 'chatter', arguments: { text: 'x' }, _meta: { ..._meta, [`${META}logLevel`]: 'error' } },
    },
  ];
  const input = requests.map((each, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...each })}\n`).join('');
  const { status, stdout } = spawnSync(process.execPath, ['server.mjs'], { cwd: project, input, encoding: 'utf8' });
  const seen = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(status).toBe(0);
  expect(seen.map(({ params, result }) => params?.data ?? params?.notifications ?? result.content[0].text)).toEqual([
    { toolsListChanged: true },
    'loud x',
    'done',
  ]);
});

test("with legacy: 'reject', a 2025 client gets the version error", async () => {
  const server = stdio(project, 'server.mjs', { OPTIONS: '{"legacy":"reject"}' });
  await expect(connect('2025', server)).rejects.toMatchObject({ code: -32022 });
  expect(await (await connect('2026', server)).call('echo', { text: 'hi' })).toBe('hi');
});
