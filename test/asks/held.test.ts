// A call that waits in the process for its answer.
import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterEach, expect, test, vi } from 'vitest';
import { holdAsks } from '../../src/support/asks/hold-asks.js';
import { routeMessages } from '../../src/support/requests/logging.js';
import { META } from '../helpers/wire.js';
import { SURE, say, serve, textOf } from './serve.js';

const confirm = async (server) => say((await server.elicitInput(SURE)).action);
afterEach(() => (vi.useRealTimers(), vi.unstubAllEnvs()));

test('each way to ask is held, nothing runs twice, and the server closes only when the call ends', async () => {
  const events = [];
  const { call, answer } = serve(
    (server) => (holdAsks(server).server.onclose = () => events.push('closed')),
    async (server, ctx) => {
      events.push('started');
      const question = { method: 'elicitation/create', params: SURE };
      const answers = [await server.elicitInput(SURE), await ctx.mcpReq.elicitInput(SURE)];
      answers.push(...(await Promise.all([server.request(question), ctx.mcpReq.send(question)])));
      events.push(`ended, ${server.transport ? 'connected' : 'closed'}`);
      return say(answers.map(({ action }) => action));
    },
  );
  const third = await answer(await answer(await call()), { action: 'decline' });
  expect(Object.keys(third.result.inputRequests)).toHaveLength(2);
  expect(events, 'the servers of the two retries').toEqual(['started', 'closed', 'closed']);
  expect(textOf(await answer(third))).toBe('accept,decline,accept,accept');
  expect(events.filter((each) => each !== 'closed')).toEqual(['started', 'ended, connected']);
  await vi.waitFor(() => expect(events.filter((each) => each === 'closed')).toHaveLength(4));
});

test('an id works once, only for its own user and call, and says so in another process', async () => {
  const { call, answer } = serve(holdAsks, confirm);
  const asked = await call({}, { user: 'ada' });
  const { requestState } = asked.result;
  expect((await answer(asked, undefined, { user: 'eve' })).error.code).toBe(-32602);
  expect((await call({ requestState, arguments: { other: 1 } }, { user: 'ada' })).error.code).toBe(-32602);
  const elsewhere = await call(
    { requestState: requestState.replace(/^held\.\w+/, 'held.0123456789ab') },
    { user: 'ada' },
  );
  expect(elsewhere.error.message).toContain('another process');
  const again = await call({ requestState }, { user: 'ada' });
  expect(again.result.inputRequests).toEqual(asked.result.inputRequests);
  expect((await answer(asked, undefined, { user: 'ada' })).error.message).toContain('already been used');
  expect(textOf(await answer(again, undefined, { user: 'ada' }))).toBe('accept');
});

test('an answer that comes after the timeout gets what the handler did without it', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { call, answer } = serve(holdAsks, (server) =>
    server.elicitInput(SURE, { timeout: 2000 }).then(
      () => say('sold'),
      (error) => say(error.code),
    ),
  );
  const asked = await call();
  await vi.advanceTimersByTimeAsync(2001);
  expect(textOf(await answer(asked))).toBe('REQUEST_TIMEOUT');
});

test('progress, logs and cancellation follow the round that is open', async () => {
  const cancelling = new AbortController();
  let reason;
  const { call, answer } = serve(
    (server) => routeMessages(holdAsks(server)),
    async (server, { mcpReq }) => {
      await server.elicitInput(SURE);
      await mcpReq.notify({
        method: 'notifications/progress',
        params: { progressToken: mcpReq._meta.progressToken, progress: 1 },
      });
      await mcpReq.log('info', 'by context');
      await server.sendLoggingMessage({ level: 'error', data: 'by server' });
      await server.elicitInput(SURE);
      const aborted = once(mcpReq.signal, 'abort');
      cancelling.abort();
      await aborted;
      reason = await server.elicitInput(SURE).catch((error) => error.code);
      return say('');
    },
  );
  const first = await call({}, { meta: { progressToken: 'first' } });
  const second = await answer(first, undefined, { meta: { progressToken: 'second', [`${META}logLevel`]: 'info' } });
  expect(second.notifications).toMatchObject([
    { progressToken: 'second' },
    { data: 'by context' },
    { data: 'by server' },
  ]);
  await answer(second, undefined, { signal: cancelling.signal });
  await vi.waitFor(() => expect(reason).toBe('CONNECTION_CLOSED'));
});

test('roots are asked for once in a call, and a question that nobody waits for is still put', async () => {
  let late;
  const { call, answer } = serve(holdAsks, async (server) => {
    const lists = [await server.listRoots(), await server.listRoots()];
    void server.elicitInput(SURE).then(({ action }) => (late = action));
    return say(lists.flatMap(({ roots }) => roots.map(({ uri }) => uri)));
  });
  const second = await answer(await call(), { roots: [{ uri: 'file:///a' }] });
  expect(textOf(await answer(second))).toBe('file:///a,file:///a');
  expect(late).toBe('accept');
});

test('no question goes to a client that did not declare it', async () => {
  const page = { mode: 'url', message: 'Sign in', url: 'https://example.com', elicitationId: 'e' };
  const uncaught = await serve(holdAsks, (server) => server.elicitInput(page)).call();
  expect(uncaught.error).toMatchObject({ code: -32021, data: { requiredCapabilities: { elicitation: { url: {} } } } });
  const caught = serve(holdAsks, (server) =>
    server.listRoots().catch((error) => ({ ...say(error.message), isError: true })),
  );
  expect(textOf(await caught.call({}, { capabilities: {} }))).toBe('Method not found');
});

test("one user cannot use up another's room", async () => {
  vi.stubEnv('MCP_HELD_CALL_CAP', '2');
  const { call, answer } = serve(holdAsks, confirm);
  const [first] = [await call({}, { user: 'bo' }), await call({}, { user: 'bo' })];
  expect(textOf(await call({}, { user: 'bo' }))).toContain('Too many');
  expect((await call({}, { user: 'cy' })).result.resultType).toBe('input_required');
  await answer(first, undefined, { user: 'bo' });
  expect((await call({}, { user: 'bo' })).result.resultType).toBe('input_required');
});

test('10,000 calls that nobody answers are released', { timeout: 600_000 }, async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  let [started, released] = [0, 0];
  const { call } = serve(holdAsks, async (server) => {
    const ballast = Array.from({ length: 500 }, () => started);
    try {
      return say((await server.elicitInput(SURE, { timeout: 20 })).action + ballast.length);
    } finally {
      released++;
    }
  });
  async function heapAfter(count) {
    for (const end = started + count; started < end; started += 100)
      await Promise.all(Array.from({ length: 100 }, (_, index) => call({}, { user: `user-${started + index}` })));
    await vi.waitFor(() => expect(released).toBe(started), { timeout: 60_000 });
    await new Promise((resolve) => setTimeout(resolve, 10));
    collect();
    return process.memoryUsage().heapUsed;
  }
  const before = await heapAfter(200);
  // The ballast alone would be 40 MB.
  expect((await heapAfter(10_000)) - before).toBeLessThan(5_000_000);
});
