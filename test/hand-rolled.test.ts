// Migrated hand-rolled servers, driven by the official clients of both eras and by bare HTTP.
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { FIXTURES, compile, copyProject, makeProject, migrate, readFiles, transpile } from './helpers/project.js';
import { ERAS, connect, lacksRedis, startHttp, startRedis, stdio } from './helpers/servers.js';
import { META, converse, post } from './helpers/wire.js';

async function migrated(fixture, options) {
  const project = copyProject(join(FIXTURES, fixture));
  const plan = await migrate(project, options);
  expect(plan.findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
  transpile(project);
  return project;
}

const heard = (party, method) =>
  party.notifications.filter((each) => each.method === method).map(({ params }) => params);

describe('node:http with sessions, asks, logs and subscriptions', () => {
  let project, server;
  beforeAll(async () => {
    project = await migrated('examples/parcel-depot');
    server = await startHttp(project, 'server.js');
  });

  test('gains no dependency', () => {
    expect(readFiles(project)['package.json']).toBe(readFiles(join(FIXTURES, 'examples/parcel-depot'))['package.json']);
  });

  test.each(ERAS)('keeps each %s client apart, and takes one docket for a call that asks', async (era) => {
    const own = await startHttp(project, 'server.js');
    const [a, b] = [await connect(era, own), await connect(era, own)];
    expect(a.client.getServerVersion().name).toBe('parcel-depot');
    expect(a.client.getInstructions()).toBe('Load parcels on your trolley, then dispatch it.');
    await a.call('load', { parcel: 'books' });
    expect(await b.call('load', { parcel: 'tea' })).toBe('On the trolley: tea');
    expect(await a.call('dispatch', {}, ['decline'])).toBe('Docket 1 is void');
    expect(await a.call('dispatch', {}, [{ sure: true }])).toBe('Docket 2 has left');
    expect(a.questions).toEqual(['Send 1 parcels on docket 1?', 'Send 1 parcels on docket 2?']);
    expect((await b.client.readResource({ uri: 'depot://manifest' })).contents[0].text).toBe('books');
    await expect(a.client.readResource({ uri: 'depot://x' })).rejects.toMatchObject({
      code: era === '2025' ? -32002 : -32602,
    });
  });

  test.each(ERAS)('tells the listeners of both eras of a change by a %s client', async (era) => {
    const listeners = await Promise.all(ERAS.map((each) => connect(each, server)));
    const bystander = await connect('2026', server);
    await bystander.subscribe('depot://other');
    for (const party of listeners) await party.subscribe('depot://manifest');
    const caller = await connect(era, server);
    // A 2025 client opens its stream in its own time.
    await vi.waitFor(async () => {
      await caller.call('dispatch', {}, [{ sure: true }]);
      for (const party of listeners)
        expect(heard(party, 'notifications/resources/updated')[0]).toMatchObject({ uri: 'depot://manifest' });
    }, 10_000);
    expect(heard(bystander, 'notifications/resources/updated')).toEqual([]);
  });

  test('logs to a 2026 request only at the level that it asks for', async () => {
    const logs = async (level) => {
      const _meta = level && { [`${META}logLevel`]: level };
      const { messages } = await post(server, 'tools/call', { name: 'quote', arguments: { grams: 9 }, _meta });
      return messages.slice(0, -1).map(({ params }) => params.data);
    };
    expect([await logs(), await logs('debug'), await logs('error')]).toEqual([[], ['Weighing 9 g'], []]);
  });

  test('stamps results, and shows no session', async () => {
    const { result, headers } = await post(server, 'prompts/list');
    expect(result).toMatchObject({
      resultType: 'complete',
      ttlMs: 0,
      cacheScope: 'private',
      _meta: { [`${META}serverInfo`]: { name: 'parcel-depot' } },
    });
    expect(headers.has('mcp-session-id')).toBe(false);
    expect((await post(server, 'prompts/get', { name: 'late' })).result).not.toHaveProperty('ttlMs');
  });

  test.each([
    ['a wrong Mcp-Method', 'tools/list', {}, { 'mcp-method': 'prompts/list' }, 400, -32020],
    ['no Mcp-Method', 'tools/list', {}, { 'mcp-method': undefined }, 400, -32020],
    ['a wrong Mcp-Name', 'prompts/get', { name: 'late' }, { 'mcp-name': 'early' }, 400, -32020],
    ['an encoded Mcp-Name', 'prompts/get', { name: 'spät' }, { 'mcp-name': '=?base64?c3DDpHQ=?=' }, 200, undefined],
    ['no version header', 'tools/list', {}, { 'mcp-protocol-version': undefined }, 400, -32020],
    [
      'an unknown version',
      'tools/list',
      { _meta: { [`${META}protocolVersion`]: '2031-01-01' } },
      { 'mcp-protocol-version': '2031-01-01' },
      400,
      -32022,
    ],
    ['no capabilities', 'tools/list', { _meta: { [`${META}clientCapabilities`]: undefined } }, {}, 400, -32602],
    ['ping', 'ping', {}, {}, 404, -32601],
    ['initialize', 'initialize', {}, {}, 404, -32601],
    ['an unknown method', 'depot/burn', {}, {}, 404, -32601],
    ['a foreign origin', 'server/discover', {}, { origin: 'https://elsewhere.example' }, 403, undefined],
    [
      'a foreign origin that wants a handle',
      'tools/call',
      { name: 'create_handle' },
      { origin: 'https://elsewhere.example' },
      403,
      undefined,
    ],
    ['a body past the limit', 'tools/list', { cursor: 'x'.repeat(5 << 20) }, {}, 413, -32600],
  ])('answers %s', async (_what, method, params, headers, status, code) => {
    const response = await post(server, method, params, headers);
    expect([response.status, response.error?.code]).toEqual([status, code]);
  });

  test.skipIf(lacksRedis('hand-rolled replicas'))('carries a conversation across replicas', async () => {
    const shared = await migrated('examples/parcel-depot', { store: 'redis' });
    const env = {
      MCP_STATE_URL: (await startRedis()).url,
      MCP_STATE_SECRET: 'a-secret-of-at-least-thirty-two-characters',
    };
    const replicas = [await startHttp(shared, 'server.js', env), await startHttp(shared, 'server.js', env)];
    let turn = 0;
    const party = await connect('2026', replicas[0], { fetch: (_url, init) => fetch(replicas[turn++ % 2].url, init) });
    await party.call('load', { parcel: 'books' });
    expect(await party.call('load', { parcel: 'tea' })).toBe('On the trolley: books, tea');
    expect(await party.call('dispatch', {}, [{ sure: true }])).toBe('Docket 1 has left');
    expect(party.questions).toEqual(['Send 2 parcels on docket 1?']);
  });

  test.each([
    [{ only: ['initialize'] }],
    [{ only: ['handles'] }],
    [{ only: ['mrtr'] }],
    [{ skip: ['result-type'] }],
    [{ skip: ['subscriptions'] }],
  ])('serves only 2025 clients after %j, and both after the rest', async (options) => {
    const partial = copyProject(join(FIXTURES, 'examples/parcel-depot'));
    expect((await migrate(partial, options)).serves).toEqual(['2025-11-25']);
    const before = await startHttp(partial, 'server.js');
    expect(await (await connect('2025', before)).call('dispatch', {}, [{ sure: true }])).toBe('Docket 1 has left');
    await expect(connect('2026', before)).rejects.toThrow(/negotiation|version/i);
    expect((await migrate(partial)).serves).toEqual(['2025-11-25', '2026-07-28']);
    const after = await connect('2026', await startHttp(partial, 'server.js'));
    expect(await after.call('dispatch', {}, [{ sure: true }])).toBe('Docket 1 has left');
  });
});

describe('Express with a session middleware', () => {
  let project;
  beforeAll(async () => void (project = await migrated('handles/hand-rolled-express/input')));
  const health = (server) => fetch(server.url.replace('mcp', 'health')).then((response) => response.json());

  test.each(ERAS)('keeps the state and the name of each %s client', async (era) => {
    const server = await startHttp(project, 'build/index.js');
    const [a, b] = [await connect(era, server, { name: 'a' }), await connect(era, server, { name: 'b' })];
    await a.call('record', { strokes: 4 });
    await Promise.all([3, 5].map((strokes) => a.call('record', { strokes })));
    expect([await a.call('total'), await b.call('total'), await b.call('player')]).toEqual(['12', '0', 'b']);
    await expect(connect(era, server, { name: 'banned' })).rejects.toThrow();
  });

  test('refuses whom it refused, leaves no session behind, and cleans up after a handle', async () => {
    const server = await startHttp(project, 'build/index.js', { MCP_HANDLE_TTL_MS: '1500' });
    const banned = { _meta: { [`${META}clientInfo`]: { name: 'banned', version: '1' } } };
    expect((await post(server, 'tools/call', { name: 'player', ...banned })).error.message).toBe('Not on this course');
    const refused = await post(server, 'tools/call', { name: 'create_handle' }, { authorization: 'Bearer revoked' });
    expect([refused.status, refused.headers.get('www-authenticate'), refused.text]).toEqual([
      401,
      'Bearer',
      'Sign in again',
    ]);

    const party = await connect('2026', server);
    const { tools } = await party.client.listTools();
    expect(tools.filter(({ inputSchema }) => inputSchema.properties?.handle).map(({ name }) => name)).toEqual([
      'record',
      'total',
    ]);
    await party.call('record', { strokes: 7 });
    expect((await health(server)).sessions).toBe(0);
    await vi.waitFor(async () => expect(await health(server)).toEqual({ sessions: 0, ended: ['7'] }), 10_000);
  });
});

describe.each(ERAS)('a %s client', (era) => {
  test('is served by Fastify', async () => {
    const server = await startHttp(await migrated('entry/hand-rolled-fastify/input'), 'build/index.js');
    expect(await (await connect(era, server, { name: 'skipper' })).call('high_water', { port: 'Leith' })).toBe(
      'Noon at Leith, skipper',
    );
    expect((await post(server, 'tools/list')).headers.get('x-tide-table')).toBe('2026');
    expect((await post(server, 'tools/list', {}, { authorization: 'Bearer revoked' })).status).toBe(401);
  });

  test('is served by Hono, with no handle where a session only knows its client', async () => {
    const server = await startHttp(await migrated('entry/hand-rolled-hono/input'), 'build/index.js');
    const [caller, listener] = [await connect(era, server, { name: 'clerk' }), await connect('2026', server)];
    await listener.client.listen({ resourcesListChanged: true });
    expect((await caller.client.listTools()).tools.map(({ name }) => name)).toEqual(['add_shelf']);
    expect(await caller.call('add_shelf', { name: 'verse' })).toBe('clerk added shelf 2');
    await vi.waitFor(() => expect(heard(listener, 'notifications/resources/list_changed')).toHaveLength(1), 10_000);
    expect((await post(server, 'tools/list')).headers.has('mcp-session-id')).toBe(false);
    expect((await post(server, 'subscriptions/listen', {}, { authorization: 'Bearer revoked' })).status).toBe(401);
  });

  test('is served by a for await loop', async () => {
    const party = await connect(era, stdio(await migrated('initialize/hand-rolled-for-await/input'), 'build/index.js'));
    expect(party.client.getInstructions()).toBe('Ask for one word at a time.');
    expect(await Promise.all(['a', 'b'].map((word) => party.call('shout', { word })))).toEqual(['A', 'B']);
    await expect(party.client.readResource({ uri: 'x://y' })).rejects.toMatchObject({
      code: era === '2025' ? -32002 : -32602,
    });
  });

  test('is served by data events, with updates and progress', async () => {
    const party = await connect(era, stdio(await migrated('subscriptions/hand-rolled-stdio/input'), 'server.js'), {
      name: 'cook',
    });
    expect(await party.call('boil')).toBe('60 °C for cook');
    await party.subscribe('kettle://heat');
    await party.call('boil');
    await vi.waitFor(() => expect(heard(party, 'notifications/resources/updated')).toHaveLength(1), 10_000);
    expect(heard(party, 'notifications/message')).toEqual([]);
  });

  test('is asked through helpers on stdio, and each effect happens once', async () => {
    const project = await migrated('mrtr/hand-rolled-stdio/input');
    const party = await connect(era, stdio(project, 'server.js'));
    expect(await party.call('fire', {}, ['decline'])).toBe('Cold');
    expect(await party.call('fire', {}, [{}, 'celadon'])).toBe('Glazed in celadon');
    expect(await party.call('diary')).toBe('loaded, loaded, fired');
    expect(await (await connect(era, stdio(project, 'server.js'), { capabilities: {} })).call('fire')).toBe('Cold');
  });
});

describe('on one stdio pipe', () => {
  const initialize = {
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'cook' } },
  };

  test('a client may probe for 2026 and then choose 2025', async () => {
    const pipe = converse(await migrated('subscriptions/hand-rolled-stdio/input'), 'server.js');
    expect((await pipe.modern('server/discover')).at(-1).result.supportedVersions).toEqual(['2026-07-28']);
    expect((await pipe.send(initialize)).at(-1).result.serverInfo.name).toBe('kettle');
    pipe.notify('notifications/initialized');
    expect((await pipe.send({ method: 'tools/list' })).at(-1).result).toEqual({ tools: [expect.anything()] });
  });

  test('logs and progress go with their request', async () => {
    const pipe = converse(await migrated('subscriptions/hand-rolled-stdio/input'), 'server.js');
    const before = async (_meta) =>
      (await pipe.modern('tools/call', { name: 'boil', _meta }))
        .slice(0, -1)
        .map(({ params }) => params.data ?? params.progress);
    expect(await before({ [`${META}logLevel`]: 'debug', progressToken: 't' })).toEqual(['Switching on', 'Hot', 1]);
    expect(await before({ [`${META}logLevel`]: 'info' })).toEqual(['Hot']);
    expect(await before({})).toEqual([]);
  });

  test('a request that comes just before the input ends is answered', async () => {
    const pipe = converse(await migrated('initialize/hand-rolled-for-await/input'), 'build/index.js');
    const answered = pipe.modern('tools/call', { name: 'shout', arguments: { word: 'last' } });
    pipe.end();
    expect((await answered).at(-1).result.content[0].text).toBe('LAST');
  });
});

test('--legacy reject refuses 2025 clients on both transports, also after an earlier run', async () => {
  const project = await migrated('retire-2025/hand-rolled-two-transports/input');
  const both = await startHttp(project, 'server.js');
  expect(await (await connect('2025', both)).call('faces', { dice: 2 })).toBe('12 faces');
  for (const body of ['', 'plain text', `{"big":"${'x'.repeat(5 << 20)}"}`]) {
    const echoed = await fetch(both.url.replace('mcp', 'echo'), { method: 'POST', body });
    expect((await echoed.text()) === body, 'other routes get their body whole').toBe(true);
  }

  expect((await migrate(project, { legacy: 'reject', cacheTtl: 60_000 })).serves).toEqual(['2026-07-28']);
  const server = await startHttp(project, 'server.js');
  for (const endpoint of [server, stdio(project, 'server.js')]) {
    await expect(connect('2025', endpoint)).rejects.toThrow(/protocol version/);
    expect(await (await connect('2026', endpoint)).call('faces', { dice: 3 })).toBe('18 faces');
  }
  expect((await post(server, 'tools/list')).result).toMatchObject({ ttlMs: 60_000, cacheScope: 'private' });
});

test('the migrated TypeScript servers pass the type check', async () => {
  const fixtures = [
    'handles/hand-rolled-express',
    'entry/hand-rolled-fastify',
    'entry/hand-rolled-hono',
    'initialize/hand-rolled-for-await',
  ];
  const files = {};
  for (const fixture of fixtures) {
    for (const [path, text] of Object.entries(readFiles(await migrated(`${fixture}/input`))))
      files[path.startsWith('src/') ? path.replace('src', `src/${fixture}`) : path] = text;
  }
  expect(() => compile(makeProject(files))).not.toThrow();
}, 120_000);
