// Small hand-rolled servers of many shapes: those that convert, those that block, and code that is no server.
import { describe, expect, test, vi } from 'vitest';
import { compile, makeProject, migrate, readFiles, writeFiles } from './helpers/project.js';
import { ERAS, connect, lacksRedis, startHttp, startRedis, stdio } from './helpers/servers.js';
import { post } from './helpers/wire.js';

const MANIFEST = '{ "name": "shape", "type": "module" }';
const HELLO = `{ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'shape', version: '1' } }`;
const LIST = `{ tools: ['count', 'fixed'].map((name) => ({ name, inputSchema: { type: 'object' } })) }`;
const TEXT = `const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });`;
const SEND = `const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\\n');`;
const REQUEST = `const waiting = new Map();
const request = (method, params) => new Promise((resolve) => { waiting.set(method, resolve); send({ id: method, method, params }); });`;

const dispatcher = (more = '', call = 'return text(++count);') => `${TEXT}
let count = 0;
export async function dispatch({ method, params }, session) {
  switch (method) {
    case 'initialize': return ${HELLO};
    case 'tools/list': return ${LIST};
    case 'tools/call': ${call}
    ${more}
  }
}`;
const ON_LINE = `import { createInterface } from 'node:readline';
${SEND}
async function take(line) {
  const message = JSON.parse(line);
  if (!message.method) return waiting.get(message.id)(message.result);
  const result = await dispatch(message);
  if (message.id !== undefined) send({ id: message.id, result });
}`;
const onStdio = (body, loop = `createInterface({ input: process.stdin }).on('line', take);`) => ({
  'server.js': `${ON_LINE}\n${body}\n${loop}\n`,
});

const onExpress = (body, start = '{ count: 0 }', before = '') => ({
  'server.js': `import express from 'express';
const sessions = new Map();
const app = express().use(express.json());
${body}
${before}
app.post('/mcp', async (req, res) => {
  const { id, method } = req.body;
  let sessionId = req.get('mcp-session-id');
  if (method === 'initialize') {
    sessionId = crypto.randomUUID();
    sessions.set(sessionId, ${start});
    res.set('Mcp-Session-Id', sessionId);
  }
  if (!sessions.has(sessionId)) return res.sendStatus(404);
  if (id === undefined) return res.sendStatus(202);
  res.json({ jsonrpc: '2.0', id, result: await dispatch(req.body, sessions.get(sessionId), sessionId) });
});
app.listen(process.env.PORT, '127.0.0.1');
`,
});

/** The session reaches the handler on the request or the response. */
const byMiddleware = (body, place) => ({
  'server.js': onExpress(body)
    ['server.js'].replace(
      `'/mcp',`,
      `'/mcp', (req, res, next) => {\n  ${place} = sessions.get(req.get('mcp-session-id'));\n  next();\n},`,
    )
    .replace('sessions.get(sessionId), sessionId', place),
});

async function migrated(files, options) {
  const project = makeProject({ 'package.json': MANIFEST, ...files });
  const plan = await migrate(project, options);
  const blockers = plan.findings.filter(({ severity }) => severity === 'blocker');
  const lineOf = ({ file, line }) => files[file].split('\n')[line - 1];
  return { project, plan, blockers: blockers.map((each) => [each.rule, lineOf(each)]) };
}

async function converted(files) {
  const { project, blockers } = await migrated(files);
  expect(blockers).toEqual([]);
  expect((await migrate(project)).files, 'a second run').toEqual([]);
  return project;
}

describe('stdio', () => {
  test.each(
    Object.entries({
      'chunks in a for await loop': onStdio(
        dispatcher(),
        `for await (const chunk of process.stdin) for (const line of String(chunk).split('\\n')) if (line) await take(line);`,
      ),
      'a loop that can end early': onStdio(
        dispatcher(),
        `for await (const line of createInterface(process.stdin)) {\n  if (line === 'quit') break;\n  take(line);\n}`,
      ),
      'a write that is kept before stdout is guarded': {
        'server.js': onStdio(dispatcher())['server.js'].replace(
          SEND,
          `const write = process.stdout.write.bind(process.stdout);\nprocess.stdout.write = () => true;\n${SEND.replace('process.stdout.write', 'write')}`,
        ),
      },
      'an emitter': onStdio(`import { EventEmitter } from 'node:events';
${TEXT}
let count = 0;
const methods = new EventEmitter();
methods.on('initialize', (done) => done(${HELLO}));
methods.on('tools/list', (done) => done(${LIST}));
methods.on('tools/call', (done) => done(text(++count)));
const dispatch = ({ method }) => new Promise((done) => methods.emit(method, done));`),
      'methods of a class': onStdio(`${TEXT}
class Methods {
  count = 0;
  initialize() { return ${HELLO}; }
  'tools/list'() { return ${LIST}; }
  'tools/call'() { return text(++this.count); }
}
const methods = new Methods();
const dispatch = ({ method, params }) => methods[method]?.(params);`),
      'a transport that is handed the dispatcher': {
        'server.js': `import { listen } from './lines.js';\n${dispatcher()}\nlisten(dispatch);\n`,
        'lines.js': `import { createInterface } from 'node:readline';
export function listen(handle, input = process.stdin, output = process.stdout) {
  createInterface({ input }).on('line', async (line) => {
    const message = JSON.parse(line);
    if ('id' in message) output.write(JSON.stringify({ jsonrpc: '2.0', id: message.id, result: await handle(message) }) + '\\n');
  });
}`,
      },
    }),
  )('%s', async (_name, files) => {
    const project = await converted(files);
    for (const era of ERAS) {
      const party = await connect(era, stdio(project, 'server.js'));
      expect([await party.call('count'), await party.call('count')]).toEqual(['1', '2']);
    }
  });

  test.each([
    [
      'a test calls the dispatcher',
      { 'server.test.js': `import { dispatch } from './server.js';\ndispatch({ method: 'initialize' });` },
      '',
    ],
    ['a pattern names it', {}, 'export const OPEN = /^(initialize|ping)$/;'],
    [
      'another transport calls the dispatcher',
      {},
      `process.on('message', dispatch);\nexport const direct = (message) => dispatch(message);`,
    ],
  ])('the initialize branch keeps its name when %s', async (_name, files, more) => {
    const project = await converted({ ...onStdio(dispatcher() + more), ...files });
    expect(readFiles(project)['server.js']).toContain(`case 'initialize'`);
    for (const era of ERAS) expect(await (await connect(era, stdio(project, 'server.js'))).call('count')).toBe('1');
  });

  test.each(ERAS)('roots that are fetched at start-up restrict a %s client', async (era) => {
    const ready = `case 'notifications/initialized': allowed = (await request('roots/list')).roots; return;`;
    const project = await converted(
      onStdio(`${REQUEST}\nlet allowed = [{ uri: 'anywhere' }];\n${dispatcher(ready, 'return text(allowed[0].uri);')}`),
    );
    const party = await connect(era, stdio(project, 'server.js'), { roots: [{ uri: 'file:///work' }] });
    await party.client.listTools();
    await party.client.listTools();
    expect(await party.call('fixed')).toBe('file:///work');
  });
});

describe('state in a session', () => {
  const byName = (count) =>
    dispatcher('', `if (params.name === 'count') return text(${count});\n return text('fixed');`).replace(
      'session)',
      'session, sessionId)',
    );
  test.each(
    Object.entries({
      'a field': onExpress(byName('++session.count')),
      'a list, through a helper': onExpress(
        `const add = (list) => list.push(1);\n${byName('add(session.items)')}`,
        '{ items: [] }',
      ),
      'a map in the session': onExpress(byName('session.seen.set(session.seen.size, 1).size'), '{ seen: new Map() }'),
      'an instance': onExpress(
        `class Tally { n = 0; next() { return ++this.n; } }\n${byName('session.next()')}`,
        'new Tally()',
      ),
      'a closure': onExpress(
        `function tally() { let n = 0; return { next: () => ++n }; }\n${byName('session.next()')}`,
        'tally()',
      ),
      'a field, by way of the request': byMiddleware(byName('++session.count'), 'req.session'),
      'a field, by way of res.locals': byMiddleware(byName('++session.count'), 'res.locals.session'),
      'a second map': onExpress(
        `const counts = new Map();\n${byName('counts.set(sessionId, (counts.get(sessionId) ?? 0) + 1).get(sessionId)')}`,
        '{}',
      ),
      'a record': onExpress(
        `const counts = {};\n${byName('(counts[sessionId] = (counts[sessionId] ?? 0) + 1)')}`,
        'true',
      ),
      'a key that is made from the id': onExpress(
        `const counts = {};\n${byName('(counts[`${sessionId}:n`] = (counts[`${sessionId}:n`] ?? 0) + 1)')}`,
        'true',
      ),
      'a field that is copied out': onExpress(byName('(({ box }) => ++box.n)(session)'), '{ box: { n: 0 } }'),
      'Object.assign': onExpress(byName('Object.assign(session, { count: session.count + 1 }).count')),
    }),
  )('%s', async (_name, files) => {
    const server = await startHttp(await converted(files), 'server.js');
    const [a, b] = [await connect('2026', server), await connect('2026', server)];
    expect([await a.call('count'), await a.call('count'), await b.call('count')]).toEqual(['1', '2', '1']);
    expect((await post(server, 'tools/call', { name: 'fixed' })).result.content[0].text).toBe('fixed');
  });

  test('state that all clients share gets no handle', async () => {
    const files = onExpress(
      dispatcher('', 'console.error(`call in ${session.id}`); return text(++count);'),
      '{ id: sessionId, since: Date.now() }',
    );
    const party = await connect('2026', await startHttp(await converted(files), 'server.js'));
    expect((await party.client.listTools()).tools.map(({ name }) => name)).toEqual(['count', 'fixed']);
  });
});

test.each(ERAS)('a handler that takes a Request serves a %s client', async (era) => {
  const project = await converted({
    'route.js': `${dispatcher()}
export async function POST(request) {
  const message = await request.json();
  if (message.id === undefined) return new Response(null, { status: 202 });
  return Response.json({ jsonrpc: '2.0', id: message.id, result: await dispatch(message) });
}`,
  });
  const { POST } = await import(`${project}/route.js`);
  const fetch = async (url, init) =>
    init.method === 'POST' ? POST(new Request(url, init)) : new Response(null, { status: 405 });
  expect(await (await connect(era, { url: 'http://localhost/mcp' }, { fetch })).call('count')).toBe('1');
});

const counting = (more) => dispatcher(more, 'return text(++session.count);');

test.each([
  ['hand-rolled-entry', `case 'initialize'`, { 'server.js': `${dispatcher()}\nprocess.on('message', dispatch);` }],
  ['hand-rolled-entry', `'tools/list'`, onStdio(dispatcher().replace(HELLO, 'globalThis.introduction'))],
  ['hand-rolled-discover', 'server/discover', onStdio(dispatcher(`case 'server/discover': return {};`))],
  [
    'hand-rolled-output',
    'writeSync',
    { 'server.js': onStdio(dispatcher())['server.js'].replace('process.stdout.write(', 'fs.writeSync(1, ') },
  ],
  [
    'hand-rolled-ask',
    'roots/list',
    onStdio(`${REQUEST}\n${dispatcher(`case 'prompts/list': return request('roots/list');`)}`),
  ],
  [
    'hand-rolled-session-state',
    'resources/read',
    onExpress(counting(`case 'resources/read': return { contents: [session.count] };`)),
  ],
  [
    'hand-rolled-session-state',
    'prompts/list',
    onExpress(counting(`case 'prompts/list': return { prompts: session.count ? [] : [{}] };`)),
  ],
])('%s blocks at %s', async (rule, line, files) => {
  const { plan, blockers } = await migrated(files);
  expect(blockers).toEqual([[rule, expect.stringContaining(line)]]);
  expect(plan.serves).not.toContain('2026-07-28');
});

describe('the bridge serves', () => {
  const keyAtHandshake = `app.use((req, res, next) => {\n  if (req.body?.method !== 'initialize' || req.get('x-key') === 'k') return next();\n  res.sendStatus(401);\n});`;
  test.each(
    Object.entries({
      'middleware that checks only the handshake': onExpress(counting(), undefined, keyAtHandshake),
      'a handshake with an effect': onExpress(
        `import { appendFileSync } from 'node:fs';\n${counting().replace(`'initialize':`, `'initialize': appendFileSync('visits', '.');`)}`,
      ),
      'HTTP+SSE': {
        'server.js': `import express from 'express';\n${dispatcher()}
const [app, streams] = [express().use(express.json()), new Map()];
app.get('/events', (req, res) => {
  streams.set('1', res.type('text/event-stream'));
  res.write('event: endpoint\\ndata: /messages?id=1\\n\\n');
});
app.post('/messages', async (req, res) => {
  res.sendStatus(202);
  const result = await dispatch(req.body);
  if (result) streams.get(req.query.id).write('data: ' + JSON.stringify({ jsonrpc: '2.0', id: req.body.id, result }) + '\\n\\n');
});
app.listen(process.env.PORT, '127.0.0.1');`,
      },
      "a reader of stdin's readable event": onStdio(
        dispatcher(),
        `process.stdin.on('readable', () => {\n  for (let chunk; (chunk = process.stdin.read()); ) String(chunk).trim().split('\\n').forEach(take);\n});`,
      ),
    }),
  )('%s', async (_name, files) => {
    const { project, plan, blockers } = await migrated(files);
    expect([blockers, plan.oneProcess, plan.serves]).toEqual([[], ['bridged-entry'], ['2025-11-25', '2026-07-28']]);
    expect((await migrate(project)).files, 'a second run').toEqual([]);
    const source = files['server.js'];
    const server = source.includes('.listen(') ? await startHttp(project, 'server.js') : stdio(project, 'server.js');
    const party = await connect('2026', server, { headers: { 'x-key': 'k' } });
    expect([await party.call('count'), await party.call('count')]).toEqual(['1', '2']);
    if (source.includes('x-key')) expect((await post(server, 'tools/list')).status).toBe(401);
    if (source.includes('visits')) expect(readFiles(project).visits).toBe('.');
  });

  test('until the advice is followed', async () => {
    const { project } = await migrated(onExpress(counting(), undefined, keyAtHandshake));
    writeFiles(project, {
      'server.js': readFiles(project)['server.js'].replace(`req.body?.method !== 'initialize' || `, ''),
    });
    expect((await migrate(project)).oneProcess).toEqual(['memory-store']);
    expect(readFiles(project)['server.js']).not.toMatch(/bridge/);
  });
});

describe('a call is held', () => {
  const ASK = `request('elicitation/create', { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } })`;
  test.each(
    Object.entries({
      'after an unknown call': dispatcher(
        '',
        `count++;\nglobalThis.note?.();\nreturn text(count + (await ${ASK}).action);`,
      ),
      'where a `finally` has an effect': dispatcher(
        '',
        `try { return text(1 + (await ${ASK}).action); } finally { count++; }`,
      ),
      'where the answer comes to a callback': dispatcher(
        '',
        `return new Promise((done) => listen((answer) => done(text(++count + answer.action))));`,
      ).concat(
        `\nfunction listen(then) {\n  waiting.set(7, then);\n  send({ id: 7, method: 'elicitation/create', params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } } });\n}`,
      ),
      'where the question comes before it': dispatcher(
        `case 'notifications/initialized': globalThis.answer = await ${ASK}; return;`,
        'return text(++count + globalThis.answer.action);',
      ),
    }),
  )('%s', async (_name, body) => {
    const { project, plan, blockers } = await migrated(onStdio(`${REQUEST}\n${body}`));
    expect([blockers, plan.oneProcess]).toEqual([[], ['held-ask']]);
    expect((await migrate(project)).files, 'a second run').toEqual([]);
    const party = await connect('2026', stdio(project, 'server.js'));
    expect([await party.call('count', {}, ['decline']), party.questions]).toEqual(['1decline', ['Sure?']]);
  });
});

test('Mcp-Param headers are checked against the arguments that a tool marks', async () => {
  const list = LIST.replace(`'object'`, `'object', properties: { site: { type: 'integer', 'x-mcp-header': 'Site' } }`);
  const server = await startHttp(await converted(onExpress(dispatcher().replace(LIST, list))), 'server.js');
  const codeWith = async (header) =>
    (await post(server, 'tools/call', { name: 'count', arguments: { site: 42 } }, { 'mcp-param-site': header })).error
      ?.code;
  expect([await codeWith('42.0'), await codeWith('43'), await codeWith(undefined)]).toEqual([
    undefined,
    -32020,
    -32020,
  ]);
});

test.each(
  Object.entries({
    'a client': `const post = (method) => fetch('http://localhost/mcp', { body: JSON.stringify({ jsonrpc: '2.0', method }) });
const { serverInfo } = await post('initialize');
await post('tools/list', serverInfo);`,
    'a proxy': `import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
const child = spawn('server');
createInterface(process.stdin).on('line', (line) => {
  const { jsonrpc, method, params } = JSON.parse(line);
  if (method === 'initialize') console.error(jsonrpc, params.clientInfo);
  if (method === 'tools/call' || method === 'tools/list') console.error(params);
  child.stdin.write(line);
});`,
    'a server that already speaks 2026': onStdio(
      dispatcher(`case 'server/discover': return { resultType: 'complete' };`),
    )['server.js'],
  }),
)('%s is left alone', async (_name, source) => {
  const { plan } = await migrated({ 'index.js': source, 'test/fake.js': onStdio(dispatcher())['server.js'] });
  expect([plan.files, plan.findings]).toEqual([[], []]);
});

test.each([
  ['a constant', 'const TOOLS = [{ name: "a" }];', 'TOOLS', true],
  [
    'a projection of a constant',
    'const TOOLS = { a: { run() { count++; } } };',
    'Object.keys(TOOLS).map((name) => ({ name }))',
    true,
  ],
  ['a list that grows', 'const TOOLS = [];\nexport const add = (tool) => TOOLS.push(tool);', 'TOOLS', false],
  [
    'an item that changes',
    'const TOOLS = [{ name: "a" }];\nexport const rename = () => (TOOLS[0].name = "b");',
    'TOOLS',
    false,
  ],
  ['a filter on a variable', 'const TOOLS = [{ name: "a" }];', 'TOOLS.filter(() => count > 0)', false],
  ['a call', 'const load = () => [];', 'load()', false],
])('--cache-ttl on %s', async (_name, before, list, isCached) => {
  const { plan } = await migrated(onStdio(`${before}\n${dispatcher().replace(LIST, `{ tools: ${list} }`)}`), {
    cacheTtl: 5000,
  });
  expect(plan.changes.some(({ transform }) => transform === 'cache')).toBe(isCached);
});

test('a repeated idempotency key runs a tool once', async () => {
  const call = `if (params.name === 'count') return text(++count);\n return text('fixed');`;
  const { project } = await migrated(onExpress(dispatcher('', call)), { add: ['idempotency'] });
  const party = await connect('2026', await startHttp(project, 'server.js'));
  const { tools } = await party.client.listTools();
  expect(tools.map(({ inputSchema }) => Boolean(inputSchema.properties?.idempotency_key))).toEqual([true, false]);
  const count = (key) => party.call('count', { idempotency_key: key });
  expect([await count('a'), await count('a'), await count('b')]).toEqual(['1', '1', '2']);
});

test('--store redis refuses a session that holds a credential', async () => {
  const files = onExpress(
    dispatcher('', 'return text(++session.count);'),
    `{ count: 0, token: req.get('authorization') }`,
  );
  expect((await migrated(files, { store: 'redis' })).blockers).toEqual([
    ['hand-rolled-session-state', expect.stringContaining('token')],
  ]);
});

test('a union of method names in another file follows the branch', async () => {
  const { project } = await migrated(
    {
      'tsconfig.json':
        '{ "compilerOptions": { "strict": true, "module": "nodenext", "lib": ["es2022"], "types": ["node"], "skipLibCheck": true, "noEmit": true } }',
      'src/types.ts': `export type Method = 'initialize' | 'notifications/initialized' | 'ping' | 'tools/list';`,
      'src/index.ts': `import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Method } from './types.js';
function dispatch(method: Method): object {
  switch (method) {
    case 'initialize': return ${HELLO};
    case 'notifications/initialized': return {};
    case 'ping': return {};
    case 'tools/list': return ${LIST};
    default: return method satisfies never;
  }
}
createServer(async (req, res) => {
  const { id, method } = (await json(req)) as { id: number; method: Method };
  res.end(JSON.stringify({ jsonrpc: '2.0', id, result: dispatch(method) }));
});`,
    },
    { legacy: 'reject' },
  );
  expect(readFiles(project)['src/types.ts']).toContain(`'server/discover' |`);
  expect(() => compile(project)).not.toThrow();
}, 120_000);

test("a 2025 client's notification keeps the CORS headers that the handler sets", async () => {
  const files = onExpress(dispatcher(`case 'notifications/initialized': return;`));
  files['server.js'] = files['server.js'].replace(
    'const { id, method }',
    `res.set('Access-Control-Allow-Origin', '*');\n  const { id, method }`,
  );
  const { url } = await startHttp(await converted(files), 'server.js');
  const body = '{"jsonrpc":"2.0","method":"notifications/initialized"}';
  const response = await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  expect(response.headers.get('access-control-allow-origin')).toBe('*');
});

describe.each(ERAS)('for a %s client', (era) => {
  test('a question and a log message may go by the GET stream, behind a middleware', async () => {
    const call = `session.send({ method: 'notifications/message', params: { level: 'info', data: 'asking' } });
      return text(++session.count + (await ask(session, 'elicitation/create')).action);`;
    const body = `const waiting = new Map();
const ask = (session, method) => new Promise((resolve) => {
  const id = crypto.randomUUID();
  waiting.set(id, resolve);
  session.send({ id, method, params: { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } } });
});
${dispatcher('', call)}`;
    const stream = `const withSession = (req, res, next) => ((req.session = sessions.get(req.get('mcp-session-id'))) ? next() : res.sendStatus(404));
let open = 0;
app.get('/open', (req, res) => res.json(open));
app.get('/mcp', withSession, (req, res) => {
  res.writeHead(200, { 'Content-Type': 'text/event-stream' }).flushHeaders();
  req.session.send = (message) => res.write('data: ' + JSON.stringify({ jsonrpc: '2.0', ...message }) + '\\n\\n');
  open++;
  req.on('close', () => open--);
});`;
    const files = onExpress(body, undefined, stream);
    files['server.js'] = files['server.js'].replace(
      'if (id === undefined)',
      'if (!method) waiting.get(id)(req.body.result);\n  if (!method || id === undefined)',
    );
    const server = await startHttp(await converted(files), 'server.js');
    const open = () => fetch(server.url.replace('mcp', 'open')).then((response) => response.json());
    const party = await connect(era, server);
    if (era === '2025') await vi.waitFor(async () => expect(await open()).toBe(1), 10_000);
    expect([await party.call('count', {}, [{}]), await party.call('count', {}, ['decline'])]).toEqual([
      '1accept',
      '2decline',
    ]);
    expect(await open()).toBe(era === '2025' ? 1 : 0);
  });

  test('a listener that takes only POST is sent nothing else', async () => {
    const source = `import { createServer } from 'node:http';
const sessions = new Set();
${dispatcher('', `res.write('data: ' + JSON.stringify({ method: 'notifications/progress', params: {} }) + '\\n\\n'); return text(++count);`).replace('session)', 'res)')}
createServer((req, res) => {
  if (req.headers.accept === 'text/event-stream') return res.writeHead(405).end();
  let body = '';
  req.setEncoding('utf8').on('data', (chunk) => (body += chunk)).on('end', async () => {
    const message = JSON.parse(body);
    const id = req.headers['mcp-session-id'] ?? crypto.randomUUID();
    sessions.add(id);
    if (message.id === undefined) return res.writeHead(202).end();
    res.writeHead(200, { 'Content-Type': 'text/event-stream', 'Mcp-Session-Id': id });
    res.end('data: ' + JSON.stringify({ jsonrpc: '2.0', id: message.id, result: await dispatch(message, res) }) + '\\n\\n');
  });
}).listen(process.env.PORT, '127.0.0.1');`;
    const party = await connect(era, await startHttp(await converted({ 'server.js': source }), 'server.js'));
    expect([await party.call('count'), await party.call('count')]).toEqual(['1', '2']);
  });
});

test.skipIf(lacksRedis('hand-rolled sessions in Redis'))(
  'a session that is an instance survives a change of replica',
  async () => {
    const files = onExpress(
      `class Tally { n = 0; next() { return ++this.n; } }\n${dispatcher('', 'return text(session.next());')}`,
      'new Tally()',
    );
    const { project } = await migrated(files, { store: 'redis' });
    const env = { MCP_STATE_URL: (await startRedis()).url, MCP_STATE_SECRET: 's'.repeat(32) };
    const [a, b] = [await startHttp(project, 'server.js', env), await startHttp(project, 'server.js', env)];
    const { handle } = (await post(a, 'tools/call', { name: 'create_handle' })).result.structuredContent;
    const count = async (server) =>
      (await post(server, 'tools/call', { name: 'count', arguments: { handle } })).result.content[0].text;
    expect([await count(b), await count(a)]).toEqual(['1', '2']);
  },
);

test("a tool's own argument called handle is left to it", async () => {
  const list = LIST.replace(`'object'`, `'object', properties: { handle: { type: 'string' } }`);
  const files = onExpress(
    dispatcher('', 'return text(params.arguments.handle + ++session.count);').replace(LIST, list),
  );
  const server = await startHttp(await converted(files), 'server.js');
  const { structuredContent } = (await post(server, 'tools/call', { name: 'create_state_handle' })).result;
  const { result } = await post(server, 'tools/call', {
    name: 'count',
    arguments: { handle: '@ada', ...structuredContent },
  });
  expect(result.content[0].text).toBe('@ada1');
});
