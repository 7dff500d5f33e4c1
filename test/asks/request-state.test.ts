// What a migrated server does with a retry that the official client would never send.
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { FIXTURES, copyProject, migrate, writeFiles } from '../helpers/project.js';
import { startHttp } from '../helpers/servers.js';
import { META, post } from '../helpers/wire.js';

const [OLD, NEW] = ['the old secret, of thirty-two characters', 'the new secret, of thirty-two characters'];
const REFUSED = { error: { code: -32602 } };
const LATER = `const { now } = Date; Date.now = () => now() + 31 * 60_000;`;

let project;
let server;
const start = (env) => startHttp(project, 'index.js', { MCP_STATE_SECRET: OLD, ...env });
const textOf = ({ result }) => result.content[0].text;

function call(target, params, user = 'ada') {
  const _meta = { [`${META}clientCapabilities`]: { elicitation: { form: {} } } };
  return post(target, 'tools/call', { ...params, _meta }, { authorization: `Bearer ${user}` });
}

/** Starts a call, and returns the retry that answers its question. */
async function retryOf(target, name = 'pay', args = { amount: 5 }, content = { sure: true }) {
  const { inputRequests, requestState } = (await call(target, { name, arguments: args })).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept', content } };
  return { name, arguments: args, requestState, inputResponses };
}

beforeAll(async () => {
  project = copyProject(join(FIXTURES, 'mrtr/till/input'));
  await migrate(project);
  writeFiles(project, { 'later.cjs': LATER });
  server = await start();
});

test('a retry works once, and does not show what was remembered', async () => {
  const retry = await retryOf(server);
  const [, code] = /with code (\S+)/.exec(textOf(await call(server, retry)));
  expect(Buffer.from(retry.requestState.slice(3), 'base64url').toString('latin1')).not.toContain(code);
  expect(await call(server, retry)).toMatchObject(REFUSED);
});

test.each([
  [
    'damaged',
    (retry) => ({ requestState: retry.requestState.replace(/(?<=^.{40})./, (c) => (c === 'A' ? 'B' : 'A')) }),
  ],
  ['cut short', (retry) => ({ requestState: retry.requestState.slice(0, 10) })],
  ['for another tool', () => ({ name: 'refund' })],
  ['for other arguments', () => ({ arguments: { amount: 500 } })],
])('a state that is %s is refused', async (_title, change) => {
  const retry = await retryOf(server);
  expect(await call(server, { ...retry, ...change(retry) })).toMatchObject(REFUSED);
});

test('a state is refused from another user, under another secret and after its lifetime', async () => {
  const retry = await retryOf(server);
  expect(await call(server, retry, 'eve')).toMatchObject(REFUSED);
  expect(await call(await start({ MCP_STATE_SECRET: NEW }), retry)).toMatchObject(REFUSED);
  expect(await call(await start({ NODE_OPTIONS: '-r ./later.cjs' }), retry)).toMatchObject(REFUSED);
  expect(textOf(await call(server, retry))).toContain('Paid 5');
});

test('calls in flight survive the rotation of the secret, in both directions', async () => {
  const prepared = await start({ MCP_STATE_SECRET_PREVIOUS: NEW });
  const swapped = await start({ MCP_STATE_SECRET: NEW, MCP_STATE_SECRET_PREVIOUS: OLD });
  expect(textOf(await call(swapped, await retryOf(prepared)))).toContain('Paid 5');
  expect(textOf(await call(prepared, await retryOf(swapped)))).toContain('Paid 5');
});

test('an answer without its state, or one that misses the schema, confirms nothing', async () => {
  const retry = await retryOf(server);
  expect((await call(server, { ...retry, requestState: undefined })).result.resultType).toBe('input_required');
  const wrong = await retryOf(server, 'pay', { amount: 5 }, { sure: 'yes' });
  expect((await call(server, wrong)).result.isError).toBe(true);
});

test('an answer holds for what the user was shown, though the state has changed since', async () => {
  const retry = await retryOf(server);
  await call(server, { name: 'raise_fee' });
  expect(textOf(await call(server, retry))).toContain('Paid 5');
});

test('a call that would remember too much is held instead', async () => {
  const retry = await retryOf(server, 'refund', { amount: 100_000 });
  expect((await call(await start(), retry)).error.message).toContain('another process');
  expect((await call(server, retry)).result.isError).toBeUndefined();
});

test('a missing capability that the handler does not catch is -32021', async () => {
  const { error } = await post(server, 'tools/call', { name: 'pay', arguments: { amount: 1 } });
  expect(error).toMatchObject({ code: -32021, data: { requiredCapabilities: { elicitation: { form: {} } } } });
});
