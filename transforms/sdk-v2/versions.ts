// Which zod and which SDK 1 a package's code is written for.
import { posix } from 'node:path';
import semver from 'semver';
import type { Model } from '../../src/model/model.js';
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
  const locked = lockedVersion(model, home, 'zod');
  if (locked) return locked.startsWith('3') ? 3 : 4;
  return !range && hasSdkBefore(model, home, FIRST_WITH_ZOD_4) ? 3 : 4;
}

/** A workspace may leave a dependency to the root, or to pnpm's catalog. */
export function rangeOf({ tree }: Model, home: Package, name: string): string | undefined {
  const range = declaredRange(home.manifest, name) ?? declaredRange(tree.packageOf('package.json').manifest, name);
  if (!range?.startsWith('catalog:')) return range?.replace(/^npm:.+@/, '');
  const entry = new RegExp(`^\\s+['"]?${name}['"]?:\\s*['"]?([^'"#\\r\\n]+)`, 'm');
  return entry.exec(tree.text('pnpm-workspace.yaml') ?? '')?.[1]?.trim() ?? range;
}

/** The version of a dependency that is installed or locked. */
export function lockedVersion({ tree }: Model, home: Package, name: string): string | undefined {
  const version = '(\\d+\\.\\d+\\.\\d+)';
  const patterns = Object.entries({
    [`node_modules/${name}/package.json`]: `"version":\\s*"${version}`,
    'package-lock.json': `"node_modules/${name}":\\s*\\{\\s*"version":\\s*"${version}`,
    'pnpm-lock.yaml': `^ {2}['/]?${name}@${version}`,
    'yarn.lock': `^"?${name}@.*\\r?\\n\\s+version:? "?${version}`,
    'bun.lock': `"${name}":\\s*\\["${name}@${version}`,
  });
  for (const folder of [home.folder, '.']) {
    for (const [file, pattern] of patterns) {
      const found = new RegExp(pattern, 'm').exec(tree.text(posix.join(folder, file)) ?? '');
      if (found) return found[1];
    }
  }
  return undefined;
}

/** Whether the package's code was written against an SDK 1 from before this version. */
export function hasSdkBefore(model: Model, home: Package, version: string): boolean {
  const inUse = lockedVersion(model, home, SDK_1) ?? semver.validRange(rangeOf(model, home, SDK_1) ?? 'none');
  return inUse !== null && !semver.intersects(inUse, `>=${version}`);
}
