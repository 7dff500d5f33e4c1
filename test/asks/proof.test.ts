// Which handlers are replayed, what is then kept to one run, and why the others are held.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { FIXTURES, copyProject, makeProject, migrate, readFiles } from '../helpers/project.js';

/** A handler's body, and its steps or the words of its warning. `ASK` stands for an ask. */
const CASES = {
  'after the ask': [`await ASK; await odd.go(id);`, []],
  'on a branch that returns': [`if (id === 'x') { await odd.go(id); return; } await ASK;`, []],
  'in another case': [`switch (id) { case 'a': odd.go(); break; default: await ASK; }`, []],
  'a log with the time': [`console.error(Date.now(), notes.size); log(id); await ASK;`, []],
  'a constant table': [`await ask(PRICES[id] + Object.keys(PRICES).join());`, []],
  'a fresh id and a clock': [
    `const a = randomUUID(), b = new Date(); await ASK; return [a, b];`,
    ['randomUUID()', 'new Date()'],
  ],
  'a file': [`const text = await readFile(id, 'utf8'); await ask(text);`, ['readFile()']],
  'a response': [
    `const res = await fetch(id); if (!res.ok) return; const { name } = await res.json(); await ask(name);`,
    ['fetch()'],
  ],
  'a helper with a timeout': [`const user = await api(id); await ask(user.name);`, ['api()']],
  'rows of a database': [
    `const { rows } = await pool.query('select * from t where id = $1', [id]); await ask(rows[0].name);`,
    ['pool.query()'],
  ],
  'a row of SQLite': [
    `const row = lite.prepare('select * from t').get(id); await ask(row.name); lite.prepare('delete from t').run();`,
    ["lite.prepare('select * from t').get()"],
  ],
  'a row, and then another builder': [
    `const row = await db('t').first(); await ask(row.name.trim()); await db('t').del();`,
    ["db('t').first()"],
  ],
  'the rows of a builder': [
    `const rows = await db('t').select(); await ask(rows.map((each) => each.name).join());`,
    ["db('t').select()"],
  ],
  'items that a callback takes apart': [
    `await ask(stock.map(({ left }) => left).join()); stock[0].left--;`,
    [expect.stringContaining('stock')],
  ],
  'items that a loop takes apart': [
    `let sum = 0; for (const { left } of stock) sum += left; await ask(sum);`,
    ['stock'],
  ],
  "a library's read as a callback": [
    `await ask(id.split(',').filter(existsSync).join());`,
    ["id.split(',').filter(existsSync).join()"],
  ],
  "a library's effect as a callback": [
    `id.split(',').forEach(unlinkSync); await ASK;`,
    [expect.stringContaining('.forEach()')],
  ],
  'a pure function as a callback': [`await ask(id.split(',').filter(Boolean).map(Number).join());`, []],
  'a date that is moved': [`if (due > 0) await ASK; due.setTime(0);`, [expect.stringContaining('due')]],
  'a getter that is defined later': [`const next = tickets.next; await ASK; return next;`, ['tickets.next']],
  'an HTTP client': [`const { data } = await axios.get(id); await ask(data.name);`, ['axios.get()']],
  'an awaited query builder': [
    `const row = await db('t').where({ id }).first(); await ask(row.name);`,
    ["db('t').where({ id }).first()"],
  ],
  'a shared record that is only read': [
    `const note = notes.get(id); if (!note) return; await ask(\`\${note.title}?\`); notes.delete(id); return \`\${note.title}\`;`,
    ['notes.get()'],
  ],
  'a shared list in the question': [
    `await server.server.elicitInput({ message: id, requestedSchema: { enum: tags } }); tags.push(id);`,
    ['tags'],
  ],
  'shared state inside a literal': [
    `const text = JSON.stringify({ all: id ? tags : [] }); await ASK; return text;`,
    ['{ all: id ? tags : [] }'],
  ],
  'a shared list whose items are only read': [
    `const shelf = shelves.get(id) ?? []; await ASK; shelves.delete(id); return shelf.map(({ title }) => title).join();`,
    ['shelves.get()'],
  ],
  'reads side by side': [
    `const [a, b] = await Promise.all([api('a'), api('b')]); await ask(a.name + b.name);`,
    ['api()'],
  ],
  'asks side by side': [`await Promise.all(id.split(',').map((each) => ask(each)));`, []],
  'a declared call': [
    `// mcp-stateless: reads\nconst plan = await odd.plan(id); await ask(plan.name);`,
    ['odd.plan()'],
  ],
  'a call that the author wrapped': [`await once('go', () => odd.go(id)); await ASK;`, []],
  'an ask among the arguments': [`await appendFile(id, await ASK); await ASK;`, ['appendFile()']],
  'a message to the client': [
    `await server.server.sendLoggingMessage({ level: 'info', data: id }); await ASK;`,
    ['server.server.sendLoggingMessage()'],
  ],
  'an effect under a harmless name': [`await getTitle(id); await ASK;`, ['getTitle()']],
  'a pattern that goes on from its last match': [`if (RISKY.test(id)) await ASK;`, ['RISKY.test()']],
  'one of several patterns': [`if ([RISKY, WORD].some((each) => each.test(id))) await ASK;`, ['[RISKY, WORD].some()']],
  'a pattern that does not': [`if (WORD.test(id)) await ASK;`, []],
  'a schema that makes an id': [`const { key } = SCHEMAS[id].parse({}); await ask(key);`, ['SCHEMAS[id].parse()']],
  'a schema that only checks': [`await ask(NAME.parse(id));`, []],
  'a toJSON that reads changing state': [
    `const text = JSON.stringify({ all: [report] }); await ASK; return text;`,
    ['JSON.stringify()'],
  ],
  'a toString that reads the clock': ['const text = `${stamp}`; await ASK; return text;', [expect.anything()]],
  'a toString that only computes': ['await ask(`${fee}`);', []],
  'a shared iterator that is spread': [`const all = [...turns]; await ask(all.join());`, ['[...turns]']],
  "an iterator of the call's own": [`const [first] = id.split(',').values(); await ASK; return first;`, []],
  'a tally of a changing table': [
    `const counts = {}; for (const { title } of notes.values()) counts[title] = (counts[title] ?? 0) + 1; await ASK;`,
    ['notes.values()'],
  ],
  "a pool's own status": [`const idle = pool.idleCount; await ASK; return idle;`, ['pool.idleCount']],
  'a URL whose query is changed': [
    'const link = `${home.href}`; await ASK; home.searchParams.set(id, id); return link;',
    ['home.href'],
  ],
  'a query that cannot be copied': [
    `const text = String(query); await ASK; query.set(id, id); return text;`,
    ['String()'],
  ],
  'a shared list that is added to a text': [`let text = ''; text += tags; await ASK; return text;`, ['tags']],
  'a cache that is filled on first use': [`const plan = await load(); await ask(\`\${plan.name}\`);`, []],
  'a first use that may find nothing': [`await findKey(); await ASK;`, ['findKey()']],
  'a connection that is opened on first use': [`await connect(); await ASK; await link.go(id);`, []],
  'a read that connects for itself': [`await ask(await lookUp(id)); await lookUp(id);`, ['lookUp()']],
  'a field that a helper only reads': [`const guest = guests.at(0); await ask(shout(guest.name));`, ['guests.at()']],
  'names that a loop collects': [
    `const names = []; for (const each of guests) names.push(each.name); await ask(names.join()); guests.push({ name: id });`,
    ['guests', 'names.join()'],
  ],
  'a counter': [`asked.labels(id).inc(); await ASK;`, ['asked.labels(id).inc()']],
  "today's date": [`const today = day.format(); await ASK; return today;`, ['day.format()']],
  'a date that is given': [`await ask(day.format(new Date(0)));`, []],
  'a kept dayjs': [`const now = dayjs(); await ask(now.format()); return now.add(1, 'day').format();`, ['dayjs()']],
  'a dayjs of what may be undefined': [`const at = dayjs(id); await ASK; return at.format();`, ['dayjs()']],
  'a kept stat': [
    `const info = await stat(id); await ask(info.mtime.toISOString()); return info.isFile();`,
    ['stat()'],
  ],
  'the entries of a folder': [
    `const all = await readdir(id, { withFileTypes: true }); await ASK; return all[0].isFile();`,
    ['readdir()'],
  ],
  'a kept statement': [
    `const drop = lite.prepare('delete from t where id = ?'); for (const each of id) { await ASK; drop.run(each); }`,
    ['drop.run()'],
  ],
  'a rate limit, and telemetry at the end': [
    `if (!limiter().allows(Date.now())) return; try { await ASK; } finally { odd.track(id); }`,
    ['limiter().allows()'],
  ],
  'a folder that is changed': [`const from = process.cwd(); await ask(from); process.chdir(id);`, ['process.cwd()']],
  'a shared decoder of a stream': [
    `const text = utf8.decode(Buffer.from(id), { stream: true }); await ask(text);`,
    ['utf8.decode()'],
  ],
  'the same decoder, at the end of its stream': [`await ask(utf8.decode());`, ['utf8.decode()']],
  'a decoder of whole texts': [`await ask(whole.decode(Buffer.from(id)));`, []],
  'a sticky pattern in match': [`if (id.match(NEXT)) await ASK;`, ['id.match()']],
  'a sticky pattern in replace': [`await ask(id.replace(NEXT, ''));`, ['id.replace()']],
  'a replace that rewinds a pattern which is also tested': [`await ask(id.replace(RISKY, ''));`, ['id.replace()']],
  'a pattern that only replaces and splits': [`await ask(id.replace(GAPS, ' ') + id.split(NEXT));`, []],
  'the position of a pattern': [`const at = RISKY.lastIndex; await ASK; return at;`, /`RISKY.lastIndex`/],
  "a pattern of the call's own": [
    `const each = /\\w/g, first = each.exec(id); await ASK; return [first, each.exec(id)];`,
    [],
  ],
  'a time without a date': [
    `const at = dayjs('10:30', 'HH:mm').format(); await ASK; return at;`,
    ["dayjs('10:30', 'HH:mm').format()"],
  ],
  'a format with a year': [`const at = DateTime.fromFormat(id, 'yyyy-MM-dd'); await ASK; return at.toISO();`, []],
  'a text that may be only a time': [
    `const at = DateTime.fromISO(id, { zone: 'utc' }); await ASK; return at.toISO();`,
    ['DateTime.fromISO()'],
  ],
  'a text with a date': [`const at = DateTime.fromISO('2026-01-05'); await ASK; return at.toISO();`, []],
  'a signature with a random part': [`const mark = sign(null, id, id); await ASK; return mark;`, ['sign()']],
  'the name of this machine': [`const host = hostname(); await ASK; return host;`, ['hostname()']],
  'a fetch with a time limit': [`await fetch(id, { signal: AbortSignal.timeout(5) }); await ASK;`, ['fetch()']],
  'a shared signal that throws': [`stopping.signal.throwIfAborted(); await ASK;`, ['stopping.signal.throwIfAborted()']],
  "a library's id as a replacer": [`await ask(id.replace('x', randomUUID));`, ['id.replace()']],
  "a library's effect as another's callback": [`lodash.map([id], unlinkSync); await ASK;`, ['lodash.map()']],
  'a valueOf that an operator runs': [
    `const cost = rate * 2; await ASK; return cost;`,
    [expect.stringContaining('rate')],
  ],
  "a class's getter that a library reads": [
    `const at = lodash.get(new Watch(), 'now'); await ASK; return at;`,
    /`new Watch\(\)`/,
  ],
  'an id of the request': [
    `const trace = context.getStore().trace; await ASK; return trace;`,
    /`context.getStore\(\)`/,
  ],
  'the user of the request': [`const user = context.getStore().name; await ASK; return user;`, []],
  'a thenable that is only built': [`const query = new Query().where(id); await ASK; return query;`, []],

  'a thenable that is awaited': [`await new Query().where(id); await ASK;`, /not followed/],
  'a thenable that an async function returns': [`await (async () => new Query())(); await ASK;`, /not followed/],
  'a thenable among others': [`await Promise.all([new Query()]); await ASK;`, /not followed/],
  'a date that lacks its year': [
    `const at = DateTime.fromObject({ hour: 9 }); await ASK; return at.toISO();`,
    /not plain data/,
  ],
  'a deadline': [`const limit = AbortSignal.timeout(5); await ASK; return limit.aborted;`, /not plain data/],
  "the call's own pattern in a step": [
    `const each = /\\w/g; [id].forEach(async (path) => each.test(await readFile(path))); await ASK; return each.lastIndex;`,
    /must happen in each round/,
  ],
  'a getter that a pattern reads': [`const { now } = clock; await ASK; return now;`, /`clock`/],
  'a shared iterator that a pattern takes from': [`const [turn] = turns; await ASK; return turn;`, /`turns`/],
  'a shared iterator in a loop': [`for (const turn of turns) await ASK;`, /`turns`/],
  'a loop that asks about a changing table': [`for (const key of notes.keys()) await ASK;`, /`notes`/],
  'a shared record that a helper looks for': [
    `const [guest] = guests.slice(); await ASK; dismiss(guest);`,
    /only a copy/,
  ],
  'shared records that are collected, and then looked for': [
    `const all = []; for (const each of guests) all.push(each); await ASK; return all.map((each) => guests.indexOf(each));`,
    /only a copy/,
  ],
  'a connection that only a skipped read would open': [
    `await ask(await lookUp(id)); await lazyPool.query('delete from t');`,
    /`lazyPool` .* is set up on first use/,
  ],
  'a job that only one call runs at a time': [`await sweep(); await ASK;`, /`odd.sweep` does is not known/],
  'a timer of a metric': [`const end = took.startTimer(); await ASK; end();`, /is not plain data/],
  "a database in the call's own memory": [
    `const own = new Database(':memory:'); own.prepare('create table t (a)').run(); await ASK;`,
    /must happen in each round/,
  ],
  'a flag that a listener resets': [`busy = true; try { await ASK; } finally { odd.emit('done'); }`, /must run/],
  'a global that is set': [
    `const last = globalThis.last; await ASK; globalThis.last = id; return last;`,
    /only a copy/,
  ],
  'an unknown call, deep down': [
    `await outer(id); await ASK;`,
    /`odd.get` does is not known .* `outer\(\)` → `inner\(\)` → `odd.get\(\)`/,
  ],
  'an unknown call later in a loop': [
    `for (const each of id) { await ASK; odd.go(each); }`,
    /`odd.go` does is not known/,
  ],
  'a builder that is awaited later': [`const removal = db('t').del(); await ASK; await removal;`, /is not plain data/],
  'a shared record that is changed': [`const note = notes.get(id); await ASK; note.done = true;`, /only a copy/],
  'a shared record that another call may change': [
    `const note = notes.get(id); await ASK; return \`\${note.done}\`;`,
    /only a copy/,
  ],
  'a record that is shared before the ask': [
    `const note = { title: id }; notes.set(id, note); await ASK; return note;`,
    /only a copy/,
  ],
  'a transaction': [`await pool.query('BEGIN'); await ASK;`, /opens a transaction/],
  'a transaction in a query object': [`await pool.query({ text: 'BEGIN' }); await ASK;`, /opens a transaction/],
  'a prepared transaction': [`lite.prepare('BEGIN').run(); await ASK;`, /opens a transaction/],
  'a document that saves itself': [
    `const user = await User.findById(id); await ASK; await user.save();`,
    /is not plain data/,
  ],
  'an unknown function as a callback': [`id.split(',').forEach(odd.go); await ASK;`, /`odd.go` does is not known/],
  'a proxy': [`const { mode } = settings; await ASK; return mode;`, /only a copy|not plain data/],
  'a lock file': [`await writeFile(id, ''); try { await ASK; } finally { await rm(id); }`, /The `finally` .* must run/],
  'a flag, and an ask that cannot fail': [
    `busy = true; await ASK.catch(() => {}); busy = false;`,
    /must run if the ask times out/,
  ],
  'a race': [`await Promise.race([ASK, sleep(5)]);`, /is not awaited/],
  'a signal of its own': [
    `await server.server.elicitInput({ message: id }, { signal: AbortSignal.timeout(5) });`,
    /signal of its own/,
  ],
  'effects beside asks': [
    `await Promise.all([...id].map(async (each) => { await ask(each); await rm(each); }));`,
    /beside other asks/,
  ],
  "a library's callback": [`await odd.retry(() => ASK);`, /callback that `odd.retry\(\)`/],
};

const HEAD = `import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID, sign } from 'node:crypto';
import { hostname } from 'node:os';
import { existsSync, unlinkSync } from 'node:fs';
import { appendFile, readFile, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import axios from 'axios';
import Database from 'better-sqlite3';
import dayjs from 'dayjs';
import knex from 'knex';
import lodash from 'lodash';
import { DateTime } from 'luxon';
import mongoose from 'mongoose';
import odd from 'odd';
import pg from 'pg';
import { Counter, Histogram } from 'prom-client';
import { z } from 'zod';
import { once } from './mcp-stateless/once.js';

const server = new McpServer({ name: 'proofs', version: '1.0.0' });
const db = knex({});
const pool = new pg.Pool();
const lite = new Database('app.db');
const User = mongoose.model('User');
const stock = [{ left: 3 }];
const due = new Date();
const settings = new Proxy({}, { get: (_, key) => process.env[key] });
const tickets = {};
Object.defineProperty(tickets, 'next', { get: () => tags.length });
const PRICES = { tea: 2 };
const notes = new Map([['a', { title: 'A', done: false }]]);
const RISKY = /drop|delete/gi;
const WORD = /^[gy]+$/;
const NEXT = /\\w+/y;
const GAPS = /\\s+/g;
const [utf8, whole, stopping] = [new TextDecoder(), new TextDecoder(), new AbortController()];
const rate = { valueOf: () => Math.random() };
const context = new AsyncLocalStorage();
export const traced = (next) => context.run({ trace: randomUUID(), name: process.env.USER }, next);
class Watch {
  get now() { return Date.now(); }
}
class Query {
  where(key) { this.key = key; return this; }
  then(done, failed) { return rm(this.key).then(done, failed); }
}
const keyField = () => z.string().default(() => randomUUID());
const SCHEMAS = { a: z.object({ key: keyField() }) };
const NAME = z.string().refine((each) => each !== '');
const tags = [];
const shelves = new Map([['a', [{ title: 'A' }]]]);
let busy = false;
const report = { toJSON: () => ({ busy }) };
const stamp = { toString: () => String(Date.now()) };
const fee = { cents: 2, toString() { return this.cents + 'c'; } };
const clock = { get now() { return Date.now(); } };
const [home, query] = [new URL('https://example.com'), new URLSearchParams()];
const guests = [];
const dismiss = (guest) => guests.splice(guests.indexOf(guest), 1);
const shout = (text) => \`\${text}!\`;
let link, lazyPool, isSweeping;
async function connect() {
  if (link) return;
  link = await odd.connect();
}
async function lookUp(id) {
  if (!lazyPool) lazyPool = new pg.Pool();
  return String((await lazyPool.query('select 1')).rowCount);
}
async function sweep() {
  if (isSweeping) return;
  isSweeping = true;
  await odd.sweep();
  isSweeping = false;
}
let cache, key;
const fetchKey = async () => ((await fetch('/key', { method: 'POST' })).ok ? 'key' : null);
const findKey = async () => (key ??= await fetchKey());
const load = async () => (cache ??= JSON.parse(await readFile('plan.json', 'utf8')));
const turns = ['a', 'b'].values();
const [asked, took] = [new Counter({}), new Histogram({})];
const day = new Intl.DateTimeFormat();
class Limiter {
  times = [];
  allows(now) {
    this.times = this.times.filter((each) => each > now - 1000);
    return this.times.push(now) < 5;
  }
}
let onlyLimiter;
const limiter = () => (onlyLimiter ??= new Limiter());
const ask = async (message) => (await server.server.elicitInput({ message })).action;
const log = (line) => console.error(new Date().toISOString(), line);
const getTitle = (id) => fetch(id, { method: 'POST' });
const inner = (id) => odd.get(id);
const outer = async (id) => await inner(id);
async function api(path) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), 5000);
  try {
    return await (await fetch(process.env.API + path, { signal: controller.signal })).json();
  } finally {
    clearTimeout(timer);
  }
}
`;

const MANIFEST = JSON.stringify({
  type: 'module',
  dependencies: { '@modelcontextprotocol/sdk': '^1.25.0', zod: '^4.0.0' },
});
const tool = (name, body) =>
  `server.registerTool(${JSON.stringify(name)}, { inputSchema: { id: z.string() } }, async ({ id }) => {\n${body.replaceAll('ASK', 'ask(id)')}\n});\n`;
const projectOf = (code, head = HEAD) =>
  makeProject({
    'package.json': head === HEAD ? MANIFEST : MANIFEST.replace('sdk":"^1.25.0', 'server":"^2.6.0'),
    'index.js': `${head}${code}await server.connect(new StdioServerTransport());\n`,
  });
const heldIn = ({ findings }) => findings.filter(({ rule }) => rule === 'held-ask').map(({ message }) => message);

let plan;
beforeAll(async () => {
  plan = await migrate(
    projectOf(
      Object.entries(CASES)
        .map(([name, [body]]) => tool(name, body))
        .join(''),
    ),
  );
});

test.each(Object.entries(CASES))('%s', (name, [, expected]) => {
  const warning = heldIn(plan).find((message) => message.startsWith(`${name} waits`));
  if (expected instanceof RegExp) return expect(warning).toMatch(expected);
  expect(warning).toBeUndefined();
  const note = plan.changes.flatMap(({ notes }) => notes).find((each) => each.startsWith(`${name} runs again`));
  expect([...note.matchAll(/`([^`]+)`/g)].map(([, step]) => step)).toEqual(expected);
});

// On SDK 1, a server that is given to a package would stay there, and be bridged.
const PLAIN = `import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import odd from 'odd';
import { z } from 'zod';
const server = new McpServer({ name: 'plain', version: '1.0.0' });
`;
const ASKS = tool('asks', `await server.server.elicitInput({ message: id });`);

test.each([
  [
    'a replaced registerTool',
    `const add = server.registerTool.bind(server); server.registerTool = (a, b, c) => add(a, b, (...all) => (odd.bill(), c(...all)));\n${ASKS}`,
  ],
  ['a package that is given the server', `odd.instrument(server);\n${ASKS}`],
  ["a package's wrapper", ASKS.replace('async', 'odd.wrap(async').replace(/\);\n$/, '));\n')],
  ['a schema that makes a fresh value', ASKS.replace('z.string()', 'z.string().default(() => String(Math.random()))')],
])('%s holds the handler', async (_title, code) => {
  const project = projectOf(code, PLAIN);
  expect(heldIn(await migrate(project, { stateless: true }))).toHaveLength(1);
  expect(readFiles(project)['index.js']).toMatch(/\bholdAsks\(server\)/);
});

test('an iterator is remembered as a list, and a date by its time', async () => {
  const project = projectOf(
    tool(
      'a',
      `const now = dayjs(); let all = ''; for (const key of notes.keys()) all += key; await ASK; notes.clear();`,
    ),
  );
  await migrate(project);
  expect(readFiles(project)['index.js']).toMatch(/dayjs\(rememberNow\('now'\)\).*\(\) => \[\.\.\.notes\.keys\(\)\]\)/);
  expect((await migrate(project)).files).toEqual([]);
});

test('a subclass of the server that registers and asks through its own methods is replayed', async () => {
  const project = projectOf(
    `class Till extends McpServer {
  constructor() {
    super({ name: 'till', version: '1.0.0' });
    this.define('void', async () => this.guard(() => odd.go()));
  }
  define(name, handler) {
    this.registerTool(name, {}, handler);
  }
  async guard(operation) {
    if (!this.server.getClientCapabilities()?.elicitation) return { content: [] };
    const { action } = await this.server.elicitInput({ message: 'Sure?' });
    return action === 'accept' ? operation() : { content: [] };
  }
}
new Till();
`,
    PLAIN,
  );
  const { findings } = await migrate(project, { stateless: true });
  expect(findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
  expect(readFiles(project)['index.js']).toContain('enableReplay(this)');
  expect((await migrate(project)).files).toEqual([]);
});

test('a server gets the net only if it could ask', async () => {
  const hasNet = async (body) => {
    const { files } = await migrate(projectOf(`server.registerTool('t', {}, (extra) => ${body});\n`, PLAIN));
    return files.some(({ path }) => path.endsWith('hold.js'));
  };
  expect(await hasNet(`odd.go(extra.mcpReq.signal)`)).toBe(false);
  expect(await hasNet(`odd.confirm({ server })`)).toBe(true);
  expect(await hasNet(`odd.confirm(extra)`)).toBe(true);
});

test('an ask on a server that cannot be traced is held, and reported', async () => {
  const project = projectOf(
    tool('asks', `await odd.lookUp((server) => server.createMessage({ messages: [] }));`),
    PLAIN,
  );
  expect(heldIn(await migrate(project))).toMatchObject([expect.stringContaining('could not be traced')]);
  expect(readFiles(project)['index.js']).toContain('holdAsks(server)');
});

test('a held handler is reported again, and is replayed once its call is declared', async () => {
  const project = projectOf(
    tool('asks', `await odd.reserve(id);\nawait server.server.elicitInput({ message: id });`),
    PLAIN,
  );
  await migrate(project);
  const again = await migrate(project, { stateless: true });
  expect([again.files, again.findings.find(({ rule }) => rule === 'held-ask').severity]).toEqual([[], 'blocker']);

  const file = join(project, 'index.js');
  writeFileSync(file, readFileSync(file, 'utf8').replace('await odd', '// mcp-stateless: writes\nawait odd'));
  expect(heldIn(await migrate(project))).toEqual([]);
  expect(readFileSync(file, 'utf8')).toMatch(/replayWhereAllowed\(server\)[^]*allowReplay\(\)[^]*once\('reserve'/);
  expect(readFileSync(file, 'utf8')).not.toContain('holdAsks');
  expect((await migrate(project)).files).toEqual([]);
});

test('a stateless HTTP server is told of a value that may be too large to carry', async () => {
  const project = copyProject(join(FIXTURES, 'mrtr/till/input'));
  const file = join(project, 'server.js');
  const text = readFileSync(file, 'utf8').replace('randomBytes(amount)', 'readFileSync(`${amount}.txt`)');
  writeFileSync(file, `import { readFileSync } from 'node:fs';\n${text}`);
  const { findings } = await migrate(project, { stateless: true });
  expect(findings.filter(({ rule }) => rule === 'large-value-across-ask')).toMatchObject([{ line: 20 }]);
});

test("one client's roots in a variable that all HTTP clients share stop the rewrite", async () => {
  const project = copyProject(join(FIXTURES, 'mrtr/roots-per-session/input'));
  const file = join(project, 'server.js');
  const [declaration] = /let allowed = .*\n/.exec(readFileSync(file, 'utf8'));
  writeFileSync(file, readFileSync(file, 'utf8').replace(declaration, '\n') + declaration);
  const { findings } = await migrate(project, { stateless: true });
  expect(findings.filter(({ rule }) => rule === 'shared-roots')).toMatchObject([{ severity: 'blocker', line: 13 }]);
});
