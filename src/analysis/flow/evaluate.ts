// Follows an expression back to the things that it may be. Nothing is run, and order is ignored.
import { computedMembers } from './computed-members.js';
import { resultOf } from './evaluate-call.js';
import { memberOf, overridesOf, thisOf } from './evaluate-member.js';
import { isExportsObject } from '../syntax/exports.js';
import type { Flow } from './flow.js';
import { type Binding, assignmentsTo, bindingOf } from '../syntax/scope.js';
import {
  calledName,
  isAccess,
  isAssignment,
  isAwait,
  isFunction,
  isInvocation,
  nameOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { SESSION_ID, type Value, external, valueOf } from './values.js';

const Kind = ts.SyntaxKind;
const CHOICES = new Set([Kind.QuestionQuestionToken, Kind.BarBarToken, Kind.AmpersandAmpersandToken, Kind.CommaToken]);
const TRANSPARENT_TYPES = /^(?:Promise|Readonly|Partial|Required|Pick|Omit|NonNullable|Awaited)$/;

export function evaluate(flow: Flow, node: ts.Node): Value[] {
  const inner = unwrap(node);
  if (inner !== node) {
    const values = flow.values(inner);
    return values.length === 0 && ts.isAssertionExpression(node) ? valuesOfType(flow, node.type) : values;
  }
  if (ts.isIdentifier(node)) {
    const binding = bindingOf(node);
    if (!binding)
      return isExportsObject(node)
        ? [valueOf('module', node.getSourceFile())]
        : node.text === 'undefined'
          ? []
          : [external('global', node.text)];
    return node === binding.declaration.name ? valuesOfBinding(flow, binding) : flow.values(binding.declaration.name!);
  }
  if (readsSessionHeader(flow, node)) return [SESSION_ID];
  if (ts.isElementAccessExpression(node) && nameOf(node) === undefined) return computedMembers(flow, node);
  if (isAccess(node)) {
    const owners = node.expression.kind === Kind.SuperKeyword ? [] : flow.values(node.expression);
    const overrides = owners.flatMap((owner) =>
      owner.kind === 'instance' ? overridesOf(flow, owner.node, nameOf(node)) : [],
    );
    return [...flow.members(node.expression, nameOf(node)), ...overrides];
  }
  if (isInvocation(node)) return resultOf(flow, node);
  if (isFunction(node)) return [valueOf('function', node)];
  if (ts.isClassLike(node)) return [valueOf('class', node)];
  if (ts.isObjectLiteralExpression(node)) return [valueOf('object', node)];
  if (ts.isArrayLiteralExpression(node)) return [valueOf('array', node)];
  if (ts.isStringLiteralLike(node)) return [valueOf('string', node)];
  if (isAwait(node)) return node.expression ? flow.values(node.expression) : [];
  if (node.kind === Kind.ThisKeyword || node.kind === Kind.SuperKeyword) return thisOf(flow, node);
  if (ts.isConditionalExpression(node)) return [...flow.values(node.whenTrue), ...flow.values(node.whenFalse)];
  if (isAssignment(node)) return [...flow.values(node.right), ...flow.values(node.left)];
  if (ts.isBinaryExpression(node) && CHOICES.has(node.operatorToken.kind)) {
    const isGuard = node.operatorToken.kind === Kind.AmpersandAmpersandToken;
    return [...(isGuard ? [] : flow.values(node.left)), ...flow.values(node.right)];
  }
  if (ts.isQualifiedName(node)) return flow.members(node.left, node.right.text);
  if (ts.isExportDeclaration(node)) return imported(flow, node.moduleSpecifier);
  if (ts.isExportSpecifier(node)) {
    const local = node.propertyName ?? node.name;
    const from = node.parent.parent.moduleSpecifier;
    return from ? imported(flow, from, local.text) : flow.values(local);
  }
  if (ts.isEnumDeclaration(node)) return [valueOf('enum', node)];
  if (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node))
    return valuesOfSlot(flow, node);
  return [];
}

/** `headers['mcp-session-id']`, `req.get('Mcp-Session-Id')` and the like. */
function readsSessionHeader(flow: Flow, node: ts.Node): boolean {
  const isGetter =
    ts.isCallExpression(node) &&
    node.arguments.length === 1 &&
    /^(?:get|header|getHeader)$/.test(calledName(node) ?? '');
  const key = isGetter ? node.arguments[0] : ts.isElementAccessExpression(node) ? node.argumentExpression : undefined;
  return (
    key !== undefined &&
    /session/i.test(key.getText()) &&
    flow.strings(key).some((text) => text.toLowerCase() === 'mcp-session-id')
  );
}

function valuesOfBinding(flow: Flow, binding: Binding): Value[] {
  const { declaration } = binding;
  const importer = ts.findAncestor(declaration, ts.isImportDeclaration);
  if (ts.isImportSpecifier(declaration))
    return imported(flow, importer!.moduleSpecifier, (declaration.propertyName ?? declaration.name).text);
  if (importer) return imported(flow, importer.moduleSpecifier, ts.isImportClause(declaration) ? 'default' : undefined);
  if (ts.isImportEqualsDeclaration(declaration) && ts.isExternalModuleReference(declaration.moduleReference)) {
    return imported(flow, declaration.moduleReference.expression);
  }
  return [...flow.values(declaration), ...assignmentsTo(binding).flatMap(({ right }) => flow.values(right))];
}

/** What a variable, a parameter or a part of a pattern starts with. */
function valuesOfSlot(flow: Flow, slot: ts.VariableDeclaration | ts.ParameterDeclaration | ts.BindingElement): Value[] {
  const values = slot.initializer ? flow.values(slot.initializer) : [];
  if (ts.isBindingElement(slot)) {
    if (slot.dotDotDotToken) return flow.values(slot.parent.parent);
    const key = ts.isArrayBindingPattern(slot.parent) ? String(slot.parent.elements.indexOf(slot)) : nameOf(slot);
    return [...values, ...flow.members(slot.parent.parent, key)];
  }
  const loop = slot.parent.parent;
  const given = ts.isParameter(slot)
    ? flow.passedTo(slot)
    : ts.isForOfStatement(loop)
      ? flow.iterate(loop.expression)
      : [];
  const all = values.concat(given);
  return all.length === 0 && slot.type ? valuesOfType(flow, slot.type) : all;
}

/** A type stands in where no value can be traced, as in a function that only other packages call. */
export function valuesOfType(flow: Flow, type: ts.TypeNode): Value[] {
  if (ts.isUnionTypeNode(type) || ts.isIntersectionTypeNode(type))
    return type.types.flatMap((part) => valuesOfType(flow, part));
  if (!ts.isTypeReferenceNode(type)) return [];
  const [argument] = type.typeArguments ?? [];
  if (argument && TRANSPARENT_TYPES.test(type.typeName.getText())) return valuesOfType(flow, argument);
  const alias = bindingOf(type.typeName)?.declaration;
  if (alias && ts.isTypeAliasDeclaration(alias)) return flow.cached(alias.type, () => valuesOfType(flow, alias.type));
  return flow.values(type.typeName).flatMap((value): Value[] => {
    if (value.kind === 'class') return [valueOf('instance', value.node)];
    if (value.kind !== 'external' || value.module === 'global') return [];
    const isContext = value.module === 'sdk' && /^(?:RequestHandlerExtra|ServerContext)$/.test(value.path);
    return [isContext ? external('sdk', 'Context') : external(value.module, `${value.path}()`)];
  });
}

export function imported(flow: Flow, specifier: ts.Node | undefined, name?: string): Value[] {
  const modules = specifier && ts.isStringLiteralLike(specifier) ? flow.module(specifier) : [];
  return name === undefined ? modules : modules.flatMap((module) => memberOf(flow, module, name));
}
