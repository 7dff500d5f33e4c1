// Running the built program as a user would, and the small projects and plans that these tests share.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ROOT, makeProject, readFiles } from '../helpers/project.js';

export const BIN = join(ROOT, 'bin/mcp-stateless.js');
export const ENV = { ...process.env, npm_command: '', NO_COLOR: undefined, FORCE_COLOR: undefined };

export function cli(cwd, ...args) {
  return spawnSync(process.execPath, [BIN, ...args], { cwd, env: ENV, encoding: 'utf8', maxBuffer: 2 ** 28 });
}

export function git(cwd, args, input?) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  return execFileSync('git', [...identity, '-c', 'core.autocrlf=false', ...args], { cwd, input, stdio: 'pipe' });
}

export function commitAll(folder) {
  git(folder, ['init', '-q']);
  git(folder, ['add', '-A']);
  git(folder, ['commit', '-qm', 'start', '--allow-empty']);
  return folder;
}

/** The user's files. */
export function treeOf(folder) {
  return Object.fromEntries(
    Object.entries(readFiles(folder)).filter(([path]) => !/^\.git\/|^\.mcp-stateless-undo-/.test(path)),
  );
}

/** The first of these programs that is on PATH. Tests that need a missing one are skipped, except in CI. */
export function program(...names) {
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = paths.find((path) => existsSync(path));
  if (!found && process.env.CI) throw new Error(`${names[0]} is not on PATH`);
  if (!found) console.warn(`Skipping the tests that need ${names[0]}: it is not on PATH.`);
  return found;
}

export const SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'clock', version: '1.0.0' });
server.tool('now', async () => ({ content: [{ type: 'text', text: 'noon' }] }));
await server.connect(new StdioServerTransport());
`;

export function serverProject(files = {}) {
  const manifest = {
    type: 'module',
    bin: { clock: './server.js' },
    scripts: { build: 'true' },
    dependencies: { '@modelcontextprotocol/sdk': '^1.25.0' },
  };
  return makeProject({ 'package.json': `${JSON.stringify(manifest, null, 2)}\n`, 'server.js': SERVER, ...files });
}

export function change(id, rest = {}) {
  return { id, transform: id.split(':')[0], title: `Do ${id}`, files: ['a.ts'], needs: [], notes: [], ...rest };
}

export function finding(rest = {}) {
  const where = { file: 'a.ts', line: 2, endLine: 2 };
  return { rule: 'some-rule', severity: 'blocker', ...where, message: 'It is wrong.', fix: 'Mend it.', ...rest };
}

/** A plan built by hand, for what no real server would produce. */
export function planOf(rest = {}) {
  const files = rest.files ?? [{ path: 'a.ts', before: 'one\ntwo\nthree\n', after: 'one\n2\nthree\n' }];
  return {
    root: '/project',
    diffPrefix: '',
    settings: { legacy: 'serve', store: 'memory' },
    changes: [],
    omitted: [],
    findings: [],
    serves: ['2025-11-25'],
    oneProcess: [],
    transports: ['stdio'],
    preview: () => files,
    source: (path) => files.find((file) => file.path === path)?.before,
    ...rest,
    files,
  };
}
