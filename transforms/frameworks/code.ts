// Questions about the code of a package that uses a framework.
import { indexOf } from '../../src/analysis/flow/flow.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { type Invocation, findAll, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { propertiesOf } from '../../src/model/package-code.js';
import type { Use } from './framework.js';

/** What works only where the client holds a connection, or is known from its handshake. */
export const NEEDS_CONNECTION =
  /elicit(?:Input)?|createMessage|listRoots|sendRequest|getClient(?:Capabilities|Version)|oninitialized|SubscribeRequestSchema|send(?:LoggingMessage|ResourceUpdated|\w+ListChanged)|registerToolTask/;

/** The calls of what the framework exports, by a path such as `FastMCP().start`. */
export function callsOf({ model, home, framework }: Use, path: RegExp): Invocation[] {
  const isOwn = (call: Invocation): boolean =>
    model.flow
      .values(call.expression)
      .some(
        (value) =>
          value.kind === 'external' && framework.modules.test(value.module) && isExternal(value, value.module, path),
      );
  return [...model.flow.files]
    .filter((file) => model.tree.packageOf(file.fileName).folder === home.folder)
    .flatMap((file) => indexOf(file).calls.filter(isOwn));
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
