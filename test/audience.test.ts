// Who is told of a change: the line that each way of choosing recipients gets, or the blocker.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { FIXTURES, copyProject, writeFiles } from './helpers/project.js';

/** `sessions` is filled by the route, and `readers` by the subscribe handler. */
const server = (body, beside) => `import { EventEmitter } from 'node:events';
import { McpServer } from '@modelcontextprotocol/server';
import { mayRead, queue } from 'elsewhere';
export const sessions = new Map();
const [readers, bus] = [new Set(), new EventEmitter()];
const byUri = new Map();
const byTeam = new Map();
const uri = 'wiki://home';
export function createServer() {
  const server = new McpServer({ name: 'wiki', version: '1' }, { capabilities: { resources: { subscribe: true } } });
  server.server.setRequestHandler('resources/subscribe', ({ params }, ctx) => {
    readers.add(server);
    byUri.set(params.uri, [...(byUri.get(params.uri) ?? []), server]);
    byTeam.set(ctx.http.authInfo.extra.team, [server]);
    return {};
  });
  ${beside}
  server.registerTool('edit', {}, async (ctx) => {
    const { owner } = ctx.http.authInfo.extra;
    ${body}
    return { content: [] };
  });
  return server;
}`;

async function outcome(store, body, beside = '') {
  const project = copyProject(join(FIXTURES, 'subscriptions/session-loop/input'));
  writeFiles(project, { 'src/server.js': server(body, beside) });
  const { files, findings } = await plan({ cwd: project, only: ['subscriptions'], store, stateless: true });
  const text =
    files.find(({ path }) => path === 'src/server.js')?.after ?? readFileSync(join(project, 'src/server.js'), 'utf8');
  const rules = findings.map(({ rule }) => rule).filter((rule) => /wider-audience|unheard-change/.test(rule));
  return [...(text.match(/\w+(?=(?:\('.*'\))?\.resourceUpdated\()/g) ?? []), ...rules].join(' ');
}

const send = (to) => `await ${to}.sendResourceUpdated({ uri });`;

describe('in one process', () => {
  test.each([
    ['', send('server.server')],
    ['', `for (const reader of readers) if (mayRead(reader, owner)) ${send('reader.server')}`],
    ['ownListeners', send('sessions.get(ctx.sessionId).server.server')],
    ['listeners', `for (const each of sessions.values()) ${send('each.server.server')}`],
    ['listeners', `for (const each of [...sessions.values()]) if (each.server) ${send('each.server.server')}`],
    ['wider-audience', send('sessions.get(owner).server.server')],
    ['wider-audience', `for (const each of sessions.values()) if (each.user === owner) ${send('each.server.server')}`],
    ['wider-audience', `for (const each of sessions.values()) if (mayRead(each, uri)) ${send('each.server.server')}`],
    ['wider-audience', `for (const each of sessions.values()) if (each.isAdmin) ${send('each.server.server')}`],
    ['wider-audience', `for (const each of [...sessions.values()].filter(mayRead)) ${send('each.server.server')}`],
  ])('%j for %s', async (expected, body) => expect(await outcome('memory', body)).toBe(expected));
});

describe('with replicas', () => {
  test.each([
    ['', send('server.server')],
    ['otherReplicas', `for (const reader of readers) ${send('reader.server')}`],
    ['otherReplicas', `for (const reader of byUri.get(uri) ?? []) ${send('reader.server')}`],
    ['listeners otherReplicas', `for (const each of sessions.values()) ${send('each.server.server')}`],
    ['wider-audience', `for (const reader of byTeam.get(owner) ?? []) ${send('reader.server')}`],
    ['wider-audience', `for (const reader of readers) if (mayRead(reader, owner)) ${send('reader.server')}`],
    ['', '', `setInterval(async () => { ${send('server.server')} }, 1000);`],
    ['', '', `queue.on('message', async () => { ${send('server.server')} });`],
    ['unheard-change', `bus.emit('edit');`, `bus.on('edit', async () => { ${send('server.server')} });`],
    ['unheard-change', '', `queue.process(async () => { ${send('server.server')} });`],
  ])('%j for %s %s', async (expected, body, beside) => expect(await outcome('redis', body, beside)).toBe(expected));
});
