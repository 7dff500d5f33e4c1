// Which zod and which SDK 1 a package's code is written for.
import { posix } from 'node:path';
import semver from 'semver';
import type { Model } from '../../src/model/model.js';
import { foldersAbove, resolvedRange } from '../../src/workspace/catalogs.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { type Package, declaredRange } from '../../src/workspace/manifest.js';
import { SDK_1 } from './symbols.js';

export interface Zod {
  major: 3 | 4;
  /** Whether SDK 2 cannot read the schemas as they are. */
  needsAdapter: boolean;
}

const PACKAGE_IMPORT = /(?:from |require\(|import\()['"]([@\w][^'"\n]*)['"]/g;

/** The first SDK 1 that installs zod 4 for a package that declares none. */
const FIRST_WITH_ZOD_4 = '1.23.0';

export function zodOf(model: Model, home: Package): Zod {
  const major = majorOf(model, home, rangeOf(model, home, 'zod'));
  return { major, needsAdapter: major === 3 || specifiersOf(model, home).has('zod/v3') };
}

/** Every package module that a package's files import, whether they concern MCP or not. */
export function specifiersOf(model: Model, home: Package): Set<string> {
  const { tree } = model;
  const byFolder = model.memo(specifiersOf, () => {
    const found = new Map<string, Set<string>>();
    for (const path of [...tree.workspace.sources, ...tree.workspace.otherSources]) {
      const specifiers = getOrCreate(found, tree.packageOf(path).folder, () => new Set());
      for (const [, specifier] of (tree.text(path) ?? '').matchAll(PACKAGE_IMPORT)) specifiers.add(specifier!);
    }
    return found;
  });
  return byFolder.get(home.folder) ?? new Set();
}

function majorOf(model: Model, home: Package, range: string | undefined): 3 | 4 {
  const allows = (versions: string): boolean =>
    !range || !semver.validRange(range) || semver.intersects(range, versions);
  if (allows('<4.0.0-0') !== allows('>=4.0.0')) return allows('>=4.0.0') ? 4 : 3;
  const inUse = lockedVersion(model, home, 'zod') ?? installedZod(model, home);
  if (inUse) return inUse.startsWith('3') ? 3 : 4;
  return !range && hasSdkBefore(model, home, FIRST_WITH_ZOD_4) ? 3 : 4;
}

/** Without a lockfile, only the install shows whether another dependency has put its zod 3 at the top. */
function installedZod({ tree }: Model, home: Package): string | undefined {
  const manifest = foldersAbove(tree, home.folder)
    .map((folder) => tree.text(posix.join(folder, 'node_modules/zod/package.json')))
    .find(Boolean);
  return /"version":\s*"([^"]+)/.exec(manifest ?? '')?.[1];
}

/** A workspace may leave a dependency to the root, or to a catalog. */
export function rangeOf({ tree }: Model, home: Package, name: string): string | undefined {
  const range = declaredRange(home.manifest, name) ?? declaredRange(tree.packageOf('package.json').manifest, name);
  return range && resolvedRange(tree, home.folder, name, range);
}

/** The version of a dependency that a lockfile gives this package. A workspace's lockfile may hold several. */
export function lockedVersion(model: Model, home: Package, name: string): string | undefined {
  const { tree } = model;
  const range = rangeOf(model, home, name);
  for (const folder of foldersAbove(tree, home.folder)) {
    const top = posix.join('/', tree.workspace.diffPrefix);
    const own = posix.relative(posix.join(top, folder), posix.join(top, home.folder)) || '.';
    for (const [file, patterns] of Object.entries(lockPatterns(escaped(name), escaped(own)))) {
      const text = tree.text(posix.join(folder, file)) ?? '';
      const versions = patterns.flatMap((pattern) =>
        [...text.matchAll(new RegExp(`${pattern}(\\d+\\.\\d+\\.\\d+)`, 'gm'))].map((match) => match[1]!),
      );
      const found = versions.find((each) => !range || !semver.validRange(range) || semver.satisfies(each, range));
      if (found) return found;
    }
  }
  return undefined;
}

/** What stands before a version in each lockfile: first for the workspace in `folder`, then for any. */
function lockPatterns(name: string, folder: string): Record<string, string[]> {
  const installed = `node_modules/${name}":\\s*\\{\\s*"version":\\s*"`;
  return {
    'package-lock.json': [`"${folder}/${installed}`, `"${installed}`],
    'pnpm-lock.yaml': [
      `^ {2}${folder}:\\r?\\n(?: {4}.*\\r?\\n)*? {6}'?${name}'?:\\r?\\n.*\\r?\\n\\s+version: `,
      `^ {2}['/]?${name}@`,
    ],
    'yarn.lock': [`^"?${name}@.*\\r?\\n\\s+version:? "?`],
    'bun.lock': [`"${name}":\\s*\\["${name}@`, `\\["${name}@`],
  };
}

function escaped(text: string): string {
  return text.replaceAll(/[^\w/@-]/g, '\\$&');
}

/** Whether the package's code was written against an SDK 1 from before this version. */
export function hasSdkBefore(model: Model, home: Package, version: string): boolean {
  const inUse = lockedVersion(model, home, SDK_1) ?? semver.validRange(rangeOf(model, home, SDK_1) ?? 'none');
  return inUse !== null && !semver.intersects(inUse, `>=${version}`);
}
