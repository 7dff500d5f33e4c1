// Session state hidden in many forms. The untouched server is run to see which tools depend on their session.
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { sessionUseOf } from '../transforms/handles/bridged.js';
import { modelOf } from './helpers/models.js';
import { makeProject } from './helpers/project.js';

const MANIFEST = JSON.stringify({ type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.25.0' } });

/** `top` is at module level, and `setUp` runs for each session. Each tool returns the value of its expression. */
function sourceOf({ top = '', setUp = '', tools, more = '' }) {
  const registered = Object.entries(tools).map(
    ([name, value]) => `server.registerTool('${name}', {}, async (extra) => say(${value}));`,
  );
  return `${top}
const say = (value) => ({ content: [{ type: 'text', text: String(value) }] });
function createServer(key) {
  const server = new McpServer({ name: 'sample', version: '1.0.0' });
  ${setUp}
  ${registered.join('\n  ')}
  ${more}
  return server;
}`;
}

function filesOf(sample) {
  const server = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
${sourceOf(sample)}
const transports = new Map();
const app = express();
app.use(express.json());
app.all('/mcp', async (req, res) => {
  let transport = transports.get(req.get('mcp-session-id'));
  if (!transport) {
    ${sample.opening ?? ''}
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await createServer(req.get('x-key')).connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(0);`;
  return { 'package.json': MANIFEST, 'server.js': server };
}

/** The tools whose answers change when each call gets a session of its own. */
async function toolsThatNeedTheirSession(sample) {
  const play = async (isOneSession) => {
    class McpServer {
      tools = {};
      registerTool = (name, _config, handler) => (this.tools[name] = handler);
    }
    const createServer = new Function('McpServer', `${sourceOf(sample)}; return createServer;`)(McpServer);
    const [names, answers] = [Object.keys(sample.tools), {}];
    let session;
    for (const [index, name] of [...names, ...names].entries()) {
      if (!isOneSession || !session) session = { server: createServer('k'), sessionId: `id-${index}` };
      const { content } = await session.server.tools[name]({ sessionId: session.sessionId });
      (answers[name] ??= []).push(content[0].text);
    }
    return answers;
  };
  const [together, apart] = [await play(true), await play(false)];
  return Object.keys(together).filter((name) => together[name].join() !== apart[name].join());
}

const OWN = 'const own = { list: [], n: 0 };';
const API = `class Api { constructor(key) { this.headers = { key }; } get(path) { return this.headers.key + path; } }`;
const SAMPLES = {
  'an alias': { setUp: `${OWN} const { list } = own;`, tools: { put: 'list.push(1)', see: 'own.list.length' } },
  'a helper': { top: 'const add = (to) => to.push(1);', setUp: OWN, tools: { put: 'add(own.list)' } },
  'a local holder': { setUp: OWN, tools: { put: '[{ own }].map((each) => ++each.own.n)' } },
  '`this` in a plain function': {
    top: 'function bump() { return ++this.n; }',
    setUp: OWN,
    tools: { put: 'bump.call(own)' },
  },
  'a bound function': {
    top: 'function bump() { return ++this.n; }',
    setUp: `${OWN} const next = bump.bind(own);`,
    tools: { put: 'next()' },
  },
  'a function that is made a method': {
    top: 'function bump() { return ++this.n; }',
    setUp: 'const own = { n: 0, bump };',
    tools: { put: 'own.bump()' },
  },
  'a closure': {
    top: 'const counter = () => { let n = 0; return () => ++n; };',
    setUp: 'const next = counter();',
    tools: { put: 'next()', fresh: 'typeof Math.max' },
  },
  'a getter': {
    top: 'class Ids { #n = 0; get next() { return ++this.#n; } }',
    setUp: 'const ids = new Ids();',
    tools: { put: 'ids.next' },
  },
  'a generator': {
    top: 'function* count() { for (let n = 1; ; n++) yield n; }',
    setUp: 'const ids = count();',
    tools: { put: 'ids.next().value' },
  },
  'a list that is made on first use': { setUp: 'let list;', tools: { put: '(list ??= []).push(1)' } },
  'a property of the server': { setUp: 'server.visits = 0;', tools: { put: '++server.visits' } },
  'a number from a shared counter': {
    top: 'let made = 0;',
    setUp: 'made++; const number = made;',
    tools: { see: 'number' },
  },
  'a helper with a name like a logger': {
    top: 'const meals = []; const logMeal = (id) => meals.push(id) && meals.filter((each) => each === id).length;',
    setUp: 'const diary = crypto.randomUUID();',
    tools: { put: 'logMeal(diary)' },
  },
  'a key that holds the id': {
    top: 'const seen = {};',
    tools: { put: '(seen[`${extra.sessionId}:n`] = (seen[`${extra.sessionId}:n`] ?? 0) + 1)' },
  },
  'a client that a tool changes': {
    top: API,
    setUp: 'const api = new Api(key);',
    tools: { put: `(api.headers.key += '!')`, see: `api.get('/')` },
  },
  'a client that no tool changes': { top: API, setUp: 'const api = new Api(key);', tools: { see: `api.get('/')` } },
  'a client beside state': {
    top: API,
    setUp: 'const own = { api: new Api(key), n: 0 };',
    tools: { put: '++own.n', see: `own.api.get('/')` },
  },
  'a client that is made on first use': {
    top: API,
    setUp: 'let api;',
    tools: { see: `(api ??= new Api(key)).get('/')` },
  },
  'a sorted copy of a constant': { setUp: 'const sizes = [2, 1];', tools: { see: '[...sizes].sort()' } },
  'state that all sessions share': {
    top: 'const all = [];',
    setUp: 'const list = all;',
    tools: { put: 'list.push(1)' },
  },
  'an id that is only logged': {
    top: 'const note = (id) => console.assert(true, `[${id}]`);',
    tools: { see: 'void note(extra.sessionId)' },
  },
};

describe('exactly the tools that need their session take a handle', () => {
  test.each(Object.entries(SAMPLES))('%s', async (_name, sample) => {
    const { tools } = sessionUseOf(await modelOf(filesOf(sample)));
    expect(tools).toEqual(await toolsThatNeedTheirSession(sample));
  });

  const ACME = { top: `import { Acme } from 'acme';`, setUp: 'const acme = new Acme(key);' };
  test.each([
    ['a client with no row', { ...ACME, tools: { see: 'await acme.getUser()' } }, ['see']],
    [
      'a client with a row',
      {
        top: `import axios from 'axios';`,
        setUp: 'const api = axios.create({ headers: { key } });',
        tools: { see: `await api.post('/')` },
      },
      [],
    ],
    [
      'a client with declared rows',
      {
        ...ACME,
        setUp: 'const acme = /* mcp-stateless: pure */ new Acme(key);',
        tools: { see: '/* mcp-stateless: reads */ await acme.getUser()' },
      },
      [],
    ],
  ])('%s', async (_name, sample, expected) =>
    expect(sessionUseOf(await modelOf(filesOf(sample))).tools).toEqual(expected),
  );
});

test.each([
  [
    'a client of a service',
    `server.registerResource('r', 'acme://me', {}, async () => await acme.me());`,
    ['resources/read acme:'],
  ],
  ['a helper that the tools use too', `server.registerPrompt('p', {}, () => send('me'));`, ['prompts/get p']],
  [
    'a context that a package is given',
    `server.registerPrompt('p', {}, (extra) => Acme.of(extra));`,
    ['prompts/get p'],
  ],
  [
    'the list of a template',
    `new ResourceTemplate('a://{b}', { list: async () => await acme.all() });`,
    ['resources/list'],
  ],
  ['a completion', `completable(Acme.text, async () => await acme.all());`, ['completion/complete']],
  ['handlers that a package adds', 'Acme.extend(server);', 'all'],
  ['a constant', `server.registerPrompt('p', {}, () => ({ messages: [] }));`, []],
  ['a count of its own', `let n = 0; server.registerPrompt('p', {}, () => say(++n));`, []],
])('what a bridge compares between sessions: %s', async (_name, more, expected) => {
  const files = filesOf({
    top: `import { Acme } from 'acme';
import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import { ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';`,
    setUp: 'const acme = new Acme(key); const send = async (what) => await acme.send(what);',
    tools: { signIn: `await send('in')` },
    more,
  });
  expect(sessionUseOf(await modelOf(files)).compare).toEqual(expected);
});

describe('findings', () => {
  const resource = (value) =>
    `server.registerResource('r', 'r://r', {}, async (uri, extra) => ({ contents: [{ uri: uri.href, text: ${value} }] }));`;
  const REDIS = { store: 'redis' };
  const ALL = /^(?:stash-|unstorable|no-idempotency|bridged)/;
  const NAP = 'const nap = () => new Promise((resolve) => setTimeout(resolve, 5));';
  test.each([
    [
      'a resource that reads what a tool wrote',
      { setUp: OWN, tools: { put: 'own.n = 1' }, more: resource('own.n') },
      {},
      'stash-outside-tools',
      /only a tool call/,
    ],
    [
      'a resource that writes what a tool reads',
      { setUp: OWN, tools: { see: 'own.n' }, more: resource('(own.n = uri.href)') },
      {},
      'stash-outside-tools',
      /changes here what the session's tools read/,
    ],
    [
      'a resource that prints the id',
      { tools: {}, more: resource('`Session ${extra.sessionId}`') },
      {},
      'bridged-entry',
      /gets no handle/,
    ],
    [
      'a resource that shares a client',
      {
        top: `import { Acme } from 'acme';`,
        setUp: 'const acme = new Acme(key);',
        tools: { see: 'await acme.look()' },
        more: resource('await acme.list()'),
      },
      {},
      'stash-shared-with-tools',
      /error if the answers differ/,
    ],
    [
      'two names, under --stateless',
      { setUp: `${OWN} const { list } = own;`, tools: { put: 'list[0] = 1', see: 'own.list' } },
      { stateless: true },
      'stash-not-converted',
      /more than one name/,
    ],
    [
      'a cap on sessions',
      { setUp: OWN, tools: { put: 'own.n = 1' }, opening: 'if (transports.size >= 9) return res.status(503).end();' },
      { stateless: true },
      'stash-not-converted',
      /limit on sessions/,
    ],
    [
      "a package's container",
      {
        top: `import { LRUCache } from 'lru-cache'; const seen = new LRUCache({});`,
        tools: { put: 'seen.set(extra.sessionId, 1)' },
      },
      {},
      'bridged-entry',
      /not be removed/,
    ],
    [
      'work after the call',
      {
        top: `${NAP} async function finish(job) { await nap(); job.done = true; }`,
        setUp: 'let last;',
        tools: { put: '(() => { const job = {}; last = job; finish(job); })()' },
      },
      REDIS,
      'unstorable-state',
      /after the call has returned/,
    ],
    [
      'a call that stops another',
      {
        top: NAP,
        setUp: 'let stopped = false; const crawl = async () => { while (!stopped) await nap(); };',
        tools: { go: 'await crawl()', stop: 'stopped = true' },
      },
      REDIS,
      'unstorable-state',
      /one after the other/,
    ],
  ])('%s', async (_name, sample, options, rule, message) => {
    const { findings } = await plan({ cwd: makeProject(filesOf(sample)), ...options });
    expect(findings.filter((each) => each.rule === rule).map((each) => each.message)).toContainEqual(
      expect.stringMatching(message),
    );
    if (!options.store && !options.stateless && rule !== 'stash-outside-tools')
      expect(findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
  });

  test.each([
    ['runs a method of its own', 'given.limit()', true],
    ['is changed by a method of its own', 'given.widen()', false],
    ['is handed to a package', 'tweak(given.config)', false],
  ])('a resource, and an object that a package could also supply, which %s', async (_name, use, isServed) => {
    const sample = {
      top: `import { describe, tweak } from 'acme';
        function work(given) { const result = ${use}; return String(result); }
        describe(work);`,
      setUp: `const config = { hosts: ['a'], max: 5 };
        const { hosts } = config;
        const context = { config, limit() { return 5; }, widen() { this.config.hosts.push('b'); } };`,
      tools: { run: 'work(context)' },
      more: resource('hosts.join()'),
    };
    const { findings } = await plan({ cwd: makeProject(filesOf(sample)) });
    const blockers = findings.filter(({ severity }) => severity === 'blocker').map(({ rule }) => rule);
    expect(blockers).toEqual(isServed ? [] : ['stash-outside-tools']);
  });

  test.each([
    ['the data that it came from', "profile.tags.push('b')", []],
    ['the field', "account.id = 'b'", ['stash-outside-tools']],
  ])('a resource reads a field of type string, and a tool changes %s', async (_name, change, expected) => {
    const { 'server.js': source, ...rest } = filesOf({
      top: `import { pick } from 'acme';
        class Account {
          id?: string;
          adopt(profile) { this.id = pick(profile); }
          reset() { this.id = undefined; }
          own() { if (this.id === 'old') this.reset(); return this.id; }
        }`,
      setUp: 'const profile = { tags: [] }; const account = new Account(); account.adopt(profile);',
      tools: { run: change },
      more: resource('account.own()'),
    });
    const { findings } = await plan({ cwd: makeProject({ ...rest, 'server.ts': source }) });
    const blockers = findings.filter(({ severity }) => severity === 'blocker').map(({ rule }) => rule);
    expect([...new Set(blockers)]).toEqual(expected);
  });

  test('state whose handle is left out keeps the server closed', async () => {
    const cwd = makeProject(filesOf({ setUp: 'let count = 0;', tools: { count: '++count' } }));
    const { findings, serves } = await plan({ cwd, skip: ['handles'] });
    expect(findings.find(({ rule }) => rule === 'session-state')).toMatchObject({
      severity: 'blocker',
      message: expect.stringContaining('would lose it or share it'),
      fix: 'Apply the handles transform.',
    });
    expect(serves).toEqual(['2025-11-25']);
  });

  test('a tool that only sleeps has none', async () => {
    const top = `import { setTimeout as delay } from 'node:timers/promises'; ${NAP}`;
    const { findings } = await plan({
      cwd: makeProject(filesOf({ top, tools: { wait: 'await nap(), await delay(5)' } })),
    });
    expect(findings.filter(({ rule }) => ALL.test(rule))).toEqual([]);
  });
});
