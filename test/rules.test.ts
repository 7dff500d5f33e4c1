import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { SERVER, serverProject } from './cli/run.js';
import { FIXTURES, copyProject, makeProject, writeFiles } from './helpers/project.js';

/** A server with sessions, whose factory has this body. */
function projectWith(body, top = '') {
  const project = copyProject(join(FIXTURES, 'rules/list-per-connection/input'));
  const source = `import { McpServer } from '@modelcontextprotocol/server';
    export const sessions = new Map();
    const done = () => ({ content: [] });
    ${top}
    export async function createServer(options) {
      const server = new McpServer({ name: 'any', version: '1.0.0' });
      ${body}
      return server;
    }`;
  writeFiles(project, { 'src/server.js': source });
  return { project, lines: source.split('\n') };
}

/** The trimmed lines at which a rule reports. */
async function reported(rule, body, top = '') {
  const { project, lines } = projectWith(body, top);
  const { findings } = await plan({ cwd: project, stateless: true });
  return findings.filter((each) => each.rule === rule && !each.accepted).map(({ line }) => lines[line - 1].trim());
}

describe('list-per-connection', () => {
  test.each([
    ['a flag of the process', `if (process.env.BETA) server.registerTool('beta', {}, done);`],
    ['authorization', `if (options?.user.isAdmin) server.registerTool('purge', {}, done);`],
    ['a hook that treats all clients alike', `server.server.oninitialized = () => server.registerTool('a', {}, done);`],
    [
      'a helper that runs both set-up and handlers',
      `const timed = (work) => work();
       timed(() => server.registerTool('a', {}, () => timed(done)));`,
    ],
    [
      'another object with the same method names',
      `const feature = { enable() {}, update() {} };
       server.registerTool('a', {}, () => (feature.enable(), feature.update(), done()));`,
    ],
    [
      'a handler that only reads the client',
      `server.registerTool('a', {}, () => (server.server.getClientCapabilities()?.roots ? done() : done()));`,
    ],
    [
      'a finding that a comment accepts',
      `const tool = server.registerTool('a', {}, () => {
         // mcp-stateless-ignore list-per-connection: only the old console calls it
         tool.remove();
       });`,
    ],
  ])('allows %s', async (_name, body) => {
    expect(await reported('list-per-connection', body)).toEqual([]);
  });

  test.each([
    ['server.server.getClientCapabilities()?.sampling', ['bridged-entry']],
    ['(await server.server.listRoots()).roots.length > 0', []],
  ])('a tool that is there if %s', async (test, oneProcess) => {
    const body = `server.server.oninitialized = async () => { if (${test}) server.registerTool('a', {}, done); };`;
    const result = await plan({ cwd: projectWith(body).project });
    expect(result.oneProcess).toEqual(oneProcess);
    expect(result.serves.includes('2026-07-28')).toBe(oneProcess.length > 0);
    for (const finding of result.findings) expect(finding).not.toHaveProperty('rewriteOnly');
  });

  const lister = (names) =>
    `server.registerResource('r', new ResourceTemplate('r://{n}', { list: async () => ({ resources: ${names} }) }), {}, done);`;
  const TEMPLATE = `import { ResourceTemplate } from '@modelcontextprotocol/server';`;
  const ASK = `(await server.server.elicitInput({ message: 'Sure?' })).action === 'accept'`;

  test.each([
    [
      'a helper that a tool and the set-up use too',
      `function search(query) { const found = []; for (const word of query.words) found.push(word); return found; }
       search({ words: [] });
       server.registerTool('a', {}, async () => { const query = { words: [] }; if (${ASK}) query.words = ['b']; search(query); });
       ${lister(`search({ words: ['a'] })`)}`,
    ],
    [
      'a getter that fills its own cache',
      `let user;
       async function whoAmI() { if (user) return user; user = await (await fetch('/me')).json(); return user; }
       server.registerTool('a', {}, whoAmI);
       ${lister('[await whoAmI()]')}`,
    ],
    ...[
      'user ??= await me();',
      'if (user === undefined) { user = await me(); }',
      'if (user) return user; await me().then((got) => { user = got; });',
    ].map((fill) => [
      `a getter with ${fill}`,
      `let user;
       const me = async () => (await fetch('/me')).json();
       async function whoAmI() { ${fill} return user; }
       server.registerTool('a', {}, whoAmI);
       ${lister('[await whoAmI()]')}`,
    ]),
    [
      'a wrapper that a question has too',
      `const logged = (work) => async () => work();
       const all = logged(() => []);
       server.server.oninitialized = logged(() => server.server.listRoots());
       ${lister('await all()')}`,
    ],
  ])('a list may use %s', async (_name, body) => {
    expect(await reported('list-per-connection', body, TEMPLATE)).toEqual([]);
  });

  test.each([
    [
      'what a tool wrote after a question',
      `const state = { isOpen: false };
       const show = (given) => (given.isOpen ? ['a'] : []);
       server.registerTool('a', {}, async () => { if (${ASK}) state.isOpen = true; });
       ${lister('show(state)')}`,
    ],
    [
      'a helper that a tool steers',
      `let mode;
       function modeOf(wanted) { if (mode) return mode; mode = wanted; return mode; }
       server.registerTool('a', {}, () => modeOf('a'));
       ${lister('[modeOf()]')}`,
    ],
    [
      'a cache that only a tool fills for sure',
      `let user;
       async function whoAmI() { if (user) return user; user = await (await fetch('/me')).json(); return user; }
       server.registerTool('a', {}, whoAmI);
       ${lister('user ? [await whoAmI()] : []')}`,
    ],
    [
      'a wrapped question',
      `const logged = (work) => async () => work();
       const roots = logged(() => server.server.listRoots());
       ${lister('await roots()')}`,
    ],
  ])('a list may not use %s', async (_name, body) => {
    expect(await reported('list-per-connection', body, TEMPLATE)).toHaveLength(1);
  });

  test.each([
    ['connects', '', true],
    ['picks another server', 'pool.set(ctx.sessionId, new Client({}));', false],
  ])("a gateway's list, whose tool %s", async (_name, pick, isServed) => {
    const top = `import { Client } from '@modelcontextprotocol/client';
      const pool = new Map();
      function upstream(id) { if (!pool.has(id)) pool.set(id, new Client({})); return pool.get(id); }`;
    const body = `server.server.setRequestHandler('tools/call', (request, ctx) => {
        ${pick}
        return upstream(ctx.sessionId).callTool(request.params);
      });
      server.server.setRequestHandler('tools/list', async (request, ctx) => {
        const client = upstream(ctx.sessionId);
        return client ? await client.listTools() : { tools: [] };
      });`;
    const { serves, oneProcess } = await plan({ cwd: projectWith(body, top).project });
    expect(serves.includes('2026-07-28')).toBe(isServed);
    expect(oneProcess).toEqual(isServed ? ['bridged-entry'] : []);
  });

  test('finds a set of tools that a call turns on for its own session', async () => {
    const body = `const sets = new Map();
      sets.set('git', [server.registerTool('commit', {}, done)]);
      server.registerTool('load', {}, () => {
        for (const tool of sets.get('git')) tool.enable();
      });`;
    expect(await reported('list-per-connection', body)).toEqual(["for (const tool of sets.get('git')) tool.enable();"]);
  });
});

test.each([
  [`void load(server);`, 1],
  [`setTimeout(() => server.registerTool('a', {}, done), 10);`, 1],
  [`fetch(url).then(() => server.registerTool('a', {}, done));`, 1],
  [`await load(server);`, 0],
  [`await fetch(url).then(() => server.registerTool('a', {}, done));`, 0],
  [`addAtOnce(server);`, 0],
])('late-registration in %s', async (body, count) => {
  const top = `async function load(server) { server.registerTool(await (await fetch(url)).text(), {}, done); }
    async function addAtOnce(server) { server.registerTool('a', {}, done); }`;
  expect(await reported('late-registration', body, top)).toHaveLength(count);
});

test.each([
  ['header-mismatch-code', `server.registerPrompt('a', {}, () => Promise.reject({ code: -32020 }));`],
  ['shared-client-fact', `server.server.oninitialized = () => (last = server.server.getClientVersion().name);`],
])('%s keeps a server from being stateless', async (rule, body) => {
  const { project } = projectWith(`${body}\nserver.registerTool('last', {}, () => last);`, 'let last;');
  const { findings } = await plan({ cwd: project, stateless: true });
  expect(findings.filter((each) => each.rule === rule)).toMatchObject([{ severity: 'blocker' }]);
});

test('a change whose URI only a session knows is a blocker', async () => {
  const body = `server.registerTool('a', {}, () => {
    for (const session of sessions.values()) {
      session.server.server.sendResourceUpdated({ uri: session.inbox });
    }
  });`;
  expect(await reported('unheard-change', body)).toEqual([expect.stringContaining('session.inbox')]);
});

test.each([
  [`for (const name of globSync('*.js')) server.registerTool(name, {}, done);`, 1],
  [`for (const name of globSync('*.js').sort()) server.registerTool(name, {}, done);`, 0],
  [`for (const name of ['a', 'b'].sort(() => Math.random() - 0.5)) server.registerTool(name, {}, done);`, 1],
  [`for (const row of db.all('SELECT name FROM tools')) server.registerTool(row.name, {}, done);`, 1],
  [`for (const row of db.all('SELECT name FROM tools ORDER BY 1')) server.registerTool(row.name, {}, done);`, 0],
])('unstable-tool-order in %s', async (body, count) => {
  const top = `import { globSync } from 'glob'; import { db } from 'some-database';`;
  expect(await reported('unstable-tool-order', body, top)).toHaveLength(count);
});

describe('rules that depend on how the tool is run', () => {
  const wordingOf = async (rule, cwd, options = {}) =>
    (await plan({ cwd, ...options })).findings
      .filter((each) => each.rule === rule)
      .map(({ message, fix }) => `${message} ${fix}`);

  test('no-manifest', async () => {
    expect(await wordingOf('no-manifest', makeProject({ 'server.js': SERVER }))).toEqual([
      expect.stringMatching(/^There is no package.json .* Install @modelcontextprotocol\/server@/),
    ]);
  });

  test('list-not-cached', async () => {
    const changing = SERVER.replace(
      "server.tool('now', async () => (",
      "const tool = server.tool('now', async () => (tool.disable(), ",
    );
    expect(await wordingOf('list-not-cached', serverProject({ 'server.js': changing }), { cacheTtl: 1000 })).toEqual([
      expect.stringMatching(/^No list of this server got a lifetime.* cacheHints option\.$/),
    ]);
  });

  test('idempotency-key-taken', async () => {
    const own = `export const own = 'idempotency_key';\n${SERVER.replace("'now',", 'process.argv[2], { destructiveHint: true },')}`;
    expect(
      await wordingOf('idempotency-key-taken', serverProject({ 'server.js': own }), { add: ['idempotency'] }),
    ).toEqual([expect.stringContaining('idempotency_key')]);
  });

  test('outside-paths', async () => {
    const cwd = serverProject({
      'server.js': `import { McpServer } from '@modelcontextprotocol/server';
        import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
        import { greet } from './greet.js';
        const server = new McpServer({ name: 'clock', version: '1.0.0' });
        server.registerTool('now', {}, () => greet(server.server));
        await server.connect(new StdioServerTransport());`,
      'greet.js': `export const greet = (server) => ({ content: [{ type: 'text', text: server.getClientVersion().name }] });`,
    });
    expect(await wordingOf('outside-paths', cwd, { paths: ['server.js'] })).toEqual([
      expect.stringMatching(/outside the paths that were named\. Name this file too/),
    ]);
  });
});

test('piles-up-per-request finds a timer that is never stopped', async () => {
  expect(await reported('piles-up-per-request', 'setInterval(done, 1000);')).toEqual(['setInterval(done, 1000);']);
});
