import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, makeProject } from '../helpers/project.js';
import { SERVER, cli, serverProject, treeOf } from './run.js';

const RENAME = join(ROOT, 'fixtures/cli/rename-old.cjs');

function jscodeshift(cwd, ...args) {
  const words = [join(ROOT, 'node_modules/jscodeshift/bin/jscodeshift.js'), '-t', join(ROOT, 'dist/jscodeshift.cjs')];
  const env = { ...process.env, BABEL_DISABLE_CACHE: '1' };
  return spawnSync(process.execPath, [...words, '--cpus=1', '--fail-on-error', ...args], {
    cwd,
    env,
    encoding: 'utf8',
  });
}

describe('jscodeshift -t', () => {
  test('rewrites a server in one file, and reports what its manifest needs', () => {
    const project = serverProject();
    const before = treeOf(project);
    jscodeshift(project, 'server.js', '--dry');
    expect(treeOf(project)).toEqual(before);
    const { status, stdout } = jscodeshift(project, 'server.js');
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /edit package.json by hand: add @modelcontextprotocol\/server@.*remove @modelcontextprotocol\/sdk/,
    );
    expect(treeOf(project)).toMatchObject({ ...before, 'server.js': expect.stringContaining("registerTool('now'") });
    expect(spawnSync(process.execPath, ['server.js'], { cwd: project, input: '' }).status).toBe(0);
  });

  test('reports a change that spans files, and leaves them alone', () => {
    const project = serverProject({ 'second.js': SERVER });
    const before = treeOf(project);
    const { stdout } = jscodeshift(project, '.');
    expect(stdout).toMatch(/second\.js not applied, since it takes other files too .*: sdk-v2/);
    expect(treeOf(project)).toEqual(before);
  });
});

describe('--transform', () => {
  test("a TypeScript transform sees the migrated text, and its edits join the plan's diff", () => {
    const transforms = makeProject({
      'house-style.ts': `import type { API, FileInfo } from 'jscodeshift';
        export const parser = 'tsx';
        export default async function transform(file: FileInfo, { j, report }: API) {
          console.log('looking');
          const root = j(file.source);
          const calls = root.find(j.CallExpression, { callee: { property: { name: 'registerTool' } } });
          if (calls.size() === 0) return null;
          report('renamed a tool');
          calls.forEach(({ node }) => (node.arguments[0] = j.stringLiteral('acme_now')));
          return root.toSource({ quote: 'single' });
        }`,
    });
    const { stdout, stderr } = cli(serverProject(), '--transform', join(transforms, 'house-style.ts'), '-f', 'json');
    const { changes, diff } = JSON.parse(stdout);
    expect(changes.at(-1).id).toBe('house-style:server.js');
    expect(diff).toContain("registerTool('acme_now'");
    expect(stderr).toContain('looking\nserver.js: renamed a tool\n');
  });

  test('files keep their BOM and line ends, and its changes can be skipped', () => {
    const files = {
      'a.ts': '\uFEFFconst n: number = old();\r\nkeep();\r\nold()',
      'b.jsx.js': 'keep(<a />);\r\nkeep();\nold();\r\n',
      'untouched.js': 'keep();\r\n',
      'skipped.js': 'old();\n',
    };
    const project = makeProject(files);
    expect(cli(project, '--transform', RENAME, '--skip', 'rename-old:skip*', '--write').status).toBe(0);
    const renamed = (path) => files[path].replaceAll('old', 'fresh');
    expect(treeOf(project)).toEqual({ ...files, 'a.ts': renamed('a.ts'), 'b.jsx.js': renamed('b.jsx.js') });
  });

  test.each([
    ['module.exports = {};', 'does not export a function'],
    ['export default () => { throw new Error("oops"); };', 'failed on a.js: oops'],
  ])('a faulty transform exits 2: %s', (text, cause) => {
    const file = join(makeProject({ 'faulty.js': text }), 'faulty.js');
    const run = cli(makeProject({ 'a.js': 'old();\n' }), '--transform', file);
    expect(run).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  });
});
