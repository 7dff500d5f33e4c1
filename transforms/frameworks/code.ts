// Questions about the code of a package that uses a framework.
import { indexOf } from '../../src/analysis/flow/flow.js';
import { isExternal } from '../../src/analysis/flow/values.js';
import { isTestFile, supportModuleOf } from '../../src/analysis/sources.js';
import { type Invocation, findAll, nameOf, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Use } from './framework.js';

/** What works only where the client holds a connection, or is known from its handshake. */
export const NEEDS_CONNECTION =
  /elicit(?:Input)?|createMessage|listRoots|sendRequest|getClient(?:Capabilities|Version)|oninitialized|SubscribeRequestSchema|send(?:LoggingMessage|ResourceUpdated|\w+ListChanged)|registerToolTask/;

/** Every source file of the package whose text matches, whether it concerns MCP or not. */
export function filesMatching({ model, home }: Pick<Use, 'model' | 'home'>, pattern: RegExp): ts.SourceFile[] {
  const { tree } = model;
  return tree.workspace.sources
    .filter((path) => tree.packageOf(path).folder === home.folder && !supportModuleOf(path))
    .filter((path) => !/\.d\.[cm]?ts$/.test(path) && pattern.test(tree.text(path) ?? ''))
    .flatMap((path) => model.sources.file(tree, path) ?? []);
}

/** The identifiers in the package's own code that are one of these words. */
export function wordsIn(use: Pick<Use, 'model' | 'home'>, words: RegExp): ts.Identifier[] {
  const whole = new RegExp(`^(?:${words.source})$`);
  return filesMatching(use, words)
    .filter((file) => !isTestFile(file.fileName))
    .flatMap((file) => findAll(file, ts.isIdentifier).filter(({ text }) => whole.test(text)));
}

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

/** The properties of an object literal by name. Undefined for anything else, and for one with unknown keys. */
export function propertiesOf(node: ts.Node): Map<string, ts.ObjectLiteralElementLike> | undefined {
  const literal = unwrap(node);
  if (!ts.isObjectLiteralExpression(literal) || literal.properties.some((each) => !nameOf(each))) return undefined;
  return new Map(literal.properties.map((each) => [nameOf(each)!, each]));
}
