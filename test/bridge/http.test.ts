// The HTTP bridge in front of SDK 1 servers, which run in this process.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect as connectHttp2, createServer as createHttp2Server } from 'node:http2';
import { text } from 'node:stream/consumers';
import { serve } from '@hono/node-server';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { ListPromptsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import express from 'express';
import Fastify from 'fastify';
import { Hono } from 'hono';
import Koa from 'koa';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { bridgeHttp } from '../../src/support/bridge/bridge-http.js';
import { ERAS, connect } from '../helpers/servers.js';
import { META, post } from '../helpers/wire.js';
import { listening, sessionRoute, startExpress } from './app.js';
import { pantry, say } from './pantry.js';

bridgeHttp({
  handles: { tools: ['add'] },
  compare: ['resources/read look:', 'prompts/list'],
  asks: true,
  paramHeaders: true,
  sse: '/sse',
  streamable: true,
});
afterEach(() => vi.unstubAllEnvs());

const call = (server, name, args, headers, more) =>
  post(server, 'tools/call', { name, arguments: args, ...more }, headers);
const textOf = ({ result }) => result.content[0].text;
const handleOf = async (server, headers) =>
  (await call(server, 'create_handle', {}, headers)).result.structuredContent.handle;
const CAN_ASK = { _meta: { [`${META}clientCapabilities`]: { elicitation: { form: {} } } } };
const updates = (party) => party.notifications.filter(({ method }) => method === 'notifications/resources/updated');
const bearer = (users) => (req, res, next) => {
  req.user = users[req.get('authorization')];
  return req.user ? next() : res.status(401).set('WWW-Authenticate', 'Bearer realm="pantry"').send('Sign in');
};

test("the server's own -32020 does not make a 2026 client call again", async () => {
  const server = await startExpress();
  const party = await connect('2026', server);
  const error = await party.client.getPrompt({ name: 'mouldy' }).catch((each) => each);
  expect(error).toMatchObject({ code: -32000, message: expect.stringContaining('Mouldy') });
});

const FRAMEWORKS = {
  Express: () => startExpress(),
  'Express with JSON responses': () => startExpress({ transport: { enableJsonResponse: true } }),
  'node:http'() {
    const route = sessionRoute();
    return listening(createServer((req, res) => route(req, res)).listen(0, '127.0.0.1'));
  },
  async Fastify() {
    const route = sessionRoute();
    const app = Fastify().all('/mcp', (request, reply) => route(request.raw, reply.hijack().raw, request.body));
    await app.listen({ port: 0, host: '127.0.0.1' });
    return listening(app.server);
  },
  Koa() {
    const route = sessionRoute();
    return listening(new Koa().use((ctx) => ((ctx.respond = false), route(ctx.req, ctx.res))).listen(0, '127.0.0.1'));
  },
  Hono() {
    const sessions = new Map();
    const app = new Hono().all('/mcp', async (c) => {
      let transport = sessions.get(c.req.header('mcp-session-id'));
      if (!transport) {
        const onsessioninitialized = (id) => void sessions.set(id, transport);
        transport = new WebStandardStreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized,
        });
        await pantry().connect(transport);
      }
      return transport.handleRequest(c.req.raw);
    });
    return listening(serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false }));
  },
  'HTTP+SSE'() {
    const open = new Map();
    const app = express()
      .get('/sse', (_req, res) => {
        const transport = new SSEServerTransport('/messages', res);
        open.set(transport.sessionId, transport);
        return pantry().connect(transport);
      })
      .post('/messages', (req, res) => open.get(req.query.sessionId).handlePostMessage(req, res));
    return listening(app.listen(0, '127.0.0.1'));
  },
};

test.each(Object.keys(FRAMEWORKS))('%s serves state, questions and updates', async (name) => {
  const server = await FRAMEWORKS[name]();
  const [a, b] = [await connect('2026', server, { name: 'a' }), await connect('2026', server, { name: 'b' })];
  await Promise.all([a.subscribe('pantry://shelf'), b.subscribe('pantry://shelf')]);
  expect([await a.call('add', { text: 'rice' }), await a.call('add', { text: 'oats' })]).toEqual(['rice', 'rice,oats']);
  await vi.waitFor(() => expect(updates(a)).toHaveLength(2));
  expect(updates(b)).toEqual([]);
  expect(await b.call('add', { text: 'figs' })).toBe('figs');
  expect(await a.call('confirm', { text: 'Sure?' }, ['decline'])).toBe('Sure?: decline');
});

test('HTTP/2 is served', async () => {
  const route = sessionRoute();
  const server = createHttp2Server((req, res) => route(req, res)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = connectHttp2(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => (client.destroy(), void server.close()));
  const headers = {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'server/discover',
    'content-type': 'application/json',
  };
  const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };
  const request = client.request({
    ':method': 'POST',
    ':path': '/mcp',
    accept: 'application/json, text/event-stream',
    ...headers,
  });
  request.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'server/discover', params: { _meta } }));
  expect(JSON.parse(await text(request)).result.supportedVersions).toEqual(['2026-07-28']);
});

describe('checks', () => {
  test('every kind of request meets them, and a refusal comes back as it is', async () => {
    const users = { ann: { id: 'ann' } };
    const server = await startExpress({ before: [bearer(users)] });
    const ann = { authorization: 'ann' };
    const handle = await handleOf(server, ann);
    const { requestState } = (await call(server, 'confirm', { text: 'q' }, ann, CAN_ASK)).result;
    await post(server, 'tools/list', {}, ann);
    delete users.ann;
    for (const [method, params] of [
      ['server/discover'],
      ['tools/list'],
      ['subscriptions/listen', { notifications: { toolsListChanged: true } }],
      ['tools/call', { name: 'create_handle' }],
      ['tools/call', { name: 'add', arguments: { handle, text: 'x' } }],
      ['tools/call', { name: 'add', arguments: { handle: 'unknown', text: 'x' } }],
      ['tools/call', { name: 'confirm', arguments: { text: 'q' }, requestState, ...CAN_ASK }],
      ['tools/call', { name: 'confirm', arguments: { text: 'q' }, requestState: 'held.0.x' }],
    ]) {
      const { status, headers, text } = await post(server, method, params, ann);
      expect([status, headers.get('www-authenticate'), text], method).toEqual([
        401,
        'Bearer realm="pantry"',
        'Sign in',
      ]);
    }
  });

  test('they see the URL, the address and the headers of the caller, and no session of its choosing', async () => {
    const seen = [];
    const note = (req, _res, next) => (
      seen.push([req.originalUrl, req.ip, req.get('x-team'), req.get('mcp-session-id')]),
      next()
    );
    const server = await startExpress({ before: [note] });
    const victim = await connect('2025', server);
    await victim.call('add', { text: 'secret' });
    const [stolen] = server.sessions.keys();
    const url = `${server.url}?key=1`;
    const response = await call({ url }, 'echo', { text: 'hi' }, { 'x-team': 'red', 'mcp-session-id': stolen });
    const own = seen.filter(([path]) => path !== '/mcp');
    expect(new Set(own.map((each) => each.slice(0, 3).join(' ')))).toEqual(new Set(['/mcp?key=1 127.0.0.1 red']));
    expect(own.map((each) => each[3])).not.toContain(stolen);
    expect([textOf(response), response.headers.get('mcp-session-id')]).toEqual(['hi', null]);
  });

  test('discovery meets a check that only a handshake does, each time', async () => {
    let isOpen = true;
    const gate = (req, res, next) => (isOpen || req.body?.method !== 'initialize' ? next() : res.sendStatus(403));
    const server = await startExpress({ before: [gate], verbs: ['post'] });
    expect((await post(server, 'server/discover')).status).toBe(200);
    isOpen = false;
    expect((await post(server, 'server/discover')).status).toBe(403);
  });

  test.each(ERAS)('a %s conversation costs one session and the same requests', async (era) => {
    const posts = [];
    const count = (req, _res, next) => (req.method === 'POST' && posts.push(req.body.method ?? 'answer'), next());
    const server = await startExpress({ before: [count] });
    const party = await connect(era, server);
    await party.call('confirm', { text: 'q' }, [{}]);
    expect(posts).toEqual(['initialize', 'notifications/initialized', 'tools/list', 'tools/call', 'answer']);
    const other = await connect(era, server, { name: 'other' });
    await other.call('add', { text: 'rice' });
    expect(server.events).toEqual(['opened', 'before q', 'after q', 'opened']);
  });

  test('Mcp-Param headers must match the arguments', async () => {
    const server = await startExpress();
    const statusWith = async (value, region = 'west') =>
      (await call(server, 'route', { region }, { 'mcp-param-region': value })).status;
    expect([await statusWith(undefined), await statusWith('east'), await statusWith('west')]).toEqual([400, 400, 200]);
    expect([await statusWith('=?base64?c8O8ZA==?=', 'süd'), await statusWith('=?base64?c8O8ZA?=', 'süd')]).toEqual([
      200, 400,
    ]);
  });
});

describe('a read that may depend on the tools', () => {
  const read = async (server, name, headers) => {
    const { result, error } = await post(server, 'resources/read', { uri: `look://${name}` }, headers);
    return result?.contents[0].text ?? error.message;
  };
  const fill = async (server, headers) =>
    call(server, 'add', { handle: await handleOf(server, headers), text: 'jam' }, headers);

  test('is answered only if no handle of its caller makes a difference', async () => {
    const server = await startExpress();
    await handleOf(server);
    expect(await read(server, 'shelf')).toBe('');
    await fill(server);
    expect(await read(server, 'shelf')).toMatch(/^The answer .* depends on what tools have done/);
    expect(await read(server, 'sign')).toBe('Open');
    expect(await read(server, 'clock')).toMatch(/^\d{4}-/);
    expect(await read(server, 'nothing')).toMatch(/not found/);
    expect(await read(server, 'shelf', { 'x-team': 'other' })).toBe('');
    server.sessions.clear();
    expect(await read(server, 'shelf')).toBe('');
  });

  test('may be a list whose order and cursors are those of its session', async () => {
    let count = 0;
    const build = () => {
      const [mcp, cursor] = [pantry(), randomUUID()];
      const names = count++ % 2 ? ['a', 'b'] : ['b', 'a'];
      mcp.server.setRequestHandler(ListPromptsRequestSchema, ({ params }) =>
        params?.cursor === cursor
          ? { prompts: [{ name: 'last' }] }
          : { prompts: names.map((name) => ({ name })), nextCursor: cursor },
      );
      return mcp;
    };
    const server = await startExpress({ build });
    await fill(server);
    const { nextCursor } = (await post(server, 'prompts/list')).result;
    expect((await post(server, 'prompts/list', { cursor: nextCursor })).result.prompts).toEqual([{ name: 'last' }]);
  });

  test("meets its user's handles after a new token, and nobody else's", async () => {
    const server = await startExpress({
      before: [bearer({ old: { id: 'ada' }, new: { id: 'ada' }, bo: { id: 'bo' } })],
    });
    await fill(server, { authorization: 'old' });
    expect(await read(server, 'shelf', { authorization: 'new' })).toMatch(/depends on what tools have done/);
    expect(await read(server, 'shelf', { authorization: 'bo' })).toBe('');
  });

  test('is refused if the route refuses it in one of the sessions', async () => {
    let left = 1;
    const quota = (req, res, next) =>
      req.body?.method === 'resources/read' && left-- <= 0 ? res.status(429).set('Retry-After', '5').end() : next();
    const server = await startExpress({ before: [quota] });
    await fill(server);
    const { status, headers } = await post(server, 'resources/read', { uri: 'look://sign' });
    expect([status, headers.get('retry-after')]).toEqual([429, '5']);
  });
});

describe('handles', () => {
  test('one follows its user to a new token, and opens to nobody else', async () => {
    const server = await startExpress({
      before: [bearer({ old: { id: 'ann' }, new: { id: 'ann' }, bob: { id: 'bob' } })],
    });
    const handle = await handleOf(server, { authorization: 'old' });
    const add = (text, authorization) => call(server, 'add', { handle, text }, { authorization }).then(textOf);
    expect([await add('a', 'old'), await add('b', 'bob'), await add('c', 'new')]).toEqual([
      'a',
      expect.stringMatching(/unknown/),
      'a,c',
    ]);
    expect([...server.sessions.keys()]).toEqual([expect.not.stringContaining(handle)]);
  });

  test('those that are made at once never share a session, and none works on another route', async () => {
    const server = await startExpress();
    const [, ...handles] = await Promise.all([post(server, 'tools/list'), ...[1, 2, 3, 4].map(() => handleOf(server))]);
    for (const handle of handles) expect(textOf(await call(server, 'add', { handle, text: 'x' }))).toBe('x');
    expect(textOf(await call({ url: `${server.url}/` }, 'add', { handle: handles[0], text: 'y' }))).toMatch(/unknown/);
  });

  test('a session without a handle is closed when it is idle', async () => {
    vi.stubEnv('MCP_HANDLE_TTL_MS', '50');
    const server = await startExpress();
    await call(server, 'echo', { text: 'hi' });
    await vi.waitFor(() => expect(server.events).toEqual(['opened', 'closed']));
  });

  test("the server's own end of a session ends its handle, and goes unnoticed without one", async () => {
    const server = await startExpress();
    const handle = await handleOf(server);
    await call(server, 'echo', { text: 'one' });
    server.sessions.clear();
    expect(textOf(await call(server, 'add', { handle, text: 'x' }))).toMatch(/has expired/);
    expect(textOf(await call(server, 'echo', { text: 'two' }))).toBe('two');
  });

  test('idle sessions make way where the server has no room', async () => {
    const cap = (req, res, next) =>
      req.body?.method === 'initialize' && server.sessions.size >= 2 ? res.sendStatus(503) : next();
    const server = await startExpress({ before: [cap] });
    for (const hop of [1, 2, 3, 4, 5])
      expect((await call(server, 'echo', { text: 'hi' }, { 'x-hop': hop })).status).toBe(200);
    await Promise.all([1, 2].map((hop) => post(server, 'tools/list', {}, { 'x-hop': hop })));
    for (const hop of [1, 2]) await handleOf(server, { 'x-hop': hop });
    expect((await call(server, 'create_handle', {}, { 'x-hop': 3 })).status).toBe(503);
  });
});

describe('questions', () => {
  test('calls of clients that look alike keep their own', async () => {
    const server = await startExpress();
    const parties = await Promise.all([1, 2, 3].map(() => connect('2026', server)));
    const results = await Promise.all(
      parties.map((party, index) => party.call('confirm', { text: `q${index}` }, [{}])),
    );
    expect(results).toEqual(['q0: accept', 'q1: accept', 'q2: accept']);
    expect(parties.map(({ questions }) => questions)).toEqual([['q0'], ['q1'], ['q2']]);
  });

  test('a retry that is refused can come again with a new token, but not from another user or twice', async () => {
    const users = { old: { id: 'ann' }, new: { id: 'ann' }, bob: { id: 'bob' } };
    const server = await startExpress({ before: [bearer(users)] });
    const { requestState, inputRequests } = (
      await call(server, 'confirm', { text: 'q' }, { authorization: 'old' }, CAN_ASK)
    ).result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'decline' } };
    const retry = (authorization, text = 'q') =>
      call(server, 'confirm', { text }, { authorization }, { ...CAN_ASK, requestState, inputResponses });
    expect((await retry('old', 'other')).error.code).toBe(-32602);
    delete users.old;
    expect([(await retry('old')).status, (await retry('bob')).error.code]).toEqual([401, -32602]);
    expect(textOf(await retry('new'))).toBe('q: decline');
    expect((await retry('new')).error.code).toBe(-32602);
    expect(server.events.filter((each) => each.endsWith(' q'))).toEqual(['before q', 'after q']);
  });

  test.each(ERAS)('the timeout holds for a %s client', async (era) => {
    const server = await startExpress();
    const late = () => vi.waitFor(() => expect(server.events).toContain('after q')).then(() => ({}));
    expect(await (await connect(era, server)).call('confirm', { text: 'q', timeout: 100 }, late)).toMatch(/timed out/);
  });

  test('the error that names a page to open becomes a question', async () => {
    const server = await startExpress();
    const party = await connect('2026', server);
    await expect(party.call('sign_in', {}, ['decline'])).rejects.toMatchObject({ code: -32603 });
    expect(await party.call('sign_in', {}, () => (server.events.push('signed in'), 'accept'))).toBe('welcome');
  });

  test('roots that are fetched when the client is ready come before its first call', async () => {
    const build = () => {
      const mcp = pantry();
      let roots = [];
      mcp.server.oninitialized = async () => void ({ roots } = await mcp.server.listRoots());
      mcp.registerTool('roots', {}, () => say(roots.map(({ uri }) => uri)));
      return mcp;
    };
    const party = await connect('2026', await startExpress({ build }), { roots: [{ uri: 'file:///larder' }] });
    expect(await party.call('roots')).toBe('file:///larder');
  });
});

test('logs and progress reach only the request that caused them', async () => {
  const server = await startExpress();
  const heard = async (text, _meta) =>
    (await call(server, 'chatter', { text }, {}, { _meta })).messages
      .slice(0, -1)
      .map(({ params }) => params.data ?? params.progressToken);
  const level = (name) => ({ [`${META}logLevel`]: name });
  expect(
    await Promise.all([
      heard('a', level('debug')),
      heard('b', level('error')),
      heard('c', { progressToken: 1 }),
      heard('d', { progressToken: 1 }),
    ]),
  ).toEqual([['quiet a', 'loud a'], ['loud b'], [1], [1]]);
});

test('closing the connection cancels the call', async () => {
  const server = await startExpress();
  const { client } = await connect('2026', server);
  const cancel = new AbortController();
  const waiting = client.callTool({ name: 'wait' }, { signal: cancel.signal }).catch(() => {});
  await vi.waitFor(() => expect(server.events).toContain('waiting'));
  cancel.abort();
  await waiting;
  await vi.waitFor(() => expect(server.events).toContain('cancelled'));
});

test('a stream that the server ends early is taken up again', async () => {
  const build = () => {
    const mcp = pantry();
    mcp.registerTool(
      'poll',
      {},
      async ({ closeSSEStream }) => (closeSSEStream(), await new Promise((done) => setTimeout(done, 20)), say('late')),
    );
    return mcp;
  };
  const server = await startExpress({ build, transport: { eventStore: new InMemoryEventStore(), retryInterval: 50 } });
  expect(textOf(await call(server, 'poll', {}))).toBe('late');
});

test('a change that goes to every session is heard once', async () => {
  const party = await connect('2026', await startExpress());
  await party.subscribe('pantry://all');
  await party.subscribe('pantry://shelf');
  await party.call('add', { text: 'rice' });
  await party.call('restock');
  await party.call('add', { text: 'oats' });
  await vi.waitFor(() =>
    expect(
      updates(party)
        .map(({ params }) => params.uri.slice(9))
        .sort(),
    ).toEqual(['all', 'shelf', 'shelf']),
  );
});

test('a route without sessions gets each request once, and has nothing to listen to', async () => {
  const methods = [];
  const app = express().post('/mcp', express.json(), async (req, res) => {
    methods.push(req.body.method);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    res.on('finish', () => methods.push('finish'));
    await pantry().connect(transport);
    await transport.handleRequest(req, res, req.body);
  });
  const server = await listening(app.listen(0, '127.0.0.1'));
  await post(server, 'tools/list');
  await vi.waitFor(() => expect(methods).toHaveLength(6));
  methods.length = 0;
  expect(textOf(await call(server, 'echo', { text: 'hi' }))).toBe('hi');
  await vi.waitFor(() => expect(methods).toEqual(['tools/call', 'finish']));
  const { messages } = await post(server, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
  expect(messages[0].params.notifications).toEqual({});
});

test('a server that closes ends its streams, and leaves its sessions to its own clean-up', async () => {
  let streams = 0;
  const count = (req, res, next) => (req.method === 'GET' && (streams++, res.on('close', () => streams--)), next());
  const { server, events, url } = await startExpress({ before: [count] });
  await handleOf({ url }, { connection: 'close' });
  const listen = post({ url }, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
  await vi.waitFor(() => expect(events).toEqual(['opened', 'opened']));
  await post({ url }, 'tools/list');
  await new Promise((resolve) => server.close(resolve));
  expect((await listen).result._meta).toHaveProperty([`${META}subscriptionId`]);
  expect([streams, events]).toEqual([0, ['opened', 'opened']]);
});
