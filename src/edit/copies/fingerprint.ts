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
const MAY_OPEN_COMMENT = /[\s/#]/;
const fingerprints = new Map<string, string>();

/**
 * A hash of a module's syntax tree and of the words in its comments. Spacing, quotes, semicolons, commas, needless
 * parentheses and braces, and the order and extensions of imports make no difference.
 */
export function fingerprint(path: string, text: string): string {
  const language = path.endsWith('ts') ? 'ts' : 'js';
  return getOrCreate(fingerprints, `${language} ${text}`, () => {
    const parsed = parse(`copy.${language}`, text);
    const parts = 'file' in parsed ? partsOf(parsed.file) : [text];
    return createHash('sha256').update(parts.join('\0')).digest('hex').slice(0, 16);
  });
}

function partsOf(file: ts.SourceFile): string[] {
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
  return [...code, ...[...new Set(imports)].sort(), ...words.sort()];
}

/** Undefined for a node that a formatter may add or take away. */
function labelOf(node: ts.Node): string | undefined {
  if (ts.isParenthesizedExpression(node) || ts.isParenthesizedTypeNode(node) || ts.isEmptyStatement(node))
    return undefined;
  if (ts.isSourceFile(node) || (ts.isUnionTypeNode(node) && node.types.length === 1)) return undefined;
  if (ts.isBlock(node) && node.statements.length === 1 && ts.isStatement(node.parent)) return undefined;
  const isKey = (node.parent as ts.NamedDeclaration | undefined)?.name === node;
  if (ts.isIdentifier(node) || (isKey && ts.isStringLiteral(node))) return `name ${node.text}`;
  if (ts.isStringLiteralLike(node)) return `string ${node.text}`;
  const { kind, text, operator } = node as ts.Node & { text?: string; operator?: ts.SyntaxKind };
  const keyword = ts.isVariableDeclarationList(node) ? node.getText().slice(0, 3) : undefined;
  return `${KIND_NAMES.get(kind)} ${keyword ?? (operator ? KIND_NAMES.get(operator) : text) ?? ''}`;
}
