// Swaps the dependency on SDK 1 for those that the package's own code now imports.
import semver from 'semver';
import type { Scalar } from 'yaml';
import { VERSIONS, allowsBelow, packageName, pinnedLike } from '../../src/edit/dependencies.js';
import { catalogEntry, resolvedRange, valueAt } from '../../src/workspace/catalogs.js';
import { DEPENDENCY_SECTIONS, type DependencySection, declaredRange } from '../../src/workspace/manifest.js';
import { parseYaml } from '../../src/workspace/yaml.js';
import type { Migration } from './migration.js';
import { ZOD } from './rules.js';
import { SDK_1, SERVER } from './symbols.js';
import { lockedVersion, specifiersOf } from './versions.js';

/** The oldest zod that SDK 2 reads, and the oldest that the adapter's converter takes. */
const OLDEST_ZOD = { 3: '3.25.28', 4: '4.2.0' };

/** What SDK 1 installs and SDK 2 does not. Code that imports one without declaring it would lose it. */
const INHERITED = new Map(
  Object.entries({
    '@hono/node-server': '^1.19.9',
    ajv: '^8.17.1',
    'ajv-formats': '^3.0.1',
    'content-type': '^1.0.5',
    cors: '^2.8.5',
    'cross-spawn': '^7.0.5',
    eventsource: '^3.0.2',
    express: '^5.2.1',
    'express-rate-limit': '^8.2.1',
    hono: '^4.11.4',
    jose: '^6.1.3',
    'raw-body': '^3.0.0',
    'zod-to-json-schema': '^3.25.0',
  }),
);

const WAS_INHERITED = 'the code imports it, and had it only because SDK 1 installed it.';

const OVERRIDES = [['overrides'], ['resolutions'], ['pnpm', 'overrides']];

export function moveManifest(migration: Migration): void {
  const { draft, home, zod } = migration;
  const { manifestPath: manifest, manifest: fields } = home;
  if (!manifest) return;
  const root = migration.model.tree.packageOf('package.json').manifest;
  const declared = DEPENDENCY_SECTIONS.filter((section) => fields[section]?.[SDK_1] !== undefined);
  const sections: DependencySection[] = declared.length > 0 ? declared : ['dependencies'];
  // Whoever installs the package brings the peer, but not what the peer's development copy stands beside.
  const ownSection = sections.includes('peerDependencies') ? 'dependencies' : sections[0]!;
  const add = (name: string, range: string, where: DependencySection[]): void =>
    where.forEach((section) => draft.dependencies.push({ manifest, add: name, range, section }));
  const addIfMissing = (name: string, range: string, reason: string): void => {
    if (declaredRange(fields, name) || draft.dependencies.some((edit) => 'add' in edit && edit.add === name)) return;
    add(name, declaredRange(root, name) ?? range, [ownSection]);
    draft.notes.push(`${name} is added: ${reason}`);
  };

  const undeclared = [...specifiersOf(migration.model, home)]
    .map(packageName)
    .filter((name) => !declaredRange(root, name));

  for (const [name, isForTests] of importedPackages(migration))
    add(name, VERSIONS[name]!, isForTests ? ['devDependencies'] : sections);
  if (!migration.keepsSdk1) removeSdk1(migration);
  for (const name of undeclared.filter((each) => INHERITED.has(each)))
    addIfMissing(name, INHERITED.get(name)!, WAS_INHERITED);
  const sources = [...migration.imported, ...draft.imports].map(({ from }) => from);
  if (sources.some((from) => /\/(?:express|auth)$|^support:express-app$/.test(from)))
    addIfMissing(
      'express',
      INHERITED.get('express')!,
      "the SDK's Express and OAuth helpers import it, and only SDK 1 installed it.",
    );

  const oldest = OLDEST_ZOD[zod.major];
  const usesAdapter = draft.imports.some(({ from }) => from.startsWith('support:zod'));
  // A second copy of zod 3 beside the locked one would have types of its own.
  const floor = (zod.major === 3 && !usesAdapter && lockedVersion(migration.model, home, 'zod')) || oldest;
  if (usesAdapter || undeclared.includes('zod'))
    addIfMissing(
      'zod',
      `^${floor}`,
      undeclared.includes('zod') ? WAS_INHERITED : 'the adapter for its schemas imports it.',
    );
  if (draft.imports.some(({ from }) => from === 'support:zod3'))
    addIfMissing(
      'zod-to-json-schema',
      VERSIONS['zod-to-json-schema']!,
      'SDK 1 listed schemas of zod 3 with it, and so does the adapter.',
    );
  if (zod.major === 4 || usesAdapter) raiseZod(migration, `^${oldest}`);
}

/** A catalog is raised where it is, so that the workspaces go on sharing one zod. */
function raiseZod({ draft, home, model: { tree } }: Migration, wanted: string): void {
  for (const section of ['dependencies', 'devDependencies'] as const) {
    const declared = home.manifest[section]?.zod ?? 'none';
    const entry = catalogEntry(tree, home.folder, 'zod', declared);
    const range = entry?.range ?? declared;
    if (!allowsBelow(range, wanted)) continue;
    const value = pinnedLike(range, wanted);
    if (!entry || entry.path.startsWith('../'))
      draft.dependencies.push({ manifest: home.manifestPath!, set: [section, 'zod'], value });
    else if (!entry.span) draft.dependencies.push({ manifest: entry.path, set: entry.keys, value });
    else {
      const [start, end] = entry.span;
      draft.edit(entry.path, { start, end, text: tree.text(entry.path)!.slice(start, end).replace(range, value) });
    }
  }
}

/** Each SDK 2 package, and whether only tests import it. */
function importedPackages({ imported, draft, model }: Migration): Map<string, boolean> {
  const support = draft.imports
    .filter(({ from }) => /^support:(?:zod|extra|express|custom|test|stdio)/.test(from))
    .map(({ path }) => ({ path, from: SERVER }));
  const needs = new Map<string, boolean>();
  for (const { path, from } of [...imported, ...support]) {
    const name = packageName(from);
    for (const each of /\/(?:node|express)$/.test(name) ? [name, SERVER] : [name])
      needs.set(each, (needs.get(each) ?? true) && model.sources.isTest(path));
  }
  return needs;
}

export function removeSdk1({ draft, home: { manifestPath, manifest } }: Migration): void {
  const range = declaredRange(manifest, SDK_1);
  if (!manifestPath || !range) return;
  const set = (path: string[], value: unknown): void =>
    void draft.dependencies.push({ manifest: manifestPath, set: path, value });
  for (const section of [...DEPENDENCY_SECTIONS, 'peerDependenciesMeta'])
    if (valueAt(manifest, [section, SDK_1])) set([section, SDK_1], undefined);
  // An override that refers to the dependency would be left with nothing to refer to.
  const visit = (value: unknown, path: string[]): void => {
    if (value === `$${SDK_1}`) set(path, range);
    else if (typeof value === 'object')
      for (const [key, inner] of Object.entries(value ?? {})) visit(inner, [...path, key]);
  };
  for (const path of OVERRIDES) visit(valueAt(manifest, path), path);
}

/** An override of zod reaches the SDK's own copy too. Overrides are read from the root's manifest alone. */
export function checkZodOverride(migration: Migration): void {
  const { tree } = migration.model;
  const { manifest, manifestPath } = tree.packageOf('package.json');
  for (const path of OVERRIDES.flatMap((parent) => [
    [...parent, 'zod'],
    [...parent, '**/zod'],
  ])) {
    const written = valueAt(manifest, path);
    const range = written === '$zod' ? declaredRange(manifest, 'zod') : written;
    if (typeof range !== 'string' || !allowsBelow(range, OLDEST_ZOD[4]) || !manifestPath) continue;
    if (!semver.intersects(range, '>=4')) {
      const text = tree.text(manifestPath)!;
      const at = text.indexOf(`"${path.at(-1)}"`, text.indexOf(`"${path.at(-2)}"`));
      migration.reports.push(ZOD.in({ path: manifestPath, start: at }, 'override'));
    } else if (written !== '$zod')
      migration.draft.dependencies.push({ manifest: manifestPath, set: path, value: `^${OLDEST_ZOD[4]}` });
  }
  const workspace = tree.text('pnpm-workspace.yaml');
  const forced = workspace?.includes('overrides') && (parseYaml(workspace).getIn(['overrides', 'zod'], true) as Scalar);
  if (forced && forced.source && allowsBelow(resolvedRange(tree, '.', 'zod', forced.source), OLDEST_ZOD[4]))
    migration.reports.push(ZOD.in({ path: 'pnpm-workspace.yaml', start: forced.range?.[0] }, 'override'));
}
