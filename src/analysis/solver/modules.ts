// Imports and exports, backwards and forwards.
import { external, valueOf } from '../flow/values.js';
import { exportsOf } from '../syntax/exports.js';
import { indexOf } from '../syntax/file-index.js';
import { ts } from '../syntax/typescript.js';
import type { Graph, Nodes, Values } from './graph.js';
import type { Key } from './keys.js';

export function addModule(graph: Graph, out: Values, specifier: ts.Node | undefined): void {
  if (specifier) out.include(moduleAt(graph, specifier));
}

export function addImported(graph: Graph, out: Values, specifier: ts.Node | undefined, name: string): void {
  if (specifier) graph.addMembers(out, moduleAt(graph, specifier), name);
}

export function moduleAt(graph: Graph, specifier: ts.Node): Values {
  return graph.once('module', specifier, specifier, fillModule);
}

function fillModule({ program, plugin }: Graph, out: Values, specifier: ts.Node): void {
  if (!ts.isStringLiteralLike(specifier)) return out.addUnknown(specifier, 'unread-import');
  const file = program.fileOf(specifier);
  if (file) return out.add(valueOf('module', file));
  const name = plugin.moduleName(specifier.text);
  out.add(external(name ?? specifier.text.replace(/^node:/, ''), ''));
  const isOwn = specifier.text.startsWith('.') || program.pathOf(specifier) !== undefined;
  if (isOwn && !name && !specifier.text.endsWith('.json')) out.addUnknown(specifier, 'unread-import');
}

export function addExported(graph: Graph, out: Values, file: ts.SourceFile, key: Key): void {
  const { named, whole } = exportsOf(file);
  const own = key === undefined ? [...named.values()].flat() : named.get(key);
  for (const node of own ?? []) out.include(graph.values(node));
  if (own && key !== undefined) return;
  // The default import of a CommonJS file is its `module.exports`.
  if (key === 'default') return out.add(valueOf('module', file));
  for (const node of whole) {
    // `export *` from a package would seem to have every name, so the project's own files speak first.
    const from = ts.isExportDeclaration(node) ? (node.moduleSpecifier as ts.StringLiteral) : undefined;
    const isShadowed = from && !graph.program.fileOf(from) && key !== undefined && exportsName(graph, file, key);
    if (!isShadowed) graph.addMembers(out, graph.values(node), key);
  }
}

function exportsName({ program }: Graph, start: ts.SourceFile, name: string): boolean {
  const files = new Set([start]);
  for (const file of files) {
    for (const { moduleSpecifier } of exportsOf(file).whole.filter(ts.isExportDeclaration))
      files.add(program.fileOf(moduleSpecifier as ts.StringLiteral) ?? file);
  }
  return [...files].some((file) => exportsOf(file).named.has(name));
}

/** Where a module first appears: at its imports, and as its own `exports`. */
export function startModule({ program }: Graph, out: Nodes, file: ts.SourceFile): void {
  const imports = program.importsOf(file);
  if (imports.length === 0) out.addUnknown(file, 'exported');
  for (const node of indexOf(file).exportObjects) out.add(node);
  for (const { parent } of imports) {
    out.add(ts.isExternalModuleReference(parent) ? (parent.parent as ts.ImportEqualsDeclaration).name : parent);
    const clause = ts.isImportDeclaration(parent) ? parent.importClause : undefined;
    if (clause?.namedBindings && ts.isNamespaceImport(clause.namedBindings)) out.add(clause.namedBindings.name);
    if (clause?.name && !exportsOf(file).named.has('default')) out.add(clause.name);
  }
}

/** The names that an import or a re-export takes from its module, each with the node that receives it. */
export function importedBy(statement: ts.ImportDeclaration | ts.ExportDeclaration): [string, ts.Node][] {
  if (ts.isExportDeclaration(statement)) {
    const clause = statement.exportClause;
    const elements = clause && ts.isNamedExports(clause) ? clause.elements : [];
    return elements.map((element) => [(element.propertyName ?? element.name).text, element]);
  }
  const { name, namedBindings } = statement.importClause ?? {};
  const elements = namedBindings && ts.isNamedImports(namedBindings) ? namedBindings.elements : [];
  const named = elements.map((each): [string, ts.Node] => [(each.propertyName ?? each.name).text, each.name]);
  return name ? [['default', name], ...named] : named;
}

/** The same for all the imports of a package. */
export function namesImportedFrom({ program, plugin }: Graph, module: string): [string, ts.Node][] {
  return program.packageImports
    .filter(({ text }) => (plugin.moduleName(text) ?? text.replace(/^node:/, '')) === module)
    .flatMap(({ parent }) =>
      ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent) ? importedBy(parent) : [],
    );
}

/** Follows a node to the files that import it, if it is exported. */
export function followExport(graph: Graph, out: Nodes, node: ts.Node): void {
  const file = node.getSourceFile();
  for (const name of exportsOf(file).namesOf.get(node) ?? []) {
    const module = valueOf('module', file);
    out.include(name === undefined ? graph.uses(module) : graph.reads(module, name));
  }
}
