// Which names are taken from a module that is imported as a whole.
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  outermostAwait,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** A place that takes one name from a module. */
export type Taker = ts.PropertyAccessExpression | ts.ElementAccessExpression | ts.QualifiedName | ts.BindingElement;

/** Undefined when the module escapes to code that may take anything from it. */
export function takersOfModule({ parent }: ts.StringLiteralLike): Taker[] | undefined {
  if (ts.isExternalModuleReference(parent)) return takersOfName(parent.parent.name);
  if (!ts.isImportDeclaration(parent)) return ts.isCallExpression(parent) ? takersOfValue(parent) : undefined;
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

/** `let types; … types = require(…)`, as lazy loading and bundlers write it. */
function takersOfAssigned(variable: ts.Expression): Taker[] | undefined {
  const binding = bindingOf(variable);
  if (!binding || !ts.isVariableDeclaration(binding.declaration) || binding.declaration.initializer) return undefined;
  if (ts.getCombinedModifierFlags(binding.declaration) & ts.ModifierFlags.Export) return undefined;
  const takers = binding.references.filter((use) => use !== variable).map(takersOfValue);
  return takers.every((each) => each !== undefined) ? takers.flat() : undefined;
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
  if (isAssignment(parent) && ts.isExpressionStatement(parent.parent) && parent.right === value)
    return takersOfAssigned(parent.left);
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
