// A call that runs again after each answer cannot be quietly wrong.
import { readdirSync, statSync } from 'node:fs';
import { UrlElicitationRequiredError } from '@modelcontextprotocol/server';
import { afterEach, expect, test, vi } from 'vitest';
import { elicit } from '../../src/support/asks/asks.js';
import { once, remember, rememberNow } from '../../src/support/asks/once.js';
import { allowReplay, enableReplay, holdUnlessReplicated, replayWhereAllowed } from '../../src/support/asks/replay.js';
import { urlRequired } from '../../src/support/asks/url-mode.js';
import { SURE, say, serve, textOf } from './serve.js';

process.env.MCP_STATE_SECRET = 'a secret for the test, of 32 characters';
const isHeld = ({ result }) => result.requestState.startsWith('held.');
afterEach(() => vi.useRealTimers());

test('only a handler that allows it is replayed, and only at the asks that were converted', async () => {
  const plain = async (server) => say((await elicit(server, SURE)).action);
  expect(isHeld(await serve(replayWhereAllowed, plain).call())).toBe(true);
  expect(isHeld(await serve(replayWhereAllowed, (server) => (allowReplay(), plain(server))).call())).toBe(false);

  let runs = 0;
  const { call, answer } = serve(enableReplay, async (server) => {
    await elicit(server, SURE);
    runs++;
    await server.elicitInput(SURE);
    return plain(server);
  });
  const first = await call();
  const second = await answer(first);
  const third = await answer(second);
  expect([first, second, third].map(isHeld)).toEqual([false, true, true]);
  expect([textOf(await answer(third)), runs]).toEqual(['accept', 1]);
});

test('a `finally` runs though nobody answers, unless replicas share a secret', async () => {
  let closed = 0;
  const { call } = serve(enableReplay, async (server) => {
    holdUnlessReplicated();
    return elicit(server, SURE, { timeout: 20 }).finally(() => closed++);
  });
  expect(isHeld(await call())).toBe(false);
  vi.stubEnv('MCP_STATE_SECRET', '');
  expect(isHeld(await call().finally(() => vi.unstubAllEnvs()))).toBe(true);
  await vi.waitFor(() => expect(closed).toBe(1));
});

test('with a store that replicas share, a `finally` runs once, whether or not the answer comes', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout'] });
  const [used, closed] = [new Set(), []];
  const redeem = (id) => !used.has(id) && Boolean(used.add(id));
  let calls = 0;
  const handler = async (server) => {
    holdUnlessReplicated();
    const ticket = remember('ticket', () => ++calls);
    try {
      return say((await elicit(server, SURE)).action);
    } finally {
      once('close', () => closed.push(ticket));
    }
  };
  const [one, other] = [1, 2].map(() => serve((server) => enableReplay(server, redeem), handler));
  const [answered, left] = [await one.call(), await one.call()];
  expect([isHeld(left), textOf(await other.answer(answered)), closed]).toEqual([false, 'accept', [1]]);
  await vi.advanceTimersByTimeAsync(60_001);
  expect(closed).toEqual([1, 2]);
  expect([(await other.answer(left)).error.code, closed]).toEqual([-32602, [1, 2]]);
});

test("a later round gets a file's details and the time as the first did", async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const seen = [];
  const { call, answer } = serve(enableReplay, async (server) => {
    const info = remember('info', () => statSync(import.meta.filename));
    const [entry] = remember('entries', () => readdirSync(import.meta.dirname, { withFileTypes: true }));
    const kinds = [info.isFile(), info.isDirectory(), entry.isFile()];
    seen.push([...kinds, info.size, info.mtime, entry.name, rememberNow('now'), rememberNow('given', null)]);
    return say((await elicit(server, SURE)).action);
  });
  const first = await call();
  vi.setSystemTime(Date.now() + 1000);
  await answer(first);
  expect([isHeld(first), seen[1], seen[0].slice(0, 3)]).toEqual([false, seen[0], [true, false, true]]);
});

test.each([
  ['10:30', true],
  [{ hour: 10 }, true],
  ['2026-01-05T10:30', false],
  [new Date(0), false],
])('a call that takes the time %j is held: %s', async (time, expected) => {
  const { call } = serve(enableReplay, (server) => (rememberNow('at', time), elicit(server, SURE)));
  expect(isHeld(await call())).toBe(expected);
});

test("an answer after the ask's timeout rejects it", async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { call, answer } = serve(enableReplay, (server) =>
    elicit(server, SURE, { timeout: 2000 }).then(
      () => say('sold'),
      (error) => say(error.code),
    ),
  );
  const [prompt, late] = [await call(), await call()];
  expect(textOf(await answer(prompt))).toBe('sold');
  vi.advanceTimersByTime(2001);
  expect(textOf(await answer(late))).toBe('REQUEST_TIMEOUT');
});

test.each([
  ['skips a step', ['a', 'b'], ['a']],
  ['adds a step', ['a'], ['a', 'b']],
  ['takes another step', ['a'], ['b']],
])('a round that %s fails the call, even if the handler catches errors', async (_title, ...rounds) => {
  const done = [];
  const { call, answer } = serve(enableReplay, async (server) => {
    try {
      for (const name of rounds.shift()) once(name, () => done.push(name));
    } catch {}
    await elicit(server, SURE);
    return say(done.push('acted'));
  });
  const expected = [...rounds[0]];
  expect((await answer(await call())).error.message).toContain('other steps');
  expect(done).toEqual(expected);
});

test('a thenable starts only when the author awaits it', async () => {
  const runs = [];
  // oxlint-disable-next-line unicorn/no-thenable
  const query = (name) => ({ then: (resolve) => resolve(runs.push(name)) });
  const { call, answer } = serve(enableReplay, async (server) => {
    await once('select', () => query('select'));
    await elicit(server, SURE);
    const removal = remember('removal', () => query('delete'));
    if ((await elicit(server, SURE)).action === 'accept') await removal;
    return say(runs);
  });
  expect(textOf(await answer(await answer(await call()), { action: 'decline' }))).toBe('select');
  expect(textOf(await answer(await answer(await call())))).toBe('select,select,delete');
});

class Secretive {
  #count = 1;
  label = 'x';
  read = () => this.#count;
}

test.each([
  ['a function', () => () => 1, (value) => value()],
  ['an object with private fields', () => new Secretive(), (value) => value.read()],
  ['a list of objects with private fields', () => [new Secretive()], ([value]) => value.read()],
  ['too large', () => 'x'.repeat(100_000), (value) => value.length / 100_000],
])('a value that is %s is not carried: the call is held', async (_title, make, read) => {
  const { call, answer } = serve(enableReplay, async (server) => {
    const value = remember('value', make);
    await elicit(server, SURE);
    return say(read(value));
  });
  const asked = await call();
  expect([isHeld(asked), textOf(await answer(asked))]).toEqual([true, '1']);
});

test('a member that could not be carried is an error, and not undefined', async () => {
  const { call, answer } = serve(enableReplay, async (server) => {
    const result = remember('result', () => ({ rows: [1], release: () => {} }));
    await elicit(server, SURE);
    return say(`${result.rows} ${typeof result.release}`);
  });
  expect(textOf(await answer(await call()))).toContain('"release" is not data');
});

test('a page goes only to a client that can open it', async () => {
  const page = { mode: 'url', message: 'Sign in', url: 'https://example.com', elicitationId: 'e' };
  const { call } = serve(enableReplay, () => Promise.reject(urlRequired(new UrlElicitationRequiredError([page]))));
  expect((await call()).error.code).toBe(-32021);
  const { result } = await call({}, { capabilities: { elicitation: { url: {} } } });
  expect(Object.values(result.inputRequests)).toMatchObject([{ params: { url: page.url } }]);
});

test('a requestState that version 0.1.0 sealed still opens', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 1_780_000_060_000 });
  const { answer } = serve(enableReplay, async (server) => {
    once('note', () => expect.unreachable());
    const order = remember('order', () => expect.unreachable());
    return say(`${order.id} ${order.at.getTime()} ${(await elicit(server, SURE)).action}`);
  });
  const requestState =
    'v1.uJOnP0c5K7YUHfl1Sy-OfcXa36LziVUtftlwg4kRTfhyYAF8VSDPj1v6wRuo4oc0DZWzobyGHXZR9PoqmTEbFezhb3BirE_pWY7i3YCFyOshcqSSP4CfYvbOfSLZQ7agUMS2SaoybTXKI-CoW3VkujYcPucdCo510fR6vuNVLPI8zFZqgxb0J7pCfIor4YNjtC5oA6CNUh6lUKLSfK1B4j5YgmS26I8qtG2didatgo8OhoPSg5_wGrRo20uQ4m_2NY7JiGQz8A5dhLrRJd48a2oPfYwe23tug3Y_-wudtxg2lecTZ5aEdxEpKzp5qax-LDmKKF8nXrvCbPgiucMhZ595Jj9M4hAJlhSSxmwy-R8ppthg95Pn5eRWag';
  const inputRequests = { 'elicitation-4629137133ca5317c22ce6ab': {} };
  expect(textOf(await answer({ result: { requestState, inputRequests } }))).toBe('7 0 accept');
});
