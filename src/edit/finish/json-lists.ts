// Lists of strings in JSON with comments. The parser's own editor would reformat the lines around them.
import { type Node, applyEdits, findNodeAtLocation, modify, parse, parseTree } from 'jsonc-parser';
import { lineEnding } from '../style.js';

export function readJson<T>(text: string | undefined): T | undefined {
  return text === undefined ? undefined : (parse(withoutBom(text), [], { allowTrailingComma: true }) as T | undefined);
}

/** Adds items at the end of the list at a path of keys, which is made if it is missing. */
export function appendToList(text: string, path: string[], items: string[]): string {
  const list = nodeAt(text, path);
  const last = list?.type === 'array' ? list.children?.at(-1) : undefined;
  const written = items.map((item) => JSON.stringify(item));
  if (last) {
    const end = last.offset + last.length;
    return text.slice(0, end) + written.map((item) => separatorOf(text, last) + item).join('') + text.slice(end);
  }
  const indent = /\n([ \t]+)"/.exec(text)?.[1] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEnding(text) };
  const json = list ? text : applyEdits(text, modify(withoutBom(text), path, [], { formattingOptions }));
  const { offset, length } = nodeAt(json, path)!;
  return `${json.slice(0, offset)}[${written.join(', ')}]${json.slice(offset + length)}`;
}

/** Puts items in the place of one. */
export function replaceInList(text: string, path: string[], old: string, items: string[]): string {
  const item = nodeAt(text, path)?.children?.find(({ value }) => value === old);
  if (!item || items.length === 0) return text;
  const written = items.map((each) => JSON.stringify(each)).join(separatorOf(text, item));
  return text.slice(0, item.offset) + written + text.slice(item.offset + item.length);
}

export function nodeAt(text: string, path: string[]): Node | undefined {
  const root = parseTree(withoutBom(text), [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

function separatorOf(text: string, item: Node): string {
  return `,${/\r?\n[ \t]*$/.exec(text.slice(0, item.offset))?.[0] ?? ' '}`;
}

/** A space in its place keeps the offsets. */
function withoutBom(text: string): string {
  return text.replace(/^\uFEFF/, ' ');
}
