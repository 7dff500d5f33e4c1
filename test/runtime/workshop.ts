// The workshop fixture with its support modules, and a bare 2026 client for it.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { FIXTURES, copyProject, migrate } from '../helpers/project.js';
import { startHttp } from '../helpers/servers.js';
import { META, post } from '../helpers/wire.js';

/** As `expect.poll`, which concurrent tests cannot share. */
export function soon(read) {
  const waitFor = (matcher) => (expected) =>
    vi.waitFor(async () => expect(await read())[matcher](expected), { timeout: 60_000, interval: 50 });
  return Object.fromEntries(['toBe', 'toEqual', 'toContain', 'toMatch'].map((matcher) => [matcher, waitFor(matcher)]));
}

let built;

/** Replicas share `effects`, the lines that their tools and clean-ups have written. */
export async function startWorkshops(count, env = {}) {
  const project = await (built ??= build());
  const EFFECTS = join(project, `${randomUUID()}.log`);
  const effects = () => (existsSync(EFFECTS) ? readFileSync(EFFECTS, 'utf8').trim().split('\n') : []);
  const start = async () => ({ ...(await startHttp(project, 'index.js', { EFFECTS, ...env })), effects });
  return Promise.all(Array.from({ length: count }, start));
}

async function build() {
  const project = copyProject(join(FIXTURES, 'runtime/workshop'));
  await migrate(project, { only: ['support'] });
  return project;
}

/** The cookie `ann.2` is Ann's second login. */
export const as = (login) => (login ? { cookie: `sid=${login}` } : {});

export async function call(server, login, name, args = {}) {
  const { result, error } = await post(server, 'tools/call', { name, arguments: args }, as(login));
  return result ? result.content[0].text : `error: ${error.message}`;
}

export async function newHandle(server, login) {
  return (await call(server, login, 'create_handle')).replace('handle: ', '');
}

/** An open stream: the URIs that it has heard of, and whether the server has ended it. */
export async function listenTo({ url }, login, uris) {
  const _meta = { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} };
  const method = 'subscriptions/listen';
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...as(login),
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method,
      params: { notifications: { resourceSubscriptions: uris }, _meta },
    }),
  });
  let text = '';
  response.body.pipeTo(new WritableStream({ write: (chunk) => void (text += Buffer.from(chunk)) })).catch(() => {});
  return {
    heard: () => [...text.matchAll(/resources\/updated.*?"uri":"(.*?)"/g)].map(([, uri]) => uri),
    hasEnded: () => text.includes('"resultType":"complete"'),
  };
}
