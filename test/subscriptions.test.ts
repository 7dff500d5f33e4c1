import { describe, expect, test } from 'vitest';
import { opened } from './helpers/opened.js';
import { writeFiles } from './helpers/project.js';
import { connect, startHttp, stdio } from './helpers/servers.js';

const serve = async (name) => startHttp(await opened('subscriptions', name), 'src/index.js');

/** What a client has heard of changes: a URI for each update, and the name of each list. */
const heard = (party) =>
  party.notifications
    .filter(({ method }) => /updated$|list_changed$/.test(method))
    .map(({ method, params }) => params?.uri ?? method.split('/')[1]);

/** A stream keeps its order, so a last change shows that nothing else is on its way. */
const hears = (party, expected) => expect.poll(() => heard(party), { timeout: 10_000 }).toEqual(expected);

const SHARED = `import { McpServer } from '@modelcontextprotocol/server';
  import { newConnection, perConnection } from './mcp-stateless/per-connection.js';
  const capabilities = { resources: { subscribe: true } };
  const server = perConnection(() => new McpServer({ name: 'shop', version: '1.0.0' }, { capabilities }));
  const buy = server.registerTool('buy', {}, () => ({ content: [] }));
  buy.disable();
  server.registerTool('open', {}, async () => {
    buy.enable();
    await server.server.sendResourceUpdated({ uri: 'shop://window' });
    return { content: [] };
  });
  export const sessions = new Map();
  export const createServer = () => newConnection(server);`;

const HOARDING = `import { McpServer } from '@modelcontextprotocol/server';
  export const sessions = new Map();
  const all = [];
  export function createServer() {
    const server = new McpServer({ name: 'shop', version: '1.0.0' }, { capabilities: { resources: { subscribe: true } } });
    all.push(server);
    server.registerTool('dress', {}, async () => {
      for (const each of all) await each.server.sendResourceUpdated({ uri: 'shop://window' });
      return { content: [{ type: 'text', text: 'Done' }] };
    });
    return server;
  }`;

describe('over HTTP', () => {
  test('a set that the subscribe handlers fill, and an emitter, reach a stream once whoever calls', async () => {
    const server = await serve('heard-as-it-is');
    const [listener, old, modern] = await Promise.all(['2026', '2025', '2026'].map((era) => connect(era, server)));
    const stream = await listener.client.listen({
      resourceSubscriptions: ['canteen://menu', 'canteen://accounts'],
      toolsListChanged: true,
    });
    expect(stream.honoredFilter.resourceSubscriptions).toEqual(['canteen://menu']);

    await old.call('cook');
    await modern.call('cook');
    await modern.call('new_season');
    await hears(listener, ['canteen://menu', 'canteen://menu', 'tools']);

    expect(await old.call('watching')).toBe('1');
    await stream.close();
    await expect.poll(() => old.call('watching'), { timeout: 10_000 }).toBe('0');
  });

  test("callers without credentials hear their own calls' updates only from their own address", async () => {
    const server = await serve('own-server');
    const [ann, bob] = await Promise.all(
      ['10.0.0.1', '10.0.0.2'].map((ip) => connect('2026', server, { headers: { 'x-forwarded-for': ip } })),
    );
    for (const party of [ann, bob])
      await party.client.listen({ resourceSubscriptions: ['flight://7', 'airport://board'] });
    await ann.call('move', { flight: '7', gate: 'C' });
    await hears(ann, ['flight://7']);
    await bob.call('delay', { minutes: 5 });
    await hears(bob, ['airport://board']);
  });

  test("an update that a handler sends on its own server reaches its own client's stream, and no other", async () => {
    const server = await serve('own-server');
    const as = (user) => ({ headers: { cookie: `sid=${user}` } });
    const [ann, bob, old] = await Promise.all([
      connect('2026', server, as('ann')),
      connect('2026', server, as('bob')),
      connect('2025', server, as('ann')),
    ]);
    for (const party of [ann, bob])
      await party.client.listen({ resourceSubscriptions: ['flight://7', 'airport://board'] });

    await ann.call('move', { flight: '8', gate: 'A' });
    await old.call('move', { flight: '7', gate: 'B' });
    await ann.call('move', { flight: '7', gate: 'C' });
    await ann.call('delay', { minutes: 0 });
    await ann.call('storm');
    await ann.call('delay', { minutes: 5 });
    await hears(ann, ['flight://7', 'flight://7', 'airport://board']);
    await bob.call('delay', { minutes: 5 });
    await hears(bob, ['airport://board']);
  });

  test('a loop over sessions tells a stream once, however many sessions there are', async () => {
    const server = await serve('session-loop');
    const listener = await connect('2026', server);
    await listener.client.listen({ resourceSubscriptions: ['wiki://home'], resourcesListChanged: true });

    await listener.call('edit', { pages: ['home', 'other'] });
    const [old] = await Promise.all([connect('2025', server), connect('2025', server)]);
    await old.call('edit', { pages: ['home'], isNew: true });
    await hears(listener, ['wiki://home', 'wiki://home', 'resources']);
  });

  test('a server that the whole process shares needs no edit', async () => {
    const project = await opened('subscriptions', 'heard-as-it-is');
    writeFiles(project, { 'src/server.js': SHARED });
    const server = await startHttp(project, 'src/index.js');
    const [listener, caller] = await Promise.all([connect('2026', server), connect('2026', server)]);
    await listener.client.listen({ resourceSubscriptions: ['shop://window'], toolsListChanged: true });
    await caller.call('open');
    await hears(listener, ['tools', 'shop://window']);
  });

  test('servers that a list keeps after their requests do not fail a later call', async () => {
    const project = await opened('subscriptions', 'heard-as-it-is');
    writeFiles(project, { 'src/server.js': HOARDING });
    const party = await connect('2026', await startHttp(project, 'src/index.js'));
    await party.subscribe('shop://window');
    expect(await party.call('dress')).toBe('Done');
    await hears(party, ['shop://window']);
  });
});

test('on stdio, the handlers run when a stream opens and closes', async () => {
  const endpoint = stdio(await opened('subscriptions', 'stdio'), 'src/index.js');
  const [modern, old] = await Promise.all(['2026', '2025'].map((era) => connect(era, endpoint)));
  const [stream] = await Promise.all([modern, old].map((party) => party.subscribe('door://visitors')));
  for (const party of [modern, old]) {
    expect(await party.call('ring')).toBe('1');
    await hears(party, ['door://visitors']);
  }
  await stream.close();
  await expect.poll(() => modern.call('ring')).toBe('0');
});
