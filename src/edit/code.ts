// Generated code. Templates are written with two spaces, single quotes and semicolons, and come out in the file's style.
import { walk } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { indentOf, styleOf } from './style.js';

/** Stands for a line break inside a user's string, which must never gain indentation. */
const FIXED_BREAK = '\uFDD0';
const HOLE = '\uFDD1';

/**
 * A template tag for code that goes near `anchor`. Only the template's own text is restyled. A value with several
 * lines keeps its shape at the depth where it lands, and a line that holds only an empty value is dropped.
 */
export function code(anchor: ts.Node): (parts: TemplateStringsArray, ...values: (string | string[])[]) => string {
  const style = styleOf(anchor);
  return (parts, ...values) => {
    const pending = values.map((value) => [value].flat().join('\n'));
    const restyle = (line: string): string[] => {
      const depth = /^ */.exec(line)![0].length;
      const margin = style.indent.repeat(depth / 2);
      let text = line.slice(depth);
      if (!text.startsWith('//')) text = text.replaceAll("'", style.quote).replace(/;$/, style.semicolons ? ';' : '');
      const filled = text.replaceAll(HOLE, () => indentRest(pending.shift()!, margin));
      return text === HOLE && filled === '' ? [] : [filled && margin + filled];
    };
    return dedent(parts.join(HOLE)).split('\n').flatMap(restyle).join('\n');
  };
}

function dedent(template: string): string {
  if (!template.startsWith('\n')) return template;
  const margin = /^\n( *)/.exec(template)![1]!;
  return template.trimEnd().replaceAll(`\n${margin}`, '\n').slice(1);
}

/** Indents every line but the first, which continues whatever stands before it. */
export function indentRest(text: string, margin: string): string {
  return text.replace(/\n(?!\r?\n)/g, `\n${margin}`);
}

/** The spans inside a node where a line break belongs to a string. */
export function literalSpans(node: ts.Node): [number, number][] {
  const spans: [number, number][] = [];
  walk(node, (each) => {
    if (ts.isStringLiteralLike(each) || ts.isTemplateLiteralToken(each)) spans.push([each.getStart(), each.end]);
  });
  return spans;
}

/** A node's text, moved to the left margin so that it can be placed anywhere. `swaps` replace nodes inside it. */
export function copyOf(node: ts.Node, swaps: ReadonlyMap<ts.Node, string> = new Map()): string {
  const { text } = node.getSourceFile();
  const margin = indentOf(node);
  const spans = literalSpans(node);
  const slice = (from: number, to: number): string =>
    text.slice(from, to).replace(/\n([ \t]*)/g, (_all, spaces: string, offset: number) => {
      if (spans.some(([start, end]) => start < from + offset && from + offset < end)) return FIXED_BREAK + spaces;
      return `\n${spaces.startsWith(margin) ? spaces.slice(margin.length) : spaces}`;
    });

  let result = '';
  let done = node.getStart();
  walk(node, (each) => {
    const swap = swaps.get(each);
    if (swap === undefined) return true;
    const isShorthand = ts.isShorthandPropertyAssignment(each.parent) && each !== node && swap !== each.getText();
    result += slice(done, each.getStart()) + (isShorthand ? `${each.getText()}: ` : '');
    result += indentRest(swap, indentOf(each).slice(margin.length));
    done = each.end;
    return false;
  });
  return result + slice(done, node.end);
}

/** The last step before text enters a file. */
export function finish(text: string, ending: string): string {
  return text.replace(/(?<!\r)\n/g, ending).replaceAll(FIXED_BREAK, '\n');
}
