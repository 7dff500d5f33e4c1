// Faults of a real Redis or Valkey, and of the replicas that share it. No effect may run twice.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from 'redis';
import { afterAll, describe, expect, test } from 'vitest';
import { makeProject, migrate } from '../helpers/project.js';
import { freePort, lacksRedis, startHttp, startRedis } from '../helpers/servers.js';
import { call, listenTo, newHandle, soon, startWorkshops } from './workshop.js';

const ANN = 'ann.1';
const scratch = makeProject();
const folder = () => mkdtempSync(join(scratch, 'store-'));
const clients = [];
afterAll(() => clients.forEach((client) => client.isOpen && client.destroy()));

/** With `send` for commands of the test's own. */
async function startNode(flags = [], port = undefined, before = []) {
  const node = await startRedis(port, ['--dir', folder(), '--repl-diskless-sync-delay', '0', ...flags], before);
  const client = await createClient({ url: node.url, socket: { reconnectStrategy: false } })
    .on('error', () => {})
    .connect();
  clients.push(client);
  return { ...node, send: (...command) => client.sendCommand(command.map(String)) };
}

async function startPair() {
  const primary = await startNode();
  const standby = await startNode(['--replicaof', '127.0.0.1', String(primary.port)]);
  await soon(() => standby.send('INFO', 'replication')).toContain('master_link_status:up');
  return [primary, standby];
}

async function conversation(url, count = 1) {
  const shops = await startWorkshops(count, { MCP_STATE_URL: url });
  const handle = await newHandle(shops[0], ANN);
  const order = (item, more = {}, shop = shops[0]) => call(shop, ANN, 'order', { handle, item, ...more });
  const hasBegun = (item) => soon(shops[0].effects).toContain(`ordered ${item}`);
  expect(await order('first')).toBe('1');
  return { shops, handle, order, hasBegun, effects: shops[0].effects };
}

const replicated = (primary, standby) =>
  soon(async () => {
    const keys = await primary.send('KEYS', 'mcp:*:state:*');
    const [ours, theirs] = await Promise.all([primary, standby].map((node) => node.send('MGET', ...keys)));
    return ours.join() === theirs.join();
  }).toBe(true);

describe.skipIf(lacksRedis('faults of the store')).concurrent('the store', () => {
  test('restarts during a call, which is then saved', async () => {
    const flags = ['--dir', folder(), '--appendonly', 'yes', '--appendfsync', 'always'];
    const store = await startNode(flags);
    const { order, hasBegun, effects } = await conversation(store.url);
    const running = order('second', { waitMs: 1000 });
    await hasBegun('second');
    await store.kill();
    await startNode(flags, store.port);
    expect([await running, await order('third')]).toEqual(['2', '3']);
    expect(effects()).toHaveLength(3);
  });

  test('stalls: a call that ran waits to be saved, and only one that did not run is told to try again', async () => {
    const store = await startNode();
    const { shops, order, hasBegun, effects } = await conversation(store.url, 2);
    const running = order('second', { waitMs: 1000 });
    await hasBegun('second');
    store.child.kill('SIGSTOP');
    const refused = await order('third', { idempotency_key: 'k' }, shops[1]);
    store.child.kill('SIGCONT');
    expect(refused).toMatch(/Nothing was done\. Try again/);
    expect(await running).toBe('2');
    await soon(() => order('third', { idempotency_key: 'k' }, shops[1])).toBe('3');
    expect(effects()).toEqual(['ordered first', 'ordered second', 'ordered third']);
  });

  test('loses the state during a call, which says that it ran, also to a repeat', async () => {
    const store = await startNode();
    const { handle, order, hasBegun, effects } = await conversation(store.url);
    const running = order('second', { waitMs: 1500, idempotency_key: 'k' });
    await hasBegun('second');
    await store.send('DEL', `mcp:{workshop}:state:${handle}`);
    const said = await running;
    expect(said).toMatch(/^The call ran/);
    expect(said).not.toMatch(/try again/i);
    expect(await order('second', { waitMs: 1500, idempotency_key: 'k' })).toBe(said);
    expect(effects()).toHaveLength(2);
  });

  test('hands over to its standby during a call', async () => {
    const [primary, standby] = await startPair();
    const { order, hasBegun, effects } = await conversation(primary.url);
    const running = order('second', { waitMs: 1500 });
    await hasBegun('second');
    await primary.send('FAILOVER');
    await soon(async () => (await standby.send('ROLE'))[0]).toBe('master');
    expect([await running, await order('third')]).toEqual(['2', '3']);
    expect(effects()).toHaveLength(3);
  });

  test('dies, and a sentinel names its successor', async () => {
    const [primary, standby] = await startPair();
    const config = join(folder(), 'sentinel.conf');
    writeFileSync(
      config,
      `sentinel monitor shop 127.0.0.1 ${primary.port} 1\nsentinel down-after-milliseconds shop 2000\n`,
    );
    const sentinel = await startNode([], undefined, [config, '--sentinel']);
    const { order, hasBegun, effects } = await conversation(`${sentinel.url}?sentinel=shop`);
    await soon(async () => (await sentinel.send('SENTINEL', 'REPLICAS', 'shop')).length).toBe(1);
    await replicated(primary, standby);
    const running = order('second', { waitMs: 1500 });
    await hasBegun('second');
    await primary.kill();
    expect([await running, await order('third')]).toEqual(['2', '3']);
    expect(effects()).toHaveLength(3);
  });

  test('is a cluster, and moves a slot', async () => {
    const start = async () => {
      const bus = await freePort();
      const node = await startNode(['--cluster-enabled', 'yes', '--cluster-port', String(bus)]);
      return { ...node, bus, id: await node.send('CLUSTER', 'MYID') };
    };
    const [seed, owner] = await Promise.all([start(), start()]);
    await owner.send('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
    await seed.send('CLUSTER', 'MEET', '127.0.0.1', owner.port, owner.bus);
    for (const node of [seed, owner]) await soon(() => node.send('CLUSTER', 'INFO')).toContain('cluster_state:ok');
    await soon(() => owner.send('CLUSTER', 'NODES')).toContain(seed.id);
    const { shops, order, hasBegun, effects } = await conversation(seed.url, 2);
    const stream = await listenTo(shops[1], ANN, ['shop://all']);

    const running = order('second', { waitMs: 500 });
    await hasBegun('second');
    const slot = await owner.send('CLUSTER', 'KEYSLOT', '{workshop}');
    await seed.send('CLUSTER', 'SETSLOT', slot, 'IMPORTING', owner.id);
    await owner.send('CLUSTER', 'SETSLOT', slot, 'MIGRATING', seed.id);
    await owner.send('MIGRATE', '127.0.0.1', seed.port, '', 0, 5000, 'KEYS', ...(await owner.send('KEYS', '*')));
    expect(await running).toBe('2');
    for (const node of [seed, owner]) await node.send('CLUSTER', 'SETSLOT', slot, 'NODE', seed.id);
    expect(await order('third', {}, shops[1])).toBe('3');
    expect(effects()).toHaveLength(3);
    await call(shops[0], ANN, 'change_all');
    await soon(stream.heard).toEqual(['shop://all']);
  });
});

describe.skipIf(lacksRedis('faults of replicas')).concurrent('a replica', () => {
  test('that is killed in mid-call leaves the acknowledged state, and its call is not run again', async () => {
    const { shops, order, hasBegun, effects } = await conversation((await startNode()).url, 2);
    const cut = order('second', { waitMs: 60_000, idempotency_key: 'k' }).catch(() => {});
    await hasBegun('second');
    await Promise.all([shops[0].kill(), cut]);
    expect(await order('second', { waitMs: 60_000, idempotency_key: 'k' }, shops[1])).toContain('was cut off');
    expect(await order('third', {}, shops[1])).toBe('2');
    expect(effects()).toEqual(['ordered first', 'ordered second', 'ordered third']);
  });

  test('that blocks for longer than its lease keeps its state when no rival came', async () => {
    const { order } = await conversation((await startNode()).url);
    expect([await order('second', { blockMs: 5300 }), await order('third')]).toEqual(['2', '3']);
  });

  test('does not save state that has not changed', async () => {
    const store = await startNode();
    const { shops, handle } = await conversation(store.url);
    const stored = () => store.send('GET', `mcp:{workshop}:state:${handle}`);
    const before = await stored();
    expect(await call(shops[0], ANN, 'count', { handle })).toBe('1');
    // Each save leaves a mark of its own.
    expect(await stored()).toBe(before);
  });

  test('tells the streams on each replica once, those of other users only of what is for all, and ends them with the store', async () => {
    const store = await startNode();
    const { shops } = await conversation(store.url, 2);
    const open = (login) => Promise.all(shops.map((shop) => listenTo(shop, login, ['shop://all', 'shop://mine'])));
    const [anns, bobs] = await Promise.all([open(ANN), open('bob.1')]);
    for (const tool of ['change_mine', 'change_all']) await call(shops[0], ANN, tool);
    for (const { heard } of anns) await soon(heard).toEqual(['shop://mine', 'shop://all']);
    await call(shops[1], 'bob.1', 'change_mine');
    for (const { heard } of bobs) await soon(heard).toEqual(['shop://all', 'shop://mine']);
    await store.kill();
    for (const { hasEnded } of anns) await soon(hasEnded).toBe(true);
  });

  test('that asks does not start without its secret', async () => {
    const project = makeProject({
      'package.json': '{ "type": "module" }',
      'index.js': `import { createServer } from 'node:http';
        import { redeemInRedis } from './mcp-stateless/redis.js';
        createServer(redeemInRedis).listen(process.env.PORT, '127.0.0.1');`,
    });
    await migrate(project);
    await expect(startHttp(project, 'index.js')).rejects.toThrow('MCP_STATE_SECRET must be set');
    await startHttp(project, 'index.js', { MCP_STATE_SECRET: 's'.repeat(32) });
  });
});
