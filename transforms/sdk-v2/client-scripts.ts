// A script with a client of its own speaks to the server over the wire, so it can stay on SDK 1 while the server moves.
import { freeBindings } from '../../src/analysis/syntax/scope.js';
import { hasModifier, pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { importsOf } from '../../src/edit/imports.js';
import type { Report } from '../../src/edit/report.js';
import { reachOf } from '../../src/model/reach.js';
import { isSdk } from '../../src/model/sdk.js';
import { HOLDS_OBJECTS } from './boundaries.js';
import { sdkSpecifiers } from './imports.js';
import type { Migration } from './migration.js';
import { KEPT } from './rules.js';
import { SDK_1 } from './symbols.js';

/** If all the blockers are in such scripts, the findings that say why those stay. */
export function keptScripts(migration: Migration): Report[] {
  const blockers = migration.reports.filter(({ severity }) => severity === 'blocker');
  const paths = [...new Set(blockers.map(({ path }) => path))];
  const mayStay = (path: string): boolean =>
    migration.files.some((file) => file.fileName === path && isClientScript(migration, file));
  return migration.hasServer && paths.every(mayStay) ? blockers.map((each) => KEPT.in(each, 'script', each)) : [];
}

function isClientScript({ model, flow, draft }: Migration, file: ts.SourceFile): boolean {
  const modules = sdkSpecifiers(file).map(({ text }) => text);
  const isOnWire = modules.some((each) => /\/client\/(?:stdio|streamableHttp|sse)/.test(each));
  if (!isOnWire || HOLDS_OBJECTS.test(file.text) || modules.some((each) => each.includes('inMemory'))) return false;
  // Whoever accepts a blocker wants the script moved.
  if (file.statements.some(exportsSdkValue) || /\bexports\b|mcp-stateless-ignore/.test(file.text)) return false;
  // The code that it runs in other files does move, so that must have nothing to do with the SDK.
  const helpers = [...reachOf(model, [file])].filter((fn) => fn.getSourceFile() !== file);
  const isEdited = (fn: ts.Node): boolean =>
    draft.edits.get(pathOf(fn))?.some(({ start, end }) => start < fn.end && end > fn.pos) === true;
  const borrowed = importsOf(file)
    .filter(({ from }) => !from.startsWith(SDK_1) && model.sources.resolve(file.fileName, from))
    .flatMap(({ bindings }) => bindings);
  const names = [...borrowed, ...helpers.flatMap((fn) => [...freeBindings(fn)])].flatMap(({ references }) =>
    references.slice(0, 1),
  );
  return !helpers.some(isEdited) && !names.some((name) => isSdk(flow, name, /./));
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
