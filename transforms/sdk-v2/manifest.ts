// Swaps the dependency on SDK 1 for those that the package's own code now imports.
import semver from 'semver';
import { VERSIONS, packageName } from '../../src/edit/dependencies.js';
import { isTestFile } from '../../src/model/sources.js';
import { DEPENDENCY_SECTIONS, type DependencySection, declaredRange } from '../../src/workspace/manifest.js';
import type { Migration } from './migration.js';
import { SDK_1, SERVER } from './symbols.js';

/** The oldest zod that SDK 2 reads, and the oldest that the adapter's converter takes. */
const OLDEST_ZOD = { 3: '3.25.76', 4: '4.2.0' };

export function moveManifest(migration: Migration, keepsOld: boolean): void {
  const { draft, home, imported, zod } = migration;
  const { manifestPath: manifest, manifest: fields } = home;
  if (!manifest) return;
  const declared = DEPENDENCY_SECTIONS.filter((section) => fields[section]?.[SDK_1] !== undefined);
  const sections: DependencySection[] = declared.length > 0 ? declared : ['dependencies'];
  const add = (name: string, range: string, isForTests: boolean): void => {
    for (const section of isForTests ? (['devDependencies'] as const) : sections)
      draft.dependencies.push({ manifest, add: name, range, section });
  };

  const needs = new Map<string, boolean>();
  for (const { path, from } of imported) {
    const name = packageName(from);
    for (const each of /\/(?:node|express)$/.test(name) ? [name, SERVER] : [name])
      needs.set(each, (needs.get(each) ?? true) && isTestFile(path));
  }
  for (const [name, isForTests] of needs) add(name, VERSIONS[name]!, isForTests);
  if (!keepsOld)
    for (const section of declared) draft.dependencies.push({ manifest, set: [section, SDK_1], value: undefined });

  const oldest = OLDEST_ZOD[zod.major];
  const usesAdapter = draft.imports.some(({ from }) => from === 'support:zod3');
  if ((zod.isImported && !zod.isDeclared) || (usesAdapter && !declaredRange(fields, 'zod')))
    add('zod', `^${oldest}`, false);
  if (zod.major === 3 && !usesAdapter) return;
  for (const section of DEPENDENCY_SECTIONS) {
    const range = semver.validRange(fields[section]?.zod ?? 'none');
    if (range && semver.lt(semver.minVersion(range)!, oldest) && section !== 'peerDependencies')
      draft.dependencies.push({ manifest, set: [section, 'zod'], value: `^${oldest}` });
  }
}
