import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CATALOG } from '../../transforms/catalog.js';
import { ROOT, makeProject, readFiles } from '../helpers/project.js';
import { BIN, ENV, SERVER, cli, commitAll, git, serverProject, treeOf } from './run.js';

test('a dry run prints the patch that --write applies, and check tells the two states apart', () => {
  const [patched, written] = [0, 1].map(() => commitAll(serverProject({ 'pnpm-lock.yaml': '' })));
  const before = treeOf(patched);
  const dry = spawnSync(process.execPath, [BIN], { cwd: patched, env: { ...ENV, FORCE_COLOR: '1' }, encoding: 'utf8' });
  expect(dry.status).toBe(0);
  expect(treeOf(patched)).toEqual(before);
  expect(dry.stderr).toContain('  mcp-stateless --write\n');
  expect(cli(written, 'check')).toMatchObject({ status: 1, stdout: '' });

  git(patched, ['apply'], dry.stdout);
  const write = cli(written, '--write');
  expect(write).toMatchObject({ status: 0, stdout: '' });
  expect(write.stderr).toMatch(/pnpm install\n +pnpm run build\n +mcp-stateless verify .*-- node server.js\n/);
  expect(treeOf(written)).toEqual(treeOf(patched));
  expect(treeOf(written)['server.js']).toContain('registerTool');
  expect(cli(written, 'check', '--format', 'diff')).toMatchObject({ status: 0, stdout: '' });
});

test('one step of several points to the rest, and not to accepting its blockers', () => {
  const asking = SERVER.replace('async () => (', 'async () => (await server.server.listRoots(), ');
  const { stderr } = cli(serverProject({ 'server.js': asking }), '--only', 'sdk-v2');
  expect(stderr).toMatch(/the rest is:\n {2}mcp-stateless\n\nblocker .*unconverted-ask/);
  expect(stderr).not.toContain('mcp-stateless-ignore');
});

test('a blocker fails check and not a dry run', () => {
  const project = serverProject({ 'server.js': `${SERVER}const = ;\n` });
  const run = cli(project, '--output', 'out/report.json');
  expect(run).toMatchObject({ status: 0, stdout: '' });
  const report = JSON.parse(readFileSync(join(project, 'out/report.json'), 'utf8'));
  expect(report).toMatchObject({ changes: [], findings: [{ severity: 'blocker', file: 'server.js' }] });
  expect(cli(project, 'check').status).toBe(1);
  expect(cli(project, 'explain', report.findings[0].rule).stdout).toMatch(/^### `/);
});

test.each([
  [['nowhere'], 'nowhere'],
  [['--only', 'sdk-v2,mrt'], 'Did you mean "mrtr"?'],
  [['--legacy', 'maybe'], 'serve, reject'],
  [['--cache-ttl', '5s'], 'milliseconds'],
  [['--only', 'cache'], 'needs --cache-ttl'],
  [['--only', 'retire-2025'], 'needs --legacy reject'],
  [['--handle-name', 'cart id'], 'such as cart_id'],
  [['--output', 'server.js'], 'no name for a report'],
  [['--only', ''], 'It is empty'],
  [['--interactive'], 'needs a terminal'],
  [['--write', 'check'], 'Put the options after `check`'],
  [['explain', 'subscriptoins'], 'Did you mean "subscriptions"?'],
  [['recover', '--undo'], 'nothing to recover'],
])('%j exits 2 with the cause', (args, cause) => {
  const { status, stdout, stderr } = cli(serverProject(), ...args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain(cause);
});

test('a large report arrives whole through a slow pipe, and a reader may leave early', () => {
  const project = makeProject({
    'package.json': '{}',
    'a.js': 'old();\n'.repeat(200).replaceAll('()', `('${'x'.repeat(2000)}')`),
  });
  const piped = (reader) => {
    const words = [process.execPath, BIN, '-f', 'json', '--transform', join(ROOT, 'fixtures/cli/rename-old.cjs')];
    return spawnSync('bash', ['-c', `set -o pipefail; "$@" | ${reader}`, '-', ...words], {
      cwd: project,
      encoding: 'utf8',
    });
  };
  const slow = piped('{ dd bs=1 count=1 2>/dev/null; sleep 0.3; cat; }');
  expect(JSON.parse(slow.stdout).diff.length).toBeGreaterThan(800_000);
  expect(piped('head -c 1')).toMatchObject({ status: 0, stdout: '{' });
});

test('list names every transform, and explain prints a page', () => {
  const names = cli(ROOT, 'list').stdout.trimEnd().split('\n');
  expect(names.map((line) => line.split(' ')[0])).toEqual(CATALOG.map(({ name }) => name));
  const page = readFileSync(join(ROOT, 'docs/transforms/sdk-v2.md'), 'utf8');
  expect(cli(ROOT, 'explain', 'sdk-v2').stdout).toBe(page);
});

test('only planning loads the parser, and only --transform loads jscodeshift', () => {
  const dist = readFiles(join(ROOT, 'dist'));
  const parser = Object.keys(dist).find((name) => dist[name].includes('function createSourceFile('));
  const marks = { parser: `dist/${parser.replace('script', 'chunk')}`, jscodeshift: 'node_modules/jscodeshift/' };
  const loaded = (...args) => {
    const env = { ...ENV, NODE_DEBUG: 'module,esm' };
    const options = { cwd: serverProject(), env, encoding: 'utf8', maxBuffer: 2 ** 28 };
    const { stderr } = spawnSync(process.execPath, [BIN, ...args], options);
    return Object.keys(marks).filter((name) => stderr.includes(marks[name]));
  };
  expect([loaded('--help'), loaded('list'), loaded('explain', 'sdk-v2')]).toEqual([[], [], []]);
  expect(loaded()).toEqual(['parser']);
});
