// What an expression or a variable may be. Nothing is run, and the order of statements is ignored.
import { PRIMITIVE, derived, external, valueOf } from '../flow/values.js';
import { isAsyncBody, thisScopeOf } from '../syntax/calls.js';
import { isExportsObject } from '../syntax/exports.js';
import { writerOf } from '../syntax/file-index.js';
import { GIVES_EITHER, GIVES_RIGHT, keyOfElement } from '../syntax/operators.js';
import { type Binding, bindingOf } from '../syntax/scope.js';
import {
  type Access,
  type Invocation,
  enclosingFunction,
  hasModifier,
  isAssignment,
  isFunction,
  nameOf,
  outermost,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { addParameter, addThis } from './arguments.js';
import { addResult } from './calls.js';
import type { Graph, Values } from './graph.js';
import { ITERATED } from './keys.js';
import { addAccess } from './members.js';
import { addImported, addModule } from './modules.js';
import { addMovedInto } from './places.js';
import { addType, addTypeIfUntraced } from './types.js';

const Kind = ts.SyntaxKind;

export function fillValues(graph: Graph, out: Values, node: ts.Node): void {
  const include = (part: ts.Node | undefined): void => part && out.include(graph.values(part));
  if (ts.isStringLiteralLike(node)) return out.add(valueOf('string', node));
  if (isFunction(node)) return out.add(valueOf('function', node));
  if (ts.isIdentifier(node)) return addName(graph, out, node);
  if (ts.isBinaryExpression(node)) {
    const operator = node.operatorToken.kind;
    if (GIVES_EITHER.has(operator)) include(node.left);
    return GIVES_EITHER.has(operator) || GIVES_RIGHT.has(operator) ? include(node.right) : out.add(PRIMITIVE);
  }
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].forEach(include);
  if (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node))
    return addSlot(graph, out, node);
  if (ts.isAssertionExpression(node)) addTypeIfUntraced(graph, out, node.type);
  if (ts.isQualifiedName(node)) return graph.addMembers(out, graph.values(node.left), node.right.text);
  if (ts.isExportDeclaration(node)) return addModule(graph, out, node.moduleSpecifier);
  if (ts.isExportSpecifier(node)) {
    const [local, from] = [node.propertyName ?? node.name, node.parent.parent.moduleSpecifier];
    return from ? addImported(graph, out, from, local.text) : include(local);
  }
  switch (node.kind) {
    case Kind.PropertyAccessExpression:
    case Kind.ElementAccessExpression:
      return addAccess(graph, out, node as Access);
    case Kind.CallExpression:
    case Kind.NewExpression:
      return addResult(graph, out, node as Invocation);
    case Kind.SyntheticExpression:
      return addMovedInto(graph, out, node.parent as Invocation, node);
    case Kind.ObjectLiteralExpression:
      return out.add(valueOf('object', node));
    case Kind.ArrayLiteralExpression:
      return out.add(valueOf('array', node));
    case Kind.ClassDeclaration:
    case Kind.ClassExpression:
      return out.add(valueOf('class', node));
    case Kind.EnumDeclaration:
      return out.add(valueOf('enum', node));
    case Kind.ThisKeyword:
    case Kind.SuperKeyword:
      return addThis(graph, out, node);
    case Kind.SpreadElement:
      return graph.addMembers(out, graph.values((node as ts.SpreadElement).expression), ITERATED);
    case Kind.YieldExpression:
      if (!isAsyncBody(enclosingFunction(node) ?? node)) out.addUnknown(node, 'unsupported');
      return include((node as ts.YieldExpression).expression);
    case Kind.AwaitExpression:
    case Kind.AsExpression:
    case Kind.TypeAssertionExpression:
    case Kind.ExpressionWithTypeArguments:
      return include((node as ts.AwaitExpression).expression);
    case Kind.TaggedTemplateExpression:
      return addResult(graph, out, node as ts.TaggedTemplateExpression);
    case Kind.MetaProperty:
      return out.add(external('global', node.getText()));
    case Kind.NumericLiteral:
    case Kind.BigIntLiteral:
    case Kind.RegularExpressionLiteral:
    case Kind.TrueKeyword:
    case Kind.FalseKeyword:
    case Kind.TemplateExpression:
    case Kind.PrefixUnaryExpression:
    case Kind.PostfixUnaryExpression:
    case Kind.TypeOfExpression:
    case Kind.DeleteExpression:
      return out.add(PRIMITIVE);
    case Kind.NullKeyword:
    case Kind.VoidExpression:
    case Kind.OmittedExpression:
    case Kind.InterfaceDeclaration:
    case Kind.TypeAliasDeclaration:
    case Kind.TypeParameter:
      return;
    default:
      return out.addUnknown(node, 'unsupported');
  }
}

function addName(graph: Graph, out: Values, name: ts.Identifier): void {
  const binding = bindingOf(name);
  if (binding) return addBinding(graph, out, binding);
  const scope = name.text === 'arguments' ? thisScopeOf(name) : undefined;
  if (scope) out.add(derived(scope));
  else if (isExportsObject(name)) out.add(valueOf('module', name.getSourceFile()));
  else if (name.text !== 'undefined') out.add(external('global', name.text));
}

function addBinding(graph: Graph, out: Values, { declaration, references }: Binding): void {
  const importer = ts.findAncestor(declaration, ts.isImportDeclaration)?.moduleSpecifier;
  if (ts.isImportSpecifier(declaration))
    return addImported(graph, out, importer, (declaration.propertyName ?? declaration.name).text);
  if (ts.isImportClause(declaration)) return addImported(graph, out, importer, 'default');
  if (importer) return addModule(graph, out, importer);
  if (ts.isImportEqualsDeclaration(declaration) && ts.isExternalModuleReference(declaration.moduleReference))
    return addModule(graph, out, declaration.moduleReference.expression);
  fillValues(graph, out, declaration);
  const written = references.filter((reference) => writerOf(reference));
  for (const target of written) addWritten(graph, out, target);
  const isBare = ts.isVariableDeclaration(declaration) && !declaration.initializer && written.length === 0;
  if (isBare && declaration.type) addType(graph, out, declaration.type);
}

/** What is written to a variable or a property, at one place that does so. */
export function addWritten(graph: Graph, out: Values, target: ts.Node): void {
  const writer = writerOf(target)!;
  if (isAssignment(writer) && writer.left === outermost(target)) {
    const operator = writer.operatorToken.kind;
    return GIVES_EITHER.has(operator) || GIVES_RIGHT.has(operator)
      ? out.include(graph.values(writer.right))
      : out.add(PRIMITIVE);
  }
  const isOuterPattern = isAssignment(writer) && writer.left === target.parent.parent;
  if (isOuterPattern && (ts.isShorthandPropertyAssignment(target.parent) || ts.isPropertyAssignment(target.parent)))
    graph.addMembers(out, graph.values(writer.right), nameOf(target.parent));
  else if (isAssignment(writer) || ts.isForOfStatement(writer)) out.addUnknown(writer, 'unsupported');
  else out.add(PRIMITIVE);
}

/** What a variable, a parameter or a part of a pattern starts with. */
function addSlot(
  graph: Graph,
  out: Values,
  slot: ts.VariableDeclaration | ts.ParameterDeclaration | ts.BindingElement,
): void {
  if (!ts.isBindingElement(slot)) addTypeIfUntraced(graph, out, slot.type);
  if (slot.initializer) out.include(graph.values(slot.initializer));
  if (ts.isBindingElement(slot)) {
    const whole = graph.values(slot.parent.parent);
    if (!slot.dotDotDotToken) graph.addMembers(out, whole, keyOfElement(slot));
    else if (ts.isArrayBindingPattern(slot.parent)) out.add(derived(slot));
    else out.include(whole);
    return;
  }
  const statement = slot.parent.parent;
  if (ts.isParameter(slot)) addParameter(graph, out, slot);
  else if (ts.isCatchClause(slot.parent)) out.addUnknown(slot, 'thrown');
  else if (ts.isForOfStatement(statement)) graph.addMembers(out, graph.values(statement.expression), ITERATED);
  else if (ts.isForInStatement(statement)) out.add(PRIMITIVE);
  else if (hasModifier(statement, Kind.DeclareKeyword)) out.addUnknown(slot, 'outside-caller');
}
