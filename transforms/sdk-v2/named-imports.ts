// Statements that list names from SDK 1: imports, re-exports and destructured `require` calls.
import { startWithDirective, statementRemoval } from '../../src/edit/removal.js';
import { indentOf } from '../../src/edit/style.js';
import { bindingOf, isNameTaken } from '../../src/analysis/syntax/scope.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { TASKS } from '../tasks/rules.js';
import type { Migration } from './migration.js';
import { type Group, type Item, type NameList, render } from './name-list.js';
import { KEPT, REMOVED } from './rules.js';
import { specifierOfStandIn, standInFor } from './stand-ins.js';
import { CORE, type Destination, REDECLARED_TYPES, canStay, destinationOf, sdkModuleOf } from './symbols.js';
import { hasSdkBefore } from './versions.js';

/** Sorts the names into one statement for each SDK 2 module, in the place of the first that needed it. */
export function moveNameLists(migration: Migration, lists: NameList[]): void {
  const groups = new Map<string, Group>();
  for (const list of lists) {
    const { statement, braces, specifier } = list;
    const form = `${statement.parent.pos}:${statement.getText().slice(0, braces.getStart() - statement.getStart())}`;
    for (const item of braces.elements) {
      if (redeclare(migration, item) || takeStandIn(migration, specifier, item)) continue;
      const destination = resolveItem(migration, specifier, item);
      if (!destination) continue;
      const { from, name } = destination;
      const text = renameItem(migration, item, name);
      const { items } = getOrCreate(groups, `${form}:${from}`, () => ({ host: list, from, items: [] }));
      if (!items.some((other) => other.text === text)) items.push({ item, text });
      if (from !== specifier.text) migration.uses(item, from);
    }
  }
  for (const list of lists) {
    const { statement } = list;
    const hosted = [...groups.values()].filter(({ host }) => host === list);
    if (hosted.length === 0) removeStatement(migration, statement);
    else {
      // A comment that silences a tool for the import holds for each of its parts.
      const above = statement.getSourceFile().text.slice(startWithDirective(statement), statement.getStart());
      const text = hosted.map(render).join(`\n${indentOf(statement)}${above}`);
      migration.draft.edit(pathOf(statement), {
        start: statement.getStart(),
        end: statement.end,
        text,
      });
    }
  }
}

/** A type that SDK 2 dropped comes from a support module, under the name that the file has for it. */
function redeclare({ draft, gone }: Migration, item: Item): boolean {
  const name = ((item.propertyName ?? item.name) as ts.Identifier).text;
  if (!ts.isImportSpecifier(item) || !REDECLARED_TYPES.has(name)) return false;
  if (bindingOf(item.name)!.references.some((each) => !gone.has(each)))
    draft.imports.push({ path: pathOf(item), name, local: item.name.text, from: 'support:sdk1-types', isType: true });
  return true;
}

/** An import declaration gives way to one among those of the project's own files. Other forms stay where they are. */
function takeStandIn(migration: Migration, specifier: ts.StringLiteralLike, item: Item): boolean {
  if (!ts.isImportSpecifier(item) || item.isTypeOnly) return false;
  const name = (item.propertyName ?? item.name).text;
  const module = standInFor(migration, specifier, name);
  if (module)
    migration.draft.imports.push({
      path: pathOf(item),
      name,
      local: item.name.text,
      from: `support:${module}`,
      isType: false,
    });
  return module !== undefined;
}

/** Undefined for a name that is no longer used, or that has nowhere to go. */
function resolveItem(migration: Migration, specifier: ts.StringLiteralLike, item: Item): Destination | undefined {
  const name = ((item.propertyName ?? item.name) as ts.Identifier).text;
  const references = ts.isExportSpecifier(item) ? undefined : bindingOf(item.name)?.references;
  const isUsed = !references || migration.kept.has(item) || references.some((each) => !migration.gone.has(each));
  if (isUsed) return resolveName(migration, specifier, name, item);
  // An import that was unused before is the author's business, unless it would cost a dependency.
  const idle = references.length === 0 && destinationOf(sdkModuleOf(specifier.text)!, name, migration.sideOf(item));
  return idle && idle.from !== CORE ? idle : undefined;
}

export function resolveName(
  migration: Migration,
  specifier: ts.StringLiteralLike,
  name: string,
  at: ts.Node,
): Destination | undefined {
  const module = sdkModuleOf(specifier.text)!;
  const destination = destinationOf(module, name, migration.sideOf(at));
  if (canStay(module)) {
    migration.report(at, KEPT, 'needed', name);
    migration.keepsSdk1 = true;
    return { from: specifier.text, name };
  }
  if (!destination && (/^experimental|responseMessage/.test(module) || name.includes('Task')))
    migration.report(at, TASKS, 'used', name);
  else if (!destination) migration.report(at, REMOVED, 'imported', name);
  const standIn = standInFor(migration, specifier, name);
  if (standIn) return { name, from: specifierOfStandIn(migration, specifier, standIn, name) };
  // Until 1.25 these names stood for a result alone, and since then for an error too.
  const isResult = /^JSONRPCResponse(?:Schema)?$/.test(name) && hasSdkBefore(migration.model, migration.home, '1.25.0');
  return destination && isResult ? { ...destination, name: name.replace('Response', 'ResultResponse') } : destination;
}

/** The item's new text. Its uses take the new name too, where that name is free. */
export function renameItem(migration: Migration, item: Item, name: string): string {
  const imported = item.propertyName ?? item.name;
  if ((imported as ts.Identifier).text === name) return item.getText();
  const { text } = item.getSourceFile();
  const spell = (head: string): string =>
    text.slice(item.getStart(), imported.getStart()) + head + text.slice(imported.end, item.end);
  if (item.propertyName) return spell(name);
  const old = item.name.getText();
  if (ts.isExportSpecifier(item) || isNameTaken(item.getSourceFile(), name))
    return spell(`${name}${ts.isBindingElement(item) ? ':' : ' as'} ${old}`);
  for (const reference of bindingOf(item.name)?.references ?? []) {
    const keepsName = ts.isExportSpecifier(reference.parent) && !reference.parent.propertyName;
    if (!migration.gone.has(reference)) migration.replace(reference, keepsName ? `${name} as ${old}` : name);
  }
  return spell(name);
}

/** Comments above an import are often the file's header, so they stay, unless they speak of that line. */
export function removeStatement({ draft }: Migration, statement: ts.Statement): void {
  draft.edit(pathOf(statement), statementRemoval(statement, startWithDirective(statement)));
}
