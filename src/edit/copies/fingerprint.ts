// Tells a copy that was only formatted from one that was edited.
import { createHash } from 'node:crypto';
import { parse } from '../../analysis/syntax/parse.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import { importIn } from './uses.js';

const Kind = ts.SyntaxKind;
/** The numbers of the kinds change with the compiler's version, and a fingerprint must not. */
const KIND_NAMES = new Map(
  Object.entries(Kind).flatMap(([name, kind]) => (/^(?:First|Last|\d)/.test(name) ? [] : [[kind, name] as const])),
);
const END = 'EndOfFileToken \0)';
const MAY_OPEN_COMMENT = /[\s/#]/;
const fingerprints = new Map<string, string>();
const knownParts = new Map<string, () => Parts[]>();

/** What counts in a text. A module's parts are those of its statements, one after another. */
export interface Parts {
  code: string;
  imports: string[];
  words: string[];
}

/**
 * A hash of a module's syntax tree and of the words in its comments. Spacing, quotes, semicolons, commas, needless
 * parentheses and braces, and the order and extensions of imports make no difference.
 */
export function fingerprint(path: string, text: string): string {
  return getOrCreate(fingerprints, `${languageOf(path)} ${text}`, () => {
    const parts = knownParts.get(text)?.() ?? [partsOf(path, text)];
    const all = [
      ...parts.flatMap(({ code }) => code || []),
      END,
      ...[...new Set(parts.flatMap(({ imports }) => imports))].sort(),
      ...parts.flatMap(({ words }) => words).sort(),
    ];
    return createHash('sha256').update(all.join('\0')).digest('hex').slice(0, 16);
  });
}

/** For a text that is put together from pieces whose parts the build has worked out. It then need not be parsed. */
export function noteParts(text: string, parts: () => Parts[]): void {
  knownParts.set(text, parts);
}

function languageOf(path: string): string {
  return path.endsWith('ts') ? 'ts' : 'js';
}

export function partsOf(path: string, text: string): Parts {
  const parsed = parse(`copy.${languageOf(path)}`, text);
  if (!('file' in parsed)) return { code: text, imports: [], words: [] };
  const { file } = parsed;
  const code: string[] = [];
  const imports: string[] = [];
  const comments = new Map<number, string>();

  const seen = new Set<number>();
  function noteComments(position: number): void {
    if (seen.has(position) || !MAY_OPEN_COMMENT.test(file.text[position] ?? '')) return;
    seen.add(position);
    const found = [ts.getLeadingCommentRanges(file.text, position), ts.getTrailingCommentRanges(file.text, position)];
    for (const { pos, end } of found.flatMap((each) => each ?? [])) comments.set(pos, file.text.slice(pos, end));
  }

  function visit(node: ts.Node): void {
    noteComments(node.pos);
    noteComments(node.end);
    const imported = node.parent === file ? importIn(node) : undefined;
    if (imported) {
      const from = imported.from.replace(/\.[cm]?[jt]s$/, '');
      imports.push(from, ...imported.names.map(({ local, exported }) => `${from} ${exported} ${local}`));
      return;
    }
    const label = labelOf(node);
    if (label !== undefined) code.push(label);
    ts.forEachChild(node, visit);
    if (label !== undefined) code.push(')');
  }

  visit(file);
  const words = [...comments.values()].join(' ').match(/\w+/g) ?? [];
  return { code: code.join('\0'), imports, words };
}

/** Undefined for a node that a formatter may add or take away. */
function labelOf(node: ts.Node): string | undefined {
  if (ts.isParenthesizedExpression(node) || ts.isParenthesizedTypeNode(node) || ts.isEmptyStatement(node))
    return undefined;
  if (node.kind === Kind.EndOfFileToken) return undefined;
  if (ts.isSourceFile(node) || (ts.isUnionTypeNode(node) && node.types.length === 1)) return undefined;
  if (ts.isBlock(node) && node.statements.length === 1 && ts.isStatement(node.parent)) return undefined;
  const isKey = (node.parent as ts.NamedDeclaration | undefined)?.name === node;
  if (ts.isIdentifier(node) || (isKey && ts.isStringLiteral(node))) return `name ${node.text}`;
  if (ts.isStringLiteralLike(node)) return `string ${node.text}`;
  const { kind, text, operator } = node as ts.Node & { text?: string; operator?: ts.SyntaxKind };
  const keyword = ts.isVariableDeclarationList(node) ? node.getText().slice(0, 3) : undefined;
  return `${KIND_NAMES.get(kind)} ${keyword ?? (operator ? KIND_NAMES.get(operator) : text) ?? ''}`;
}
