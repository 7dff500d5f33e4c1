// These install from the registry, with the real package managers.
import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newProblems } from '../../src/try/problems.js';
import { ROOT, makeProject } from '../helpers/project.js';
import { freePort } from '../helpers/servers.js';
import { BIN, ENV, SERVER, cli, commitAll, git, treeOf } from './run.js';

const env = {
  ...ENV,
  PATH: join(ROOT, 'node_modules/.bin') + delimiter + process.env.PATH,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

const check = (name, body) => `import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
test('${name}', () => ${body});
`;
const GREEN = check('it is a clock', `assert.match(readFileSync('server.js', 'utf8'), /clock/)`);
const BREAKS = check('it is on SDK 1', `assert.match(readFileSync('package.json', 'utf8'), /protocol.sdk/)`);
const RED = check('it was never right', 'assert.fail()');

function project(manager, files, scripts = {}) {
  const manifest = {
    type: 'module',
    scripts: { build: 'node --check server.js', test: 'node --test', ...scripts },
    dependencies: { '@modelcontextprotocol/sdk': '^1.25.0' },
  };
  const lockfile = manager === 'pnpm' ? { 'pnpm-lock.yaml': '' } : {};
  return commitAll(
    makeProject({ 'package.json': JSON.stringify(manifest, null, 2), 'server.js': SERVER, ...lockfile, ...files }),
  );
}

function attempt(cwd, args, more = {}) {
  const before = treeOf(cwd);
  const result = spawnSync(process.execPath, [BIN, 'try', ...args], {
    cwd,
    env: { ...env, ...more },
    encoding: 'utf8',
  });
  expect(treeOf(cwd)).toEqual(before);
  expect(String(git(cwd, ['status', '--porcelain', '--ignored']))).toBe('');
  return result;
}

describe.each(['npm', 'pnpm'])('with %s', { timeout: 300_000 }, (manager) => {
  test('a project that stays green passes, and its server is compared', () => {
    const { status, stdout, stderr } = attempt(project(manager, { 'a.test.js': GREEN }), [
      '--timeout',
      '60',
      '--',
      'node',
      'server.js',
    ]);
    expect(stderr).toContain("This runs the project's own code");
    expect(stderr).toContain(`after: ${manager} run test`);
    expect(stdout).toMatch(new RegExp(`${manager} run build +passes\\n.*run test +passes\\n +node server.js +passes`));
    expect(status).toBe(0);
  });

  test('a test that breaks is listed, and one that was red is not', () => {
    const { status, stdout } = attempt(project(manager, { 'a.test.js': BREAKS, 'b.test.js': RED }), [
      '--format',
      'json',
    ]);
    const { trial, findings } = JSON.parse(stdout);
    const failures = trial.steps.flatMap(({ newFailures }) => newFailures);
    expect(failures[0]).toMatchObject({ text: expect.stringContaining('it is on SDK 1'), file: 'a.test.js', line: 4 });
    expect(JSON.stringify(failures)).not.toContain('never right');
    expect(findings[0]).toMatchObject({ rule: 'new-failure', file: 'a.test.js' });
    expect(status).toBe(1);
  });

  test('a project that was red before has no new failure', () => {
    const { status, stdout } = attempt(project(manager, { 'a.test.js': RED }), []);
    expect(stdout).toMatch(/run test +failed before too/);
    expect(status).toBe(0);
  });
});

test(
  'an error is tied to the change that wrote its line, and an HTTP server is started',
  { timeout: 300_000 },
  async () => {
    const port = await freePort();
    const server = `import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

createServer(async (req, res) => {
  const server = new McpServer({ name: 'clock', version: '1.0.0' });
  server.tool('now', async () => ({ content: [] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res);
}).listen(process.env.PORT, '127.0.0.1');
`;
    const lint = `import { readFileSync } from 'node:fs';
const line = readFileSync('server.js', 'utf8').split('\\n').findIndex((each) => each.includes('registerTool')) + 1;
if (line) console.log('server.js:' + line + ':1: no registerTool');
process.exit(line && 1);
`;
    const cwd = project('npm', { 'server.js': server, 'lint.js': lint }, { lint: 'node lint.js' });
    const args = ['--url', `http://127.0.0.1:${port}/mcp`, '--timeout', '60', '--', 'node', 'server.js'];
    const { status, stdout } = attempt(cwd, args, { PORT: String(port) });
    expect(stdout).toMatch(/server\.js:\d+:1: no registerTool\n +This line is from sdk-v2\./);
    expect(stdout).toMatch(/node server.js +passes/);
    expect(status).toBe(1);
  },
);

test('a project that does not install is bad input', () => {
  const { status, stderr } = attempt(project('npm', {}, { preinstall: 'exit 3' }), []);
  expect(stderr).toContain('does not install as it is');
  expect(status).toBe(2);
});

test('a changed package that no workspace covers is installed too', () => {
  const inner = { scripts: { preinstall: 'exit 3' }, dependencies: { '@modelcontextprotocol/sdk': '^1.25.0' } };
  const cwd = commitAll(
    makeProject({ 'package.json': '{}', 'tool/package.json': JSON.stringify(inner), 'tool/server.mjs': SERVER }),
  );
  expect(attempt(cwd, []).stderr).toMatch(/before: npm install in tool[^]*does not install as it is/);
  expect(cli(cwd, '--write').stderr).toContain('(cd tool && npm install)');
});

describe('new problems', () => {
  const root = makeProject({ 'src/a.ts': '', 'src/b.ts': '' });
  const between = (before, after) =>
    newProblems({ passed: false, output: before }, { passed: false, output: after }, { bases: [root], root });

  test.each([
    [
      'tsc',
      'src/a.ts(3,1): error TS2322: No.',
      'src/a.ts(5,1): error TS2322: No.\nsrc/b.ts(7,2): error TS2322: No.',
      7,
    ],
    [
      'ESLint',
      `${root}/src/a.ts\n  1:1  error  Bad  rule\n\n✖ 1 problem`,
      `${root}/src/a.ts\n  2:1  error  Bad  rule\n  3:1  warning  Meh  rule\n\n${root}/src/b.ts\n  7:1  error  Bad  rule\n\n✖ 3 problems`,
      7,
    ],
    [
      'Prettier',
      '[warn] src/a.ts\n[warn] Code style issues found in 1 file.',
      '[warn] src/a.ts\n[warn] src/b.ts\n[warn] Code style issues found in 2 files.',
      undefined,
    ],
    ['Biome', 'src/a.ts format ━━━━', 'src/a.ts format ━━━━\nsrc/b.ts:7:3 lint/style/useConst  FIXABLE  ━━━━', 7],
    [
      'oxlint',
      '  x eslint(no-var): No.\n   ,-[src/a.ts:1:1]',
      '  x eslint(no-var): No.\n   ,-[src/a.ts:2:1]\n  x eslint(no-var): No.\n   ,-[src/b.ts:7:1]',
      7,
    ],
    ['Vitest', ' FAIL  src/a.ts > case 1\n ❯ src/a.ts:1:1', ' FAIL  src/a.ts > case 2\n ❯ src/b.ts:7:1', 7],
    ['Jest', '  ● adds (5 ms)', '  ● adds (9 ms)\n  ● takes away\n    at add (src/b.ts:7:9)', 7],
    [
      'an unknown tool',
      'Error 81ac9f02: src/a.ts is odd',
      'Error 0b7d33e1: src/a.ts is odd\nError 1: src/b.ts:7 is odd',
      7,
    ],
  ])('from %s', (_tool, before, after, line) => {
    expect(between(before, after).map((each) => [each.file, each.line])).toEqual([['src/b.ts', line]]);
    expect(between(after, after)).toEqual([]);
  });
});
