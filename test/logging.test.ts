import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { opened } from './helpers/opened.js';
import { FIXTURES, copyProject, migrate } from './helpers/project.js';
import { connect, startHttp, stdio } from './helpers/servers.js';

let server;
beforeAll(async () => {
  server = await startHttp(await opened('logging', 'helpers'), 'src/index.js');
});

const logs = (party) =>
  party.notifications.filter(({ method }) => method === 'notifications/message').map(({ params }) => params.data);

function wash(party, load, level, options) {
  const _meta = level ? { 'io.modelcontextprotocol/logLevel': level } : {};
  return party.client.callTool({ name: 'wash', arguments: { load }, _meta }, options);
}

test('each 2026 request gets its own messages, at its own level', async () => {
  const [all, few, none] = await Promise.all([1, 2, 3].map(() => connect('2026', server)));
  const results = await Promise.all([wash(all, 'wool', 'debug'), wash(few, 'silk', 'warning'), wash(none, 'jeans')]);

  expect(results.map(({ content }) => content[0].text)).toEqual(['Clean', 'Clean', 'Clean']);
  expect(logs(all)).toEqual(['sorting wool', 'wool may shrink', 'rinsing wool']);
  expect(logs(few)).toEqual(['silk may shrink']);
  expect(logs(none)).toEqual([]);
});

test('progress that a helper sends on the server reaches a 2026 request', async () => {
  const steps = [];
  await wash(await connect('2026', server), 'wool', undefined, { onprogress: ({ progress }) => steps.push(progress) });
  expect(steps).toEqual([1]);
});

test('a 2025 client still gets messages by the level of its session', async () => {
  // Messages outside a request, and the ping, need the GET stream to be open.
  let opened;
  const isOpen = new Promise((resolve) => (opened = resolve));
  const watch = (url, init) => fetch(url, init).finally(() => init?.method === 'GET' && opened());
  const party = await connect('2025', server, { fetch: watch });
  await isOpen;
  await party.client.setLoggingLevel('info');
  await party.call('wash', { load: 'wool' });
  await expect.poll(() => logs(party).sort()).toEqual(['rinsing wool', 'wool may shrink']);
});

test("on stdio, a server's own level follows each request, and a bound method logs as any other", async () => {
  const project = copyProject(join(FIXTURES, 'logging/own-level/input'));
  await migrate(project, { stateless: true });
  const party = await connect('2026', stdio(project, 'src/index.js'));
  for (const level of ['debug', undefined, 'info', 'error'])
    await party.client.callTool({ name: 'fire', _meta: level && { 'io.modelcontextprotocol/logLevel': level } });
  expect(logs(party)).toEqual(['Warming up', 'Hot', 'Hot']);
});
