import { ts } from './typescript.js';

const MAX_NESTING = 400;
const MINIFIED_LINE = 1000;
const MINIFIED_STATEMENTS = 10;
const SAMPLE_LENGTH = 20_000;
const BUNDLER_RUNTIME = /^(?:var __commonJS(?:Min)? = |.{0,30}function __(?:webpack|nccwpck)_require__\()/m;

export interface ParseFailure {
  problem: string;
  offset: number;
  isGenerated?: boolean;
}

/** A file's nodes in source order, each with the index of the first node that is not below it. */
export type ListedFile = ts.SourceFile & { listing?: { nodes: ts.Node[]; ends: number[] } };

export type Parsed = { file: ts.SourceFile } | ParseFailure;

export function parse(path: string, text: string): Parsed {
  if (isBundle(text)) return { problem: 'is a minified or generated bundle', offset: 0, isGenerated: true };
  const tooDeep = { problem: `is nested more than ${MAX_NESTING} levels deep`, offset: 0 };
  const file = syntaxTree(path, text);
  if (!file) return tooDeep;
  const [fault] = (file as unknown as { parseDiagnostics: ts.DiagnosticWithLocation[] }).parseDiagnostics;
  if (fault)
    return {
      problem: `does not parse (${ts.flattenDiagnosticMessageText(fault.messageText, ' ').replace(/\.$/, '')})`,
      offset: fault.start,
    };
  return linkParents(file) ? { file } : tooDeep;
}

/** Undefined when the parser runs out of stack. */
function syntaxTree(path: string, text: string): ts.SourceFile | undefined {
  try {
    // The parser takes a shebang only at offset 0. The swap keeps every later offset.
    return ts.createSourceFile(path, text.replace(/^\uFEFF#!/, '#! '), {
      languageVersion: ts.ScriptTarget.Latest,
      jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/**
 * Also spares `getSourceFile` its walk up the tree, which took a tenth of a run, and lists the nodes for `walk`.
 * False if a node lies too deep for our recursive analyses.
 */
function linkParents(file: ListedFile): boolean {
  const { nodes, ends } = (file.listing = { nodes: [] as ts.Node[], ends: [] as number[] });
  const getFile = (): ts.SourceFile => file;
  let parent: ts.Node | undefined;
  let depth = 0;
  const isTooDeep = (node: ts.Node): boolean => {
    const index = nodes.push(node) - 1;
    const outer = parent;
    ends.push(0);
    (node as { parent?: ts.Node }).parent = outer;
    node.getSourceFile = getFile;
    parent = node;
    if (depth++ > MAX_NESTING || ts.forEachChild(node, isTooDeep)) return true;
    depth--;
    parent = outer;
    ends[index] = nodes.length;
    return false;
  };
  return !isTooDeep(file);
}

export function isBundle(text: string): boolean {
  return text.length > MINIFIED_LINE && (BUNDLER_RUNTIME.test(text) || isMinified(text));
}

/** Mostly long lines, and those full of statements. A script or a style sheet inside a string has none. */
function isMinified(text: string): boolean {
  const long = text.split('\n').filter((line) => line.length > MINIFIED_LINE);
  if (long.reduce((sum, { length }) => sum + length, 0) < text.length / 2) return false;
  const line = long.find((each) => /[;}][a-z]/.test(each));
  if (!line) return false;
  const start = text.indexOf(line);
  const pending: (ts.Node | undefined)[] = [
    syntaxTree('sample.js', text.slice(0, start + Math.min(line.length, SAMPLE_LENGTH))),
  ];
  let statements = 0;
  for (const node of pending) {
    if (!node || node.end <= start) continue;
    if (node.pos >= start && ts.isStatement(node)) statements++;
    ts.forEachChild(node, (child) => void pending.push(child));
  }
  return statements >= MINIFIED_STATEMENTS;
}
