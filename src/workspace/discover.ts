import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { parse } from 'jsonc-parser';
import { InputError } from './input-error.js';
import { type Manifest, installsNothing } from './manifest.js';

export interface Location {
  root: string;
  diffPrefix: string;
  /** What the user named, relative to the root. The root itself is the empty string. */
  named: string[];
  inGit: boolean;
}

/** Finds the project that holds the paths: the nearest folder above all of them that has a manifest. */
export function locate(paths: string[], cwd: string): Location {
  const absolute = paths.map((path) => {
    if (!existsSync(resolve(cwd, path))) throw new InputError(`${path}: no such file or folder`);
    return realpathSync(resolve(cwd, path));
  });
  const common = absolute.map((path) => (statSync(path).isDirectory() ? path : dirname(path))).reduce(commonFolder);
  const gitTop = findUp(common, '.git');
  const manifestFolder = findPackage(common);
  const root = manifestFolder && (!gitTop || contains(gitTop, manifestFolder)) ? manifestFolder : common;

  const here = realpathSync(cwd);
  const prefix = toPosix(relative(gitTop ?? (contains(here, root) ? here : root), root));
  return {
    root,
    diffPrefix: prefix && `${prefix}/`,
    named: absolute.map((path) => toPosix(relative(root, path))),
    inGit: gitTop !== undefined,
  };
}

function findPackage(from: string): string | undefined {
  const folder = findUp(from, 'package.json');
  const outer = folder && folder !== dirname(folder) ? findUp(dirname(folder), 'package.json') : undefined;
  const isBeside = (file: string): boolean => existsSync(join(folder!, file));
  return outer && installsNothing(manifestIn(folder!), manifestIn(outer), isBeside) ? findPackage(outer) : folder;
}

/** Faults are passed over here, and reported when the manifest is read for the plan. */
function manifestIn(folder: string): Manifest {
  return parse(readFileSync(join(folder, 'package.json'), 'utf8')) ?? {};
}

/** The paths under a named path that git does not ignore. A path that is itself ignored is taken whole. */
export async function listFiles({ root, inGit }: Location, named: string): Promise<string[]> {
  if (statSync(join(root, named)).isFile()) return [named];
  const git = (...args: string[]): string | undefined => {
    const { status, stdout } = spawnSync('git', args, { cwd: join(root, named), encoding: 'utf8', maxBuffer: 2 ** 28 });
    return status === 0 ? stdout : undefined;
  };
  const listed = inGit ? git('ls-files', '-z', '--cached', '--others', '--exclude-standard') : undefined;
  const found = listed ? listed.split('\0').filter(Boolean) : await walkUnder(root, named);
  return [...new Set(found)]
    .filter((path) => !/(?:^|\/)node_modules\//.test(path))
    .map((path) => (named ? `${named}/${path}` : path))
    .sort();
}

/** The walk starts at the root, whose `.gitignore` also governs the named folder. */
async function walkUnder(root: string, named: string): Promise<string[]> {
  const prefix = named && `${named}/`;
  const found = (await walk(root)).filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  return found.length > 0 ? found : walk(join(root, named));
}

async function walk(cwd: string): Promise<string[]> {
  const { globby } = await import('globby');
  return globby('**', {
    cwd,
    dot: true,
    onlyFiles: false,
    ignoreFiles: '**/.gitignore',
    ignore: ['**/node_modules/**', '**/.git/**'],
    followSymbolicLinks: false,
    suppressErrors: true,
  });
}

export function findUp(folder: string, name: string): string | undefined {
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : findUp(dirname(folder), name);
}

function commonFolder(first: string, second: string): string {
  return contains(first, second) ? first : commonFolder(dirname(first), second);
}

export function contains(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

export function toPosix(path: string): string {
  return path.split(sep).join('/');
}
