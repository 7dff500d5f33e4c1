// Projects as people really keep them. Faults in the middle of a write are in cli/write-faults.test.ts.
import { spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { BIN, SERVER, cli, commitAll, git, serverProject, treeOf } from './cli/run.js';
import { FIXTURES, makeProject, migrate, readFiles, writeFiles } from './helpers/project.js';

const BOTH_ERAS = ['2025-11-25', '2026-07-28'];
const TOOLS = `export function addTools(server) {\n  server.tool('later', async () => ({ content: [] }));\n}\n`;
const FUNCTIONS = Array.from({ length: 40 }, (_, n) => `export function f${n}(a) { if (a) return; throw a + ${n}; }`);
const BUNDLE = transformSync(SERVER + FUNCTIONS.join(''), { minify: true }).code;

const importing = (specifier) =>
  `import { addTools } from '${specifier}';\n${SERVER.replace('await server', 'addTools(server);\nawait server')}`;
const mapTexts = (files, change) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, change(text, path)]));
const skippedIn = ({ findings }) =>
  findings
    .filter(({ rule }) => rule === 'skipped-file')
    .map(({ severity, file, message }) => [severity, file, message]);

async function migrated(files) {
  const project = makeProject(files);
  const { findings } = await migrate(project);
  return { findings, tree: treeOf(project) };
}

describe('the form of a file', async () => {
  const clean = readFiles(join(FIXTURES, 'examples/library-desk'));
  const expected = await migrated(clean);
  const own = (tree) => Object.fromEntries(Object.keys(clean).map((path) => [path, tree[path]]));

  test.each([
    ['a BOM', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['tabs', (text) => text.replace(/^(?: {2})+/gm, (spaces) => '\t'.repeat(spaces.length / 2))],
    ['no final newline', (text) => text.trimEnd()],
  ])('%s: the result is that of clean files, in the same form', async (_name, save) => {
    const { findings, tree } = await migrated(mapTexts(clean, save));
    expect(own(tree)).toEqual(mapTexts(own(expected.tree), save));
    expect(Object.keys(tree)).toEqual(Object.keys(expected.tree));
    expect(findings).toEqual(expected.findings);
  });

  test('mixed line ends: a line that stays keeps its own', async () => {
    const mixed = mapTexts(clean, (text) =>
      text.replace(/.*\n/g, (line) => (line.length % 3 ? line : line.replace('\n', '\r\n'))),
    );
    const { tree } = await migrated(mixed);
    expect(mapTexts(tree, (text) => text.replaceAll('\r\n', '\n'))).toEqual(expected.tree);
    for (const path of Object.keys(clean)) {
      const [before, after] = [mixed, tree].map((files) => files[path].split('\n'));
      const staying = before.filter(
        (line) => /\w{3}/.test(line) && after.some((each) => each.trimEnd() === line.trimEnd()),
      );
      expect(after).toEqual(expect.arrayContaining(staying));
    }
  });

  test('a BOM before a shebang', async () => {
    const project = serverProject({ 'server.js': `\uFEFF#!/usr/bin/env node\n${SERVER}` });
    expect((await migrate(project)).serves).toEqual(BOTH_ERAS);
    expect(treeOf(project)['server.js']).toMatch(/^\uFEFF#!\/usr\/bin\/env node\nimport /);
  });

  test('a tsconfig with a BOM, comments and trailing commas still gives its aliases and its output folder', async () => {
    const project = serverProject({
      'tsconfig.json': '\uFEFF// Ours\r\n{\r\n\t"extends": "./tsconfig.base", /* shared */\r\n}',
      'tsconfig.base.json': '{ "compilerOptions": { "outDir": ".\\\\made", "paths": { "@/*": ["lib/*",], }, }, }',
      'server.js': importing('@/tools.js'),
      'lib/tools.js': TOOLS,
      'made/server.js': SERVER,
    });
    const { files } = await plan({ cwd: project });
    expect(files.map(({ path }) => path).filter((path) => !path.startsWith('mcp-stateless/'))).toEqual([
      'lib/tools.js',
      'package.json',
      'server.js',
    ]);
  });

  test('a .jsx file is followed and migrated', async () => {
    const project = serverProject({
      'server.js': importing('./tools'),
      'tools.jsx': `${TOOLS}export const a = <b />;\n`,
    });
    await migrate(project);
    expect(treeOf(project)['tools.jsx']).toContain('registerTool');
  });
});

describe('faulty configuration', () => {
  test.each([
    ['package.json', '{ "name": ', 'package.json: not valid JSON'],
    ['package.json', '[]', 'must be a JSON object'],
    ['package.json', '{ "dependencies": { "zod": 4 } }', '"dependencies" must give'],
    ['package.json', Buffer.from('\uFEFF{}', 'utf16le'), 'package.json is not UTF-8'],
    ['tsconfig.json', '{\n  "compilerOptions": {\n', 'tsconfig.json:3: not valid JSON'],
  ])('%s of %j stops the run with the cause', (path, text, cause) =>
    expect(plan({ cwd: serverProject({ [path]: text }) })).rejects.toThrow(cause),
  );

  test('in a subfolder it matters only where there is MCP code', async () => {
    const project = serverProject({
      'template/package.json': '{{name}}',
      'template/tsconfig.json': '{{',
      'template/a.js': '',
    });
    expect((await plan({ cwd: project })).serves).toEqual(BOTH_ERAS);
    writeFiles(project, { 'template/a.js': SERVER });
    await expect(plan({ cwd: project })).rejects.toThrow('pass --ignore template');
    expect((await plan({ cwd: project, ignore: ['template'] })).serves).toEqual(BOTH_ERAS);
  });
});

describe.each([
  ['with git', commitAll],
  ['without git', (folder) => folder],
])('a folder %s', (_name, prepare) => {
  test('links that loop or lead nowhere are passed over, and a linked file is migrated once', async () => {
    const project = serverProject({ 'server.js': importing('./alias/tools.js'), 'lib/tools.js': TOOLS });
    const links = {
      alias: 'lib',
      'lib/up': '..',
      'a.js': 'b.js',
      'b.js': 'a.js',
      'c.js': 'gone.js',
      'd.js': 'server.js',
    };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(project, path));
    const result = await plan({ cwd: prepare(project) });
    expect(result.files.map(({ path }) => path).filter((path) => !path.startsWith('mcp-stateless/'))).toEqual([
      'lib/tools.js',
      'package.json',
      'server.js',
    ]);
    expect(result.serves).toEqual(BOTH_ERAS);
  });

  test('MCP code that is linked from outside is a blocker, and is not written', () => {
    const outside = makeProject({ 'tools.js': TOOLS });
    const project = serverProject({ 'server.js': importing('./tools.js') });
    symlinkSync(join(outside, 'tools.js'), join(project, 'tools.js'));
    expect(cli(prepare(project), '--write').stderr).toContain('is outside the project');
    expect(treeOf(outside)).toEqual({ 'tools.js': TOOLS });
    expect(lstatSync(join(project, 'tools.js')).isSymbolicLink()).toBe(true);
    expect(treeOf(project)['server.js']).toBe(importing('./tools.js'));
  });

  test('an ignored file is left alone, and is a blocker if the server imports it', async () => {
    const project = prepare(serverProject({ '.gitignore': 'private\n', 'private/tools.js': TOOLS }));
    expect(await plan({ cwd: project })).toMatchObject({ serves: BOTH_ERAS, findings: [] });
    writeFiles(project, { 'server.js': importing('./private/tools.js') });
    const blocked = await plan({ cwd: project });
    expect(skippedIn(blocked)).toEqual([['blocker', 'private/tools.js', expect.stringContaining('ignored by git')]]);
    expect(blocked.files).toEqual([]);
    expect((await plan({ cwd: project, paths: ['.', 'private'] })).serves).toEqual(BOTH_ERAS);
  });

  test('the .gitignore of the root holds in a folder that is named', async () => {
    const project = prepare(serverProject({ '.gitignore': 'src/made\n', 'src/a.js': SERVER, 'src/made/b.js': SERVER }));
    const changed = async (path) => (await plan({ cwd: project, paths: [path] })).files.map((file) => file.path);
    expect(await changed('src')).toContain('src/a.js');
    expect(await changed('src')).not.toContain('src/made/b.js');
    expect(await changed('src/made')).toContain('src/made/b.js');
  });

  test('--ignore keeps SDK 1 for the file, and does not split one program between the SDKs', async () => {
    const apart = await plan({ cwd: prepare(serverProject({ 'old.js': SERVER })), ignore: ['old.js'] });
    expect(apart.files.map(({ path }) => path)).not.toContain('old.js');
    expect(apart.files.find(({ path }) => path === 'package.json').after).toContain('@modelcontextprotocol/sdk');

    const files = { 'server.js': `import './old.js';\n${SERVER}`, 'old.js': SERVER };
    const cwd = prepare(serverProject(files));
    const bridged = await plan({ cwd, ignore: ['old.js'] });
    expect(bridged.changes.map(({ id }) => id)).toEqual(['entry:server.js#bridge-stdio']);
    const together = await plan({ cwd, ignore: ['old.js'], stateless: true });
    expect(together.findings).toContainEqual(expect.objectContaining({ rule: 'sdk-split', severity: 'blocker' }));
    expect(together.files).toEqual([]);
  });

  test('a comment or a string does not decide which clients are served', async () => {
    const talk = `// One day: serveStdio(build)\nconst plan = 'createMcpHandler(build)';\n`;
    const result = await plan({ cwd: prepare(serverProject({ 'server.js': SERVER + talk })), only: ['sdk-v2'] });
    expect(result).toMatchObject({ serves: ['2025-11-25'], transports: ['stdio'] });
  });

  test('spaces, accents and brackets in paths, and a read-only file', () => {
    const files = { ...treeOf(serverProject()), 'server.js': importing('./à [b]/é.js'), 'à [b]/é.js': TOOLS };
    const parent = makeProject();
    const project = join(parent, 'mon café (1)');
    writeFiles(project, files);
    chmodSync(join(project, 'à [b]/é.js'), 0o444);
    prepare(parent);
    git(parent, ['apply', '--check'], cli(parent, 'mon café (1)').stdout);
    expect(cli(parent, 'mon café (1)', '--write').status).toBe(0);
    expect(treeOf(project)['à [b]/é.js']).toContain('registerTool');
    expect(statSync(join(project, 'à [b]/é.js')).mode & 0o777).toBe(0o444);
    expect(readdirSync(parent).filter((name) => name !== '.git')).toEqual(['mon café (1)']);
  });

  test('with no manifest, the code is migrated and the packages are named', () => {
    const project = prepare(makeProject({ 'server.mjs': SERVER }));
    const { status, stderr } = cli(project, '--write');
    expect(status).toBe(0);
    expect(stderr).toMatch(/package\.json[^]*@modelcontextprotocol\/server/);
    expect(Object.keys(treeOf(project)).filter((path) => !path.startsWith('mcp-stateless/'))).toEqual(['server.mjs']);
    expect(treeOf(project)['server.mjs']).toContain('registerTool');
  });

  test.each([{}, { 'package.json': '{}', 'a.js': 'export const a = 1;\n' }])('with no MCP code: %j', (files) => {
    const { status, stdout, stderr } = cli(prepare(makeProject(files)));
    expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
    expect(stderr).toMatch(/no MCP server/i);
  });
});

describe('a file that is skipped', () => {
  const FAULTS = [
    ['is larger than 2 MB', (code) => code + '// filler\n'.repeat(220_000)],
    ['is nested more than 400 levels deep', (code) => `${code}x = ${'['.repeat(500)}${']'.repeat(500)};\n`],
    ['is nested more than 400 levels deep', (code) => `${code}x = ${'['.repeat(50_000)}${']'.repeat(50_000)};\n`],
    ['does not parse', (code) => `${code}const = ;\n`],
    ['is not UTF-8', (code) => Buffer.from(`// café\n${code}`, 'latin1')],
    ['is not UTF-8', (code) => Buffer.from(`\uFEFF${code}`, 'utf16le')],
  ];

  test.each(FAULTS)('with MCP code blocks its package: %s', async (problem, spoil) => {
    const result = await plan({
      cwd: serverProject({ 'server.js': importing('./tools.js'), 'tools.js': spoil(TOOLS) }),
    });
    expect(skippedIn(result)).toEqual([['blocker', 'tools.js', expect.stringContaining(problem)]]);
    expect(result.files).toEqual([]);
  });

  test.each(FAULTS)('without MCP code is a warning if the server imports it: %s', async (problem, spoil) => {
    const files = { 'server.js': `import './util.js';\n${SERVER}`, 'util.js': spoil('export const a = 1;\n') };
    const result = await plan({ cwd: serverProject(files) });
    expect(skippedIn(result)).toEqual([['warning', 'util.js', expect.stringContaining(problem)]]);
    expect(result.serves).toEqual(BOTH_ERAS);
  });

  test.each([
    ['minified', BUNDLE],
    ['generated', `var __commonJS = (load) => load;\n${SERVER}${'// filler\n'.repeat(200)}`],
  ])('a %s bundle is a warning, and a blocker if the server imports it', async (_kind, bundle) => {
    const project = serverProject({ 'bundle.js': bundle });
    const beside = await migrate(project);
    expect(skippedIn(beside)).toEqual([['warning', 'bundle.js', expect.stringContaining('bundle')]]);
    expect(beside.serves).toEqual(BOTH_ERAS);
    expect(readFileSync(join(project, 'bundle.js'), 'utf8')).toBe(bundle);

    writeFiles(project, { 'server.js': `import './bundle.js';\n${SERVER}` });
    expect(skippedIn(await plan({ cwd: project }))).toEqual([['blocker', 'bundle.js', expect.anything()]]);
  });

  test('a large import that only has a variable named sendRequest is a warning', async () => {
    const text = `export const first = (trace) => { const sendRequest = trace.sendRequests[0]; return sendRequest.ts; };`;
    const project = serverProject({
      'vendor.js': text + '// filler\n'.repeat(220_000),
      'server.js': `import './vendor.js';\n${SERVER}`,
    });
    expect(skippedIn(await plan({ cwd: project }))).toEqual([['warning', 'vendor.js', expect.anything()]]);
  });

  test('a long string that holds a script does not make a bundle', async () => {
    const page = `const page = '${'a();b();'.repeat(1000)}';\n`;
    expect((await plan({ cwd: serverProject({ 'server.js': SERVER + page }) })).serves).toEqual(BOTH_ERAS);
  });

  // Modes would not do: they keep nothing from root.
  test('a file that cannot be read may hold anything, so it is a blocker', () => {
    const project = serverProject({ 'locked.js': '' });
    // File modes do not stop root, whom CI runs as.
    const deny = `import fs from 'node:fs';
      import { syncBuiltinESMExports } from 'node:module';
      const read = fs.readFileSync;
      fs.readFileSync = (path, options) => {
        if (String(path).endsWith('locked.js')) throw Object.assign(new Error('denied'), { code: 'EACCES' });
        return read(path, options);
      };
      syncBuiltinESMExports();`;
    const args = ['--import', `data:text/javascript,${encodeURIComponent(deny)}`, BIN, '--format', 'json'];
    const { stdout } = spawnSync(process.execPath, args, { cwd: project, encoding: 'utf8' });
    expect(skippedIn(JSON.parse(stdout))).toEqual([['blocker', 'locked.js', expect.stringContaining('EACCES')]]);
  });
});
