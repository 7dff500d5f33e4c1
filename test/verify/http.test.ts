import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { verify, type VerifyOptions } from '../../src/verify/index.js';
import { blamed, CALLS, failures, fixture, PATIENT, workshop } from './servers.js';

const isAmiss = ({ id, status }) => status !== 'pass' && !(id === 'strangers' && status === 'skip');
const { cwd, path, serve, write } = workshop();
const compare = path('before.json');
const headers = { Authorization: 'Bearer first-token' };
const run = (urls: string[], options: VerifyOptions = {}) => verify({ ...PATIENT, urls, cwd, headers, ...options });
const replay = (urls: string[], options: VerifyOptions = {}) => run(urls, { compare, script: CALLS, ...options });
let legacy: string;
let migrated: string;

async function mock(handler: Parameters<typeof createServer>[1]) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

beforeAll(async () => {
  [legacy, migrated] = await Promise.all([serve('legacy'), serve('migrated')]);
  expect((await run([legacy], { record: compare, script: CALLS })).outcome).toBe('recorded');
});

describe('a good migration', () => {
  test('passes, with a token other than the recorded one', async () => {
    expect(readFileSync(compare, 'utf8')).not.toContain('first-token');
    const report = await replay([migrated], { headers: { Authorization: 'Bearer second-token' } });
    expect(report.checks.filter(isAmiss)).toEqual([]);
    expect(report.checks.find(({ id }) => id === '2026-offer')?.title).toContain('plus create_handle');
  });

  test('passes with other names for the handle, and 2025 clients refused', async () => {
    const url = await serve('migrated', { HANDLE: 'tray_id', HANDLE_TOOL: 'new_tray', LEGACY: 'reject' });
    const report = await replay([url], { legacy: 'reject' });
    expect(report.checks.filter(isAmiss)).toEqual([]);
    expect(failures(await run([url]))).toMatchObject([
      { id: '2025-served', actual: expect.stringMatching(/pass --legacy reject$/) },
    ]);
  });

  test('fails under legacy: reject while it serves 2025 clients', async () => {
    expect(blamed(await run([migrated], { legacy: 'reject' }))).toEqual(['2025-refused retire-2025']);
  });

  test('has its 2026 calls compared with its 2025 calls when there is no recording', async () => {
    const { checks } = await run([migrated], { script: CALLS });
    expect(checks.at(-1)).toMatchObject({ title: '2026: 13 steps as on 2025', status: 'pass' });
  });

  test('is compared with a server that had HTTP+SSE on another route', async () => {
    const [sse, record] = [legacy.replace('/mcp', '/sse'), path('sse.json')];
    expect((await run([sse], { record })).checks[0]?.title).toContain('4 tools');
    expect(failures(await run([migrated], { legacyUrl: sse, compare: record }))).toEqual([]);
  });
});

describe('a broken migration', () => {
  test('with a lost default fails in each era', async () => {
    const report = await run([await serve('migrated', { FAULT: 'lost-default' })], { compare });
    const lost = { expected: '1', actual: 'nothing', transform: 'sdk-v2' };
    expect(failures(report)).toMatchObject([
      { title: '2025: tool add.inputSchema.properties.packets.default', ...lost },
      { title: '2026: tool add.inputSchema.properties.packets.default', ...lost },
    ]);
  });

  test('with a shared stash fails', async () => {
    const report = await replay([await serve('migrated', { FAULT: 'shared-stash' })]);
    expect(blamed(report)).toEqual(['2026-calls handles']);
    expect(failures(report)[0]).toMatchObject({ expected: '"2 leek"', actual: '"1 kale, 2 leek"' });
  });

  test('with a repeated effect fails', async () => {
    const report = await replay([await serve('migrated', { FAULT: 'repeated-effect' })]);
    expect(failures(report)).toMatchObject([
      {
        title: '2026: step 5 (call order) added to ledger.txt',
        actual: '"reserved kale\\nreserved kale\\n"',
        transform: 'mrtr',
      },
    ]);
  });

  test('with an id that changes between rounds fails, although ids are masked', async () => {
    expect(blamed(await replay([await serve('migrated', { FAULT: 'fresh-id' })]))).toEqual(['2026-calls mrtr']);
  });

  test('with a singleton fails', async () => {
    const report = await run([await serve('migrated', { FAULT: 'singleton' })], { timeoutMs: 5000 });
    expect(blamed(report)).toEqual(['concurrency entry']);
  });

  test('fails each wire check that it breaks', async () => {
    const url = await serve('migrated', { FAULT: 'session,shuffled,varying,trusted-header,old-cors' });
    expect(blamed(await run([url], { era: '2026' }))).toEqual([
      'no-session entry',
      'tool-order cache',
      'same-lists initialize',
      'header-mismatch entry',
      'cors cors',
    ]);
  });

  test('with a lost notification fails', async () => {
    const report = await replay([await serve('migrated', { FAULT: 'lost-update' })], { timeoutMs: 5000 });
    expect(blamed(report)).toEqual(['2026-calls subscriptions']);
  });

  test('with a call that hangs meets the timeout, and the script stops', async () => {
    const report = await replay([await serve('migrated', { FAULT: 'hanging-call' })], { timeoutMs: 5000, era: '2026' });
    expect(failures(report)).toMatchObject([{ actual: 'no answer to the call of order within 5 s' }]);
    expect(report.exitCode).toBe(1);
  });
});

describe('replicas', () => {
  const add = (seed: string) => ({ call: 'add', arguments: { seed } });
  const script = write('replicas.json', { steps: [add('kale'), add('leek'), add('bean')] });

  test('fail when state stays in one process', async () => {
    const report = await run([migrated, await serve('migrated')], { script });
    expect(blamed(report)).toEqual(['2026-calls handles']);
    expect(failures(report)[0]?.actual).toContain('Unknown handle');
  });

  test('pass when they share it', async () => {
    mkdirSync(path('trays'));
    const urls = await Promise.all([1, 2].map(() => serve('migrated', { TRAYS: path('trays') })));
    expect((await run(urls, { script })).outcome).toBe('passed');
  });

  test('have the one named that is not migrated, or is down', async () => {
    expect(failures(await run([migrated, legacy]))[0]?.actual).toContain(`from ${legacy}`);
    const down = await mock((req) => req.socket.destroy());
    expect(await run([migrated, down])).toMatchObject({ exitCode: 2, error: expect.stringContaining(down) });
  });
});

describe('an address without a server', () => {
  test('that never answers meets the timeout', async () => {
    const report = await run([await mock(() => {})], { timeoutMs: 200 });
    expect(report).toMatchObject({ exitCode: 2, error: 'no answer to server/discover within 0.2 s' });
  });

  test('that wants credentials says so, without the ones that it was given', async () => {
    const url = await mock((req, res) => res.writeHead(401).end(`bad ${req.headers.authorization}`));
    expect((await run([`${url}?key=hidden`])).error).toBe(
      `${url} answered HTTP 401 (bad <header authorization>); pass credentials with --header`,
    );
  });

  test('is not recorded', async () => {
    const report = await run([legacy.replace('/mcp', '/typo')], { record: path('typo.json') });
    expect(report).toMatchObject({ outcome: 'unreachable', error: expect.stringContaining('No such page') });
  });
});

describe('a client without credentials', () => {
  const keyed = { headers: { 'x-key': 'sesame' } };
  const strangers = async (url, options = {}) =>
    (await run([url], { ...keyed, ...options })).checks.find(({ id }) => id === 'strangers');

  test('must be refused in 2026 as it is in 2025', async () => {
    expect(await strangers(await serve('migrated', { KEY: 'sesame' }))).toMatchObject({ status: 'pass' });
    expect(await strangers(await serve('migrated', { KEY: 'sesame', FAULT: 'open-door' }))).toMatchObject({
      status: 'fail',
      actual: 'a result for tools/list',
    });
  });

  test('is known from the recording once 2025 clients are refused', async () => {
    const record = path('keyed.json');
    await run([await serve('legacy', { KEY: 'sesame' })], { ...keyed, record });
    const open = await serve('migrated', { LEGACY: 'reject' });
    expect(await strangers(open, { legacy: 'reject' })).toMatchObject({ status: 'skip' });
    expect(await strangers(open, { legacy: 'reject', compare: record })).toMatchObject({ status: 'fail' });
  });
});

test('lost logs, progress and list changes fail, and a reworded log message is a note', async () => {
  const lossy = await serve('migrated', { FAULT: 'lost-log,lost-progress,lost-list-change' });
  const titles = failures(await replay([lossy], { era: '2026', timeoutMs: 4000 })).map(({ title }) =>
    title.split(' ').at(-1),
  );
  expect([...new Set(titles)]).toEqual(['logs', 'progress', 'changes']);
  const { outcome, checks } = await replay([await serve('migrated', { FAULT: 'reworded-log' })], { era: '2026' });
  expect([outcome, checks.filter(({ status }) => status === 'note').length]).toEqual(['passed', 3]);
});

test('a recording of release 0.1 is compared in all that it holds', async () => {
  const earlier = { compare: fixture('recording-format-1.json') };
  expect(failures(await replay([migrated], earlier))).toEqual([]);
  expect(blamed(await replay([await serve('migrated', { FAULT: 'repeated-effect' })], earlier))).toContain(
    '2026-calls mrtr',
  );
});
