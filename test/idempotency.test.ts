import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { enableIdempotency } from '../src/support/state/idempotency.js';
import { runRequest } from '../src/support/requests/request.js';
import { opened } from './helpers/opened.js';
import { connect, lacksRedis, startHttp, startRedis } from './helpers/servers.js';

async function boxOffice(options) {
  const project = await opened('idempotency', 'registered', options);
  const file = join(project, 'tickets.txt');
  writeFileSync(file, '');
  const sales = (seat) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .filter((each) => each === seat).length;
  return { project, sales };
}

describe('in one process', () => {
  let server, sales, party;
  beforeAll(async () => {
    const office = await boxOffice();
    sales = office.sales;
    server = await startHttp(office.project, 'src/index.js');
    party = await connect('2026', server);
  });

  test('only 2026 clients see the key, and only on the tool with an effect', async () => {
    const withKey = async ({ client }) =>
      (await client.listTools()).tools
        .filter((tool) => tool.inputSchema.properties?.idempotency_key)
        .map(({ name }) => name);
    expect(await withKey(party)).toEqual(['sell']);
    expect(await withKey(await connect('2025', server))).toEqual([]);
  });

  test('repeats get the first result, while it runs and afterwards', async () => {
    const sell = () => party.call('sell', { seat: 'A1', printMs: 200, idempotency_key: 'a' });
    const results = await Promise.all([sell(), sell(), sell()]);
    results.push(await party.call('sell', { idempotency_key: 'a', printMs: 200, seat: 'A1' }));
    expect(results[0]).toMatch(/^Ticket/);
    expect(new Set(results).size).toBe(1);
    expect(sales('A1')).toBe(1);
  });

  test('a call whose stream broke is not run again', async () => {
    const args = { seat: 'B1', printMs: 500, idempotency_key: 'b' };
    const abort = new AbortController();
    const first = party.client.callTool({ name: 'sell', arguments: args }, { signal: abort.signal }).catch(() => {});
    await expect.poll(() => sales('B1'), { timeout: 10_000 }).toBe(1);
    abort.abort();
    await first;
    expect(await party.call('sell', args)).toMatch(/^Ticket/);
    expect(sales('B1')).toBe(1);
  });

  test('a key belongs to its arguments and to its user', async () => {
    await party.call('sell', { seat: 'C1', idempotency_key: 'c' });
    expect(await party.call('sell', { seat: 'C2', idempotency_key: 'c' })).toMatch(/other arguments/);
    const other = await connect('2026', server, { headers: { authorization: 'Bearer someone-else' } });
    await other.call('sell', { seat: 'C1', idempotency_key: 'c' });
    expect([sales('C1'), sales('C2')]).toEqual([2, 0]);
  });

  test('a call without a key runs each time, and one with a bad key never', async () => {
    await Promise.all([1, 2].map(() => party.call('sell', { seat: 'D1' })));
    expect(await party.call('sell', { seat: 'D1', idempotency_key: 7 })).toMatch(/must be a string/);
    expect(sales('D1')).toBe(2);
  });
});

test('a question is not kept, and a failure is', async () => {
  const server = enableIdempotency({}, { tools: 'all' });
  const call = (handler) => {
    const params = { name: 'pay', arguments: { idempotency_key: 'k' } };
    return runRequest(server, { method: 'tools/call', params, user: 'anonymous' }, handler);
  };
  expect(await call(async () => ({ resultType: 'input_required' }))).toEqual({ resultType: 'input_required' });
  await expect(call(() => Promise.reject(new Error('Declined')))).rejects.toThrow('Declined');
  await expect(call(async () => ({ content: [] }))).rejects.toThrow('Declined');
});

describe.skipIf(lacksRedis('idempotency keys across replicas'))('across replicas', () => {
  let replicas, parties, sales;
  beforeAll(async () => {
    const [office, { url }] = await Promise.all([boxOffice({ store: 'redis' }), startRedis()]);
    sales = office.sales;
    replicas = await Promise.all(
      [1, 2].map(() =>
        startHttp(office.project, 'src/index.js', {
          MCP_STATE_URL: url,
          MCP_STATE_SECRET: 'a secret of more than thirty-two characters',
        }),
      ),
    );
    parties = await Promise.all(replicas.map((replica) => connect('2026', replica)));
  });

  test('a repeat on another replica waits for the first result', async () => {
    const args = { seat: 'E1', printMs: 300, idempotency_key: 'e' };
    const results = await Promise.all([...parties, ...parties].map((party) => party.call('sell', args)));
    expect(results).toEqual(Array(4).fill('Ticket 1'));
    expect(sales('E1')).toBe(1);
  });

  test('a call whose replica died is reported, and not run again', async () => {
    const args = { seat: 'F1', printMs: 60_000, idempotency_key: 'f' };
    parties[0].call('sell', args).catch(() => {});
    await expect.poll(() => sales('F1'), { timeout: 10_000 }).toBe(1);
    await replicas[0].kill();
    expect(await parties[1].call('sell', args)).toMatch(/cut off/);
    expect(sales('F1')).toBe(1);
  });
});
