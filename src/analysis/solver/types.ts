// A type stands in where a value cannot be traced, as in a function that only other packages call.
import { type Value, external, valueOf } from '../flow/values.js';
import { bindingOf } from '../syntax/scope.js';
import { ts } from '../syntax/typescript.js';
import type { Graph, Values } from './graph.js';

const Kind = ts.SyntaxKind;
const PRIMITIVE_TYPES = new Set([
  Kind.StringKeyword,
  Kind.NumberKeyword,
  Kind.BooleanKeyword,
  Kind.BigIntKeyword,
  Kind.LiteralType,
  Kind.UndefinedKeyword,
]);
const TRANSPARENT_TYPES = /^(?:Promise|Readonly|Partial|Required|Pick|Omit|NonNullable|Awaited)$/;

/** The type's values join those that were traced, once there is an unknown or an item of a package's list. */
export function addTypeIfUntraced(graph: Graph, out: Values, type: ts.TypeNode | undefined): void {
  if (isPrimitiveType(type) && !(ts.isParameter(type!.parent) && type!.parent.dotDotDotToken)) out.isPrimitive = true;
  if (!type || namesIn(type).length === 0) return;
  let isAdded = false;
  const add = (): void => {
    if (!isAdded) addType(graph, out, type);
    isAdded = true;
  };
  out.eachUnknown(({ reason }) => reason !== 'changed-outside' && add());
  out.each((value) => value.kind === 'external' && value.path.includes('[]') && add());
}

export function addType(graph: Graph, out: Values, type: ts.TypeNode, keep?: (value: Value) => boolean): void {
  for (const name of namesIn(type)) {
    graph.values(name).each((named) => {
      const value = instanceOf(graph, named);
      if (value && (!keep || keep(value))) out.add(value);
    });
  }
}

export function instanceOf({ plugin }: Graph, type: Value): Value | undefined {
  if (type.kind === 'class') return valueOf('instance', type.node);
  if (type.kind !== 'external' || type.module === 'global') return undefined;
  return plugin.valueOfType(type) ?? external(type.module, `${type.path}()`);
}

/** Whether a type allows only strings, numbers and the like. No object is followed into a slot that has one. */
export function isPrimitiveType(type: ts.TypeNode | undefined): boolean {
  if (!type) return false;
  if (ts.isUnionTypeNode(type)) return type.types.every(isPrimitiveType);
  const isPromise = ts.isTypeReferenceNode(type) && ts.isIdentifier(type.typeName) && type.typeName.text === 'Promise';
  return isPromise ? isPrimitiveType(type.typeArguments?.[0]) : PRIMITIVE_TYPES.has(type.kind);
}

/** The declared names of which a type is made. */
function namesIn(type: ts.TypeNode, aliases: readonly ts.Node[] = []): ts.EntityName[] {
  if (ts.isUnionTypeNode(type) || ts.isIntersectionTypeNode(type))
    return type.types.flatMap((part) => namesIn(part, aliases));
  if (!ts.isTypeReferenceNode(type)) return [];
  const { typeName, typeArguments } = type;
  if (!ts.isIdentifier(typeName)) return [typeName];
  if (typeArguments?.[0] && TRANSPARENT_TYPES.test(typeName.text)) return namesIn(typeArguments[0], aliases);
  const declaration = bindingOf(typeName)?.declaration;
  if (!declaration || ts.isInterfaceDeclaration(declaration) || aliases.includes(declaration)) return [];
  return ts.isTypeAliasDeclaration(declaration) ? namesIn(declaration.type, [...aliases, declaration]) : [typeName];
}

/** The reverse: the declarations, assertions and functions whose type is made of this name. */
export function typedBy(name: ts.Node, aliases: readonly ts.Node[] = []): ts.Node[] {
  const { parent } = name;
  if (!parent || aliases.includes(parent)) return [];
  const isPart =
    ts.isUnionTypeNode(parent) ||
    ts.isIntersectionTypeNode(parent) ||
    (ts.isTypeReferenceNode(parent) && (parent.typeName === name || TRANSPARENT_TYPES.test(parent.typeName.getText())));
  if (isPart) return typedBy(parent, aliases);
  if (!ts.isTypeAliasDeclaration(parent)) return (parent as ts.HasType).type === name ? [parent] : [];
  return (bindingOf(parent.name)?.references ?? []).flatMap((each) => typedBy(each, [...aliases, parent]));
}
