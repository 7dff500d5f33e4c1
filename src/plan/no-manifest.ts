import { VERSIONS } from '../edit/dependencies.js';
import type { Report } from '../edit/report.js';
import type { FileChange } from '../workspace/file-change.js';
import type { Tree } from '../workspace/tree.js';
import { noManifest } from './rules.js';

/** With no manifest to edit, the user has to be told what the result imports. */
export function undeclaredPackages(base: Tree, files: FileChange[]): Report[] {
  const loose = files.filter(({ path }) => !base.packageOf(path).manifestPath);
  const added = Object.entries(VERSIONS).filter(([name]) => {
    const specifier = new RegExp(`(?:from |(?:import|require)\\()['"]${name}['"/]`);
    return loose.some(({ before = '', after = '' }) => specifier.test(after) && !specifier.test(before));
  });
  const edited = loose.find(({ before }) => before !== undefined);
  if (!edited || added.length === 0) return [];
  return [
    noManifest.in(
      edited,
      'missing',
      added.map(([name, range]) => `${name}@${range}`),
    ),
  ];
}
