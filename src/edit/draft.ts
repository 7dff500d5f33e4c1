import { pathOf } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { getOrCreate } from '../workspace/get-or-create.js';
import type { TextEdit } from '../workspace/text-edit.js';
import { copyOf, indentRest, literalSpans } from './code.js';
import type { DependencyEdit } from './dependencies.js';
import { type ImportRequest, requestImport } from './imports.js';
import { listRemoval, startWithDirective, statementRemoval } from './removal.js';
import type { Report } from './report.js';
import { indentOf, lineStart, startsLine, styleOf } from './style.js';

/** A change while a transform writes it. Offsets refer to the tree that the transform was given. */
export class Draft {
  readonly id: string;
  title: string;
  /** Set on a change outside `entry` that opens a server to 2026 clients, so that it waits for the same things. */
  opens = false;
  /** Ids of changes, or names of transforms for all their changes in this package. Unknown ones are already done. */
  readonly needs: string[] = [];
  readonly notes: string[] = [];
  /** What the user is told if this change is left out: a blocker wherever 2026 clients would be harmed. */
  readonly ifSkipped: Report[] = [];
  readonly edits = new Map<string, TextEdit[]>();
  /** Whole files that it writes. Undefined deletes one. */
  readonly files = new Map<string, string | undefined>();
  readonly imports: ImportRequest[] = [];
  readonly dependencies: DependencyEdit[] = [];

  constructor(id: string, title: string, needs: string[] = []) {
    this.id = id;
    this.title = title;
    this.needs.push(...needs);
  }

  edit(path: string, edit: TextEdit): void {
    getOrCreate(this.edits, path, () => []).push(edit);
  }

  /** New lines in `text` take the node's indentation, here and in the methods below. */
  replace(node: ts.Node, text: string): void {
    this.replaceRange(node, node.getStart(), node.end, shorthandKey(node) + text);
  }

  /** Replaces what lies between two offsets of the file that holds `anchor`. */
  replaceRange(anchor: ts.Node, start: number, end: number, text: string): void {
    this.edit(pathOf(anchor), { start, end, text: indentRest(text, indentOf(anchor)) });
  }

  /** Puts text on both sides of a node and leaves the inside to other edits. Wrappers nest by their nodes. */
  wrap(node: ts.Node, before: string, after: string): void {
    const [start, end, margin] = [node.getStart(), node.end, indentOf(node)];
    this.edit(pathOf(node), {
      start,
      end: start,
      text: shorthandKey(node) + indentRest(before, margin),
      rank: 1 + 1 / (end - start),
    });
    this.edit(pathOf(node), { start: end, end, text: indentRest(after, margin), rank: -1 - 1 / (end - start) });
  }

  /** Adds lines above a statement or a member, and above the comments that belong to it. */
  addBefore(statement: ts.Node, lines: string): void {
    const start = startWithComments(statement);
    const separator = startsLine(statement) ? '\n' : lines.endsWith(';') ? ' ' : '; ';
    this.replaceRange(statement, start, start, lines + separator);
  }

  /** Adds lines below a statement or a member, past a comment at the end of its line. */
  addAfter(statement: ts.Node, lines: string): void {
    const end =
      ts.getTrailingCommentRanges(statement.getSourceFile().text, statement.end)?.at(-1)?.end ?? statement.end;
    this.replaceRange(statement, end, end, `\n${lines}`);
  }

  /** Removes a statement or a member with its lines and the comments that belong to it. */
  remove(statement: ts.Node, { keepsComments = false } = {}): void {
    const start = keepsComments ? startWithDirective(statement) : startWithComments(statement);
    this.edit(pathOf(statement), statementRemoval(statement, start));
  }

  /** Removes items, with their commas, from arguments, properties or any such list. */
  removeItems(list: ts.NodeArray<ts.Node>, items: ts.Node[]): void {
    if (items[0]) for (const edit of listRemoval(list, items)) this.edit(pathOf(items[0]), edit);
  }

  /** Adds `key: value` entries, or items, at the end of an object or array literal. */
  append(literal: ts.ObjectLiteralExpression | ts.ArrayLiteralExpression, entries: string[]): void {
    const last = (ts.isObjectLiteralExpression(literal) ? literal.properties : literal.elements).at(-1);
    const comment = last && /^,[ \t]*\/\/.*/.exec(literal.getSourceFile().text.slice(last.end, literal.end));
    if (comment) {
      // A comment at the end of a line stays with its entry.
      const end = last.end + comment[0].length;
      this.replaceRange(last, end, end, entries.map((each) => `\n${each},`).join(''));
    } else if (last) {
      const separator = startsLine(last) ? ',\n' : ', ';
      this.replaceRange(last, last.end, last.end, separator + entries.join(separator));
    } else {
      const padding = ts.isObjectLiteralExpression(literal) ? ' ' : '';
      this.replaceRange(literal, literal.end - 1, literal.end - 1, padding + entries.join(', ') + padding);
    }
  }

  /** Indents the lines of some neighbouring statements one level deeper. Strings keep their text. */
  indent(statements: readonly ts.Node[]): void {
    const [first, last] = [statements[0]!, statements.at(-1)!];
    const { text } = first.getSourceFile();
    const spans = statements.flatMap(literalSpans);
    const from = lineStart(text, startWithComments(first));
    for (const { index } of text.slice(from, last.end).matchAll(/(?<=^|\n)(?!\r?\n)/g)) {
      const start = from + index;
      if (spans.some(([open, close]) => open < start && start < close)) continue;
      this.edit(pathOf(first), { start, end: start, text: styleOf(first).indent, rank: 0.5 });
    }
  }

  /** Makes sure that the file of `anchor` imports a name from a package, and returns the name to use. */
  import(anchor: ts.Node, name: string, from: string, options: { isType?: boolean } = {}): string {
    const request = requestImport(anchor.getSourceFile(), name, from, options.isType ?? false);
    this.imports.push(request);
    return request.local;
  }

  /** As `import`, from a module of `src/support`, which is copied into the project with whatever it imports. */
  support(anchor: ts.Node, module: string, name: string, options: { isType?: boolean } = {}): string {
    if (!this.needs.includes('support')) this.needs.push('support');
    return this.import(anchor, name, `support:${module}`, options);
  }
}

function shorthandKey(node: ts.Node): string {
  return ts.isShorthandPropertyAssignment(node.parent) ? `${node.getText()}: ` : '';
}

/** Where a statement starts, counting the comments right above it but not a header that a blank line sets off. */
export function startWithComments(statement: ts.Node): number {
  const { text } = statement.getSourceFile();
  let start = statement.getStart();
  for (const comment of (ts.getLeadingCommentRanges(text, statement.pos) ?? []).toReversed()) {
    const isOwnLine = text.slice(lineStart(text, comment.pos), comment.pos).trim() === '';
    if (!isOwnLine || text.slice(comment.end, start).split('\n').length > 2) break;
    start = comment.pos;
  }
  return start;
}

/** A statement's copy with the comments above it and beside it. */
export function copyWithComments(
  statement: ts.Node,
  onlyAttached = true,
  swaps?: ReadonlyMap<ts.Node, string>,
): string {
  const { text } = statement.getSourceFile();
  const from = onlyAttached
    ? startWithComments(statement)
    : (ts.getLeadingCommentRanges(text, statement.pos)?.[0]?.pos ?? statement.getStart());
  const above = text.slice(from, statement.getStart()).replaceAll(`\n${indentOf(statement)}`, '\n');
  const beside = text.slice(
    statement.end,
    ts.getTrailingCommentRanges(text, statement.end)?.at(-1)?.end ?? statement.end,
  );
  return above + copyOf(statement, swaps) + beside;
}
