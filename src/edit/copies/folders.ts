// The support folders of a project, each with the imports that lead into it.
import { posix } from 'node:path';
import { SUPPORT_FOLDER, supportModuleOf } from '../../analysis/sources.js';
import { pathOf } from '../../analysis/syntax/syntax.js';
import type { Model } from '../../model/model.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { Tree } from '../../workspace/tree.js';
import type { Workspace } from '../../workspace/workspace.js';
import { type SupportHome, supportHome } from '../support-files.js';
import { RECORD_FILE } from './record.js';
import { type UseInFile, usesIn } from './uses.js';

/** The extensions of the files that a specifier with each extension may mean. */
const MEANINGS: Record<string, string[]> = {
  '': ['.ts', '.js'],
  '.js': ['.ts', '.js'],
  '.mjs': ['.mts', '.mjs'],
  '.cjs': ['.cts', '.cjs'],
};

const importedAtStart = new WeakMap<Workspace, ReadonlyMap<string, unknown>>();

/** All the source files that may import a support module, with those that the run leaves alone. */
export function allSources({ workspace }: Tree): string[] {
  return [...new Set([...workspace.sources, ...workspace.otherSources, ...workspace.ignoredSources])];
}

/** The source files that a support folder had before this run. */
export function filesOnDisk(model: Model, folder: string): string[] {
  const all = model.memo(filesOnDisk, () =>
    allSources(model.tree).filter((path) => path.includes(`${SUPPORT_FOLDER}/`)),
  );
  return all.filter((path) => posix.dirname(path) === folder);
}

/** Whether a folder owes everything to this run: it did not exist, and nothing imported from it. */
export function isNewFolder(model: Model, folder: string): boolean {
  const { workspace } = model.tree;
  const imported = getOrCreate(importedAtStart, workspace, () =>
    usesByFolder(model, new Tree(workspace), workspace.sources),
  );
  const hasRecord = workspace.read(posix.join(folder, RECORD_FILE)) !== undefined;
  return !imported.has(folder) && !hasRecord && filesOnDisk(model, folder).length === 0;
}

/** By folder, what some files of `tree` import. The modules' imports of one another are left out. */
export function usesByFolder(model: Model, tree: Tree, paths: string[]): Map<string, UseInFile[]> {
  const found = new Map<string, UseInFile[]>();
  for (const path of paths) {
    if (supportModuleOf(path) || !tree.text(path)?.includes(`${SUPPORT_FOLDER}/`)) continue;
    const file = model.sources.file(tree, path);
    for (const use of file ? usesIn(file) : []) {
      const { text } = use.specifier;
      const target = text.startsWith('.') ? posix.join(posix.dirname(path), text) : model.sources.resolve(path, text);
      // An alias of the project's own leads to no file while the module is missing.
      const folder = target ? posix.dirname(target) : /^[@~#]\//.test(text) && supportHome(model, path).folder;
      if (folder && !folder.startsWith('../')) getOrCreate(found, folder, () => []).push(use);
    }
  }
  return found;
}

/** The language of the copies that an import means. Those that exist decide. */
export function homeOf(model: Model, folder: string, { specifier }: UseInFile): SupportHome {
  const importedAs = /\.[cm]?[jt]s$/.exec(specifier.text)?.[0] ?? '';
  const fresh = { ...supportHome(model, pathOf(specifier)), folder };
  const meanings = MEANINGS[importedAs] ?? [importedAs];
  // A declaration file beside JavaScript brings TypeScript into that JavaScript's folder.
  const copies = (fresh.form === 'ts' ? meanings : meanings.toReversed())
    .map((extension) => filesOnDisk(model, folder).filter((path) => posix.extname(path) === extension))
    .find((paths) => paths.length > 0);
  if (!copies) return fresh;
  const extension = posix.extname(copies[0]!);
  const texts = copies.map((path) => model.tree.text(path) ?? '');
  const isCommonJs = texts.some((text) => /^module\.exports\b/m.test(text));
  const between = texts
    .map((text) => /['"]\.\/[\w-]+(\.[cm]?[jt]s|)['"]/.exec(text)?.[1])
    .find((each) => each !== undefined);
  const form = extension.endsWith('ts') ? 'ts' : isCommonJs ? 'cjs' : 'mjs';
  return { folder, form, extension, importedAs: between ?? importedAs };
}
