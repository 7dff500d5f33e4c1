// SDK 2 agrees to 2025-11-25, which SDK 1 did not know before 1.24. A check of the project's own may then refuse it.
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { UNTRACED } from './rules.js';
import { hasSdkBefore } from './versions.js';

const OLDER = /2024-11-05|2025-03-26|2025-06-18/;

export function checkProtocolVersions(migration: Migration): void {
  const { model, home, hasServer } = migration;
  const { tree, sources } = model;
  if (!hasServer || !hasSdkBefore(model, home, '1.24.0')) return;
  const paths = tree.workspace.sources.filter((path) => {
    const text = tree.packageOf(path).folder === home.folder ? (tree.text(path) ?? '') : '';
    return OLDER.test(text) && !text.includes('2025-11-25') && !sources.isTest(path);
  });
  for (const file of paths.flatMap((path) => sources.file(tree, path) ?? [])) {
    const versions = findAll(file, ts.isStringLiteralLike).filter(({ text }) => text.length === 10 && OLDER.test(text));
    const tested = versions.find(
      ({ parent }) =>
        ts.isArrayLiteralExpression(parent) ||
        ts.isCaseClause(parent) ||
        (ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText())),
    );
    if (tested) migration.report(tested, UNTRACED, 'protocolVersions');
  }
}
