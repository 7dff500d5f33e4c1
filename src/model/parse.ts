import { ts } from './typescript.js';

const MAX_NESTING = 400;
const MINIFIED_LINE = 5000;
const MINIFIED_STATEMENTS = 100;
const BUNDLER_RUNTIME = /^(?:var __commonJS(?:Min)? = |.{0,30}function __(?:webpack|nccwpck)_require__\()/m;

export type Parsed = { file: ts.SourceFile } | { problem: string; offset: number; isGenerated?: boolean };

export function parse(path: string, text: string): Parsed {
  if (isBundle(text)) return { problem: 'is a minified or generated bundle', offset: 0, isGenerated: true };
  const tooDeep = { problem: `is nested more than ${MAX_NESTING} levels deep`, offset: 0 };
  let file: ts.SourceFile;
  try {
    file = ts.createSourceFile(path, text, {
      languageVersion: ts.ScriptTarget.Latest,
      jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    });
  } catch (error) {
    if (error instanceof RangeError) return tooDeep;
    throw error;
  }
  const [fault] = (file as unknown as { parseDiagnostics: ts.DiagnosticWithLocation[] }).parseDiagnostics;
  if (fault)
    return {
      problem: `does not parse (${ts.flattenDiagnosticMessageText(fault.messageText, ' ').replace(/\.$/, '')})`,
      offset: fault.start,
    };
  return linkParents(file, 0) ? tooDeep : { file };
}

/** Returns true at the first node that lies too deep for our recursive analyses. */
function linkParents(parent: ts.Node, depth: number): boolean | undefined {
  if (depth > MAX_NESTING) return true;
  return ts.forEachChild(parent, (child) => {
    (child as { parent: ts.Node }).parent = parent;
    return linkParents(child, depth + 1);
  });
}

export function isBundle(text: string): boolean {
  if (text.length < MINIFIED_LINE) return false;
  // A long line of prose or data is ordinary. One that is full of statements is not.
  const isMinified = (line: string): boolean =>
    line.length > MINIFIED_LINE && line.split(/[;}](?=[a-z])/).length > MINIFIED_STATEMENTS;
  return BUNDLER_RUNTIME.test(text) || text.split('\n').some(isMinified);
}
