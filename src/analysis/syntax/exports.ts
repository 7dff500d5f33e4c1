// What a file exports, in ESM and in CommonJS as people and compilers write it.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { declaredBindings } from './scope.js';
import {
  calledName,
  hasModifier,
  isAccess,
  isFunction,
  nameOf,
  propertyNamed,
  returnedExpressions,
  unwrap,
  valueOfProperty,
  walk,
} from './syntax.js';
import { ts } from './typescript.js';

export interface Exports {
  /** Expressions, declarations and export specifiers, by exported name. */
  named: Map<string, ts.Node[]>;
  /** What `module.exports =` assigns, and the declarations or `require` calls of `export *`. */
  whole: ts.Node[];
  /** The reverse of both. Undefined stands for the whole. */
  namesOf: Map<ts.Node, (string | undefined)[]>;
}

const found = new WeakMap<ts.SourceFile, Exports>();

export function exportsOf(file: ts.SourceFile): Exports {
  let exports = found.get(file);
  if (exports) return exports;
  found.set(file, (exports = collect(file)));
  for (const [name, nodes] of [...exports.named, [undefined, exports.whole] as const])
    for (const node of nodes) getOrCreate(exports.namesOf, node, () => []).push(name);
  return exports;
}

function collect(file: ts.SourceFile): Exports {
  const result: Exports = { named: new Map(), whole: [], namesOf: new Map() };
  const add = (name: string | undefined, node: ts.Node): void => {
    if (name !== undefined) result.named.set(name, [...(result.named.get(name) ?? []), node]);
  };

  for (const statement of file.statements) {
    if (ts.isExportDeclaration(statement)) {
      const clause = statement.exportClause;
      if (!clause) result.whole.push(statement);
      else if (ts.isNamespaceExport(clause)) add(clause.name.text, statement);
      else for (const element of clause.elements) add(element.name.text, element);
    } else if (ts.isExportAssignment(statement)) {
      if (statement.isExportEquals) result.whole.push(statement.expression);
      else add('default', statement.expression);
    } else if (hasModifier(statement, ts.SyntaxKind.DefaultKeyword)) add('default', statement);
    else if (hasModifier(statement, ts.SyntaxKind.ExportKeyword)) {
      for (const { name, declaration } of declaredBindings(statement)) add(name, declaration.name!);
    }
  }
  if (!/\bexports\b/.test(file.text)) return result;

  walk(file, (node) => {
    if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken && isAccess(node.left)) {
      if (isExportsObject(node.left)) result.whole.push(node.right);
      else if (isExportsObject(node.left.expression)) add(nameOf(node.left), node.right);
    } else if (ts.isCallExpression(node)) {
      const [first, second, third] = node.arguments;
      if (calledName(node) === '__exportStar' && first) result.whole.push(first);
      if (calledName(node) === 'defineProperty' && third && isExportsObject(first!) && ts.isStringLiteral(second!)) {
        const property = ts.isObjectLiteralExpression(third) && propertyNamed(third, 'get');
        const getter = property && valueOfProperty(property);
        if (getter && isFunction(getter)) returnedExpressions(getter).forEach((value) => add(second.text, value));
      }
    }
    return !isFunction(node);
  });
  return result;
}

export function isExportsObject(node: ts.Node): boolean {
  const inner = unwrap(node);
  if (ts.isIdentifier(inner)) return inner.text === 'exports';
  return isAccess(inner) && nameOf(inner) === 'exports' && inner.expression.getText() === 'module';
}
