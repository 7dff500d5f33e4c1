// What `npm pack` takes: the `files` of the manifest, and its `bundleDependencies`.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { SUPPORT_FOLDER } from '../../analysis/sources.js';
import type { Report } from '../report.js';
import { lineEnding } from '../style.js';
import { appendToList, replaceInList } from './json-lists.js';
import { SDK_1, type Shipment } from './shipment.js';

export function publishNewFiles(shipment: Shipment): Report[] {
  const { manifestPath } = shipment.home;
  if (!manifestPath) return [];
  const { manifest, added, dropsSdk1 } = shipment;
  let text = shipment.tree.text(manifestPath)!;
  const missing = unpublishedFolders(shipment, manifest.files);
  if (missing.length > 0) text = appendToList(text, ['files'], missing);
  for (const key of ['bundleDependencies', 'bundledDependencies']) {
    const list = manifest[key];
    if (!Array.isArray(list) || !list.includes(SDK_1)) continue;
    const names = added.filter((name) => manifest.dependencies?.[name] && !list.includes(name));
    text = replaceInList(text, [key], SDK_1, dropsSdk1 ? names : [SDK_1, ...names]);
  }
  shipment.rewrite(manifestPath, text);
  for (const name of ['.npmignore', '.dockerignore']) exceptSupportFolder(shipment, shipment.path(name));
  return [];
}

/** An ignore file that starts from `*` lists what is taken. */
function exceptSupportFolder(shipment: Shipment, path: string): void {
  const text = shipment.tree.text(path);
  if (!text || !/^\/?\*+(?:\/\*+)?\s*$/m.test(text) || text.includes(SUPPORT_FOLDER)) return;
  const missing = unpublishedFolders(
    shipment,
    [...text.matchAll(/^!(.*\S)/gm)].map((match) => match[1]),
  );
  const lines = missing.flatMap((folder) => [`!${folder}`, `!${folder}/**`]).join(lineEnding(text));
  if (lines)
    shipment.rewrite(path, text.endsWith('\n') ? text + lines + lineEnding(text) : text + lineEnding(text) + lines);
}

/** The support folder must go wherever a file that imports from it goes, as source or compiled. */
function unpublishedFolders(shipment: Shipment, files: unknown): string[] {
  const { main, bin } = shipment.manifest;
  if (!Array.isArray(files)) return [];
  // npm always takes the main file and the commands.
  const patterns = [...files, main, ...(typeof bin === 'object' ? Object.values(bin ?? {}) : [bin])]
    .filter((each): each is string => typeof each === 'string' && /^[^!]/.test(each))
    .map((each) => each.replace(/^\.?\/|\/$/g, '') || '**');
  const matches = picomatch(
    patterns.flatMap((each) => [each, `${each}/**`]),
    { dot: true },
  );
  const own = (path: string): string => posix.relative(shipment.home.folder, path);
  const folders = formsOf(shipment).flatMap(({ importers, modules }) =>
    importers.some((path) => matches(own(path))) ? modules.filter((path) => !matches(own(path))) : [],
  );
  return [...new Set(folders.map((path) => posix.dirname(own(path))))];
}

/** The new modules and the files that import any, as they are written and as `tsc` emits them. */
export function formsOf(shipment: Shipment): { importers: string[]; modules: string[] }[] {
  const { tree, edited, newModules, manifest } = shipment;
  const importers = edited.filter((path) => tree.text(path)!.includes(`/${SUPPORT_FOLDER}/`));
  const written = { importers, modules: newModules };
  const home = shipment.supportFolders[0];
  const config = home === undefined ? undefined : tree.workspace.tsconfig(home);
  const scripts = JSON.stringify(manifest.scripts ?? {});
  const isBundled = /\b(?:tsup|tsdown|esbuild|rollup|webpack|ncc|unbuild|pkgroll|bun build)\b/.test(scripts);
  if (!config || isBundled || !newModules.some((path) => config.allowJs || path.endsWith('ts'))) return [written];
  const rootDir = config.rootDir ?? posix.dirname(home!);
  const emitted = (path: string): string =>
    posix.join(config.outDir ?? rootDir, posix.relative(rootDir, path)).replace(/tsx?$/, 'js');
  return [written, { importers: importers.map(emitted), modules: newModules.map(emitted) }];
}
