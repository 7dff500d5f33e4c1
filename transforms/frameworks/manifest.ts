// The changes to package.json that moving a framework takes.
import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import semver from 'semver';
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import { filesMatching } from '../../src/model/package-code.js';
import { DEPENDENCY_SECTIONS, type DependencySection, type Package } from '../../src/workspace/manifest.js';
import { zodOf } from '../sdk-v2/versions.js';
import type { Use } from './framework.js';

const ZOD_4 = '4.2.0';

function sectionsOf({ manifest }: Package, name: string): DependencySection[] {
  return DEPENDENCY_SECTIONS.filter((section) => manifest[section]?.[name] !== undefined);
}

/** Whether the package's own manifest gives the version, and not a root or a catalog that others share. */
export function declaresItself({ home }: Use, name: string): boolean {
  const sections = sectionsOf(home, name);
  return sections.length > 0 && sections.every((each) => semver.validRange(home.manifest[each]![name]));
}

/** An exact version stays exact. Without a version, the dependency is removed. */
export function setVersion({ home }: Use, draft: Draft, name: string, version: string | undefined): void {
  for (const section of sectionsOf(home, name)) {
    const value = version && (semver.valid(home.manifest[section]![name]) ? version : `^${version}`);
    draft.dependencies.push({ manifest: home.manifestPath!, set: [section, name], value });
  }
}

/** A peer goes where the framework is declared, unless a section is named. */
export function addPeer(use: Use, draft: Draft, name: string, range: string, named?: DependencySection): void {
  const { home, framework } = use;
  const section = named ?? sectionsOf(home, framework.name)[0] ?? 'dependencies';
  if (home.manifestPath && sectionsOf(home, name).length === 0)
    draft.dependencies.push({ manifest: home.manifestPath, add: name, range, section });
}

/** A locked dependency that cannot be installed beside zod 4. */
export function heldToZod3({ model: { tree }, home, framework }: Use): string | undefined {
  const lockfile = tree.text(posix.join(home.folder, 'package-lock.json')) ?? tree.text('package-lock.json');
  const locked: Record<string, { peerDependencies?: { zod?: string } }> = parse(lockfile ?? '{}')?.packages ?? {};
  return Object.keys({ ...home.manifest.dependencies, ...home.manifest.devDependencies }).find((name) => {
    const range = semver.validRange(locked[`node_modules/${name}`]?.peerDependencies?.zod ?? '*');
    return name !== framework.name && range !== null && !semver.intersects(range, `>=${ZOD_4}`);
  });
}

/** zod 4 ships zod 3 as `zod/v3`, so the project's schemas stay as they are. */
export function installZod4(use: Use, draft: Draft): void {
  if (zodOf(use.model, use.home).major === 4) return;
  setVersion(use, draft, 'zod', ZOD_4);
  addPeer(use, draft, 'zod', `^${ZOD_4}`);
  const isSpecifier = ({ text, parent }: ts.StringLiteral): boolean =>
    text === 'zod' &&
    (ts.isImportDeclaration(parent) ||
      ts.isExportDeclaration(parent) ||
      ts.isImportTypeNode(parent.parent) ||
      (ts.isCallExpression(parent) && /^(?:require|import)$/.test(parent.expression.getText())));
  for (const file of filesMatching(use, /['"]zod['"]/))
    for (const node of findAll(file, ts.isStringLiteral).filter(isSpecifier))
      draft.replace(node, quoted(node, 'zod/v3', node.getText()[0]));
}
