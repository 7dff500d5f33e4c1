// Every place where a file names a module of SDK 1.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { findAll, isStatementList, isTypeScript, outermostAwait } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Migration } from './migration.js';
import type { NameList } from './name-list.js';
import { moveNameLists } from './named-imports.js';
import { SDK_1, destinationOf, sdkModuleOf } from './symbols.js';
import { loadsModule, moveWholeModule } from './whole-modules.js';

const specifiers = new WeakMap<ts.SourceFile, ts.StringLiteralLike[]>();

export function sdkSpecifiers(file: ts.SourceFile): ts.StringLiteralLike[] {
  if (!file.text.includes(SDK_1)) return [];
  if (!specifiers.has(file))
    specifiers.set(
      file,
      findAll(file, ts.isStringLiteralLike).filter(({ text }) => sdkModuleOf(text) !== undefined),
    );
  return specifiers.get(file)!;
}

/** Runs last, when it is known which imported names the other edits have left in use. */
export function moveImports(migration: Migration, file: ts.SourceFile): void {
  const lists: NameList[] = [];
  for (const specifier of sdkSpecifiers(file)) {
    if (migration.gone.has(specifier)) continue;
    const list = nameListOf(migration.flow, specifier);
    if (list) lists.push(list);
    else moveWholeModule(migration, specifier);
  }
  moveNameLists(migration, lists);
  if (!isTypeScript(file) && file.text.includes(SDK_1)) moveDocTypes(migration, file);
}

/** JavaScript names its types in comments, as `{import('…').Tool}`. */
function moveDocTypes(migration: Migration, file: ts.SourceFile): void {
  for (const comment of file.text.matchAll(/\/\*\*[^]*?\*\//g)) {
    for (const match of comment[0].matchAll(/\bimport\((['"])([^'"]+)\1\)\.(\w+)/g)) {
      const module = sdkModuleOf(match[2]!);
      const found = module === undefined ? undefined : destinationOf(module, match[3]!, migration.sideOf(file));
      const start = comment.index + match.index;
      const text = found && `import(${match[1]}${found.from}${match[1]}).${found.name}`;
      if (text) migration.draft.edit(file.fileName, { start, end: start + match[0].length, text });
    }
  }
}

function nameListOf(flow: Flow, specifier: ts.StringLiteralLike): NameList | undefined {
  const { parent } = specifier;
  if (ts.isImportDeclaration(parent)) {
    const braces = parent.importClause?.namedBindings;
    return braces && ts.isNamedImports(braces) && !parent.importClause!.name
      ? { statement: parent, braces, specifier }
      : undefined;
  }
  if (ts.isExportDeclaration(parent)) {
    const braces = parent.exportClause;
    return braces && ts.isNamedExports(braces) ? { statement: parent, braces, specifier } : undefined;
  }
  const declaration = loadsModule(flow, parent) ? outermostAwait(parent).parent : parent;
  if (!ts.isVariableDeclaration(declaration) || !ts.isObjectBindingPattern(declaration.name)) return undefined;
  const statement = declaration.parent.parent;
  const isPlain = declaration.name.elements.every((each) => !each.dotDotDotToken && ts.isIdentifier(each.name));
  const isAlone = ts.isVariableStatement(statement) && statement.declarationList.declarations.length === 1;
  const isUntyped = !declaration.type && !ts.isAssertionExpression(declaration.initializer!);
  return isPlain && isAlone && isUntyped && isStatementList(statement.parent)
    ? { statement, braces: declaration.name, specifier }
    : undefined;
}
