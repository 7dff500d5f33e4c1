// The packed package, outside the checkout, with only the dependencies that it declares.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, readFiles, writeFiles } from '../helpers/project.js';
import { serverProject, treeOf } from './run.js';

const home = mkdtempSync(join(tmpdir(), 'mcp-stateless-packed-'));
const installed = join(home, 'node_modules/mcp-stateless-codemod');
const node = (...args) => execFileSync(process.execPath, args, { cwd: home, encoding: 'utf8', stdio: 'pipe' });

beforeAll(() => {
  // A copy without scripts is packed, since `prepare` would rebuild dist under the other tests.
  const manifest = { ...JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')), scripts: {} };
  const copy = join(home, 'copy');
  for (const name of ['bin', 'dist', 'docs', 'src', 'transforms'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  writeFiles(copy, { 'package.json': JSON.stringify(manifest) });
  const tarball = execFileSync('npm', ['pack', '--silent', '--offline'], { cwd: copy, encoding: 'utf8' }).trim();
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', join(copy, tarball), '-C', installed, '--strip-components=1']);
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(home, 'node_modules', name)), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), join(home, 'node_modules', name));
  }
});
afterAll(() => rmSync(home, { recursive: true, force: true }));

test('holds only what it needs to run', () => {
  const needed = /^(package\.json$|bin\/|dist\/|docs\/.*\.md$)/;
  expect(Object.keys(readFiles(installed)).filter((path) => !needed.test(path))).toEqual([]);
});

test('its program migrates a server', () => {
  const project = serverProject();
  node(join(installed, 'bin/mcp-stateless.js'), project, '--write', '-o', join(project, 'report.html'));
  expect(treeOf(project)['server.js']).toContain('registerTool');
  expect(treeOf(project)['report.html']).toContain('<h1>Ready');
});

test('its library is small, typed and silent', () => {
  const project = serverProject();
  const use = `import * as library from 'mcp-stateless-codemod';
    const planned = await library.plan({ paths: [${JSON.stringify(project)}], only: ['sdk-v2'] });
    await library.apply(planned, { allowDirty: true });
    // @ts-expect-error
    const refusal = await library.plan({ paths: ['nowhere'], misspelt: true }).catch((error) => error);
    console.log(Object.keys(library).join(' '), refusal instanceof library.InputError);`;
  writeFiles(home, { 'use.mjs': use, 'use.mts': use });
  expect(node('use.mjs')).toBe(
    'InputError apply formatDiff formatHtml formatJson formatMarkdown formatSarif plan true\n',
  );
  expect(treeOf(project)['server.js']).toContain('registerTool');
  node(
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    'use.mts',
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--skipDefaultLibCheck',
  );
});
