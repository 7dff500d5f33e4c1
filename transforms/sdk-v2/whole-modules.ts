// SDK 1 modules that are taken as a whole: namespaces, `require` and `import()` values, and `export *`.
import { code } from '../../src/edit/code.js';
import { importsOf } from '../../src/edit/imports.js';
import { quoted } from '../../src/edit/style.js';
import { isImportCall } from '../../src/model/evaluate-call.js';
import { bindingOf } from '../../src/model/scope.js';
import { calledName, isAccess, isFunction, isTypeScript, nameOf, outermostAwait } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import type { Migration } from './migration.js';
import { removeStatement, renameItem, resolveName } from './named-imports.js';
import { removed, tasks, untraced } from './rules.js';
import { CORE, destinationOf, homeOf, renamedIn, sdkModuleOf } from './symbols.js';

/** A place that takes one name from a module. */
type Taker = ts.PropertyAccessExpression | ts.ElementAccessExpression | ts.QualifiedName | ts.BindingElement;

export function moveWholeModule(migration: Migration, specifier: ts.StringLiteralLike): void {
  const { parent } = specifier;
  if (ts.isExportDeclaration(parent) && !parent.exportClause) return moveExportAll(migration, parent, specifier);
  if (ts.isImportTypeNode(parent.parent)) return moveImportType(migration, parent.parent, specifier);
  const takers = takersOfModule(specifier);
  if (takers) return moveTakers(migration, specifier, takers);
  const isImport =
    isImportCall(parent) ||
    ts.isExternalModuleReference(parent) ||
    ts.isImportDeclaration(parent) ||
    ts.isExportDeclaration(parent);
  const module = sdkModuleOf(specifier.text)!;
  // The package's bare name is also data, as in a list of a bundler's externals.
  if (!isImport && !module) return;
  if (isImport && !/^(?:types|shared\/auth)$/.test(module) && renamedIn(module).length === 0)
    return void repoint(migration, specifier);
  migration.report(
    specifier,
    untraced(
      'This module of SDK 1 is used as a whole, and its exports are now in several places.',
      'Import the names that you need, one by one.',
    ),
  );
}

/** Points a specifier at `from`, or at where most of its module went. */
export function repoint(migration: Migration, specifier: ts.StringLiteralLike, from?: string): string | undefined {
  const module = sdkModuleOf(specifier.text)!;
  const home = from ?? homeOf(module, migration.sideOf(specifier));
  if (!home)
    return void migration.report(specifier, (module.startsWith('experimental') ? tasks : removed)(specifier.text));
  migration.replace(specifier, specifier.getText().replace(specifier.text, home));
  migration.uses(specifier, home);
  return home;
}

function moveImportType(migration: Migration, type: ts.ImportTypeNode, specifier: ts.StringLiteralLike): void {
  let name = type.qualifier;
  while (name && ts.isQualifiedName(name)) name = name.left;
  if (!name) return void repoint(migration, specifier);
  const destination = resolveName(migration, specifier, name.text, name);
  if (!destination) return;
  repoint(migration, specifier, destination.from);
  if (destination.name !== name.text) migration.replace(name, destination.name);
}

/** A barrel goes on offering the old names that the project uses, so that its importers need no change. */
function moveExportAll(migration: Migration, statement: ts.ExportDeclaration, specifier: ts.StringLiteralLike): void {
  const module = sdkModuleOf(specifier.text)!;
  if (!repoint(migration, specifier)) return;
  const write = code(statement);
  const lines = /^(?:types|shared\/auth)$/.test(module) ? [write`export * from ${quoted(statement, CORE)};`] : [];
  if (lines.length > 0) migration.uses(statement, CORE);
  for (const old of renamedIn(module)) {
    if (!migration.model.files.some(({ text }) => new RegExp(`\\b${old}\\b`).test(text))) continue;
    const { from, name } = destinationOf(module, old, migration.sideOf(statement))!;
    const isType = statement.isTypeOnly || /^(?:JSONRPCError|RequestHandlerExtra|ResourceReference)$/.test(old);
    if (isType && !isTypeScript(statement)) continue;
    lines.push(write`export ${isType ? 'type ' : ''}{ ${name} as ${old} } from ${quoted(statement, from)};`);
  }
  if (lines.length > 0) migration.draft.addAfter(statement, lines.join('\n'));
}

/** Undefined when the module escapes to code that may take anything from it. */
function takersOfModule({ parent }: ts.StringLiteralLike): Taker[] | undefined {
  if (ts.isExternalModuleReference(parent)) return takersOfName(parent.parent.name);
  if (!ts.isImportDeclaration(parent)) return isImportCall(parent) ? takersOfValue(parent) : undefined;
  const { name, namedBindings } = parent.importClause ?? {};
  if (name) return namedBindings ? undefined : takersOfName(name);
  return namedBindings && ts.isNamespaceImport(namedBindings) ? takersOfName(namedBindings.name) : [];
}

function takersOfName(name: ts.BindingName): Taker[] | undefined {
  if (ts.isObjectBindingPattern(name))
    return name.elements.some((each) => each.dotDotDotToken) ? undefined : [...name.elements];
  const takers = bindingOf(name)?.references.map(takersOfValue);
  return takers?.every((each) => each !== undefined) ? takers.flat() : undefined;
}

function takersOfValue(node: ts.Node): Taker[] | undefined {
  const value = outermostAwait(node);
  const { parent } = value;
  if (ts.isQualifiedName(parent)) return [parent];
  if (isAccess(parent) && nameOf(parent) === 'then' && ts.isCallExpression(parent.parent)) {
    const [callback] = parent.parent.arguments;
    return callback && isFunction(callback) && callback.parameters[0]
      ? takersOfName(callback.parameters[0].name)
      : undefined;
  }
  if (isAccess(parent)) return parent.expression === value && nameOf(parent) ? [parent] : undefined;
  if (ts.isVariableDeclaration(parent)) return takersOfName(parent.name);
  if (ts.isCallExpression(parent) && /^__(?:importStar|toESM)$/.test(calledName(parent) ?? ''))
    return takersOfValue(parent);
  if (
    ts.isArrayLiteralExpression(parent) &&
    ts.isCallExpression(parent.parent) &&
    calledName(parent.parent) === 'all'
  ) {
    const { name } = outermostAwait(parent.parent).parent as ts.NamedDeclaration;
    const slot =
      name && ts.isArrayBindingPattern(name)
        ? name.elements[parent.elements.indexOf(value as ts.Expression)]
        : undefined;
    return slot && ts.isBindingElement(slot) ? takersOfName(slot.name) : undefined;
  }
  return ts.isExpressionStatement(parent) ? [] : undefined;
}

/** The module follows the first name that is taken from it. Names that went elsewhere get an import of their own. */
function moveTakers(migration: Migration, specifier: ts.StringLiteralLike, all: Taker[]): void {
  const isIdle = (taker: Taker): boolean => {
    const references = ts.isBindingElement(taker) ? bindingOf(taker.name)?.references : [taker];
    return references?.every((each) => migration.gone.has(each)) ?? false;
  };
  const moves = all
    .filter((taker) => !isIdle(taker))
    .flatMap((taker) => {
      const old = ts.isQualifiedName(taker) ? taker.right.text : nameOf(taker)!;
      const destination = resolveName(migration, specifier, old, taker);
      return destination ? [{ taker, old, ...destination }] : [];
    });
  const statement = ts.findAncestor(specifier, ts.isStatement)!;
  if (
    moves.length === 0 &&
    all.length > 0 &&
    importsOf(specifier.getSourceFile()).some((each) => each.statement === statement)
  )
    return removeStatement(migration, statement);

  const home = repoint(migration, specifier, (moves.find(({ from }) => from !== CORE) ?? moves[0])?.from);
  const dropped = all.filter(ts.isBindingElement).filter(isIdle);
  for (const { taker, old, from, name } of moves) {
    migration.uses(taker, from);
    if (from !== home) {
      const local = migration.draft.import(taker, name, from, {
        isType: ts.isQualifiedName(taker) && !ts.findAncestor(taker, ts.isTypeQueryNode),
      });
      const uses = ts.isBindingElement(taker) ? (bindingOf(taker.name)?.references ?? []) : [taker];
      for (const use of uses) if (!migration.gone.has(use)) migration.replace(use, local);
      if (ts.isBindingElement(taker)) dropped.push(taker);
    } else if (name === old) continue;
    else if (ts.isBindingElement(taker)) migration.replace(taker, renameItem(migration, taker, name));
    else if (ts.isElementAccessExpression(taker)) migration.replace(taker.argumentExpression, quoted(taker, name));
    else migration.replace(ts.isQualifiedName(taker) ? taker.right : taker.name, name);
  }
  for (const pattern of new Set(dropped.map(({ parent }) => parent)))
    migration.draft.removeItems(
      pattern.elements,
      dropped.filter(({ parent }) => parent === pattern),
    );
}
