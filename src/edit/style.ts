// How a file is written, so that new lines can look like the old ones.
import { walk } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';

export interface Style {
  indent: string;
  quote: string;
  semicolons: boolean;
}

const styles = new WeakMap<ts.SourceFile, Style>();

export function styleOf(node: ts.Node): Style {
  const file = node.getSourceFile();
  if (!styles.has(file)) styles.set(file, measure(file));
  return styles.get(file)!;
}

function measure(file: ts.SourceFile): Style {
  const votes = { double: 0, bare: 0 };
  let indent: string | undefined;
  walk(file, (node) => {
    if (ts.isStringLiteral(node)) votes.double += file.text[node.end - 1] === '"' ? 1 : -1;
    if (ts.isVariableStatement(node) || ts.isExpressionStatement(node) || ts.isImportDeclaration(node)) {
      votes.bare += file.text[node.end - 1] === ';' ? -1 : 1;
    }
    if (
      !indent &&
      (ts.isStatement(node) || ts.isObjectLiteralElement(node) || ts.isClassElement(node)) &&
      startsLine(node)
    ) {
      indent = indentOf(node).slice(ts.isSourceFile(node.parent) ? 0 : indentOf(node.parent).length) || undefined;
    }
  });
  return {
    indent: indent?.startsWith('\t') ? '\t' : (indent ?? '  '),
    quote: votes.double > 0 ? '"' : "'",
    semicolons: votes.bare <= 0,
  };
}

export function lineEnding(text: string): string {
  return text.split('\r\n').length * 2 > text.split('\n').length + 1 ? '\r\n' : '\n';
}

/** Where a file mixes its line ends, text that is added to a line must not give that line another. */
export function lineEndingAt(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

export function lineStart(text: string, offset: number): number {
  const start = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  return start === 0 && text.startsWith('\uFEFF') ? 1 : start;
}

function textBefore(node: ts.Node): string {
  const { text } = node.getSourceFile();
  const start = node.getStart();
  return text.slice(lineStart(text, start), start);
}

/** The indentation of the line on which a node starts. */
export function indentOf(node: ts.Node): string {
  return /^[ \t]*/.exec(textBefore(node))![0];
}

export function startsLine(node: ts.Node): boolean {
  return textBefore(node).trim() === '';
}

/** A string literal in the file's quotes. Any text stays text. */
export function quoted(node: ts.Node, text: string, quote: string = styleOf(node).quote): string {
  const json = JSON.stringify(text);
  return quote === '"' ? json : `'${json.slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}
