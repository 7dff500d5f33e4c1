// Writes a statement that lists names, in the form of the statements that it replaces.
import { indentOf, startsLine, styleOf } from '../../src/edit/style.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export type Item = ts.ImportSpecifier | ts.ExportSpecifier | ts.BindingElement;

export interface NameList {
  statement: ts.Statement;
  braces: ts.NamedImports | ts.NamedExports | ts.ObjectBindingPattern;
  specifier: ts.StringLiteralLike;
}

/** The names that go to one module, and the statement whose place they take. */
export interface Group {
  host: NameList;
  from: string;
  items: { item: Item; text: string }[];
}

const LINE_WIDTH = 100;

export function render({ host: { statement, braces, specifier }, from, items: unsorted }: Group): string {
  const items = unsorted.every(({ item }) => isSorted(item.parent.elements))
    ? unsorted.toSorted((a, b) => compare(a.text, b.text))
    : unsorted;
  const { text } = statement.getSourceFile();
  const head = text.slice(statement.getStart(), braces.getStart());
  const tail = text.slice(braces.end, specifier.getStart() + 1) + from + text.slice(specifier.end - 1, statement.end);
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

function compare(a: string, b: string): number {
  return a.replace(/^type /, '').localeCompare(b.replace(/^type /, ''), 'en');
}

function isSorted(items: readonly ts.Node[]): boolean {
  return items.every((item, index) => index === 0 || compare(items[index - 1]!.getText(), item.getText()) <= 0);
}
