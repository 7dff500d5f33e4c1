// Adds the imports that edits need, and drops those that edits left unused.
import { isImportCall } from '../analysis/syntax/calls.js';
import { type Binding, bindingOf, declaredBindings, freeName, isNameTaken } from '../analysis/syntax/scope.js';
import { supportModuleOf } from '../analysis/sources.js';
import { findAll, isTypeScript, nameOf, unwrap } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import type { TextEdit } from '../workspace/text-edit.js';
import { code } from './code.js';
import { listRemoval, startWithDirective, statementRemoval } from './removal.js';
import { indentOf, quoted, startsLine } from './style.js';

export interface ImportRequest {
  path: string;
  name: string;
  local: string;
  /** A package, or `support:<module>`. */
  from: string;
  isType: boolean;
}

interface ImportStatement {
  statement: ts.Statement;
  from: string;
  /** The names in braces. */
  list: ts.NodeArray<ts.ImportSpecifier | ts.BindingElement> | undefined;
  bindings: Binding[];
  isTypeOnly: boolean;
}

const found = new WeakMap<ts.SourceFile, ImportStatement[]>();

export function importsOf(file: ts.SourceFile): ImportStatement[] {
  if (!found.has(file))
    found.set(
      file,
      file.statements.flatMap((each) => describeImport(each)),
    );
  return found.get(file)!;
}

function describeImport(statement: ts.Statement, isLazy = false): ImportStatement[] {
  const source = ({ text }: ts.StringLiteralLike): string =>
    supportModuleOf(text) ? `support:${supportModuleOf(text)}` : text;
  if (ts.isImportDeclaration(statement)) {
    const clause = statement.importClause;
    const list =
      clause?.namedBindings && ts.isNamedImports(clause.namedBindings) ? clause.namedBindings.elements : undefined;
    const bindings = clause ? findAll(clause, ts.isIdentifier).flatMap((name) => bindingOf(name) ?? []) : [];
    return [
      {
        statement,
        from: source(statement.moduleSpecifier as ts.StringLiteral),
        list,
        bindings,
        isTypeOnly: clause?.isTypeOnly ?? false,
      },
    ];
  }
  const [declaration, second] = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  const value = declaration?.initializer && unwrap(declaration.initializer);
  const call = value && isLazy && ts.isAwaitExpression(value) ? value.expression : value;
  const specifier = call && !second && isImportCall(call) ? (call as ts.CallExpression).arguments[0] : undefined;
  if (!declaration || !specifier || !ts.isStringLiteralLike(specifier)) return [];
  const list = ts.isObjectBindingPattern(declaration.name) ? declaration.name.elements : undefined;
  return [{ statement, from: source(specifier), list, bindings: declaredBindings(statement), isTypeOnly: false }];
}

function importedName(item: ts.ImportSpecifier | ts.BindingElement): string | undefined {
  return ts.isImportSpecifier(item) ? (item.propertyName ?? item.name).text : nameOf(item);
}

function existingLocal(file: ts.SourceFile, name: string, from: string, isType: boolean): string | undefined {
  return importsOf(file)
    .filter((each) => each.from === from && (isType || !each.isTypeOnly))
    .flatMap(({ list }) => list ?? [])
    .find((item) => importedName(item) === name && (isType || !(item as ts.ImportSpecifier).isTypeOnly))
    ?.name.getText();
}

/** For a name that is taken. */
export function aliasFor(name: string): string {
  return `mcp${name[0]!.toUpperCase()}${name.slice(1)}`;
}

export function requestImport(file: ts.SourceFile, name: string, from: string, isType: boolean): ImportRequest {
  const alias = isNameTaken(file, name) ? freeName(file, aliasFor(name)) : name;
  return { path: file.fileName, name, from, isType, local: existingLocal(file, name, from, isType) ?? alias };
}

export function usesRequire(file: ts.SourceFile, packageType: string | undefined): boolean {
  if (isTypeScript(file) || ts.isExternalModule(file) || file.fileName.endsWith('.mjs')) return false;
  return file.fileName.endsWith('.cjs') || packageType !== 'module';
}

/** `specifier` gives the text to import a request's `from` by. New lines are written in the style of `styled`. */
export function addImports(
  file: ts.SourceFile,
  requests: ImportRequest[],
  asRequire: boolean,
  specifier: (from: string) => string,
  styled: ts.SourceFile,
): TextEdit[] {
  const existing = importsOf(file).filter(({ statement }) => ts.isImportDeclaration(statement) !== asRequire);
  const missing = requests.filter(({ name, from, isType }) => !existingLocal(file, name, from, isType));
  const edits: TextEdit[] = [];
  const usedAt = firstUse(file, missing);
  const run = firstRun(file, existing).filter(({ statement }) => statement.pos < usedAt);
  for (const from of [...new Set(missing.map((request) => request.from))].sort()) {
    const items = missing
      .filter((request) => request.from === from)
      .sort((a, b) => a.name.localeCompare(b.name, 'en'))
      .map(
        ({ name, local, isType }) =>
          `${isType ? 'type ' : ''}${name}${local === name ? '' : `${asRequire ? ':' : ' as'} ${local}`}`,
      );
    const distinct = [...new Set(items)].filter((item) => !item.startsWith('type ') || !items.includes(item.slice(5)));
    const hosts = existing.filter((each) => each.from === from && each.list?.length && each.statement.pos < usedAt);
    // Types join a statement of types, where the file keeps one.
    const typeHost = distinct.every((item) => item.startsWith('type ')) && hosts.find(({ isTypeOnly }) => isTypeOnly);
    const last = (typeHost || hosts.find(({ isTypeOnly }) => !isTypeOnly))?.list?.at(-1);
    if (last) {
      const separator = startsLine(last) ? `,\n${indentOf(last)}` : ', ';
      edits.push({
        start: last.end,
        end: last.end,
        text: separator + distinct.map((item) => (typeHost ? item.slice(5) : item)).join(separator),
      });
      continue;
    }
    const [names, source] = [distinct.join(', '), quoted(styled, specifier(from), quoteOfImports(run))];
    const line = asRequire
      ? code(styled)`const { ${names} } = require(${source});`
      : distinct.every((item) => item.startsWith('type '))
        ? code(styled)`import type { ${names.replaceAll('type ', '')} } from ${source};`
        : code(styled)`import { ${names} } from ${source};`;
    edits.push(lineBelow(file, importAbove(run, from)?.statement ?? file.statements.find(isDirective), line));
  }
  const top = edits.findLast(({ text }) => text.endsWith('\n'));
  if (top) top.text += '\n';
  return edits;
}

/** A package joins others of its scope. Support modules come last, in order, whichever transform adds them. */
function importAbove(run: ImportStatement[], from: string): ImportStatement | undefined {
  const isSupport = (source: string): boolean => source.startsWith('support:');
  const staysAbove = (each: ImportStatement): boolean => !isSupport(each.from) || (isSupport(from) && each.from < from);
  const scope = from.split('/')[0];
  return run.findLast((each) => each.from.split('/')[0] === scope) ?? run.findLast(staysAbove) ?? run.at(-1);
}

/** In a file that mixes its quotes, an import looks like its neighbours. */
function quoteOfImports(run: { statement: ts.Statement }[]): string | undefined {
  return run.at(-1)?.statement.getText().match(/['"]/)?.[0];
}

function lineBelow(file: ts.SourceFile, anchor: ts.Statement | undefined, line: string): TextEdit {
  const start = anchor
    ? (ts.getTrailingCommentRanges(file.text, anchor.end)?.at(-1)?.end ?? anchor.end)
    : endOfHeader(file);
  return { start, end: start, text: anchor ? `\n${line}` : `${line}\n` };
}

/** A licence, or a comment such as `@ts-check`, has to stay above the first statement. */
function endOfHeader({ text }: ts.SourceFile): number {
  const top = /^\uFEFF?(?:#!.*\r?\n)?/.exec(text)![0].length;
  const header = (ts.getLeadingCommentRanges(text, top) ?? []).findLast(
    ({ pos, end }) =>
      /^[ \t]*\r?\n[ \t]*\r?\n/.test(text.slice(end)) ||
      /@ts-(?:no)?check|lint-disable(?!-)|^\/\/\/|@license|copyright|-environment\b/i.test(text.slice(pos, end)),
  );
  return header ? header.end + /^\s*?(?:\r?\n)*(?=[ \t]*\S|$)/.exec(text.slice(header.end))![0].length : top;
}

function isDirective(statement: ts.Statement): boolean {
  return ts.isExpressionStatement(statement) && ts.isStringLiteral(statement.expression);
}

/** A `require` must run before its first use, and so must an import that is compiled to one. */
function firstUse(file: ts.SourceFile, requests: ImportRequest[]): number {
  const last = importsOf(file).at(-1)?.statement.pos ?? 0;
  const isRequested = ({ text }: ts.Identifier): boolean =>
    requests.some(({ local, isType }) => local === text && !isType);
  const uses = (each: ts.Statement): boolean =>
    each.pos < last && !ts.isImportDeclaration(each) && findAll(each, ts.isIdentifier).some(isRequested);
  return file.statements.find(uses)?.pos ?? Infinity;
}

function firstRun(file: ts.SourceFile, imports: ImportStatement[]): ImportStatement[] {
  const start = imports[0] ? file.statements.indexOf(imports[0].statement) : 0;
  return imports.filter(({ statement }, index) => file.statements[start + index] === statement);
}

/** A file's imports, and the places where it loads the SDK later. To load that has no effect of its own. */
function droppable(file: ts.SourceFile): ImportStatement[] {
  const eager = importsOf(file);
  if (!/(?:import|require)\(\s*.(?:@modelcontextprotocol|.*mcp-stateless)\//.test(file.text)) return eager;
  const lazy = findAll(file, ts.isVariableStatement)
    .filter((statement) => !statement.modifiers && !eager.some((each) => each.statement === statement))
    .flatMap((statement) => describeImport(statement, true));
  return [...eager, ...lazy.filter(({ from }) => /^(?:@modelcontextprotocol\/|support:)/.test(from))];
}

/** Imports that were unused before the edits are the author's business, and stay. `rest` is any text below `after`. */
export function dropUnusedImports(before: ts.SourceFile | undefined, after: ts.SourceFile, rest = ''): TextEdit[] {
  const bindingsBefore = (before ? droppable(before) : []).flatMap(({ bindings }) => bindings);
  const unusedBefore = new Set(
    bindingsBefore.filter(({ references }) => references.length === 0).map(({ name }) => name),
  );
  return droppable(after).flatMap(({ statement, list, bindings }) => {
    const unused = bindings.filter(
      ({ name, references }) => references.length === 0 && !unusedBefore.has(name) && !rest.includes(name),
    );
    if (unused.length === 0) return [];
    if (unused.length === bindings.length) return [statementRemoval(statement, startWithDirective(statement))];
    const items = list?.filter((item) => unused.some(({ declaration }) => declaration === item)) ?? [];
    return items.length > 0 ? listRemoval(list!, items) : [];
  });
}
