// Objects of the two SDKs do not mix, so code that shares them must move together.
import { importsOf } from '../../src/edit/imports.js';
import type { Model } from '../../src/model/model.js';
import { SPECIFIER } from '../../src/analysis/sources.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { sdkSpecifiers } from './imports.js';
import type { Migration } from './migration.js';
import { REVIEW, SPLIT } from './rules.js';
import { SDK_1 } from './symbols.js';

/** Code that holds a server or a context. Plain types and clients cross freely. */
export const HOLDS_OBJECTS =
  /modelcontextprotocol\/sdk\/(?:dist\/\w+\/)?(?:server|shared\/protocol)|\.(?:tool|registerTool|setRequestHandler)\s*\(|\bMcpError\b/;

/** A package needs another that it imports from, and that one needs it, when both hold SDK objects. */
export function linkPackages(model: Model, migrations: Migration[]): void {
  const holders = migrations.filter(
    ({ files, draft }) => draft.edits.size > 0 && files.some(({ text }) => HOLDS_OBJECTS.test(text)),
  );
  for (const importer of holders.length > 1 ? holders : []) {
    const targets = importer.files.flatMap((file) =>
      importsOf(file).map(({ from }) => model.sources.resolve(file.fileName, from)),
    );
    const folders = new Set(targets.flatMap((path) => (path ? model.tree.packageOf(path).folder : [])));
    for (const other of holders.filter((each) => each !== importer && folders.has(each.home.folder))) {
      importer.draft.needs.push(other.draft.id);
      other.draft.needs.push(importer.draft.id);
    }
  }
}

/** Where only a part of a package was named, the rest keeps SDK 1, and must not meet the part in one program. */
export function checkUnnamedFiles(migration: Migration): void {
  const { model, home, files } = migration;
  const { tree } = model;
  const unnamed = tree.workspace.otherSources.filter((path) => tree.packageOf(path).folder === home.folder);
  migration.keepsSdk1 ||= unnamed.some((path) => tree.text(path)?.includes(`${SDK_1}/`));
  const holders = unnamed.filter((path) => HOLDS_OBJECTS.test(tree.text(path) ?? ''));
  if (holders.length === 0) return;

  const moving = files.filter((file) => HOLDS_OBJECTS.test(file.text));
  const programs = new Map<string, (typeof moving)[number]>();
  for (const file of moving)
    for (const path of importersOf(model, file.fileName)) if (!programs.has(path)) programs.set(path, file);
  for (const holder of holders) {
    const meeting = [...importersOf(model, holder)].find((path) => programs.has(path));
    if (meeting === undefined) continue;
    const file = programs.get(meeting)!;
    const at = sdkSpecifiers(file)[0] ?? file.statements[0]!;
    migration.reports.push(
      model.sources.isTest(holder) || model.sources.isTest(meeting)
        ? REVIEW.at(at, 'testLeftOut', holder)
        : SPLIT.at(at, 'leftOut', holder),
    );
  }
}

/** A file and all that import it, however indirectly. */
export function importersOf(model: Model, path: string): Set<string> {
  const importers = model.memo(importersOf, () => {
    const { sources, otherSources } = model.tree.workspace;
    const found = new Map<string, string[]>();
    for (const file of [...sources, ...otherSources]) {
      for (const [, specifier] of (model.tree.text(file) ?? '').matchAll(SPECIFIER))
        getOrCreate(found, model.sources.resolve(file, specifier!) ?? '', () => []).push(file);
    }
    return found;
  });
  const reached = new Set([path]);
  for (const each of reached) importers.get(each)?.forEach((importer) => reached.add(importer));
  return reached;
}
