import { statSync, chmodSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import picocolors from 'picocolors';
import { expect, test } from 'vitest';
import { apply } from '../../src/plan/apply.js';
import { formatDiff } from '../../src/report/diff.js';
import { paintPatch } from '../../src/report/paint-patch.js';
import { makeProject } from '../helpers/project.js';
import { commitAll, git, planOf, treeOf } from './run.js';

const side = (files, name, prefix = '') =>
  Object.fromEntries(files.filter((file) => file[name] !== undefined).map((file) => [prefix + file.path, file[name]]));

async function expectBothWaysGiveAfter(files) {
  const patched = commitAll(makeProject(side(files, 'before')));
  git(patched, ['apply'], formatDiff(planOf({ files })));
  expect(treeOf(patched)).toEqual(side(files, 'after'));

  const root = makeProject(side(files, 'before'));
  await apply(planOf({ root, files }));
  expect(treeOf(root)).toEqual(side(files, 'after'));
}

test('git apply and apply() give the same bytes for files as people save them', () =>
  expectBothWaysGiveAfter([
    { path: 'bom.ts', before: '\uFEFFa\nb\n', after: '\uFEFFA\nb\n' },
    { path: 'crlf.ts', before: 'a\r\nb\r\n', after: 'a\r\nB\r\nc\r\n' },
    { path: 'mixed.ts', before: 'a\r\nb\nc\r\n', after: 'a\r\nB\nc\r\n' },
    { path: 'unended.ts', before: 'a\nb', after: 'a\nB' },
    { path: 'my server/café ☕.ts', before: 'a\n', after: 'é\n' },
    { path: 'with space.ts', before: '-- a\n', after: '++ b\n' },
    { path: 'new folder/deep/new file.ts', before: undefined, after: 'new\n' },
    { path: 'empty.ts', before: undefined, after: '' },
    { path: 'gone é.ts', before: 'old\n', after: undefined },
  ]));

test('they agree on any mix of lines and line ends', () => {
  const piece = fc.constantFrom('a', 'b', ' ', '\t', '\n', '\n', '\r\n', '\r', '\\', '-', '+', '@@', 'é', '\u2028');
  const text = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
  const pairs = fc.sample(fc.record({ before: text, after: text }), { seed: 7, numRuns: 100 });
  return expectBothWaysGiveAfter(pairs.map((pair, index) => ({ path: `${index}.ts`, ...pair })));
});

test('a project in a subfolder is patched from the top or from inside, and keeps its modes', () => {
  const files = [{ path: 'a.ts', before: 'a\n', after: 'b\n' }];
  for (const from of ['.', 'packages/one']) {
    const repository = makeProject(side(files, 'before', 'packages/one/'));
    chmodSync(join(repository, 'packages/one/a.ts'), 0o755);
    git(join(commitAll(repository), from), ['apply'], formatDiff(planOf({ files, diffPrefix: 'packages/one/' })));
    expect(treeOf(repository)).toEqual({ 'packages/one/a.ts': 'b\n' });
    expect(statSync(join(repository, 'packages/one/a.ts')).mode & 0o100).toBe(0o100);
  }
});

test('on a terminal, escape sequences in the source are shown and not obeyed', () => {
  const patch = formatDiff(planOf({ files: [{ path: 'a.ts', before: 'a\r\n', after: '\u001b[2Jb\r\n' }] }));
  expect(paintPatch(patch, picocolors.createColors(true))).toContain('\u001b[32m+\\u001b[2Jb\u001b[39m\n');
});
