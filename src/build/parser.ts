// ts-morph ships the whole compiler, 9 MB that take half a second to load. We use its parser, and bundle only that.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Plugin } from 'esbuild';
import { globbySync } from 'globby';
import { ts } from 'ts-morph';

/** Gives nodes their methods, such as `getText`. The compiler's own set-up adds symbols and types, and all they use. */
const SET_UP = `setObjectAllocator({
  getNodeConstructor: () => NodeObject,
  getTokenConstructor: () => TokenObject,
  getIdentifierConstructor: () => IdentifierObject,
  getPrivateIdentifierConstructor: () => PrivateIdentifierObject,
  getSourceFileConstructor: () => SourceFileObject,
});`;

const KIND_TEST = /^function (is\w+)\(node\) \{\s+return node\.kind === (\d+) \/\* \w+ \*\/;\s+\}/gm;

/** Stands in for `ts-morph` with a module whose `ts` has the members that some source files name. */
export function parserOnly(sources: string[]): Plugin {
  const fromTsMorph = createRequire(import.meta.resolve('ts-morph'));
  const compiler = readFileSync(fromTsMorph.resolve('@ts-morph/common/dist/typescript.js'), 'utf8');
  return {
    name: 'parser-only',
    setup(build): void {
      build.onResolve({ filter: /^ts-morph$/ }, ({ path }) => ({ path, namespace: 'parser' }));
      build.onLoad({ filter: /./, namespace: 'parser' }, () => ({ contents: shake(compiler, membersUsed(sources)) }));
      const own = new Set(globbySync(sources, { absolute: true }).map((path) => resolve(path)));
      const tests = new Map([...compiler.matchAll(KIND_TEST)].map(([, name, kind]) => [name!, kind!]));
      build.onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) =>
        own.has(path) ? { contents: boundEarly(inlined(readFileSync(path, 'utf8'), tests)), loader: 'ts' } : undefined,
      );
    },
  };
}

/** `ts` and `SyntaxKind` are too large for quick access, so their members are bound now and not at each use. */
function boundEarly(text: string): string {
  const kinds = text.includes('const Kind = ts.SyntaxKind;')
    ? /\b(?:ts\.Syntax)?Kind\.(\w+)/g
    : /\bts\.SyntaxKind\.(\w+)/g;
  return text
    .replace(/^import \{ ts \} from '[./\w]+\/typescript\.js';$/m, "import * as ts from 'ts-morph';")
    .replace(kinds, (whole, name: keyof typeof ts.SyntaxKind) => String(ts.SyntaxKind[name] ?? whole));
}

/** A test such as `ts.isBlock` sees every shape of node, which makes its one line slow. Most of its callers see few. */
function inlined(text: string, tests: Map<string, string>): string {
  return text.replace(/\bts\.(is\w+)\(([\w.!]+)\)/g, (whole, name: string, node: string) =>
    tests.has(name) ? `(${node}.kind === ${tests.get(name)})` : whole,
  );
}

function membersUsed(sources: string[]): string[] {
  const names = globbySync(sources).flatMap((path) => {
    const text = readFileSync(path, 'utf8');
    if (/\bts\[|= ts;/.test(text)) throw new Error(`${path}: write ts.name, so that the build can see what is used`);
    return [...text.matchAll(/\bts\.(\w+)/g)].map(([, name]) => name!);
  });
  return [...new Set(names)].filter((name) => name in ts);
}

/** Keeps the top-level statements that the members lead to. A local name that matches one only keeps too much. */
function shake(compiler: string, members: string[]): string {
  const file = ts.createSourceFile('typescript.js', compiler, {
    languageVersion: ts.ScriptTarget.Latest,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  });
  const statements = moduleBody(file);
  const owned = new Map<string, ts.Statement[]>();
  for (const statement of statements) {
    for (const name of ownersOf(statement)) owned.set(name, [...(owned.get(name) ?? []), statement]);
  }

  const kept = new Set<ts.Statement>();
  const needed = new Set([...members, ...SET_UP.match(/\w+/g)!]);
  const visit = (node: ts.Node): void => {
    if (ts.isIdentifier(node)) needed.add(node.text);
    else if (ts.isPropertyAccessExpression(node)) visit(node.expression);
    else if (ts.isPropertyAssignment(node) && ts.isIdentifier(node.name)) visit(node.initializer);
    else ts.forEachChild(node, visit);
  };
  for (const name of needed) {
    for (const statement of owned.get(name) ?? []) {
      kept.add(statement);
      visit(statement);
    }
  }
  const code = statements.filter((statement) => kept.has(statement)).map((statement) => statement.getText(file));
  return [
    file.text.slice(0, file.statements[0]!.getStart(file)), // The licence.
    withoutUnusedMessages(code.join('\n')),
    SET_UP,
    `export { ${members.join(', ')} };`,
    `export const ts = { ${members.join(', ')} };`,
  ].join('\n');
}

/** The parser can report few of the compiler's two thousand messages. */
function withoutUnusedMessages(code: string): string {
  const used = new Set(code.match(/(?<=\bDiagnostics\.)\w+/g));
  return code.replace(/^ +(\w+): diag\((?:.*\),?$|\n[^]*?^ +\),?$)\n/gm, (entry, name: string) =>
    used.has(name) ? entry : '',
  );
}

/** The compiler is one function that is called at once. */
function moduleBody(file: ts.SourceFile): readonly ts.Statement[] {
  const find = (node: ts.Node): ts.Block | undefined => (ts.isBlock(node) ? node : ts.forEachChild(node, find));
  return find(file)!.statements;
}

/** The names that a statement declares or fills in: `var a`, `a.b = c`, `__export(a, …)`, `(…)(a || (a = {}))`. */
function ownersOf(statement: ts.Statement): string[] {
  if (ts.isFunctionDeclaration(statement)) return [statement.name!.text];
  if (ts.isVariableStatement(statement))
    return statement.declarationList.declarations.flatMap(({ name }) => root(name));
  if (!ts.isExpressionStatement(statement)) return []; // Hooks for debugging the compiler.
  const { expression } = statement;
  if (!ts.isCallExpression(expression)) return root(expression);
  const isFilledIn = !ts.isIdentifier(expression.expression) || expression.expression.text === '__export';
  return isFilledIn ? expression.arguments.slice(0, 1).flatMap(root) : [];
}

function root(node: ts.Node): string[] {
  if (ts.isIdentifier(node)) return [node.text];
  if (ts.isBinaryExpression(node)) return root(node.left);
  return ts.isPropertyAccessExpression(node) ? root(node.expression) : [];
}
