// The project's own packages, and which of them depend on which.
import type { Draft } from '../edit/draft.js';
import { DEPENDENCY_SECTIONS, type Package } from '../workspace/manifest.js';
import { getOrCreate } from '../workspace/get-or-create.js';
import type { Tree } from '../workspace/tree.js';
import type { Workspace } from '../workspace/workspace.js';

const known = new WeakMap<Workspace, Map<string, ReadonlySet<string>>>();

/** The folders of the packages that a draft changes. */
export function homesOf(tree: Tree, draft: Draft): string[] {
  const paths = [...draft.edits.keys(), ...draft.files.keys(), ...draft.dependencies.map(({ manifest }) => manifest)];
  return [...new Set(paths.map((path) => tree.packageOf(path).folder))];
}

/** For the folder of each package, that folder and those of the project's packages that it depends on. */
export function packageGraph(tree: Tree): ReadonlyMap<string, ReadonlySet<string>> {
  return getOrCreate(known, tree.workspace, () => {
    const byFolder = new Map<string, Package>();
    for (const path of ['package.json', ...tree.workspace.sources]) {
      const home = tree.packageOf(path);
      byFolder.set(home.folder, home);
    }
    const byName = new Map([...byFolder.values()].map((each) => [each.manifest.name, each]));
    return new Map([...byFolder].map(([folder, first]) => [folder, withDependencies(first, byName)]));
  });
}

function withDependencies(first: Package, byName: Map<string | undefined, Package>): Set<string> {
  const reached = new Set([first]);
  for (const { manifest } of reached) {
    for (const name of DEPENDENCY_SECTIONS.flatMap((section) => Object.keys(manifest[section] ?? {})))
      if (byName.has(name)) reached.add(byName.get(name)!);
  }
  return new Set([...reached].map(({ folder }) => folder));
}
