// pnpm, Yarn and Bun let a workspace write `catalog:` in place of a range that is kept in one file.
import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Scalar } from 'yaml';
import type { Tree } from './tree.js';
import { parseYaml } from './yaml.js';

export interface CatalogEntry {
  range: string;
  path: string;
  /** Where the range is in that file: by its keys in JSON, and by its offsets in YAML. */
  keys: string[];
  span?: [start: number, end: number];
}

/** The folders that may be the root of a package's workspace: up to the top of the repository, nearest first. */
export function foldersAbove({ workspace }: Tree, folder: string): string[] {
  const depth = workspace.diffPrefix.split('/').length - 1;
  return [
    ...foldersUpFrom(folder),
    ...Array.from({ length: depth }, (_, up) => posix.join(...Array(up + 1).fill('..'))),
  ];
}

export function foldersUpFrom(folder: string): string[] {
  return folder === '.' ? ['.'] : [folder, ...foldersUpFrom(posix.dirname(folder))];
}

export function catalogEntry(tree: Tree, folder: string, name: string, declared: string): CatalogEntry | undefined {
  if (!declared.startsWith('catalog:')) return undefined;
  const catalog = declared.slice('catalog:'.length).trim() || 'default';
  const places = [...(catalog === 'default' ? [['catalog', name]] : []), ['catalogs', catalog, name]];
  for (const above of foldersAbove(tree, folder)) {
    for (const path of ['pnpm-workspace.yaml', '.yarnrc.yml'].map((file) => posix.join(above, file))) {
      const text = tree.text(path);
      for (const keys of text ? places : []) {
        const { source, range } = (parseYaml(text!).getIn(keys, true) ?? {}) as Partial<Scalar>;
        if (source && range) return { range: source, path, keys, span: [range[0], range[1]] };
      }
    }
    const path = posix.join(above, 'package.json');
    const manifest: unknown = parse(tree.text(path)?.replace(/^\uFEFF/, '') ?? '{}');
    for (const keys of places.flatMap((each) => [['workspaces', ...each], each])) {
      const range = valueAt(manifest, keys);
      if (typeof range === 'string') return { range, path, keys };
    }
  }
  return undefined;
}

/** The range that a declaration stands for, through a catalog or an `npm:` alias. */
export function resolvedRange(tree: Tree, folder: string, name: string, declared: string): string {
  return (catalogEntry(tree, folder, name, declared)?.range ?? declared).replace(/^npm:.+@/, '');
}

export function valueAt(json: unknown, keys: string[]): unknown {
  return keys.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], json);
}
