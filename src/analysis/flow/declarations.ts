// From a use of a module's variable to its declaration, through imports and re-exports.
import { exportsOf } from '../syntax/exports.js';
import type { Flow } from './flow.js';
import { bindingOf } from '../syntax/scope.js';
import { isAccess, nameOf, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Value } from './values.js';

/** Where a name, or a member of a module, is declared. An import of a package is its own declaration. */
export function declarationsOf(model: { flow: Flow }, use: ts.Node, depth = 0): ts.Node[] {
  const node = unwrap(use);
  if (depth > 10) return [];
  const within = (modules: Value[], name: string | undefined): ts.Node[] =>
    modules.flatMap((module) => {
      if (module.kind !== 'module' || name === undefined) return [];
      const { named, whole } = exportsOf(module.node);
      const own = named.get(name)?.filter((each) => !ts.isVoidExpression(each) && !ts.isBinaryExpression(each));
      if (own) return own.flatMap((each) => declarationsOf(model, each, depth + 1));
      return whole.flatMap((each) => {
        const property =
          ts.isObjectLiteralExpression(each) && each.properties.find((candidate) => nameOf(candidate) === name);
        if (!property) return depth < 10 && ts.isExportDeclaration(each) ? within(model.flow.values(each), name) : [];
        return declarationsOf(
          model,
          ts.isPropertyAssignment(property) ? property.initializer : property.name!,
          depth + 1,
        );
      });
    });

  if (isAccess(node)) return within(model.flow.values(node.expression), nameOf(node));
  if (ts.isExportSpecifier(node)) {
    const [local, from] = [node.propertyName ?? node.name, node.parent.parent.moduleSpecifier];
    return from
      ? within(model.flow.module(from as ts.StringLiteral), local.text)
      : declarationsOf(model, local, depth + 1);
  }
  const declaration = bindingOf(node)?.declaration;
  if (!declaration) return [node];
  const importer = ts.findAncestor(declaration, ts.isImportDeclaration);
  let found: ts.Node[] = [];
  if (importer) {
    const name = ts.isImportSpecifier(declaration) ? (declaration.propertyName ?? declaration.name).text : 'default';
    found = within(model.flow.module(importer.moduleSpecifier as ts.StringLiteral), name);
  } else if (ts.isBindingElement(declaration))
    found = within(model.flow.values(declaration.parent.parent), nameOf(declaration));
  return found.length > 0 ? found : [declaration];
}
