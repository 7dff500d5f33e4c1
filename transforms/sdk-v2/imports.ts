// Every place where a file names a module of SDK 1.
import { isImportCall } from '../../src/model/evaluate-call.js';
import { findAll, isStatementList, outermostAwait } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';
import { type NameList, moveNameLists } from './named-imports.js';
import { SDK_1, sdkModuleOf } from './symbols.js';
import { moveWholeModule } from './whole-modules.js';

export function sdkSpecifiers(file: ts.SourceFile): ts.StringLiteralLike[] {
  if (!file.text.includes(SDK_1)) return [];
  return findAll(file, ts.isStringLiteralLike).filter(({ text }) => sdkModuleOf(text) !== undefined);
}

/** Runs last, when it is known which imported names the other edits have left in use. */
export function moveImports(migration: Migration, file: ts.SourceFile): void {
  const lists: NameList[] = [];
  for (const specifier of sdkSpecifiers(file)) {
    if (migration.gone.has(specifier)) continue;
    const list = nameListOf(specifier);
    if (list) lists.push(list);
    else moveWholeModule(migration, specifier);
  }
  moveNameLists(migration, lists);
}

function nameListOf(specifier: ts.StringLiteralLike): NameList | undefined {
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
  const declaration = isImportCall(parent) ? outermostAwait(parent).parent : parent;
  if (!ts.isVariableDeclaration(declaration) || !ts.isObjectBindingPattern(declaration.name)) return undefined;
  const statement = declaration.parent.parent;
  const isPlain = declaration.name.elements.every((each) => !each.dotDotDotToken && ts.isIdentifier(each.name));
  const isAlone = ts.isVariableStatement(statement) && statement.declarationList.declarations.length === 1;
  const isUntyped = !declaration.type && !ts.isAssertionExpression(declaration.initializer!);
  return isPlain && isAlone && isUntyped && isStatementList(statement.parent)
    ? { statement, braces: declaration.name, specifier }
    : undefined;
}
