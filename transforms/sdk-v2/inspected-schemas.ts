// A test may look into the shape that a stand-in for the server was given. With zod 3 it now gets the adapter.
import { findAll, isAccess, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import { REVIEW } from './rules.js';

const STAND_IN = /\bregister(?:Tool|Prompt)\b(?!\()/;

export function reportInspectedSchemas(migration: Migration): void {
  const { model, draft, files } = migration;
  if (!draft.imports.some(({ from }) => from === 'support:zod3')) return;
  const isSchema = (node: ts.Node): boolean =>
    (isAccess(node) || ts.isPropertyAssignment(node)) && /^(?:input|output|args)Schema$/.test(nameOf(node) ?? '');
  for (const file of files.filter(({ fileName, text }) => model.sources.isTest(fileName) && STAND_IN.test(text))) {
    const [first] = findAll(file, isSchema);
    if (first) migration.reports.push(REVIEW.at(first, 'inspectedSchema'));
  }
}
