// The stores, in a migrated server with real processes and a real Redis or Valkey.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from 'redis';
import { beforeAll, describe, expect, test } from 'vitest';
import { FIXTURES, ROOT, copyProject, migrate } from './helpers/project.js';
import { connect, lacksRedis, startHttp, startRedis } from './helpers/servers.js';

const SECRET = 'a secret of more than thirty-two characters';
const SOON = { timeout: 30_000, interval: 100 };

async function migrated(options) {
  const project = copyProject(join(FIXTURES, 'handles/ledger/input'));
  const { changes } = await migrate(project, options);
  return {
    project,
    changes,
    closed: () => (existsSync(join(project, 'closed.log')) ? readFileSync(join(project, 'closed.log'), 'utf8') : ''),
  };
}

const as = (user) => ({ headers: { authorization: `Bearer ${user}` } });

function sharedBehaviour(start) {
  test('a handle is of no use to another user, but outlives its own token', async () => {
    const server = await start();
    const owner = await connect('2026', server, as('ada.first'));
    await owner.call('add');
    const thief = await connect('2026', server, as('eve.first'));
    const stolen = await thief.result('add', { handle: owner.handle });
    expect(stolen).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('Call create_handle') }] });
    expect(await (await connect('2026', server, as('ada.refreshed'))).call('add', { handle: owner.handle })).toBe('2');
  });

  test("expiry runs the session's clean-up with its state, once, and ends the handle", async () => {
    const server = await start({ MCP_HANDLE_TTL_MS: '1500' });
    const client = await connect('2026', server, as('ada.1'));
    await client.call('label', { text: 'expiring' });
    await expect.poll(server.closed, SOON).toContain('closed expiring');
    expect(await client.call('add')).toContain('unknown or has expired');
    expect(server.closed().match(/expiring/g)).toHaveLength(1);
  });
}

describe('the memory store', () => {
  let built;
  beforeAll(async () => (built = await migrated()));
  const start = async (env) => ({ ...(await startHttp(built.project, 'index.js', env)), closed: built.closed });

  sharedBehaviour(start);

  test('says that it serves one process', () => {
    expect(built.changes.flatMap(({ notes }) => notes).join()).toContain('one process only');
  });

  test('past its cap, gives up the least recently used handle', async () => {
    const server = await start({ MCP_HANDLE_CAP: '2' });
    const [first, second, third] = await Promise.all([1, 2, 3].map(() => connect('2026', server, as('ada.1'))));
    for (const client of [first, second, first, third]) await client.call('add');
    expect([await first.call('add'), await second.call('add')]).toEqual(['3', expect.stringContaining('expired')]);
  });

  test('--handle-name names the argument and the tool', async () => {
    const { project } = await migrated({ handleName: 'ledger_id' });
    const { client } = await connect('2026', await startHttp(project, 'index.js'), as('ada.1'));
    const { structuredContent } = await client.callTool({ name: 'create_ledger_id' });
    expect((await client.callTool({ name: 'add', arguments: structuredContent })).content[0].text).toBe('1');
  });
});

describe.skipIf(lacksRedis('the Redis store'))('the Redis store', () => {
  let built;
  let redis;
  let replicas;
  const start = async (env, url = redis.url) => ({
    ...(await startHttp(built.project, 'index.js', { MCP_STATE_URL: url, MCP_STATE_SECRET: SECRET, ...env })),
    closed: built.closed,
  });
  /** One client on each replica, all with the same handle. */
  const parties = async (servers, options = {}) => {
    const all = await Promise.all(servers.map((server) => connect('2026', server, { ...as('ada.1'), ...options })));
    await all[0].call('show');
    for (const party of all) party.handle = all[0].handle;
    return all;
  };
  beforeAll(async () => {
    [built, redis] = await Promise.all([migrated({ store: 'redis' }), startRedis()]);
    replicas = await Promise.all([start(), start()]);
  });

  sharedBehaviour(start);

  test('concurrent calls on two replicas lose no write', async () => {
    const all = await parties(replicas);
    const counts = await Promise.all(
      Array.from({ length: 20 }, (_, index) => all[index % 2].call('add', { waitMs: 5 })),
    );
    expect(counts.map(Number).sort((a, b) => a - b)).toEqual(Array.from({ length: 20 }, (_, index) => index + 1));
  });

  test('Map, Set, Date and buffers come back as they were', async () => {
    const [one, other] = await parties(replicas);
    await one.call('label', { text: 'é' });
    expect(await other.call('show')).toBe('0 Map:1 Set:é 1970-01-01T00:00:01.000Z c3a9');
  });

  test('state in a format from the future is refused, and kept', async () => {
    const [party] = await parties(replicas);
    const direct = await createClient({ url: redis.url }).connect();
    const key = `mcp:{ledger}:state:${party.handle}`;
    expect(await direct.get(key)).toMatch(/^1:/);
    await direct.set(key, '2:unknown', { KEEPTTL: true });
    expect(await party.call('add')).toContain('format 2');
    expect(await direct.get(key)).toBe('2:unknown');
    direct.destroy();
  });

  test('a replica that stalls loses its lease, and cannot overwrite newer state', async () => {
    const stalling = await start();
    const [slow, other] = await parties([stalling, replicas[0]]);
    const stalled = slow.call('add', { waitMs: 3000 });
    await expect.poll(stalling.stderr, SOON).toContain('adding');
    stalling.child.kill('SIGSTOP');
    expect([await other.call('add'), await other.call('add')]).toEqual(['1', '2']);
    stalling.child.kill('SIGCONT');
    expect(await stalled).toContain('could not save');
    expect(await other.call('add')).toBe('3');
  });

  test('a call that runs longer than a lease keeps it', async () => {
    const [one, other] = await parties(replicas);
    const long = one.call('add', { waitMs: 6500 });
    await sleep(1000);
    expect((await Promise.all([long, other.call('add')])).sort()).toEqual(['1', '2']);
  });

  test('a requestState is redeemed once among all replicas', async () => {
    let retry;
    const [one, other] = await parties(replicas, {
      rewrite: (message) => ((retry = message.params?.requestState ? message.params : retry), message),
    });
    expect(await one.call('reset', {}, [{}])).toBe('reset');
    const again = await connect('2026', replicas[1], {
      ...as('ada.1'),
      rewrite: (message) => (message.params?.name === 'reset' ? { ...message, params: retry } : message),
    });
    await expect(again.call('reset', { handle: other.handle })).rejects.toThrow('already been used');
  });

  test('a call fails clearly while the store is down, and works when it is back', async () => {
    const own = await startRedis();
    const party = await connect('2026', await start({}, own.url), as('ada.1'));
    await party.call('add');
    await own.kill();
    expect(await party.result('add')).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('cannot reach its state store') }],
    });
    await startRedis(own.port);
    await expect
      .poll(async () => (await party.client.callTool({ name: 'create_handle' })).structuredContent, SOON)
      .toHaveProperty('handle');
  });

  test('the demonstration finishes a conversation after a replica is killed', () => {
    const output = execFileSync('npm', ['run', '-s', 'demo:replicas'], { cwd: ROOT, encoding: 'utf8' });
    const [, slip] = /asks: Borrow 2 books on slip (\S+)\?/.exec(output);
    expect(output).toMatch(
      new RegExp(`is killed[^]*borrow: Slip ${slip}, for 3 weeks: A Field Guide to Mosses; A Short History of Maps`),
    );
  });
});
