import { chmodSync, existsSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apply } from '../../src/plan/apply.js';
import { recoverWrite } from '../../src/workspace/write-recovery.js';
import { readFiles, makeProject, writeFiles } from '../helpers/project.js';
import { commitAll, git, planOf, treeOf } from './run.js';

const BEFORE = { 'a.ts': 'a\n', 'my src/é.ts': 'b\n' };
const AFTER = { 'a.ts': 'A\n', 'my src/é.ts': 'B\n', 'new/c.ts': 'C\n' };
const files = Object.entries(AFTER).map(([path, after]) => ({ path, before: BEFORE[path], after }));

async function expectRefusal(root, cause) {
  const before = treeOf(root);
  await expect(apply(planOf({ root, files }))).rejects.toThrow(cause);
  expect(treeOf(root)).toEqual(before);
}

test('keeps modes, also of a read-only file', async () => {
  const root = makeProject(BEFORE);
  chmodSync(join(root, 'a.ts'), 0o775);
  chmodSync(join(root, 'my src/é.ts'), 0o444);
  await apply(planOf({ root, files }));
  expect(treeOf(root)).toEqual(AFTER);
  expect(Object.keys(BEFORE).map((path) => statSync(join(root, path)).mode & 0o777)).toEqual([0o775, 0o444]);
});

test('outside git each write can be undone, the last one first, unless a file was edited since', async () => {
  const root = makeProject(BEFORE);
  await apply(planOf({ root, files }));
  await apply(planOf({ root, files: [{ path: 'a.ts', before: 'A\n', after: 'AA\n' }] }));
  await recoverWrite(root, 'before');
  expect(treeOf(root)).toEqual(AFTER);
  writeFiles(root, { 'a.ts': 'mine\n' });
  await expect(recoverWrite(root, 'before')).rejects.toThrow('Edited since the write: a.ts');
  writeFiles(root, AFTER);
  await recoverWrite(root, 'before');
  expect(readFiles(root)).toEqual(BEFORE);
});

test('in git a write leaves no file of its own', async () => {
  const root = commitAll(makeProject(BEFORE));
  await apply(planOf({ root, files }));
  expect(Object.keys(readFiles(root)).filter((path) => path.startsWith('.mcp'))).toEqual([]);
});

test('refuses a file that changed since it was read, or that has appeared', async () => {
  await expectRefusal(makeProject({ ...BEFORE, 'my src/é.ts': 'mine\n' }), 'my src/é.ts changed since it was read');
  await expectRefusal(makeProject({ ...BEFORE, 'new/c.ts': 'mine\n' }), 'new/c.ts exists already');
});

test('says so when a file stands where a folder is needed', () =>
  expectRefusal(makeProject({ ...BEFORE, new: 'a file\n' }), 'new/c.ts needs a folder where there is a file'));

test.each(['modified', 'staged', 'untracked'])('refuses %s work, unless that is allowed', async (kind) => {
  const root = commitAll(makeProject({ 'a.ts': 'a\n', ...(kind !== 'untracked' && { 'my src/é.ts': 'old\n' }) }));
  writeFiles(root, BEFORE);
  if (kind === 'staged') git(root, ['add', '-A']);
  await expectRefusal(root, /uncommitted work:\n {2}my src\/é\.ts\nNo file/);
  await apply(planOf({ root, files }), { allowDirty: true });
  expect(treeOf(root)).toEqual(AFTER);
});

test('uncommitted work in other files is no obstacle', async () => {
  const root = commitAll(makeProject(BEFORE));
  writeFiles(root, { 'other.ts': 'mine\n' });
  await apply(planOf({ root, files }));
  expect(treeOf(root)).toEqual({ ...AFTER, 'other.ts': 'mine\n' });
});

test('a link inside the project stays a link', async () => {
  const root = makeProject({ 'real.ts': 'a\n', 'my src/é.ts': 'b\n' });
  symlinkSync('real.ts', join(root, 'a.ts'));
  await apply(planOf({ root, files }));
  expect(lstatSync(join(root, 'a.ts')).isSymbolicLink()).toBe(true);
  expect(treeOf(root)['real.ts']).toBe('A\n');
});

test('nothing is written outside the project', async () => {
  const outside = makeProject();
  const root = makeProject(BEFORE);
  symlinkSync(outside, join(root, 'new'));
  await expectRefusal(root, 'new/c.ts leads outside the project');
  expect(treeOf(outside)).toEqual({});

  await expect(apply(planOf({ root, files: [{ path: '../x.ts', after: '' }] }))).rejects.toThrow('outside');
  expect(existsSync(join(root, '../x.ts'))).toBe(false);
});

test('refuses a link that loops', async () => {
  const root = makeProject(BEFORE);
  symlinkSync('new', join(root, 'new'));
  await expect(apply(planOf({ root, files }))).rejects.toThrow('new/c.ts goes through a broken link');
});
