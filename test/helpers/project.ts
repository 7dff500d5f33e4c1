// Throw-away projects. They live outside the repository and borrow its node_modules.
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { transformSync } from 'esbuild';
import { afterAll } from 'vitest';
import { plan } from '../../dist/index.js';

export const ROOT = resolve(import.meta.dirname, '../..');
export const FIXTURES = join(ROOT, 'fixtures');

const made = [];
afterAll(() => made.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function makeProject(files = {}) {
  const parent = mkdtempSync(join(tmpdir(), 'mcp-stateless-test-'));
  made.push(parent);
  symlinkSync(join(ROOT, 'node_modules'), join(parent, 'node_modules'));
  const project = join(parent, 'project');
  mkdirSync(project);
  writeFiles(project, files);
  return project;
}

/** A project that declares zod 3 gets it. */
export function copyProject(source) {
  const project = makeProject();
  cpSync(source, project, { recursive: true });
  const manifest = join(project, 'package.json');
  if (existsSync(manifest) && /"zod":\s*"\D?3/.test(readFileSync(manifest, 'utf8'))) {
    mkdirSync(join(project, 'node_modules'), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules/zod3'), join(project, 'node_modules/zod'));
  }
  return project;
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (text === undefined) rmSync(join(folder, path));
    else writeFileSync(join(folder, path), text);
  }
}

export function readFiles(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

/** Plans and writes. Returns the plan. */
export async function migrate(project, options = {}) {
  const result = await plan({ cwd: project, ...options });
  writeFiles(project, Object.fromEntries(result.files.map(({ path, after }) => [path, after])));
  return result;
}

/** Runs tsc, and throws its errors. The native compiler takes a fifteenth of the time. */
export function compile(project) {
  const { status, stdout } = spawnSync(process.execPath, [join(ROOT, 'node_modules/typescript7/bin/tsc')], {
    cwd: project,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`tsc failed in ${project}:\n${stdout}`);
}

/** Turns src/*.ts into build/*.js without checking types. */
export function transpile(project) {
  const sources = Object.entries(readFiles(join(project, 'src'))).filter(([path]) => path.endsWith('.ts'));
  const built = sources.map(([path, text]) => [
    path.replace(/ts$/, 'js'),
    transformSync(text, { loader: 'ts', target: 'node20' }).code,
  ]);
  writeFiles(join(project, 'build'), Object.fromEntries(built));
}
