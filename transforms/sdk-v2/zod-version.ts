// Which zod a package's schemas are written in.
import { posix } from 'node:path';
import semver from 'semver';
import type { Model } from '../../src/model/model.js';
import { type Package, declaredRange } from '../../src/workspace/manifest.js';
import { SDK_1 } from './symbols.js';

export interface Zod {
  major: 3 | 4;
  /** Whether SDK 2 cannot read the schemas as they are. */
  needsAdapter: boolean;
  isImported: boolean;
  isDeclared: boolean;
}

/** The first SDK 1 that installs zod 4 for a package that declares none. */
const FIRST_WITH_ZOD_4 = '1.23.0';

export function zodOf(model: Model, home: Package): Zod {
  const { tree } = model;
  const texts = [...tree.workspace.sources, ...tree.workspace.otherSources]
    .filter((path) => tree.packageOf(path).folder === home.folder)
    .map((path) => tree.text(path) ?? '');
  const imports = (pattern: RegExp): boolean => texts.some((text) => pattern.test(text));
  const range = rangeOf(model, home, 'zod');
  const major = majorOf(model, home, range);
  return {
    major,
    needsAdapter: major === 3 || imports(/['"]zod\/v3['"]/),
    isImported: imports(/(?:from|require\(|import\()\s*['"]zod['"/]/),
    isDeclared: range !== undefined,
  };
}

function majorOf(model: Model, home: Package, range: string | undefined): 3 | 4 {
  const allows = (versions: string): boolean =>
    !range || !semver.validRange(range) || semver.intersects(range, versions);
  if (allows('<4.0.0-0') !== allows('>=4.0.0')) return allows('>=4.0.0') ? 4 : 3;
  const locked = lockedZod(model, home.folder) ?? lockedZod(model, '.');
  if (locked) return locked.startsWith('3') ? 3 : 4;
  const sdk = semver.validRange(rangeOf(model, home, SDK_1));
  return !range && sdk && !semver.intersects(sdk, `>=${FIRST_WITH_ZOD_4}`) ? 3 : 4;
}

/** A workspace may leave a dependency to the root, or to pnpm's catalog. */
function rangeOf({ tree }: Model, home: Package, name: string): string | undefined {
  const range = declaredRange(home.manifest, name) ?? declaredRange(tree.packageOf('package.json').manifest, name);
  if (!range?.startsWith('catalog:')) return range?.replace(/^npm:.+@/, '');
  const entry = new RegExp(`^\\s+['"]?${name}['"]?:\\s*['"]?([^'"#\\r\\n]+)`, 'm');
  return entry.exec(tree.text('pnpm-workspace.yaml') ?? '')?.[1]?.trim() ?? range;
}

const LOCKS: Record<string, RegExp> = {
  'node_modules/zod/package.json': /"version":\s*"(\d)/,
  'package-lock.json': /"node_modules\/zod":\s*\{\s*"version":\s*"(\d)/,
  'pnpm-lock.yaml': /^ {2}\/?zod@(\d)/m,
  'yarn.lock': /^"?zod@.*\r?\n\s+version:? "?(\d)/m,
  'bun.lock': /"zod":\s*\["zod@(\d)/,
};

function lockedZod({ tree }: Model, folder: string): string | undefined {
  return Object.entries(LOCKS)
    .map(([file, pattern]) => pattern.exec(tree.text(posix.join(folder, file)) ?? '')?.[1])
    .find((major) => major !== undefined);
}
