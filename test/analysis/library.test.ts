import * as crypto from 'node:crypto';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { METHODS } from '../../src/analysis/library/built-ins.js';
import { LIBRARIES, Table, builtInRow } from '../../src/analysis/library/library.js';
import { WORST, joinRows, parseRow } from '../../src/analysis/library/row.js';

const table = new Table();

describe('the words of a row', () => {
  test('are read into its fields', () => {
    expect(parseRow('lazy writes appends(this) keeps(0, rest) calls(later) returns(same,this)')).toMatchObject({
      outside: 'writes',
      isLazy: true,
      how: 'appends',
      changes: ['this'],
      keeps: [0, 'rest'],
      callbacks: 'later',
      returns: 'same',
      from: ['this'],
    });
  });

  test.each(['', 'read', 'reads,', 'changes', 'changes(self)', 'calls(soon)', 'returns(nothing)', 'pure(0)'])(
    '"%s" is no row',
    (text) => expect(parseRow(text)).toBeUndefined(),
  );

  test('are valid in every row of the table', () => {
    const rows = [...METHODS, ...LIBRARIES.flatMap((library) => library.rows)];
    expect(rows.filter(([words]) => !parseRow(words))).toEqual([]);
  });

  test('two rows join to one that covers both', () => {
    const joined = joinRows(parseRow('reads returns(item,this)'), parseRow('removes(this) returns(same,0)'));
    expect(joined).toMatchObject({ outside: 'reads', changes: ['this'], returns: 'any', from: ['this', 0] });
    expect(joinRows(parseRow('pure'), WORST)).toMatchObject({ outside: 'writes', changes: ['all'], callbacks: 'now' });
  });
});

describe('the table', () => {
  test.each([
    ['fs/promises', 'readFile', 'reads'],
    ['fs', 'promises.appendFile', 'writes'],
    ['crypto', 'randomUUID', 'fresh'],
    ['global', 'globalThis.Math.random', 'fresh'],
    ['global', 'Math.max', 'none'],
    ['global', 'window.console.log', 'logs'],
    ['global', 'console[]', 'logs'],
    ['process', 'stderr.write', 'logs'],
    ['process', 'stdout.write', 'writes'],
    ['pino', '().child().info', 'logs'],
    ['zod/v4', 'z.string().optional', 'none'],
    ['axios', 'create().get', 'reads'],
    ['knex', '()().where().del', 'writes'],
    ['@prisma/client', 'PrismaClient().user.findMany', 'reads'],
    ['@supabase/supabase-js', 'createClient().from().delete().eq', 'writes'],
    ['@octokit/rest', 'Octokit().rest.issues.listForRepo', 'reads'],
    ['@octokit/rest', 'Octokit().rest.issues.create', 'writes'],
  ])('%s %s: %s', (module, path, outside) => expect(table.rowOf(module, path)).toMatchObject({ outside }));

  test.each([
    ['acme', 'getUser'],
    ['acme', 'logger.info'],
    ['acme', 'connect().find'],
    ['fs', 'createWriteStream'],
    ['util', 'promisify()'],
    ['global', 'eval'],
    ['pg', 'Pool().connect'],
  ])('%s %s has no row, whatever its name says', (module, path) => expect(table.rowOf(module, path)).toBeUndefined());

  test('a path that goes on into plain data is left to the built-in methods', () => {
    expect(table.rowOf('pg', 'Pool().query().rows.map')).toBe('built-in');
    expect(table.rowOf('global', 'fetch().json().items[].name.trim')).toBe('built-in');
  });

  test('each method that changes an array, a map, a set or a date says so', () => {
    const samples = [() => [3, 1, 2], () => new Map([[0, 2]]), () => new Set([0]), () => new Date(5)];
    const show = (value) => JSON.stringify(value instanceof Date ? value : [...value]);
    const checked = samples.flatMap((make) =>
      Object.getOwnPropertyNames(Object.getPrototypeOf(make()))
        .filter((name) => builtInRow(name))
        .map((name) => {
          const isChanged = [[], [0, 1], [7], [() => -1]].some((args) => {
            const sample = make();
            try {
              sample[name](...args);
            } catch {}
            return show(sample) !== show(make());
          });
          return { name, isChanged, says: builtInRow(name).changes.length > 0 };
        }),
    );
    expect(checked.length).toBeGreaterThan(80);
    expect(checked.filter(({ isChanged, says }) => isChanged !== says)).toEqual([]);
  });

  test('no function of fs or crypto that writes or is random passes for less', () => {
    const outsideOf = (module, name) => table.rowOf(module, name)?.outside ?? 'writes';
    const writing = Object.keys(fs).filter((name) => /^(?:write|append|mk|rm|un|rename|copy|ch|trunc)/.test(name));
    expect(writing.filter((name) => outsideOf('fs', name) !== 'writes')).toEqual([]);
    const random = Object.keys(crypto).filter((name) => /random|^generate/i.test(name));
    expect(random.filter((name) => !/fresh|writes/.test(outsideOf('crypto', name)))).toEqual([]);
  });
});
