// Each reason for bridging an entry point names an edit. After that edit, the entry point is rewritten.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { BRIDGED_ENTRY } from '../transforms/entry/rules.js';
import { migrate } from './helpers/project.js';
import { BUILD, IMPORTS, projectOf, withSessions, withSharedServer, withStream } from './helpers/routes.js';
import { connect, startHttp } from './helpers/servers.js';

const CHECK = "if (req.get('x-key') !== 'open') return res.status(401).end();";
const use = (body) => ({ before: `app.use((req, res, next) => { ${body} next(); });` });
const GUARD = { head: "import guard from 'some-guard';" };
const APPEND = { head: "import { appendFileSync } from 'node:fs';" };
const oneTransport = (generator) => `${IMPORTS}
const server = new McpServer({ name: 'tally', version: '1.0.0' });
let count = 0;
server.registerTool('count', {}, () => ({ content: [{ type: 'text', text: String(++count) }] }));
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: ${generator} });
await server.connect(transport);
express().post('/mcp', (req, res) => transport.handleRequest(req, res)).listen(3000);
`;
const withOnClose = (inBuild, atTop) =>
  withSessions({ before: atTop }).replace('  return server;', `  ${inBuild}\n  return server;`);

/** By reason: the code that the finding quotes, a server that has it, and that server after the advice. */
const ADVICE = {
  readsSession: [
    "req.get('mcp-session-id')",
    withSessions(use(`if (req.get('mcp-session-id')) return next(); ${CHECK}`)),
    withSessions(use(CHECK)),
  ],
  readsMethod: [
    "req.body.method === 'initialize'",
    withSessions(use(`if (req.body.method === 'initialize') { ${CHECK} }`)),
    withSessions(use(CHECK)),
  ],
  readsVersion: [
    "req.get('mcp-protocol-version') > '2025-12'",
    withSessions(use("if (req.get('mcp-protocol-version') > '2025-12') return res.status(400).end();")),
    withSessions(use('')),
  ],
  readsPath: [
    'req.path',
    withStream({ before: "app.use((req, res, next) => (req.path === '/sse' ? needsKey(req, res, next) : next()));" }),
    withStream({ stream: 'needsKey,' }),
  ],
  rewritesPath: [
    "req.url = '/mcp'",
    withSessions({ before: "app.post('/', (req, res, next) => { req.url = '/mcp'; next(); });" }),
    withSessions({}).replace("app.post('/mcp'", "app.post(['/mcp', '/']"),
  ],
  unseenMiddleware: [
    'guard()',
    withSessions({ ...GUARD, before: 'app.use(guard());' }),
    withSessions({ ...GUARD, before: '// mcp-stateless-neutral\napp.use(guard());' }),
  ],
  unknownFramework: [
    'async (req, res)',
    withSessions({}).replace("from 'express'", "from 'restana'"),
    withSessions({})
      .replace("from 'express'", "from 'restana'")
      .replace("app.post('/mcp'", "// mcp-stateless-neutral\napp.post('/mcp'"),
  ],
  requestEscapes: [
    'guard(req)',
    withSessions({ ...GUARD, top: 'await guard(req);' }),
    withSessions({ ...GUARD, top: "await guard(req.get('authorization'));" }),
  ],
  skippedCheck: ["if (req.get('x-key') !== 'open')", withSessions({ opening: CHECK }), withSessions({ top: CHECK })],
  skippedWork: [
    "res.setHeader('x-served-by', 'teams')",
    withSessions({ opening: "res.setHeader('x-served-by', 'teams');" }),
    withSessions({ top: "res.setHeader('x-served-by', 'teams');" }),
  ],
  sessionCap: [
    'transports.size',
    withSessions({ opening: 'if (transports.size >= 100) return res.sendStatus(503);' }),
    withSessions({ opening: '// mcp-stateless-neutral\nif (transports.size >= 100) return res.sendStatus(503);' }),
  ],
  watchesSessions: [
    'transports.size',
    withSessions({ before: 'setInterval(() => { if (transports.size === 0) process.exit(0); }, 9000);' }),
    withSessions({
      before: `let requests = 0;
app.use((req, res, next) => { requests++; next(); });
setInterval(() => { if (requests === 0) process.exit(0); requests = 0; }, 9000);`,
    }),
  ],
  mayBeMissing: [
    'req.user',
    withSessions({ opening: 'console.error(req.user.id);' }),
    withSessions({ opening: 'console.error(req.user?.id);' }),
  ],
  sessionHook: [
    'process.exit(0)',
    withSessions({ options: 'onsessionclosed: () => process.exit(0),' }),
    withSessions({ options: 'onsessionclosed: (id) => transports.delete(id),' }),
  ],
  interceptsTransport: [
    'transport.onmessage =',
    withSessions({ made: 'transport.onmessage = (message) => console.error(message);' }),
    withOnClose(
      "server.server.use('tools/call', (message, ctx, next) => (console.error(message), next(message, ctx)));",
    ),
  ],
  transportOptions: [
    'hosts',
    withSessions({
      opening: 'const { hosts } = app.locals;',
      options: 'enableDnsRebindingProtection: true, allowedHosts: hosts,',
    }),
    withSessions({ before: 'const limits = { allowedHosts: app.locals.hosts };', options: '...limits,' }),
  ],
  buildOutOfReach: [
    'transport',
    withSessions({ connect: 'await build(transport.sessionId).connect(transport);' }),
    withSessions({}),
  ],
  buildHasEffects: [
    'appendFileSync',
    withSessions(APPEND).replace('  return server;', "  appendFileSync('log', 'built');\n  return server;"),
    withSessions({ ...APPEND, before: "appendFileSync('log', 'built');" }),
  ],
  severalBuilds: [
    "build('b').connect(transport)",
    withSessions({
      connect: "if (req.get('x-a')) await build('a').connect(transport);\nelse await build('b').connect(transport);",
    }),
    withSessions({
      head: "const pick = (isA) => build(isA ? 'a' : 'b');",
      connect: "await pick(req.get('x-a')).connect(transport);",
    }),
  ],
  endsWithClient: [
    'server.server.onclose',
    withOnClose('server.server.onclose = () => process.exit(0);'),
    withOnClose('', "process.on('SIGTERM', () => process.exit(0));"),
  ],
  oneClient: ['connect(transport)', oneTransport('randomUUID'), oneTransport('undefined')],
  noRoute: [
    'connect(transport)',
    withSessions({ head: "import { forward } from 'some-proxy';" }).replace(
      'transport.handleRequest(',
      'forward(transport, ',
    ),
    withSessions({}),
  ],
  noPlaceForRoute: [
    '(req, res, next) => needsKey',
    withStream({ stream: '(req, res, next) => needsKey(req, res, next),' }),
    withStream({ stream: 'needsKey,' }),
  ],
};

const stopsOf = ({ findings }) => findings.filter(({ rule }) => rule === 'bridged-entry');

test('every reason that names an edit is tried', () => {
  expect([...Object.keys(ADVICE), 'noServer', 'ownTransport'].sort()).toEqual(
    Object.keys(BRIDGED_ENTRY.reasons).sort(),
  );
});

test.each(Object.entries(ADVICE))('%s', async (reason, [quoted, before, after]) => {
  const { fix } = BRIDGED_ENTRY.reasons[reason]({ getText: () => '' });
  const stop = stopsOf(await plan({ cwd: projectOf(before), stateless: true })).find((each) => each.fix === fix);
  expect(stop).toMatchObject({ severity: 'blocker', message: expect.stringContaining(quoted) });

  const result = await plan({ cwd: projectOf(after), stateless: true });
  expect(stopsOf(result)).toEqual([]);
  expect(result.serves).toContain('2026-07-28');
});

test('a later run removes the bridge once the advice is followed, and the check still holds', async () => {
  const project = projectOf(withSessions({ top: '// Top', opening: CHECK }));
  const file = join(project, 'index.js');
  expect(stopsOf(await migrate(project))).toMatchObject([{ severity: 'warning' }]);
  expect(readFileSync(file, 'utf8')).toContain('bridgeHttp(');

  writeFileSync(file, readFileSync(file, 'utf8').replace(CHECK, '').replace('// Top', CHECK));
  expect((await migrate(project)).oneProcess).toEqual([]);
  expect(readFileSync(file, 'utf8')).not.toContain('bridge');

  const server = await startHttp(project, 'index.js');
  const member = await connect('2026', server, { headers: { 'x-key': 'open', 'x-team': 'red' } });
  expect(await member.call('team')).toBe('red');
  await expect(connect('2026', server)).rejects.toThrow(/401/);
});

test('an onclose that ends the process runs when an SSE client leaves, and not after a 2026 request', async () => {
  const project = projectOf(withSharedServer('if (!process.env.STAY) { await server.close(); process.exit(7); }'));
  expect((await migrate(project)).oneProcess).toEqual([]);
  const server = await startHttp(project, 'index.js');
  const old = await connect('2025', { url: server.url.replace('/mcp', '/sse') });
  const modern = await connect('2026', server);
  for (const party of [modern, modern, old]) expect(await party.call('team')).toBe('undefined');

  const exit = once(server.child, 'exit');
  await old.client.close();
  expect(await exit).toEqual([7, null]);
});

test('a session id that another route gives out is a credential', async () => {
  const top = "if (!transports.has(req.get('mcp-session-id'))) return res.status(401).end();";
  const before = "app.post('/login', (req, res) => res.json(transports.set(randomUUID(), null).size));";
  const [stop] = stopsOf(await plan({ cwd: projectOf(withSessions({ top, before })), stateless: true }));
  expect(stop.message).toContain('if (!transports.has(');
});

test("the project's own function is not the SDK's createMcpHandler", async () => {
  const source = `${IMPORTS}${BUILD}
const createMcpHandler = (make) => async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await make().connect(transport);
  await transport.handleRequest(req, res);
};
express().post('/mcp', createMcpHandler(build)).listen(3000);
`;
  expect((await plan({ cwd: projectOf(source), skip: ['entry'] })).serves).toEqual(['2025-11-25']);
  expect((await plan({ cwd: projectOf(source) })).serves).toEqual(['2025-11-25', '2026-07-28']);
});
