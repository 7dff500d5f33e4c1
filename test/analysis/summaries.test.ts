import { describe, expect, test } from 'vitest';
import { isPure } from '../../src/analysis/effects/summary.js';
import { findAll, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { effectsOf } from '../../src/model/effects.js';
import { modelOf } from '../helpers/models.js';

/** The summary of a tool's handler with this body, beside these declarations. */
async function summarise(declarations, body, files = {}) {
  const model = await modelOf({
    'server.js': `import { McpServer } from '@modelcontextprotocol/server';
      ${declarations}
      async function tool(args) {
        ${body}
      }
      const server = new McpServer({});
      server.registerTool('t', { inputSchema: {} }, tool);`,
    ...files,
  });
  const file = model.files.find(({ fileName }) => fileName === 'server.js');
  const effects = effectsOf(model);
  const tool = findAll(file, ts.isFunctionDeclaration).find((each) => nameOf(each) === 'tool');
  return { effects, tool, summary: effects.summaryOf(tool) };
}

const placesOf = (uses) => [...new Set(uses.map(({ place }) => nameOf(place) ?? ts.SyntaxKind[place.kind]))].sort();
const STATE = 'const state = { items: [], count: 0 };';

describe('a write is found', () => {
  test.each([
    ['by assignment', '', 'state.count++;'],
    ['through an alias', '', 'const { items } = state; items.push(1);'],
    ['through a helper', 'function add(list) { list.push(1); }', 'add(state.items);'],
    ['through a result', 'const get = () => state;', 'get().count = 1;'],
    ['through a local object', '', 'const box = { inner: state }; box.inner.count = 1;'],
    ['through a later store', '', 'const box = {}; const other = box; other.inner = state; box.inner.count = 1;'],
    ['through a local list', '', 'const all = []; all.push(state); for (const each of all) each.count = 1;'],
    ['through a spread copy', '', 'const copy = { ...state }; copy.items.push(1);'],
    ['through a callback', '', '[state].forEach((each) => { each.count = 1; });'],
    ['through a list of hooks', 'const hooks = [() => state.count++];', 'hooks.forEach((hook) => hook());'],
    [
      'through a promise of a hook',
      'const load = async () => () => state.count++;',
      'await load().then((hook) => hook());',
    ],
    ['through a filter', '', 'state.items.filter(Boolean)[0].done = true;'],
    ['through entries', '', 'for (const [, list] of Object.entries(state)) list.length = 0;'],
    ['through rest arguments', 'function add(...all) { all[0].count = 1; }', 'add(state);'],
    ['through a promise', '', '(await new Promise((resolve) => resolve(state))).count = 1;'],
    ['through a pattern', '', 'let list; ({ items: list } = state); list.push(1);'],
    ['by Object.assign', '', 'Object.assign(state, args);'],
    ['by `this` in a plain function', 'function bump() { this.count++; }', 'bump.call(state);'],
    ['by `this` in a bound function', 'function bump() { this.count++; } const bound = bump.bind(state);', 'bound();'],
    [
      'in a method',
      'class Box { constructor(x) { this.x = x; } bump() { this.x.count++; } }',
      'new Box(state).bump();',
    ],
    ['in a getter', 'const view = { get next() { return state.count++; } };', 'return view.next;'],
    ['in the initializer of a field', 'class Ticket { id = state.count++; }', 'return new Ticket();'],
    ['in a timer', '', 'setTimeout(() => state.count++, 5);'],
  ])('%s', async (_name, declarations, body) => {
    const { summary } = await summarise(STATE + declarations, body);
    expect(placesOf(summary.writes)).toEqual(['state']);
  });

  test('in another file, with the calls that lead to it', async () => {
    const { summary } = await summarise(`import { save } from './store.js';`, 'save(1);', {
      'store.js': 'const saved = []; function put(x) { saved.push(x); } export function save(x) { put(x); }',
    });
    expect(summary.writes.map(({ node, chain }) => [...chain, node].map((each) => each.getText()))).toEqual([
      ['save(1)', 'put(x)', 'saved.push(x)'],
    ]);
  });

  test('to a parameter of the function itself', async () => {
    const { summary } = await summarise('', 'args.list.sort();');
    expect(placesOf(summary.writes)).toEqual(['args']);
  });
});

describe('code that changes only what it made is pure', () => {
  test.each([
    ['a local list', '', 'const out = []; out.push(state.count); return out.join();'],
    ['a sorted copy', '', 'return [...state.items].sort().concat(state.items.slice().reverse());'],
    ['a total', '', 'return state.items.reduce((sum, item) => { sum[item] = 1; return sum; }, {});'],
    ['a helper that others give state', 'const same = (x) => x;', 'same(state); same({}).count = 1;'],
    ['an object that holds state', '', 'const box = { inner: state, own: [] }; box.own.push(1);'],
    ['its own instance', 'class Box { n = []; bump() { this.n.push(1); } }', 'new Box().bump();'],
    ['a sleep', '', 'await new Promise((resolve) => setTimeout(resolve, 5));'],
    ['a log line', '', 'console.error(args.name.trim(), JSON.stringify(state));'],
  ])('%s', async (_name, declarations, body) => {
    const { summary } = await summarise(STATE + declarations, body);
    expect({ writes: placesOf(summary.writes), unknowns: summary.unknowns.length }).toEqual({
      writes: [],
      unknowns: 0,
    });
    expect(isPure(summary)).toBe(true);
  });
});

describe('what a call does outside', () => {
  const PG = `import pg from 'pg'; const pool = new pg.Pool();`;
  test.each([
    ['', 'new Date(args.at);', 'none'],
    ['', 'new Date();', 'fresh'],
    ['', 'await (await fetch(`${args.url}`, { headers: {} })).json();', 'reads'],
    ['', `await fetch(args.url, { method: 'POST' });`, 'writes'],
    ['', 'await fetch(args.url, { method: args.method });', 'writes'],
    ['', 'await fetch(args.url, { ...args.init });', 'writes'],
    [PG, `(await pool.query('select count(*) from t where id = $1', [1])).rows.map((row) => row);`, 'reads'],
    [PG, `await pool.query('select nextval(1)');`, 'writes'],
    [PG, `await pool.query('select 1; drop table t');`, 'writes'],
    [PG, 'await pool.query(`select ${args.what}`);', 'writes'],
    [
      `import postgres from 'postgres'; const sql = postgres();`,
      'await sql`select * from t where id = ${1}`;',
      'reads',
    ],
    [
      `import Db from 'better-sqlite3'; const add = new Db().prepare('insert into t');`,
      `add.get('select 1');`,
      'writes',
    ],
    [`import knex from 'knex'; const db = knex({});`, `const query = db('t').where({}).del();`, 'writes'],
  ])('%s %s: %s', async (declarations, body, outside) => {
    const { summary } = await summarise(declarations, body);
    expect([summary.outside, summary.unknowns]).toEqual([outside, []]);
  });
});

describe('a call with no row', () => {
  const ACME = `import { acme } from 'acme'; ${STATE}`;

  test('is an unknown that may keep what it is given', async () => {
    const { summary } = await summarise(ACME, 'await acme.getUser(state);');
    expect(summary.unknowns.map(({ reason }) => reason)).toEqual(['no-row']);
    expect([summary.outside, placesOf(summary.keeps)]).toEqual(['writes', ['acme', 'state']]);
  });

  test.each([
    ['// mcp-stateless: reads\nconst user = await acme.getUser();', 'reads', 0],
    ['return [/* mcp-stateless: pure */ acme.format(1)];', 'none', 0],
    ['// mcp-stateless: reads -- a GET request\nawait acme.getUser();', 'reads', 0],
    ['// mcp-stateless: reads\nawait acme.getUser(acme.nextId());', 'writes', 1],
    ['// mcp-stateless: harmless\nawait acme.getUser();', 'writes', 1],
    ['String(1); // mcp-stateless: reads\nawait acme.drop();', 'writes', 1],
    ['// mcp-stateless: reads\nif (args) { await acme.drop(); }', 'writes', 1],
  ])('takes its row from a comment: %s', async (body, outside, unknowns) => {
    const { summary } = await summarise(ACME, body);
    expect([summary.outside, summary.unknowns.length]).toEqual([outside, unknowns]);
  });
});

test('reads are the variables from outside', async () => {
  const { summary } = await summarise(`${STATE} let limit = 3; const over = (n) => n > limit;`, 'over(state.count);');
  expect(summary.reads.map(({ node }) => node.getText()).sort()).toEqual(['limit', 'over', 'state.count']);
});

test('a summary of what runs now leaves out callbacks for later', async () => {
  const body = 'setTimeout(() => later++, 1); [1].forEach(() => now++); const unused = () => never++;';
  const { effects, tool } = await summarise('let now, later, never;', body);
  expect(placesOf(effects.summaryOf(tool, 'now').writes)).toEqual(['now']);
  expect(placesOf(effects.summaryOf(tool).writes)).toEqual(['later', 'never', 'now']);
});

test.each([
  ['console.error(1);', true],
  ['note(1);', true],
  ['logMeal(1);', false],
  ['logger.info(1);', false],
])('%s only logs: %s', async (body, expected) => {
  const declarations = `import { logger } from 'acme'; const meals = [];
    function note(text) { console.error(new Date().toISOString(), text); }
    function logMeal(dish) { console.error(dish); meals.push(dish); }`;
  const { effects, tool } = await summarise(declarations, body);
  expect(effects.onlyLogs(tool.body.statements[0])).toBe(expected);
});
