// Statements that list names from SDK 1: imports, re-exports and destructured `require` calls.
import { statementRemoval } from '../../src/edit/removal.js';
import { indentOf, quoted, startsLine, styleOf } from '../../src/edit/style.js';
import { entry } from '../../src/model/flow.js';
import { bindingOf, isNameTaken } from '../../src/model/scope.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';
import { removed, tasks } from './rules.js';
import { CORE, type Destination, destinationOf, sdkModuleOf } from './symbols.js';

export type Item = ts.ImportSpecifier | ts.ExportSpecifier | ts.BindingElement;

export interface NameList {
  statement: ts.Statement;
  braces: ts.NamedImports | ts.NamedExports | ts.ObjectBindingPattern;
  specifier: ts.StringLiteralLike;
}

interface Group {
  host: NameList;
  from: string;
  items: { item: Item; text: string }[];
}

const LINE_WIDTH = 100;

/** Sorts the names into one statement for each SDK 2 module, in the place of the first that needed it. */
export function moveNameLists(migration: Migration, lists: NameList[]): void {
  const groups = new Map<string, Group>();
  for (const list of lists) {
    const { statement, braces, specifier } = list;
    const form = `${statement.parent.pos}:${statement.getText().slice(0, braces.getStart() - statement.getStart())}`;
    for (const item of braces.elements) {
      const destination = resolveItem(migration, specifier, item);
      if (!destination) continue;
      const { from, name } = destination;
      const text = renameItem(migration, item, name);
      const { items } = entry(groups, `${form}:${from}`, () => ({ host: list, from, items: [] }));
      if (!items.some((other) => other.text === text)) items.push({ item, text });
      migration.uses(item, from);
    }
  }
  for (const list of lists) {
    const { statement } = list;
    const hosted = [...groups.values()].filter(({ host }) => host === list);
    if (hosted.length === 0) removeStatement(migration, statement);
    else {
      const text = hosted.map(render).join(`\n${indentOf(statement)}`);
      migration.draft.edit(statement.getSourceFile().fileName, {
        start: statement.getStart(),
        end: statement.end,
        text,
      });
    }
  }
}

/** Undefined for a name that is no longer used, or that has nowhere to go. */
export function resolveItem(
  migration: Migration,
  specifier: ts.StringLiteralLike,
  item: Item,
): Destination | undefined {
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
  if (!destination)
    migration.report(
      at,
      /^experimental|responseMessage/.test(module) || name.includes('Task') ? tasks(name) : removed(name),
    );
  return destination;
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

function render({ host: { statement, braces, specifier }, from, items }: Group): string {
  const { text } = statement.getSourceFile();
  const head = text.slice(statement.getStart(), braces.getStart());
  const source = specifier.getText().replace(specifier.text, from);
  const tail =
    text.slice(braces.end, specifier.getStart()) +
    (source.includes(from) ? source : quoted(specifier, from)) +
    text.slice(specifier.end, statement.end);
  const padding = /^\{\S/.test(braces.getText()) ? '' : ' ';
  const line = `${head}{${padding}${items.map((each) => each.text).join(', ')}${padding}}${tail}`;
  const comments = items.map(({ item }) => commentsOf(item));
  const wasTall = items.some(({ item }) => startsLine(item));
  const hasComments = comments.some(({ above, beside }) => above.length > 0 || beside);
  if (!hasComments && line.length <= (wasTall ? 80 : Math.max(LINE_WIDTH, statement.getWidth()))) return line;

  const margin = indentOf(statement);
  const lastComma = wasTall && !items.some(({ item }) => item.parent.elements.hasTrailingComma) ? '' : ',';
  const lines = items.flatMap((each, index) => [
    ...comments[index]!.above,
    each.text + (index < items.length - 1 ? ',' : lastComma) + comments[index]!.beside,
  ]);
  return [`${head}{`, ...lines.map((each) => margin + styleOf(statement).indent + each), `${margin}}${tail}`].join(
    '\n',
  );
}

function commentsOf(item: Item): { above: string[]; beside: string } {
  const { text } = item.getSourceFile();
  const read = (ranges: ts.CommentRange[] = []): string[] => ranges.map(({ pos, end }) => text.slice(pos, end));
  const beside = read(ts.getTrailingCommentRanges(text, item.end + (text[item.end] === ',' ? 1 : 0)));
  return { above: read(ts.getLeadingCommentRanges(text, item.pos)), beside: beside.map((each) => ` ${each}`).join('') };
}

/** Comments above an import are often the file's header, so they stay. */
export function removeStatement({ draft }: Migration, statement: ts.Statement): void {
  draft.edit(statement.getSourceFile().fileName, statementRemoval(statement, statement.getStart()));
}
