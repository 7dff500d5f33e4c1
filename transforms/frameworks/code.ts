// Questions about the code of a package that uses a framework.
import { type Invocation, findAll, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { propertiesOf } from '../../src/model/package-code.js';
import { folderOf } from '../../src/model/packages.js';
import type { Use } from './framework.js';

/** What works only where the client holds a connection, or is known from its handshake. */
export const NEEDS_CONNECTION =
  /elicit(?:Input)?|createMessage|listRoots|sendRequest|getClient(?:Capabilities|Version)|oninitialized|SubscribeRequestSchema|send(?:LoggingMessage|ResourceUpdated|\w+ListChanged)|registerToolTask/;

/** The calls of an export of the framework, or of a method of an `owner` such as `FastMCP()`. */
export function callsOf(use: Use, name: string, owner?: string): Invocation[] {
  const { model, home, framework } = use;
  const path = new RegExp(`^${owner ? `${owner.replace('()', '\\(\\)')}\\.` : ''}(?:${name})$`);
  const aliases = importedNames(use).flatMap((each) =>
    path.test(each.name) ? [(each.node as ts.ImportSpecifier).name.getText()] : [],
  );
  const isOwn = ({ expression }: Invocation): boolean =>
    model.flow
      .values(expression)
      .some((value) => value.kind === 'external' && framework.modules.test(value.module) && path.test(value.path));
  return model
    .callsNamed(new RegExp(`^(?:${[name, ...aliases.map((alias) => alias.replaceAll('$', '\\$'))].join('|')})$`))
    .filter((call) => folderOf(model, call) === home.folder && isOwn(call));
}

/** The names that the package imports from the framework. A default or a namespace import is named `*`. */
export function importedNames({ imports }: Use): { name: string; node: ts.Node }[] {
  return imports.flatMap((statement) => {
    const items = findAll(statement, (node) => ts.isImportSpecifier(node) || ts.isBindingElement(node));
    const clause = ts.isImportDeclaration(statement) ? statement.importClause : undefined;
    const named = (items as (ts.ImportSpecifier | ts.BindingElement)[]).map((node) => ({
      name: (node.propertyName ?? node.name).getText(),
      node,
    }));
    return items.length === 0 || clause?.name ? [{ name: '*', node: statement }, ...named] : named;
  });
}

/** What is written at a path of keys in an object literal. Null where it is surely absent, and undefined if not known. */
export function writtenAt(node: ts.Node | undefined, ...[key, ...rest]: string[]): ts.Node | null | undefined {
  if (!node) return null;
  if (key === undefined) return unwrap(node);
  const properties = propertiesOf(node);
  const property = properties?.get(key);
  return properties && writtenAt(property && valueOfProperty(property), ...rest);
}

export function literalAt(node: ts.Node | undefined, ...path: string[]): string | undefined {
  const value = writtenAt(node, ...path);
  return value && ts.isStringLiteralLike(value) ? value.text : undefined;
}
