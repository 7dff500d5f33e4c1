// The last steps of a plan: the project still ships, and passes the checks that it passed.
import { check } from 'prettier';
import { describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { makeProject, migrate, readFiles } from './helpers/project.js';
import { connect, stdio } from './helpers/servers.js';

const SDK = '@modelcontextprotocol/sdk';
const SERVER = '@modelcontextprotocol/server';
const IMPORTS = `import { McpServer } from "${SDK}/server/mcp.js";
import { StdioServerTransport } from "${SDK}/server/stdio.js";
import { z } from "zod";
`;
const BODY = `
const server = new McpServer({ name: "loom", version: "1.0.0" });
server.tool("weave", "Weaves a row", { yarn: z.string() }, async ({ yarn }) => {
  return { content: [{ type: "text", text: yarn }] };
});
await server.connect(new StdioServerTransport());
`;
const manifest = (fields = {}, dependencies = { [SDK]: '^1.25.0', zod: '^4.2.0' }) =>
  `${JSON.stringify({ type: 'module', dependencies, ...fields }, null, 2)}\n`;

async function finished(files, options = { only: ['sdk-v2'] }) {
  const project = makeProject({ 'package.json': manifest(), 'index.js': IMPORTS + BODY, ...files });
  const { findings } = await migrate(project, options);
  expect((await plan({ cwd: project, ...options })).files, 'a second run').toEqual([]);
  const after = readFiles(project);
  const packaging = findings.filter(({ rule }) => rule === 'packaging').map(({ file, line }) => `${file}:${line}`);
  return { ...after, manifest: JSON.parse(after['package.json']), packaging };
}

describe('format', () => {
  const BIOME = '{ "formatter": { "indentStyle": "space", "lineWidth": 84 } }';
  test.each([
    ['.prettierrc in YAML', { '.prettierrc': 'printWidth: 84\n' }, 84],
    [
      'an override',
      { '.prettierrc': '{ "printWidth": 40, "overrides": [{ "files": "*.js", "options": { "printWidth": 84 } }] }' },
      84,
    ],
    [
      'a script, which is not run',
      { 'prettier.config.js': 'process.exit(1);\nexport default { printWidth: 84 };\n' },
      84,
    ],
    ['.editorconfig', { '.editorconfig': '[*]\nmax_line_length = 84\n', '.prettierrc': '{}' }, 84],
    ['a shared package', { 'package.json': manifest({ prettier: '@team/style' }) }, 80],
    ['Biome', { 'biome.json': BIOME }, 84],
  ])('a file still meets the settings of %s', async (_title, files, printWidth) => {
    const options = { parser: 'babel', printWidth };
    expect(await check(IMPORTS + BODY, options)).toBe(true);
    expect(await check((await finished(files))['index.js'], options)).toBe(true);
  });

  test('a line that was not formatted stays, and so do line ends and a BOM', async () => {
    const odd = 'const odd = [ 1 ];\n';
    const source = `\uFEFF${IMPORTS}${BODY}${odd}`.replaceAll('\n', '\r\n');
    const text = (await finished({ 'index.js': source, '.prettierrc': '{}' }))['index.js'];
    expect(text).toContain('[ 1 ];\r\n');
    expect(text).toMatch(/^\uFEFFimport/);
    expect(text).not.toMatch(/[^\r]\n|[^\r\n]{81}/);
  });

  test('a lint comment follows its subject onto the line that it is wrapped to', async () => {
    const comment = '// eslint-disable-next-line require-await';
    const source = IMPORTS + BODY.replace('server.tool', `${comment}\nserver.tool`);
    const text = (await finished({ 'index.js': source, '.prettierrc': '{}' }))['index.js'];
    expect(text).toContain(`  ${comment}\n  async (`);
    expect([text.split(comment).length, await check(text, { parser: 'babel' })]).toEqual([2, true]);
  });

  test('with no formatter, nothing is wrapped', async () => {
    expect((await finished({}))['index.js']).toMatch(/.{81}/);
  });
});

describe('imports', () => {
  const sources = (text) =>
    [...text.matchAll(/^import .*?"(.*)";$|^$/gm)]
      .map(([, from = '']) => from)
      .join(' ')
      .trim();
  const OWN = './mcp-stateless/stdio-transport.js';
  test.each([
    [
      'sorted',
      `${IMPORTS}import { a } from "./a.js";\nimport { w } from "./w.js";\n`,
      `${SERVER} zod ./a.js ${OWN} ./w.js`,
    ],
    ['in groups', `import { b } from "node:fs";\n\n${IMPORTS}`, `node:fs  ${SERVER} zod  ${OWN}`],
    [
      'unsorted',
      `import { w } from "./w.js";\n${IMPORTS}import { a } from "./a.js";\n`,
      `./w.js ${SERVER} zod ./a.js ${OWN}`,
    ],
    ['with one for its effects', `${IMPORTS}import "./w.js";\n`, `${SERVER} zod ./w.js ${OWN}`],
  ])('%s', async (_title, imports, expected) => {
    expect(sources((await finished({ 'index.js': imports + BODY }))['index.js'])).toBe(expected);
  });

  test('a header stays on top, and a lint comment goes with its import', async () => {
    const source = `// @ts-check\n// eslint-disable-next-line import/extensions\nimport { StdioServerTransport } from "${SDK}/server/stdio.js";\nexport const transport = new StdioServerTransport();\n`;
    expect((await finished({ 'index.js': source }))['index.js']).toMatch(/^\/\/ @ts-check\nimport .*\n\n?export/);
  });
});

test.each([
  ['.prettierignore', 'dist', 'dist\nmcp-stateless/'],
  ['.eslintignore', 'dist\r\n', 'dist\r\nmcp-stateless/\r\n'],
  ['.oxlintrc.json', '{ "ignorePatterns": ["dist"] }', '{ "ignorePatterns": ["dist", "**/mcp-stateless/**"] }'],
  [
    'eslint.config.js',
    "export default [{ ignores: ['dist'] }];",
    "export default [{ ignores: ['dist', '**/mcp-stateless/**'] }];",
  ],
  [
    'eslint.config.js',
    'export default ts.config({ files: [], ignores: [] });',
    "export default ts.config({ files: [], ignores: [] }, { ignores: ['**/mcp-stateless/**'] });",
  ],
  ['biome.json', '{ "files": { "includes": ["**"] } }', '{ "files": { "includes": ["**", "!**/mcp-stateless"] } }'],
  ['biome.json', '{ "files": { "ignore": [] } }', '{ "files": { "ignore": ["**/mcp-stateless/**"] } }'],
  ['tsup.config.js', `export default { noExternal: ['${SDK}'] };`, `export default { noExternal: ['${SERVER}'] };`],
  [
    'rollup.config.js',
    'export default { external: [/^@modelcontextprotocol\\/sdk/] };',
    'export default { external: [/^@modelcontextprotocol\\/server/] };',
  ],
  [
    'rollup.config.js',
    `export default { external: ['${SDK}/server/mcp.js', '${SDK}/server/stdio.js'] };`,
    `export default { external: ['${SERVER}', '${SERVER}/stdio'] };`,
  ],
  ['.npmignore', '*\n!index.js\n', '*\n!index.js\n!mcp-stateless\n!mcp-stateless/**\n'],
  [
    'esbuild.js',
    `export const outside = (name) => name !== '${SDK}';`,
    `export const outside = (name) => name !== '${SERVER}';`,
  ],
  [
    'tsup.config.js',
    `export default { noExternal: [/^@modelcontextprotocol/, '${SDK}'] };`,
    `export default { noExternal: [/^@modelcontextprotocol/, '${SERVER}'] };`,
  ],
])('%s follows: %s', async (path, before, after) => {
  expect((await finished({ [path]: before }))[path]).toBe(after);
});

describe('the manifest', () => {
  test('files, bundleDependencies, engines and the flags of a script', async () => {
    const fields = { files: ['index.js'], bundleDependencies: [SDK], engines: { node: '^18.17.0 || >=20.5.0' } };
    const scripts = { build: `esbuild index.js --bundle --external:${SDK}` };
    expect((await finished({ 'package.json': manifest({ ...fields, scripts }) })).manifest).toMatchObject({
      files: ['index.js', 'mcp-stateless'],
      bundleDependencies: [SERVER],
      engines: { node: '>=20.5.0' },
      scripts: { build: `esbuild index.js --bundle --external:${SERVER}` },
    });
  });

  test.each([
    [['dist/index.js'], ['dist/index.js', 'dist/mcp-stateless']],
    [['dist'], ['dist']],
  ])('compiled files %j', async (files, expected) => {
    const tsconfig = '{ "compilerOptions": { "rootDir": "src", "outDir": "dist" } }';
    const project = { 'package.json': manifest({ files }), 'tsconfig.json': tsconfig, 'src/index.ts': IMPORTS + BODY };
    expect((await finished({ ...project, 'index.js': '' })).manifest.files).toEqual(expected);
  });

  test.each([
    ['exact versions', { [SDK]: '1.29.0', zod: '3.25.76' }, { [SERVER]: '2.6.0', 'zod-to-json-schema': '3.25.1' }],
    ['ranges', { [SDK]: '^1.29.0', zod: '^3.25.76' }, { [SERVER]: '~2.6.0', 'zod-to-json-schema': '^3.25.1' }],
    ['an older SDK 2', { [SDK]: '^1.29.0', [SERVER]: '^2.0.0', zod: '^4.2.0' }, { [SERVER]: '~2.6.0' }],
  ])('with %s', async (_title, before, after) => {
    expect((await finished({ 'package.json': manifest({}, before) })).manifest.dependencies).toMatchObject(after);
  });

  const YAML = "catalog:\n  zod: ^4.3.0\ncatalogs:\n  old:\n    zod: '^3.22.0' # for now\n";
  test.each([
    ['pnpm-workspace.yaml', YAML],
    ['.yarnrc.yml', YAML],
    [
      'package.json',
      manifest({ workspaces: { catalogs: { old: { zod: '^3.22.0' } } } }, { [SDK]: '^1.25.0', zod: 'catalog:old' }),
    ],
  ])('zod in a named catalog of %s is read and raised there', async (path, text) => {
    const after = await finished({
      'package.json': manifest({}, { [SDK]: '^1.25.0', zod: 'catalog:old' }),
      [path]: text,
    });
    expect([after['index.js'].includes('fromZod3('), after.manifest.dependencies.zod]).toEqual([true, 'catalog:old']);
    expect(after[path]).toContain('^3.25.28');
  });
});

test.each([
  ['wrangler.toml', 'name = "a"\ncompatibility_date = "2025-06-01"\n\n[env.b]\ncompatibility_flags = ["x"]\n', 2],
  ['wrangler.jsonc', '{\n  // A Worker.\n  "name": "a",\n  "env": { "b": { "compatibility_flags": [] } }\n}\n', 2],
  ['wrangler.json', '{ "compatibility_flags": ["nodejs_compat"] }', 1],
  ['wrangler.toml', 'name = "a"\ncompatibility_date = "2025-06-01"\nnode_compat = true\n', 1],
])('%s has the flag for the modules of Node', async (path, text, count) => {
  const source = `import { McpServer } from '${SDK}/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '${SDK}/server/webStandardStreamableHttp.js';
export default {
  async fetch(request) {
    const server = new McpServer({ name: 'a', version: '1' });
    server.registerTool('who', {}, () => ({ content: [{ type: 'text', text: server.server.getClientVersion()?.name ?? '' }] }));
    const transport = new WebStandardStreamableHTTPServerTransport();
    await server.connect(transport);
    return transport.handleRequest(request);
  },
};\n`;
  const config = (await finished({ 'index.js': source, [path]: text }, {}))[path];
  expect(config.match(/"nodejs_\w+"/g)).toHaveLength(count);
  expect(config, 'Wrangler refuses both at once').not.toContain('node_compat = true');
});

test.each([
  ['FROM node:18-alpine\nCOPY package.json index.js ./\n', ['Dockerfile:1', 'Dockerfile:2']],
  ['FROM node:22\nCOPY . .\n', []],
  ['FROM node:22\nCOPY *.js ./\nCOPY mcp-stateless/ ./mcp-stateless/\n', []],
  ['FROM node:22 AS a\nCOPY . .\nFROM node:22\nCOPY --from=a /app/index.js ./\n', ['Dockerfile:4']],
])('a Dockerfile %j', async (Dockerfile, expected) => {
  expect((await finished({ Dockerfile })).packaging).toEqual(expected);
});

describe('a package whose SDK is bundled through one file', () => {
  const files = (section) => ({
    'package.json': JSON.stringify({ type: 'module', [section]: { '@modelcontextprotocol/sdk': '^1.32.0' } }),
    'src/vendor.js': `export { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
export { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
export const clientInfo = 'taken';\n`,
    'src/who.js': `export const who = (server) => server.server.getClientVersion().name;\n`,
    'src/index.js': `import { McpServer, StdioServerTransport } from './vendor.js';
import { who } from './who.js';
const server = new McpServer({ name: 'vendored', version: '1' });
server.registerTool('who', {}, () => ({ content: [{ type: 'text', text: who(server) }] }));
await server.connect(new StdioServerTransport());\n`,
  });

  test('takes the support modules through that file too', async () => {
    const project = makeProject(files('devDependencies'));
    await migrate(project);
    const sourcesOf = (path) => readFiles(project)[path].match(/(?<=from ').*(?=')/g);
    expect(['src/index.js', 'src/who.js'].map(sourcesOf)).toEqual([['./vendor.js', './who.js'], ['./vendor.js']]);
    const party = await connect('2026', stdio(project, 'src/index.js'), { name: 'ann' });
    expect(await party.call('who')).toBe('ann');
    expect((await migrate(project)).files).toEqual([]);
  });

  test('imports them directly if the SDK is installed with it', async () => {
    const project = makeProject(files('dependencies'));
    await migrate(project);
    expect(readFiles(project)['src/index.js']).toContain("from './mcp-stateless/connect-stdio.js'");
  });
});
