// Fetches a published package and installs what it needs. No script of any package is run.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';

const NPM_FLAGS = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Makes an untouched copy under `folder`, and returns its path. */
export function unpack(spec: string, folder: string): string {
  const findArchive = (): string | undefined => readdirSync(folder).find((name) => name.endsWith('.tgz'));
  const project = join(folder, 'project');
  rmSync(project, { recursive: true, force: true });
  mkdirSync(project, { recursive: true });
  if (!findArchive()) execFileSync('npm', ['pack', spec, ...NPM_FLAGS], { cwd: folder });
  execFileSync('tar', ['xzf', findArchive()!, '-C', project, '--strip-components=1'], { cwd: folder });

  // A published manifest keeps entries that resolve only in its own repository.
  const file = join(project, 'package.json');
  const manifest = { ...JSON.parse(readFileSync(file, 'utf8')), devDependencies: undefined, workspaces: undefined };
  writeFileSync(file, `${JSON.stringify(manifest, undefined, 2)}\n`);
  return project;
}

/** Each manifest gets a fresh install, so nothing that SDK 1 brought along can hide a missing dependency. */
export function install(project: string): void {
  const manifest = join(project, 'package.json');
  const store = join(project, '../installs', digest(readFileSync(manifest, 'utf8')));
  if (!existsSync(join(store, 'package-lock.json'))) {
    mkdirSync(store, { recursive: true });
    copyFileSync(manifest, join(store, 'package.json'));
    execFileSync('npm', ['install', ...NPM_FLAGS], { cwd: store, stdio: 'pipe' });
  }
  rmSync(join(project, 'node_modules'), { recursive: true, force: true });
  symlinkSync(join(store, 'node_modules'), join(project, 'node_modules'));
}
