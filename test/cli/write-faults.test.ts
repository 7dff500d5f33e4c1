// The real program, with a fault striking at a chosen step of its write.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, makeProject, writeFiles } from '../helpers/project.js';
import { BIN, ENV, cli, treeOf } from './run.js';

const importing = (from) =>
  `import { McpServer } from '${from}';\nexport const server = new McpServer({ name: 'a', version: '1' });\n`;
const threeFiles = (text) => ({ 'a.js': text, 'b.js': text, 'c.js': text });
const BEFORE = threeFiles(importing('@modelcontextprotocol/sdk/server/mcp.js'));
const AFTER = threeFiles(importing('@modelcontextprotocol/server'));
const WRITE = [BIN, '--write', '--only', 'sdk-v2'];

function writeWith(fault) {
  const project = makeProject(BEFORE);
  const args = ['--require', join(ROOT, 'fixtures/cli/fault.cjs'), ...WRITE];
  return {
    project,
    ...spawnSync(process.execPath, args, { cwd: project, env: { ...ENV, FAULT: fault }, encoding: 'utf8' }),
  };
}

test.each([
  ['open 3 ENOSPC', 2, 'Could not write c.js: ENOSPC'],
  ['rename 3 EIO', 2, 'Could not write c.js: EIO'],
  ['open 2 SIGINT', 130, 'Interrupted'],
  ['rename 2 SIGTERM', 143, 'Interrupted'],
])('%s leaves the tree as it was', (fault, code, cause) => {
  const { project, status, stderr } = writeWith(fault);
  expect(stderr).toContain(cause);
  expect(stderr).toContain('No file was changed');
  expect(status).toBe(code);
  expect(treeOf(project)).toEqual(BEFORE);
});

test('a write that the system cuts short leaves nothing behind', () => {
  const files = { ...BEFORE, 'c.js': `${BEFORE['c.js']}${'// filler\n'.repeat(500)}` };
  const project = makeProject(files);
  const limited = ['-c', 'ulimit -f 1; exec "$@"', 'sh', process.execPath, ...WRITE];
  const { status, stderr } = spawnSync('sh', limited, { cwd: project, encoding: 'utf8' });
  expect(stderr).toContain('EFBIG');
  expect(status).toBe(2);
  expect(treeOf(project)).toEqual(files);
});

test('after a hard kill, the next run says what happened and can finish or undo it', () => {
  const { project, signal } = writeWith('rename 2 SIGKILL');
  expect(signal).toBe('SIGKILL');
  const killed = treeOf(project);
  expect(killed).toMatchObject({ ...BEFORE, 'a.js': AFTER['a.js'] });

  const next = cli(project);
  expect(next.status).toBe(2);
  expect(next.stderr).toMatch(/interrupted[^]*\n {2}written +a\.js\n {2}not written +b\.js[^]*recover --finish/);

  for (const [flag, expected] of Object.entries({ '--finish': AFTER, '--undo': BEFORE })) {
    const copy = makeProject(killed);
    expect(cli(copy, 'recover', flag).status).toBe(0);
    expect(treeOf(copy)).toEqual(expected);
  }

  writeFiles(project, { 'a.js': 'mine();\n' });
  expect(cli(project, 'recover', '--undo').stderr).toContain('Edited since the write was interrupted: a.js');
  expect(treeOf(project)['a.js']).toBe('mine();\n');
});

test('a kill while the journal itself was being written is cleared away', () => {
  const project = makeProject({ ...BEFORE, '.mcp-stateless-journal.json': '{"version":1,"fil' });
  expect(cli(project, 'recover', '--finish').stderr).toContain('no file was changed');
  expect(treeOf(project)).toEqual(BEFORE);
});

test('undoing removes the files and folders that the write created', () => {
  const journal = { version: 1, files: [{ path: 'new/deep/d.js', after: 'd\n' }], folders: ['new/deep', 'new'] };
  const project = makeProject({ 'new/deep/d.js': 'd\n', '.mcp-stateless-journal.json': JSON.stringify(journal) });
  expect(cli(project, 'recover', '--undo').status).toBe(0);
  expect(readdirSync(project)).toEqual([]);
});
