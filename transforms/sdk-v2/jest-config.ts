// Jest finds a TypeScript file by a `.js` import only through `moduleNameMapper`.
import { posix } from 'node:path';
import { quoted } from '../../src/edit/style.js';
import { SUPPORT_FOLDER } from '../../src/analysis/sources.js';
import { findAll, isTypeScript, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';

/** The imports of a support module, and those between support modules, which name no folder. */
const SUPPORT_IMPORT = `^(.+/${SUPPORT_FOLDER}/.+|\\./[\\w-]+)\\.js$`;

/** A mapper that lists the project's files one by one gains the support modules, which later changes may bring too. */
export function mapSupportModules({ model, home, draft, files: moved, hasServer }: Migration): void {
  const usesSupport = hasServer || draft.imports.some(({ from }) => from.startsWith('support:'));
  if (!usesSupport || !moved.some(isTypeScript)) return;
  const configs = model.tree.workspace.sources.filter(
    (path) => posix.dirname(path) === home.folder && posix.basename(path).startsWith('jest.config.'),
  );
  const files = configs.flatMap((path) => model.sources.file(model.tree, path) ?? []);
  for (const property of files.flatMap((file) => findAll(file, ts.isPropertyAssignment))) {
    const mapper = property.initializer;
    if (nameOf(property) !== 'moduleNameMapper' || !ts.isObjectLiteralExpression(mapper)) continue;
    const patterns = mapper.properties
      .map((each) => nameOf(each) ?? '')
      .filter((pattern) => pattern.endsWith('\\.js$'));
    const namesOneFile = (pattern: string): boolean => /\w\\\.js\$$/.test(pattern);
    if (patterns.length === 0 || !patterns.every(namesOneFile)) continue;
    const targets = ['$1.js', '$1.ts'].map((target) => quoted(mapper, target));
    draft.append(mapper, [`${quoted(mapper, SUPPORT_IMPORT)}: [${targets.join(', ')}]`]);
  }
}
