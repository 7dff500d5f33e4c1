// What a file imports from support modules.
import { posix } from 'node:path';
import { supportModuleOf } from '../../analysis/sources.js';
import { findAll } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** In place of a name, where a module is loaded as a whole. */
export const WHOLE = '*';

export interface Use {
  module: string;
  name: string;
}

export interface UseInFile extends Use {
  specifier: ts.StringLiteralLike;
}

interface Import {
  from: string;
  /** None where the module is loaded for its effects. A namespace or a default import is `WHOLE`. */
  names: { local: string; exported: string; node: ts.Node }[];
}

/** An `import` or a `require` that is a statement of its own. */
export function importIn(statement: ts.Node): Import | undefined {
  const whole = (node: ts.Identifier): Import['names'] => [{ local: node.text, exported: WHOLE, node }];
  const named = (items: readonly (ts.ImportSpecifier | ts.BindingElement)[]): Import['names'] =>
    items.map((node) => ({
      local: node.name.getText(),
      exported: 'dotDotDotToken' in node && node.dotDotDotToken ? WHOLE : (node.propertyName ?? node.name).getText(),
      node,
    }));
  if (ts.isImportDeclaration(statement)) {
    const { name, namedBindings: list } = statement.importClause ?? {};
    const listed = !list ? [] : ts.isNamedImports(list) ? named(list.elements) : whole(list.name);
    return {
      from: (statement.moduleSpecifier as ts.StringLiteral).text,
      names: [...(name ? whole(name) : []), ...listed],
    };
  }
  const [only, other] = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  const call = only?.initializer;
  if (other || !call || !ts.isCallExpression(call) || call.expression.getText() !== 'require') return undefined;
  const [from] = call.arguments;
  if (!from || !ts.isStringLiteralLike(from) || ts.isArrayBindingPattern(only.name)) return undefined;
  return { from: from.text, names: ts.isIdentifier(only.name) ? whole(only.name) : named(only.name.elements) };
}

/** Any other mention of a module's path, as in a mock or an `import()`, may reach all of it. */
export function usesIn(file: ts.SourceFile): UseInFile[] {
  return findAll(file, ts.isStringLiteralLike).flatMap((specifier): UseInFile[] => {
    const { text } = specifier;
    const module = supportModuleOf(text.startsWith('.') ? posix.join(posix.dirname(file.fileName), text) : text);
    if (!module) return [];
    const { parent } = specifier;
    const passedOn = ts.isExportDeclaration(parent) && parent.exportClause;
    const names =
      passedOn && ts.isNamedExports(passedOn)
        ? passedOn.elements.map(({ propertyName, name }) => (propertyName ?? name).text)
        : (importIn(ts.findAncestor(specifier, ts.isStatement)!)?.names.map(({ exported }) => exported) ?? []);
    return (names.length > 0 ? names : [WHOLE]).map((name) => ({ module, name, specifier }));
  });
}
