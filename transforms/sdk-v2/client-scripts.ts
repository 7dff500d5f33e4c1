// A script with a client of its own speaks to the server over the wire, so it can stay on SDK 1 while the server moves.
import { freeBindings } from '../../src/analysis/syntax/scope.js';
import { hasModifier } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { HOLDS_OBJECTS } from './boundaries.js';
import { sdkSpecifiers } from './imports.js';
import type { Migration } from './migration.js';
import { KEPT } from './rules.js';
import { SDK_1 } from './symbols.js';

const BUILDS_CLIENT = /\b(?:new|extends) [\w.]*Client\b(?!\.)/;

/** If all the blockers are in such scripts, the findings that say why those stay. */
export function keptScripts(migration: Migration): Report[] {
  const blockers = migration.reports.filter(({ severity }) => severity === 'blocker');
  const mayStay = ({ path }: Report): boolean =>
    migration.files.some((file) => file.fileName === path && isClientScript(migration, file));
  return migration.hasServer && blockers.every(mayStay) ? blockers.map((each) => KEPT.in(each, 'script', each)) : [];
}

function isClientScript({ model }: Migration, file: ts.SourceFile): boolean {
  const modules = sdkSpecifiers(file).map(({ text }) => text);
  const isOnWire = modules.some((each) => /\/client\/(?:stdio|streamableHttp|sse)/.test(each));
  if (!isOnWire || HOLDS_OBJECTS.test(file.text) || modules.some((each) => each.includes('inMemory'))) return false;
  // Whoever accepts a blocker wants the script moved.
  if (file.statements.some(exportsSdkValue) || /\bexports\b|mcp-stateless-ignore/.test(file.text)) return false;
  const imported = new Set(model.sources.importedBy(file.fileName));
  for (const path of imported) for (const each of model.sources.importedBy(path)) imported.add(each);
  imported.delete(file.fileName);
  // What it imports does move, and must give it no client and no transport.
  return ![...imported].some((path) => {
    const text = model.tree.text(path) ?? '';
    return text.includes(`${SDK_1}/client`) && (BUILDS_CLIENT.test(text) || /new \w+Transport/.test(text));
  });
}

function exportsSdkValue(statement: ts.Statement): boolean {
  const isExported = ts.isExportDeclaration(statement)
    ? !statement.isTypeOnly
    : ts.isExportAssignment(statement) || hasModifier(statement, ts.SyntaxKind.ExportKeyword);
  const reached = new Set<ts.Node>(isExported ? [statement] : []);
  for (const node of reached)
    for (const { declaration, references } of freeBindings(node))
      for (const use of ts.isVariableDeclaration(declaration) ? [declaration, ...references] : [declaration])
        reached.add(ts.findAncestor(use, ({ parent }) => ts.isSourceFile(parent))!);
  return [...reached].some((node) => node.getText().includes(SDK_1));
}
