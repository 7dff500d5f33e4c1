import { isStatementList } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import type { TextEdit } from '../workspace/text-edit.js';
import { lineStart } from './style.js';

/** Takes out whole lines where the statement has them to itself. `from` is where its comments start. */
export function statementRemoval(statement: ts.Node, from: number): TextEdit {
  const { text } = statement.getSourceFile();
  if (ts.isStatement(statement) && !isStatementList(statement.parent))
    return { start: statement.getStart(), end: statement.end, text: '{}' };
  const start = lineStart(text, from);
  const rest = /^[ \t]*(?:\/\/.*)?(?:\r?\n|$)/.exec(text.slice(statement.end));
  if (!rest || text.slice(start, from).trim() !== '') return { start: from, end: statement.end, text: '' };

  // Two blank lines must not meet, and none may be left at the start of a block.
  const end = statement.end + rest[0].length;
  const isAfterGap = /(?:^\uFEFF?|\{[ \t]*\r?\n|\n[ \t]*\r?\n)$/.test(text.slice(Math.max(0, start - 80), start));
  const blank = isAfterGap ? /^[ \t]*\r?\n/.exec(text.slice(end)) : undefined;
  return { start, end: end + (blank?.[0].length ?? 0), text: '' };
}

const DIRECTIVE =
  /^\/[/*]\s*(?:\w+-disable-next-line|@ts-ignore|@ts-expect-error|biome-ignore|prettier-ignore|deno-lint-ignore)(?![\w-])/;

/** Where a statement starts, counting the comments right above it that speak to a tool about its line. */
export function startWithDirective(statement: ts.Node): number {
  const { text } = statement.getSourceFile();
  const comments = ts.getLeadingCommentRanges(text, statement.pos) ?? [];
  const first = comments.findLastIndex(({ pos, end }) => !DIRECTIVE.test(text.slice(pos, end))) + 1;
  return comments[first]?.pos ?? statement.getStart();
}

export function listRemoval(list: ts.NodeArray<ts.Node>, items: ts.Node[]): TextEdit[] {
  const lastKept = list.findLast((item) => !items.includes(item));
  if (!lastKept) return [{ start: list.pos, end: list.end, text: '' }];
  const inner = items
    .filter((item) => item.pos < lastKept.pos)
    .map((item) => ({ start: item.getStart(), end: list[list.indexOf(item) + 1]!.getStart(), text: '' }));
  return lastKept === list.at(-1) ? inner : [...inner, tailRemoval(lastKept, list.at(-1)!)];
}

/** Where the items have lines of their own, each takes the comment at the end of its line with it. */
function tailRemoval(lastKept: ts.Node, last: ts.Node): TextEdit {
  const { text } = last.getSourceFile();
  const keptLine = /^,([ \t]*\/\/.*)?\r?\n/.exec(text.slice(lastKept.end, last.end));
  const lastLine = keptLine && /^(,?)(?:[ \t]*\/\/.*)?(?=\r?\n)/.exec(text.slice(last.end));
  if (!lastLine) return { start: lastKept.end, end: last.end, text: '' };
  return { start: lastKept.end, end: last.end + lastLine[0].length, text: lastLine[1] + (keptLine[1] ?? '') };
}
