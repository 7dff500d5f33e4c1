// SDK 1 modules that are taken as a whole: namespaces, `require` and `import()` values, and `export *`.
import { code } from '../../src/edit/code.js';
import { importsOf } from '../../src/edit/imports.js';
import { quoted } from '../../src/edit/style.js';
import { isImportCall } from '../../src/analysis/syntax/calls.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { calledName, isTypeScript, nameOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { TASKS } from '../tasks/rules.js';
import type { Migration } from './migration.js';
import { removeStatement, renameItem, resolveName } from './named-imports.js';
import { REMOVED, REVIEW, UNTRACED } from './rules.js';
import { CORE, destinationOf, homeOf, renamedIn, sdkModuleOf } from './symbols.js';
import { type Taker, takersOfModule } from './takers.js';

export function moveWholeModule(migration: Migration, specifier: ts.StringLiteralLike): void {
  const { parent } = specifier;
  if (ts.isExportDeclaration(parent) && !parent.exportClause) return moveExportAll(migration, parent, specifier);
  if (ts.isImportTypeNode(parent.parent)) return moveImportType(migration, parent.parent, specifier);
  const module = sdkModuleOf(specifier.text)!;
  const isImport =
    loadsModule(migration.flow, parent) ||
    ts.isExternalModuleReference(parent) ||
    ts.isImportDeclaration(parent) ||
    ts.isExportDeclaration(parent) ||
    ts.isModuleDeclaration(parent);
  // The package's bare name is mostly data, as in a list of a bundler's externals.
  if (!isImport) return module ? migration.report(specifier, REVIEW, 'fileNamed') : undefined;
  const takers = takersOfModule(specifier);
  if (takers) return moveTakers(migration, specifier, takers);
  if (!/^(?:types|shared\/auth)$/.test(module) && renamedIn(module).length === 0)
    return void repoint(migration, specifier);
  migration.report(specifier, UNTRACED, 'wholeModule');
}

/** `require`, `import()`, a `require` of another name, or a test runner's way round its mocks. */
export function loadsModule(flow: Flow, node: ts.Node): boolean {
  if (!ts.isCallExpression(node)) return false;
  if (isImportCall(node) || /^(?:import|require)(?:Actual|Mock)$/.test(calledName(node) ?? '')) return true;
  return flow.values(node.expression).some((value) => isExternal(value, 'module', /^createRequire\(\)$/));
}

/** Points a specifier at `from`, or at where most of its module went. */
export function repoint(migration: Migration, specifier: ts.StringLiteralLike, from?: string): string | undefined {
  const module = sdkModuleOf(specifier.text)!;
  const home = from ?? homeOf(module, migration.sideOf(specifier));
  if (!home && module.startsWith('experimental'))
    return void migration.report(specifier, TASKS, 'used', specifier.text);
  if (!home) return void migration.report(specifier, REMOVED, 'imported', specifier.text);
  if (home === specifier.text) return home;
  migration.replace(specifier, specifier.getText().replace(specifier.text, home));
  migration.uses(specifier, home);
  return home;
}

function moveImportType(migration: Migration, type: ts.ImportTypeNode, specifier: ts.StringLiteralLike): void {
  let name = type.qualifier;
  while (name && ts.isQualifiedName(name)) name = name.left;
  if (!name) return void repoint(migration, specifier);
  const destination = resolveName(migration, specifier, name.text, name);
  if (!destination) return;
  repoint(migration, specifier, destination.from);
  if (destination.name !== name.text) migration.replace(name, destination.name);
  if (name.text === 'RequestHandlerExtra') migration.draft.replaceRange(type, name.end, type.end, '');
}

/** A barrel goes on offering the old names that the project uses, so that its importers need no change. */
function moveExportAll(migration: Migration, statement: ts.ExportDeclaration, specifier: ts.StringLiteralLike): void {
  const module = sdkModuleOf(specifier.text)!;
  if (!repoint(migration, specifier)) return;
  const write = code(statement);
  const lines = /^(?:types|shared\/auth)$/.test(module) ? [write`export * from ${quoted(statement, CORE)};`] : [];
  if (lines.length > 0) migration.uses(statement, CORE);
  for (const old of renamedIn(module)) {
    if (!migration.model.files.some(({ text }) => new RegExp(`\\b${old}\\b`).test(text))) continue;
    const { from, name } = destinationOf(module, old, migration.sideOf(statement))!;
    const isType = statement.isTypeOnly || /^(?:JSONRPCError|RequestHandlerExtra|ResourceReference)$/.test(old);
    if (isType && !isTypeScript(statement)) continue;
    lines.push(write`export ${isType ? 'type ' : ''}{ ${name} as ${old} } from ${quoted(statement, from)};`);
  }
  if (lines.length > 0) migration.draft.addAfter(statement, lines.join('\n'));
}

/** The module follows the first name that is taken from it. Names that went elsewhere get an import of their own. */
function moveTakers(migration: Migration, specifier: ts.StringLiteralLike, all: Taker[]): void {
  const isIdle = (taker: Taker): boolean => {
    const references = ts.isBindingElement(taker) ? bindingOf(taker.name)?.references : [taker];
    return references?.every((each) => migration.gone.has(each)) ?? false;
  };
  const moves = all
    .filter((taker) => !isIdle(taker))
    .flatMap((taker) => {
      const old = ts.isQualifiedName(taker) ? taker.right.text : nameOf(taker)!;
      const destination = resolveName(migration, specifier, old, taker);
      return destination ? [{ taker, old, ...destination }] : [];
    });
  const statement = ts.findAncestor(specifier, ts.isStatement)!;
  if (
    moves.length === 0 &&
    all.length > 0 &&
    importsOf(specifier.getSourceFile()).some((each) => each.statement === statement)
  )
    return removeStatement(migration, statement);

  const home = repoint(migration, specifier, (moves.find(({ from }) => from !== CORE) ?? moves[0])?.from);
  const dropped = all.filter(ts.isBindingElement).filter(isIdle);
  for (const { taker, old, from, name } of moves) {
    if (from !== home) {
      migration.uses(taker, from);
      const local = migration.draft.import(taker, name, from, {
        isType: ts.isQualifiedName(taker) && !ts.findAncestor(taker, ts.isTypeQueryNode),
      });
      const uses = ts.isBindingElement(taker) ? (bindingOf(taker.name)?.references ?? []) : [taker];
      for (const use of uses) if (!migration.gone.has(use)) migration.replace(use, local);
      if (ts.isBindingElement(taker)) dropped.push(taker);
    } else if (name === old) continue;
    else if (ts.isBindingElement(taker)) migration.replace(taker, renameItem(migration, taker, name));
    else if (ts.isElementAccessExpression(taker)) migration.replace(taker.argumentExpression, quoted(taker, name));
    else migration.replace(ts.isQualifiedName(taker) ? taker.right : taker.name, name);
  }
  for (const pattern of new Set(dropped.map(({ parent }) => parent)))
    migration.draft.removeItems(
      pattern.elements,
      dropped.filter(({ parent }) => parent === pattern),
    );
}
