// The support modules as managed copies. The fixture `released` is as version 0.1.0 left it.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { format } from 'prettier';
import { describe, expect, test } from 'vitest';
import { fingerprint } from '../../src/edit/copies/fingerprint.js';
import { copiesFor } from '../../src/edit/copies/update.js';
import { isDeclared, shake } from '../../src/edit/copies/shake.js';
import { isSupportFile } from '../../src/edit/support-files.js';
import { plan } from '../../dist/index.js';
import {
  FIXTURES,
  ROOT,
  compile,
  copyProject,
  makeProject,
  migrate,
  readFiles,
  writeFiles,
} from '../helpers/project.js';
import { lacksRedis, startHttp, startRedis } from '../helpers/servers.js';
import { META, post } from '../helpers/wire.js';
import { as, call, newHandle } from './workshop.js';

const STYLE = {
  printWidth: 60,
  semi: false,
  useTabs: true,
  trailingComma: 'none',
  arrowParens: 'avoid',
  endOfLine: 'crlf',
};
const REDIS = { store: 'redis' };
const released = () => copyProject(join(FIXTURES, 'runtime/released'));
const edit = (project, path, change) => writeFiles(project, { [path]: change(readFiles(project)[path]) });
const blockersOf = ({ findings }) => findings.filter(({ severity }) => severity === 'blocker');

async function reformat(project) {
  for (const [path, text] of Object.entries(readFiles(project)))
    if (/^mcp-stateless\/.*\.js$/.test(path))
      writeFiles(project, { [path]: await format(text, { ...STYLE, parser: 'babel' }) });
}

/** A project that uses only these imports. */
async function importing(lines) {
  const project = makeProject({ 'package.json': '{ "type": "module" }', 'index.js': lines });
  await migrate(project);
  return project;
}

describe('a server that version 0.1.0 migrated', () => {
  test('is updated by one run, also after a formatter, and not again after another', async () => {
    const project = released();
    await reformat(project);
    const result = await migrate(project, REDIS);
    expect(blockersOf(result)).toEqual([]);
    expect(result.changes.map(({ id }) => id)).toContain('support:mcp-stateless');
    const own = result.files.map(({ path }) => path).filter((path) => !isSupportFile(path));
    expect(own.filter((path) => path !== 'package.json')).toEqual(['index.js', 'mcp-stateless/identity.js']);
    const files = readFiles(project);
    expect(files['mcp-stateless/request.js']).toMatch(/^\/\/ @generated.*\r\n/);
    expect(files['mcp-stateless/.gitattributes']).toContain('linguist-generated');
    expect(files['index.js'], 'an update that reached every user').toContain('ownListeners.resourceUpdated');
    await reformat(project);
    expect((await plan({ cwd: project, ...REDIS })).files).toEqual([]);
  });

  test('takes no change at all while an edited module has a new version, until its diff is taken in', async () => {
    const project = released();
    const path = 'mcp-stateless/request.js';
    edit(project, path, (text) => text.replace(`'x-api-key'`, `'x-badge'`));
    const result = await plan({ cwd: project, ...REDIS });
    expect(result.files).toEqual([]);
    const [blocker, ...others] = blockersOf(result);
    expect([blocker.rule, blocker.file, others]).toEqual(['support-conflict', path, []]);

    const merged = `${applyPatch(readFiles(project)[path], blocker.diff)}// Ours. ${/mcp-stateless-merged \w+/.exec(blocker.fix)}\n`;
    writeFiles(project, { [path]: merged });
    expect(blockersOf(await migrate(project, REDIS))).toEqual([]);
    expect(readFiles(project)).toMatchObject({ [path]: merged, 'mcp-stateless/caller.js': expect.any(String) });
  });

  test('gets no new module beside old ones when the update is skipped', async () => {
    const { files, findings } = await plan({ cwd: released(), ...REDIS, skip: ['support'] });
    expect(files).toEqual([]);
    expect(findings.map(({ rule }) => rule)).toContain('support-outdated');
  });

  test.skipIf(lacksRedis('an update of stored state'))(
    'opens its handles and paused calls for their owners',
    async () => {
      const project = released();
      const env = { MCP_STATE_URL: (await startRedis()).url, MCP_STATE_SECRET: 's'.repeat(32) };
      const old = await startHttp(project, 'index.js', env);
      const handle = await newHandle(old, 'ann.1');
      expect(await call(old, 'ann.1', 'stock', { handle })).toBe('1');
      const params = { name: 'close', _meta: { [`${META}clientCapabilities`]: { elicitation: {} } } };
      const { requestState, inputRequests } = (await post(old, 'tools/call', params, as('ann.1'))).result;

      await migrate(project, REDIS);
      const updated = await startHttp(project, 'index.js', env);
      expect(await call(updated, 'ann.1', 'stock', { handle })).toBe('2');
      expect(await call(updated, 'bob.1', 'stock', { handle })).toContain('unknown');
      const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'decline' } };
      const retry = await post(updated, 'tools/call', { ...params, requestState, inputResponses }, as('ann.1'));
      expect(retry.result?.content?.[0].text, retry.text).toBe('decline');
    },
  );

  test('finds all that the release wrote into its own files, or showed in its docs', () => {
    const exports = JSON.parse(readFileSync(join(FIXTURES, 'runtime/released-exports.json'), 'utf8'));
    const uses = Object.entries(exports).flatMap(([module, names]) => names.map((name) => ({ module, name })));
    expect(uses.filter((use) => !isDeclared('ts', use))).toEqual([]);
  });
});

describe('a folder with a record', () => {
  const STATE = `import { sessionKey } from './mcp-stateless/state.js';\n`;
  const SHUTDOWN = `const { onShutdown } = await import('./mcp-stateless/shutdown.js');\n`;

  test('holds what is imported, and gives up what no longer is', async () => {
    const project = await importing(STATE + SHUTDOWN);
    expect(readFiles(project)['mcp-stateless/state.js']).not.toContain('perClient(');
    writeFiles(project, { 'index.js': STATE.replace('sessionKey', 'handleOr') });
    await migrate(project);
    const files = readFiles(join(project, 'mcp-stateless'));
    expect(Object.keys(files).sort()).toEqual(['.gitattributes', 'copies.json', 'request.js', 'state.js']);
    expect(files['state.js'].match(/(?<=^export function )\w+/gm)).toEqual(['handleOr']);
    writeFiles(project, { 'index.js': '' });
    await migrate(project);
    expect(readFiles(join(project, 'mcp-stateless'))).toEqual({});
  });

  test('keeps what an ignored file imports, and an edit to a module that has no new version', async () => {
    const project = await importing(STATE + SHUTDOWN);
    writeFiles(project, { 'index.js': STATE, 'old/stop.js': SHUTDOWN.replace('./', '../') });
    edit(project, 'mcp-stateless/state.js', (text) => `${text}// Ours.\n`);
    expect(await plan({ cwd: project, ignore: ['old'] })).toMatchObject({ files: [], findings: [] });
  });

  test.each([
    ['newer', 'mcp-stateless/copies.json', (text) => text.replace(/"version": ".*"/, '"version": "99.0.0"')],
    ['no longer used', 'mcp-stateless/shutdown.js', (text) => text.replace('5000', '9000')],
    ['has no gone in', 'index.js', (text) => text.replace('sessionKey', 'gone')],
  ])('is left alone where a blocker says "%s"', async (words, path, change) => {
    const project = await importing(STATE + SHUTDOWN);
    writeFiles(project, { 'index.js': STATE });
    edit(project, path, change);
    const result = await plan({ cwd: project });
    expect(result.files).toEqual([]);
    expect(blockersOf(result).map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
  });
});

test.each([
  ['a < b', 'a <= b'],
  ['!a', '-a'],
  ['(a + b) * c', 'a + b * c'],
  ['let a = 1', 'const a = 1'],
  ['a?.b', 'a.b'],
  ['if (a) { b(); c() }', 'if (a) b(); c()'],
  ['`a${b}`', '`c${b}`'],
  ['a() // Theirs', 'a() // Ours'],
])('%s and %s have different fingerprints', (one, other) => {
  expect(fingerprint('a.js', one)).not.toBe(fingerprint('a.js', other));
});

test.each(['ts', 'mjs', 'cjs'])('the fingerprints that the build prepares for %s are those of the text', (form) => {
  const home = { folder: '.', form, extension: `.${form}`, importedAs: '' };
  const modules = readdirSync(join(ROOT, 'dist/support')).flatMap((name) => /^(.*)\.ts$/.exec(name)?.[1] ?? []);
  const uses = [modules.map((module) => ({ module, name: '*' })), [{ module: 'bridge-stdio', name: 'bridgeStdio' }]];
  for (const [path, text] of uses.flatMap((each) => [...copiesFor(home, each)]))
    expect(fingerprint(path, text), path).toBe(fingerprint(path, `${text}\n`));
});

test('each export compiles with only what it brings', () => {
  const folder = join(ROOT, 'dist/support');
  const files = {};
  const seen = new Set();
  for (const module of readdirSync(folder).flatMap((name) => /^(.*)\.ts$/.exec(name)?.[1] ?? [])) {
    const source = readFileSync(join(folder, `${module}.ts`), 'utf8');
    for (const [, name] of source.matchAll(/^export (?:async )?(?:function|const|class) (\w+)/gm)) {
      const text = shake('ts', [{ module, name }]).get(module).text;
      // Its imports lead to whole modules, so that one run of the compiler checks them all.
      if (!seen.has(text)) files[`${module}-${name}.ts`] = text;
      seen.add(text);
    }
    files[`${module}.ts`] = source;
  }
  const compilerOptions = {
    module: 'nodenext',
    strict: true,
    noUnusedLocals: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
    verbatimModuleSyntax: true,
  };
  compile(
    makeProject({
      ...files,
      'package.json': '{ "type": "module" }',
      'tsconfig.json': JSON.stringify({ compilerOptions }),
    }),
  );
});

test('a declaration file beside JavaScript does not turn its copies into TypeScript', async () => {
  const project = makeProject({
    'package.json': JSON.stringify({ dependencies: { '@modelcontextprotocol/sdk': '^1.32.0', zod: '^4.2.0' } }),
    'lib/wrap.d.ts': `import { ToolCallback } from '@modelcontextprotocol/sdk/server/mcp.js';
export declare const wrap: <Args>(run: ToolCallback<Args>) => ToolCallback<Args>;\n`,
    'lib/server.js': `const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
const { StdioServerTransport } = require('@modelcontextprotocol/sdk/server/stdio.js');
const server = new McpServer({ name: 'declared', version: '1' });
server.connect(new StdioServerTransport());\n`,
  });
  await migrate(project);
  expect(readdirSync(join(project, 'lib/mcp-stateless'))).toEqual(
    expect.arrayContaining(['connect-stdio.js', 'zod4.ts']),
  );
  expect((await migrate(project)).files).toEqual([]);
});

test('scripts that Node runs as TypeScript get copies of their own, beside a server that is compiled', async () => {
  const project = makeProject({
    'package.json': JSON.stringify({ type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.32.0' } }),
    'src/name.ts': `export const name = 'compiled';\n`,
    'src/index.ts': `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { name } from './name.js';
await new McpServer({ name, version: '1' }).connect(new StdioServerTransport());\n`,
    'scripts/command.ts': `export const command = 'server';\n`,
    'scripts/list.ts': `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { command } from './command.ts';
await new Client({ name: 'list', version: '1' }).connect(new StdioClientTransport({ command }));\n`,
  });
  await migrate(project);
  const after = readFiles(project);
  expect(after['src/index.ts']).toContain("'./mcp-stateless/connect-stdio.js'");
  expect(after['scripts/list.ts']).toContain("'./mcp-stateless/negotiating-client.ts'");
  expect((await migrate(project)).changes).toEqual([]);
});
