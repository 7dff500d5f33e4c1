import { posix } from 'node:path';
import type { FileChange } from './file-change.js';
import { type Package, installsNothing, parseManifest } from './manifest.js';
import { type TextEdit, applyEdits, offsetBefore, orderEdits } from './text-edit.js';
import type { Workspace } from './workspace.js';

interface Revision {
  /** Undefined for a file that is deleted. */
  text: string | undefined;
  /** The edits that led here, one list for each step. */
  history: TextEdit[][];
}

/** The project with some edits applied, in memory. A tree never changes; `with` gives the next one. */
export class Tree {
  readonly workspace: Workspace;
  private readonly revisions: ReadonlyMap<string, Revision>;
  private readonly packages = new Map<string, Package>();

  constructor(workspace: Workspace, revisions: ReadonlyMap<string, Revision> = new Map()) {
    this.workspace = workspace;
    this.revisions = revisions;
  }

  text(path: string): string | undefined {
    return this.revisions.has(path) ? this.revisions.get(path)!.text : this.workspace.read(path);
  }

  /** Editing a file that does not exist creates it. */
  with(edits: ReadonlyMap<string, TextEdit[]>): Tree {
    const revisions = new Map(this.revisions);
    for (const [path, list] of edits) {
      if (list.length === 0) continue;
      const ordered = orderEdits(path, list);
      const history = [...(revisions.get(path)?.history ?? []), ordered];
      revisions.set(path, { text: applyEdits(this.text(path) ?? '', ordered), history });
    }
    return [...edits.values()].some((list) => list.length > 0) ? new Tree(this.workspace, revisions) : this;
  }

  /** Sets whole files. Undefined deletes one. */
  withFiles(texts: ReadonlyMap<string, string | undefined>): Tree {
    const revisions = [...texts].map(([path, text]): [string, Revision] => [path, { text, history: [] }]);
    return texts.size > 0 ? new Tree(this.workspace, new Map([...this.revisions, ...revisions])) : this;
  }

  editedPaths(): string[] {
    return [...this.revisions.keys()];
  }

  /** The line, in the file as the user has it, that an offset in this tree came from. */
  originalLine(path: string, offset: number): number {
    const original = (this.revisions.get(path)?.history ?? []).reduceRight(offsetBefore, offset);
    const text = this.workspace.read(path) ?? '';
    let line = 1;
    for (let end = text.indexOf('\n'); end >= 0 && end < original; end = text.indexOf('\n', end + 1)) line++;
    return line;
  }

  changesSince(earlier: Tree): FileChange[] {
    return [...this.revisions]
      .map(([path, { text }]) => ({ path, before: earlier.text(path), after: text }))
      .filter(({ before, after }) => before !== after)
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  packageOf(path: string): Package {
    return this.packageAt(posix.dirname(path));
  }

  private packageAt(folder: string): Package {
    let found = this.packages.get(folder);
    if (!found) {
      const manifestPath = posix.join(folder, 'package.json');
      const manifest = this.workspace.configIn(folder, () => {
        const text = this.text(manifestPath);
        return text === undefined ? undefined : parseManifest(manifestPath, text);
      });
      if (manifest) found = { folder, manifestPath, manifest };
      else if (folder === '.') found = { folder, manifestPath: undefined, manifest: {} };
      else found = this.packageAt(posix.dirname(folder));
      if (found.folder === folder && folder !== '.') {
        const outer = this.packageAt(posix.dirname(folder));
        const isBeside = (file: string): boolean => this.workspace.isFile(posix.join(folder, file));
        if (outer.manifestPath && installsNothing(found.manifest, outer.manifest, isBeside))
          found = { ...outer, manifest: { ...outer.manifest, type: found.manifest.type } };
      }
      this.packages.set(folder, found);
    }
    return found;
  }
}
