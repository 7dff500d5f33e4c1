import { posix } from 'node:path';
import { supportModuleOf } from '../../analysis/sources.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../../model/model.js';
import { foldersUpFrom } from '../../workspace/catalogs.js';
import { DEPENDENCY_SECTIONS, type Manifest, type Package, declaredRange } from '../../workspace/manifest.js';
import type { Tree } from '../../workspace/tree.js';
import { withEdits } from '../apply-drafts.js';
import { Draft } from '../draft.js';
import { lineEdits } from './line-edits.js';

export const SDK_1 = '@modelcontextprotocol/sdk';

export function changedPackages(before: Tree, after: Tree): string[] {
  return [...new Set(after.changesSince(before).map(({ path }) => before.packageOf(path).folder))];
}

/** What a migration brings to one package, and the tree while the last steps edit it. */
export class Shipment {
  readonly start: Model;
  /** The package as the user has it. */
  readonly home: Package;
  /** The packages that it now needs at run time, or bundles, and did not declare before. */
  readonly added: string[];
  readonly dropsSdk1: boolean;
  /** The user's own files that changed. */
  readonly edited: string[];
  readonly newModules: string[];
  tree: Tree;

  constructor(start: Model, tree: Tree, folder: string) {
    this.start = start;
    this.tree = tree;
    this.home = start.tree.packageOf(posix.join(folder, 'package.json'));
    const [before, after] = [this.home.manifest, this.manifest];
    const sections = DEPENDENCY_SECTIONS.filter((each) => each === 'dependencies' || before[each]?.[SDK_1]);
    const names = sections.flatMap((section) => Object.keys(after[section] ?? {}));
    this.added = [...new Set(names)].filter((name) => !declaredRange(before, name) && !name.startsWith('@types/'));
    this.dropsSdk1 = declaredRange(before, SDK_1) !== undefined && !declaredRange(after, SDK_1);
    const changes = tree
      .changesSince(start.tree)
      .filter(({ path, after: text }) => text !== undefined && start.tree.packageOf(path).folder === folder);
    this.edited = changes.filter((each) => each.before !== undefined && !supportModuleOf(each.path)).map(pathOf);
    this.newModules = changes.filter((each) => each.before === undefined && supportModuleOf(each.path)).map(pathOf);
  }

  get manifest(): Manifest {
    return this.tree.packageOf(this.path('package.json')).manifest;
  }

  /** The support folders that gain a module. */
  get supportFolders(): string[] {
    return [...new Set(this.newModules.map((path) => posix.dirname(path)))];
  }

  /** Whether the package takes up SDK 2 in this run. */
  get gainsSdk2(): boolean {
    return this.added.some((name) => name.startsWith('@modelcontextprotocol/'));
  }

  /** The package's folder and those above it, nearest first. */
  get folders(): string[] {
    return foldersUpFrom(this.home.folder);
  }

  path(name: string): string {
    return posix.join(this.home.folder, name);
  }

  source(path: string): ts.SourceFile | undefined {
    return this.start.sources.file(this.tree, path);
  }

  /** A source file outside the named paths, or one that the user ignores, must stay as it is. */
  mayEdit(path: string): boolean {
    const { workspace } = this.tree;
    return !workspace.isIgnored(path) && !workspace.otherSources.includes(path) && !workspace.links.has(path);
  }

  edit(write: (draft: Draft) => void): void {
    const draft = new Draft('finish', '');
    write(draft);
    this.tree = withEdits(this.tree, draft.edits);
  }

  rewrite(path: string, text: string): void {
    this.tree = this.tree.with(new Map([[path, lineEdits(this.tree.text(path) ?? '', text)]]));
  }
}

function pathOf({ path }: { path: string }): string {
  return path;
}
