// The bridge in front of handlers from Request to Response.
import { randomUUID } from 'node:crypto';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { expect, test, vi } from 'vitest';
import { bridgeFetch } from '../../src/support/bridge/bridge-fetch.js';
import { ERAS, connect } from '../helpers/servers.js';
import { pantry } from './pantry.js';

const ENDPOINT = { url: 'http://pantry.test/mcp' };

function route(events) {
  const sessions = new Map();
  return async (request, env) => {
    if (request.headers.get('x-key') !== env.key || request.region !== 'north')
      return new Response('Who?', { status: 401 });
    let transport = sessions.get(request.headers.get('mcp-session-id'));
    if (!transport) {
      const onsessioninitialized = (id) => void sessions.set(id, transport);
      transport = new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized,
      });
      await pantry(events).connect(transport);
    }
    return transport.handleRequest(request);
  };
}

/** As a platform calls a handler: with a request that has more than the standard one, and its environment. */
const through = (handler, key = 'k') => ({
  headers: { 'x-key': key },
  fetch: (url, init) => handler(Object.assign(new Request(url, init), { region: 'north' }), { key: 'k' }),
});

test.each(ERAS)('a %s client keeps its state, is asked and hears of changes, or is refused', async (era) => {
  const handler = bridgeFetch(route([]), { handles: { tools: 'all' } });
  await expect(connect(era, ENDPOINT, through(handler, 'wrong'))).rejects.toThrow(/Who|401|auth/i);
  const [a, b] = [await connect(era, ENDPOINT, through(handler)), await connect(era, ENDPOINT, through(handler))];
  await a.subscribe('pantry://shelf');
  await a.call('add', { text: 'rice' });
  expect([await a.call('add', { text: 'oats' }), await b.call('add', { text: 'figs' })]).toEqual(['rice,oats', 'figs']);
  expect(await a.call('confirm', { text: 'q' }, [{}])).toBe('q: accept');
  await vi.waitFor(() => expect(a.notifications.length).toBeGreaterThan(0));
});

test('a route file has a handler for each method', async () => {
  const [events, verbs] = [[], new Set()];
  const shared = route(events);
  const only = (verb) => (request, env) => (verbs.add(`${verb} ${request.method}`), shared(request, env));
  const handler = bridgeFetch(only('POST'), {
    legacy: 'reject',
    methods: { GET: only('GET'), DELETE: only('DELETE') },
  });
  await expect(connect('2025', ENDPOINT, through(handler))).rejects.toThrow(/-32022/);
  const party = await connect('2026', ENDPOINT, through(handler));
  expect(await party.call('confirm', { text: 'q' }, ['decline'])).toBe('q: decline');
  await party.client.discover();
  expect([...verbs]).toEqual(['POST POST', 'GET GET', 'DELETE DELETE']);
});
