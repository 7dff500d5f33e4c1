// Users, limits and the life of a process, with the memory store.
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/server';
import { beforeAll, describe, expect, test } from 'vitest';
import { serveModernRequest } from '../../src/support/serving/modern.js';
import { endStreams, listen } from '../../src/support/subscriptions/subscriptions.js';
import { META, post } from '../helpers/wire.js';
import { as, call, listenTo, newHandle, soon, startWorkshops } from './workshop.js';

describe('one process', () => {
  let shop;
  beforeAll(async () => ([shop] = await startWorkshops(1, { MCP_HANDLE_CAP: '3' })));

  test('a handle opens for its user after a new login, and for nobody else', async () => {
    const handle = await newHandle(shop, 'ann.1');
    expect(await call(shop, 'ann.1', 'order', { handle, item: 'tea' })).toBe('1');
    expect(await call(shop, 'ann.2', 'count', { handle })).toBe('1');
    for (const other of ['bob.1', undefined]) expect(await call(shop, other, 'count', { handle })).toContain('unknown');
  });

  test("one user's idempotency key does not give another's result", async () => {
    const key = { idempotency_key: 'order-1' };
    expect(await call(shop, 'ann.1', 'build_number', key)).toContain('for ann');
    expect(await call(shop, 'bob.1', 'build_number', key)).toContain('for bob');
  });

  test('past the cap a user gives up their own handle, and a caller without credentials is refused', async () => {
    const [cats, first] = [await newHandle(shop, 'cat.1'), await newHandle(shop, 'dan.1')];
    const strangers = await newHandle(shop);
    for (let count = 0; count < 5; count++) await Promise.all([newHandle(shop, 'dan.1'), newHandle(shop)]);
    expect(await call(shop, 'dan.1', 'count', { handle: first })).toContain('expired');
    expect(await call(shop, 'cat.1', 'count', { handle: cats })).toBe('0');
    expect(await call(shop, undefined, 'count', { handle: strangers })).toBe('0');
    expect(await newHandle(shop)).toContain('as many conversations as it allows');
  });

  test("a caller's calls share a server until it lists the tools again, and no other caller gets it", async () => {
    const first = await call(shop, 'eve.1', 'build_number');
    expect(await call(shop, 'eve.1', 'build_number')).toBe(first);
    expect(await call(shop, 'fay.1', 'build_number')).toContain('for fay');
    await post(shop, 'tools/list', {}, as('eve.1'));
    expect(await call(shop, 'eve.1', 'build_number')).not.toBe(first);
  });

  test("a factory's refusal is the route's to answer", async () => {
    for (const method of ['tools/list', 'subscriptions/listen'])
      expect(await post(shop, method, { notifications: {} }, as('banned.1'))).toMatchObject({
        status: 403,
        text: 'Not welcome',
      });
  });

  test('two handles of one caller never start from the same object', async () => {
    const handles = [await newHandle(shop, 'gus.1'), await newHandle(shop, 'gus.1')];
    for (const expected of ['1', '2'])
      for (const handle of handles) expect(await call(shop, 'gus.1', 'order', { handle, item: 'tea' })).toBe(expected);
  });

  test('a slow call sends comments until its result comes', async () => {
    const args = { handle: await newHandle(shop, 'hal.1'), item: 'oak', waitMs: 700 };
    const { text, result } = await post(shop, 'tools/call', { name: 'order', arguments: args }, as('hal.1'));
    expect(text).toMatch(/^: keepalive\n/);
    expect(result.content[0].text).toBe('1');
  });
});

test("the server's own cap refuses a handle until its own idle time has freed one", async () => {
  const [shop] = await startWorkshops(1, { MAX_HANDLES: '2', IDLE_MS: '2000' });
  const made = await Promise.all(['ann.1', 'bob.1', 'cat.1'].map((login) => newHandle(shop, login)));
  expect(made.filter((each) => each.includes('as many conversations'))).toHaveLength(1);
  await soon(() => newHandle(shop, 'dan.1')).toMatch(/^[\da-f-]{36}$/);
});

test("SIGTERM ends streams, and runs each handle's clean-up before the server's own handler", async () => {
  const [shop] = await startWorkshops(1);
  const stream = await listenTo(shop, 'ann.1', ['shop://all']);
  await call(shop, 'ann.1', 'order', { handle: await newHandle(shop, 'ann.1'), item: 'a draft' });
  shop.child.kill('SIGTERM');
  expect(await once(shop.child, 'exit')).toEqual([0, null]);
  expect(shop.effects()).toEqual(['ordered a draft', 'saved a draft', 'closing']);
  await soon(stream.hasEnded).toBe(true);
});

test('a signal that the server does not handle still kills it', async () => {
  const [shop] = await startWorkshops(1);
  await Promise.all([listenTo(shop, 'ann.1', ['shop://all']), newHandle(shop, 'ann.1')]);
  shop.child.kill('SIGINT');
  expect(await once(shop.child, 'exit')).toEqual([null, 'SIGINT']);
});

test('closing the HTTP server ends its streams', async () => {
  const [shop] = await startWorkshops(1);
  await listenTo(shop, 'ann.1', ['shop://all']);
  const exit = once(shop.child, 'exit');
  await fetch(new URL('/stop', shop.url));
  expect(await exit).toEqual([0, null]);
});

describe('a listen request', () => {
  const build = () =>
    new McpServer({ name: 'kiosk', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };
  const method = 'subscriptions/listen';
  const request = () =>
    new Request('http://localhost/mcp', {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'mcp-protocol-version': '2026-07-28', 'mcp-method': method },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method,
        params: { notifications: { toolsListChanged: true }, _meta },
      }),
    });

  test('ends at once where there is nothing to announce', async () => {
    expect(await (await serveModernRequest(request(), build)).text()).toMatch(/"notifications":\{\}[^]*"complete"/);
  });

  test('is refused past the cap, also in a burst', async () => {
    const all = await Promise.all(Array.from({ length: 1030 }, () => serveModernRequest(request(), build, { listen })));
    expect(all.filter(({ status }) => status === 503)).toHaveLength(6);
    await endStreams();
    expect((await serveModernRequest(request(), build, { listen })).status).toBe(200);
    await endStreams();
  });
});
