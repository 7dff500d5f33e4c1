// One step forwards from a use of a value. A form that is not known here is an unknown.
import { type Value, valueOf } from '../flow/values.js';
import { isAsyncBody } from '../syntax/calls.js';
import { isExportsObject } from '../syntax/exports.js';
import { writerOf } from '../syntax/file-index.js';
import { GIVES_EITHER, GIVES_RIGHT } from '../syntax/operators.js';
import { bindingOf } from '../syntax/scope.js';
import {
  type Invocation,
  enclosingFunction,
  hasModifier,
  isAccess,
  isAssignment,
  nameOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { parameterAt } from './calls.js';
import { arriveAt, intoCall, intoField, intoHolder, intoReturn } from './destinations.js';
import type { Graph, Nodes } from './graph.js';
import { ITEM } from './keys.js';
import { followExport } from './modules.js';
import { eachMoveAt } from './places.js';
import { isPrimitiveType } from './types.js';

const Kind = ts.SyntaxKind;

/** These only look at a value, or take something out of it, which reads.ts follows. */
const GOES_NO_FURTHER = new Set([
  Kind.ExpressionStatement,
  Kind.IfStatement,
  Kind.SwitchStatement,
  Kind.CaseClause,
  Kind.WhileStatement,
  Kind.DoStatement,
  Kind.ForStatement,
  Kind.ForInStatement,
  Kind.ForOfStatement,
  Kind.TypeOfExpression,
  Kind.VoidExpression,
  Kind.DeleteExpression,
  Kind.PrefixUnaryExpression,
  Kind.PostfixUnaryExpression,
  Kind.SpreadElement,
  Kind.SpreadAssignment,
  Kind.ComputedPropertyName,
  Kind.QualifiedName,
  Kind.EnumMember,
]);

export function step(graph: Graph, out: Nodes, value: Value, use: ts.Node): void {
  const { parent } = use;
  if (value.kind !== 'external' && value.kind !== 'string' && isPrimitiveSlot(use)) return;
  if (ts.isIdentifier(use) && bindingOf(use)?.declaration.name === use) return intoVariable(graph, out, use);
  if (ts.isVariableDeclaration(use) || ts.isParameter(use) || ts.isBindingElement(use)) {
    const rest = ts.isObjectBindingPattern(use.name) && use.name.elements.find((each) => each.dotDotDotToken);
    if (rest) out.add(rest);
    if (ts.isParameterPropertyDeclaration(use, parent)) intoField(graph, out, use);
    return ts.isIdentifier(use.name) ? out.add(bindingOf(use.name)?.declaration.name ?? use.name) : undefined;
  }
  if (ts.isExportSpecifier(use) || ts.isExportDeclaration(use)) return followExport(graph, out, use);
  if (ts.isImportDeclaration(use)) return;
  eachMoveAt(graph, use, ({ from, to }) => from.node === use && from.step === 'self' && arriveAt(graph, out, to, ITEM));
  if (use.kind === Kind.SyntheticExpression || GOES_NO_FURTHER.has(parent.kind)) return;

  if (ts.isBinaryExpression(parent)) return intoOperator(graph, out, use, parent);
  switch (parent.kind) {
    case Kind.PropertyAccessExpression:
    case Kind.ElementAccessExpression:
      return;
    case Kind.CallExpression:
    case Kind.NewExpression:
      return (parent as Invocation).expression === use ? undefined : intoCall(graph, out, value, use);
    case Kind.ConditionalExpression:
      return (parent as ts.ConditionalExpression).condition === use ? undefined : out.add(parent);
    case Kind.YieldExpression:
      return isAsyncBody(enclosingFunction(parent) ?? parent) ? out.add(parent) : out.addUnknown(parent, 'unsupported');
    case Kind.ParenthesizedExpression:
    case Kind.AsExpression:
    case Kind.TypeAssertionExpression:
    case Kind.SatisfiesExpression:
    case Kind.NonNullExpression:
    case Kind.AwaitExpression:
    case Kind.VariableDeclaration:
    case Kind.Parameter:
    case Kind.BindingElement:
    case Kind.ExportSpecifier:
      return out.add(parent);
    case Kind.ExpressionWithTypeArguments:
      return ts.isHeritageClause(parent.parent) ? undefined : out.add(parent);
    case Kind.ExportAssignment:
      return followExport(graph, out, use);
    case Kind.PropertyAssignment:
    case Kind.ShorthandPropertyAssignment:
      return out.include(graph.reads(valueOf('object', parent.parent), nameOf(parent)));
    case Kind.PropertyDeclaration:
      return intoField(graph, out, parent);
    case Kind.ArrayLiteralExpression: {
      const { elements } = parent as ts.ArrayLiteralExpression;
      const key = elements.some(ts.isSpreadElement) ? ITEM : String(elements.indexOf(use as ts.Expression));
      return out.include(graph.reads(valueOf('array', parent), key));
    }
    case Kind.ReturnStatement:
    case Kind.ArrowFunction: {
      const fn = enclosingFunction(use);
      return fn && intoReturn(graph, out, fn, parameterAt(fn, use) >= 0);
    }
    case Kind.TemplateSpan:
      return ts.isTaggedTemplateExpression(parent.parent.parent) ? out.addUnknown(use, 'escapes') : undefined;
    case Kind.ThrowStatement:
      return out.addUnknown(use, 'escapes');
    default:
      if (!ts.isTypeNode(parent)) out.addUnknown(use, 'unsupported');
  }
}

function isPrimitiveSlot(use: ts.Node): boolean {
  if (ts.isVariableDeclaration(use) || ts.isParameter(use) || ts.isAssertionExpression(use))
    return isPrimitiveType(use.type);
  return ts.isReturnStatement(use.parent) && isPrimitiveType(enclosingFunction(use)?.type);
}

function intoVariable(graph: Graph, out: Nodes, name: ts.Identifier): void {
  const { declaration, references } = bindingOf(name)!;
  for (const reference of references) {
    const writer = writerOf(reference);
    if (!writer || (isAssignment(writer) && GIVES_EITHER.has(writer.operatorToken.kind))) out.add(reference);
  }
  const statement = ts.isParameter(declaration) ? undefined : ts.findAncestor(declaration, ts.isStatement);
  if (!statement || !hasModifier(statement, Kind.ExportKeyword)) return;
  if (ts.isSourceFile(statement.parent)) followExport(graph, out, name);
  else out.addUnknown(name, 'unsupported');
}

function intoOperator(graph: Graph, out: Nodes, use: ts.Node, operation: ts.BinaryExpression): void {
  const operator = operation.operatorToken.kind;
  if (!GIVES_EITHER.has(operator) && !(GIVES_RIGHT.has(operator) && operation.right === use)) return;
  out.add(operation);
  if (!isAssignment(operation) || operation.right !== use) return;
  const target = unwrap(operation.left);
  const variable = bindingOf(target)?.declaration.name;
  if (variable) out.add(variable);
  else if (isExportsObject(target)) followExport(graph, out, use);
  else if (isAccess(target)) intoHolder(graph, out, target.expression, nameOf(target));
  else out.addUnknown(operation, 'unsupported');
}
