// A comment that silences a lint rule for the next line follows its subject when that line is broken into several.
import type { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../../model/model.js';
import type { TextEdit } from '../../workspace/text-edit.js';
import type { Tree } from '../../workspace/tree.js';
import { SOURCE_FILE } from '../../workspace/workspace.js';
import { literalSpans } from '../code.js';
import { lineEndingAt, lineStart } from '../style.js';

const DIRECTIVE = /^[ \t]*(\/\/ *(?:\w+-disable-next-line|biome-ignore) .*)\r?\n(?=(.*))/gm;

/** What each kind of rule complains of. A rule that is not here is taken to be about the start of its line. */
const SUBJECTS: [rule: RegExp, subject: RegExp][] = [
  [/explicit-?any/i, /(?:[:<,|] ?|\bas )any\b/],
  [/non-?null/i, /[\w)\]]!(?!=)/],
  [/require-await|useAwait/, /\basync\b/],
  [/unused|return-?type|empty-?(?:function|pattern|block)/i, /=>|\bfunction\b/],
  [/assertion/i, /\bas (?!const\b)/],
  [/console/i, /\bconsole\./],
  [/process-?(?:env|exit)/i, /\bprocess\./],
];

export function keepLintComments(start: Model, tree: Tree): Tree {
  const edits = new Map<string, TextEdit[]>();
  for (const { path, before, after } of tree.changesSince(start.tree)) {
    const old = SOURCE_FILE.test(path) && after !== undefined ? [...(before ?? '').matchAll(DIRECTIVE)] : [];
    const file = old.length > 0 ? start.sources.file(tree, path) : undefined;
    if (!file) continue;
    const now = [...file.text.matchAll(DIRECTIVE)];
    // Where a comment came or went, which is which is not known.
    if (now.length === old.length)
      edits.set(
        path,
        now.flatMap((each, index) => follow(file, each, old[index]![2]!)),
      );
  }
  return tree.with(edits);
}

function follow(file: ts.SourceFile, directive: RegExpExecArray, oldLine: string): TextEdit[] {
  const [whole, comment = '', line = ''] = directive;
  const subject = SUBJECTS.find(([rule]) => rule.test(comment.split(/ --|: /)[0]!))?.[1];
  if (!subject?.test(oldLine) || subject.test(line)) return [];
  const { text } = file;
  const end = directive.index + whole.length;
  const texts = literalSpans(file);
  const found = [...text.slice(end).matchAll(new RegExp(subject, 'g'))].find(({ index }) => {
    const isInText = (offset: number): boolean => texts.some(([open, close]) => open < offset && offset < close);
    return !isInText(end + index) && !isInText(lineStart(text, end + index));
  });
  if (!found) return [];
  const start = lineStart(text, end + found.index);
  const indent = /^[ \t]*/.exec(text.slice(start))![0];
  return [
    { start: directive.index, end, text: '' },
    { start, end: start, text: indent + comment + lineEndingAt(text, start) },
  ];
}
