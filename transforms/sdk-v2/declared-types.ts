// What annotations say about an expression. No type checker runs, so only what is written down counts.
import { fieldsOf } from '../../src/analysis/syntax/classes.js';
import { exportsOf } from '../../src/analysis/syntax/exports.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { calledName, isAccess, isAwait, nameOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const MAX_STEPS = 12;
const WRAPPERS = /^(?:Promise|Readonly|Partial|Required|NonNullable|Awaited)$/;

/** The project's own alias, interface, class or type parameter that a name means. */
export function typeDeclarationOf(flow: Flow, name: ts.Node, steps = 0): ts.Node | undefined {
  const declaration = bindingOf(name)?.declaration;
  if (!declaration || !ts.isImportSpecifier(declaration)) return declaration;
  const { moduleSpecifier } = declaration.parent.parent.parent;
  return exportedType(flow, moduleSpecifier, (declaration.propertyName ?? declaration.name).text, steps);
}

function exportedType(flow: Flow, specifier: ts.Node, name: string, steps: number): ts.Node | undefined {
  const [module] = ts.isStringLiteralLike(specifier) && steps < MAX_STEPS ? flow.module(specifier) : [];
  if (module?.kind !== 'module') return undefined;
  const { named, whole } = exportsOf(module.node);
  const [found] = named.get(name) ?? [];
  if (!found) {
    const sources = whole.filter(ts.isExportDeclaration).map(({ moduleSpecifier }) => moduleSpecifier!);
    return sources.map((source) => exportedType(flow, source, name, steps + 1)).find(Boolean);
  }
  if (!ts.isExportSpecifier(found)) return typeDeclarationOf(flow, found, steps + 1);
  const [local, from] = [found.propertyName ?? found.name, found.parent.parent.moduleSpecifier];
  return from ? exportedType(flow, from, local.text, steps + 1) : typeDeclarationOf(flow, local, steps + 1);
}

/** Looks through the project's aliases, `Promise` and the like, and `| undefined`. */
export function resolveType(flow: Flow, type: ts.TypeNode, steps = 0): ts.TypeNode {
  let inner: ts.TypeNode | undefined;
  if (ts.isParenthesizedTypeNode(type) || ts.isTypeOperatorNode(type)) inner = type.type;
  else if (ts.isUnionTypeNode(type)) {
    const parts = type.types.filter((part) => !/^(?:undefined|null)$/.test(part.getText()));
    inner = parts.length === 1 ? parts[0] : undefined;
  } else if (ts.isTypeReferenceNode(type)) {
    const declaration = typeDeclarationOf(flow, type.typeName);
    if (declaration && ts.isTypeAliasDeclaration(declaration)) inner = declaration.type;
    else if (WRAPPERS.test(type.typeName.getText())) inner = type.typeArguments?.[0];
  }
  return inner && steps < MAX_STEPS ? resolveType(flow, inner, steps + 1) : type;
}

/** The name of the SDK type that an annotation comes to, such as `McpServer`. */
export function sdkTypeName(flow: Flow, type: ts.TypeNode | undefined): string | undefined {
  const resolved = type && resolveType(flow, type);
  if (resolved && ts.isImportTypeNode(resolved))
    return resolved.argument.getText().includes('@modelcontextprotocol/') ? resolved.qualifier?.getText() : undefined;
  if (!resolved || !ts.isTypeReferenceNode(resolved)) return undefined;
  const [value] = flow.values(resolved.typeName);
  return value?.kind === 'external' && value.module === 'sdk' ? value.path : undefined;
}

/** The members of an object type that the project declares. */
export function membersOfType(flow: Flow, type: ts.TypeNode, steps = 0): readonly ts.NamedDeclaration[] {
  const resolved = resolveType(flow, type);
  if (steps > MAX_STEPS) return [];
  if (ts.isTypeLiteralNode(resolved)) return resolved.members;
  if (ts.isIntersectionTypeNode(resolved) || ts.isUnionTypeNode(resolved))
    return resolved.types.flatMap((part) => membersOfType(flow, part, steps + 1));
  const name = ts.isTypeReferenceNode(resolved)
    ? resolved.typeName
    : (resolved as ts.ExpressionWithTypeArguments).expression;
  const declaration = name && typeDeclarationOf(flow, name);
  if (!declaration || !(ts.isInterfaceDeclaration(declaration) || ts.isClassDeclaration(declaration))) return [];
  const bases = declaration.heritageClauses?.flatMap(({ types }) => types) ?? [];
  return [...declaration.members, ...bases.flatMap((base) => membersOfType(flow, base, steps + 1))];
}

export function itemType(flow: Flow, type: ts.TypeNode | undefined): ts.TypeNode | undefined {
  const resolved = type && resolveType(flow, type);
  if (resolved && ts.isArrayTypeNode(resolved)) return resolved.elementType;
  const isCollection =
    resolved &&
    ts.isTypeReferenceNode(resolved) &&
    /^(?:Readonly)?(?:Array|Record|Map|Set)$/.test(resolved.typeName.getText());
  return isCollection ? resolved.typeArguments?.at(-1) : undefined;
}

export function declaredType(flow: Flow, node: ts.Node, steps = 0): ts.TypeNode | undefined {
  if (steps > MAX_STEPS) return undefined;
  const next = (other: ts.Node | undefined): ts.TypeNode | undefined => other && declaredType(flow, other, steps + 1);
  const member = (owner: ts.TypeNode | undefined, name: string | undefined): ts.TypeNode | undefined => {
    const found = owner && membersOfType(flow, owner).find((each) => nameOf(each) === name);
    return found ? next(found) : ts.isElementAccessExpression(node) ? itemType(flow, owner) : undefined;
  };
  if (ts.isAssertionExpression(node) && !ts.isConstTypeReference(node.type)) return node.type;
  if (ts.isSatisfiesExpression(node)) return node.type;
  if (ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node) || isAwait(node)) return next(node.expression);
  if (ts.isIdentifier(node)) return next(typeDeclarationOf(flow, node));
  if (ts.isBindingElement(node)) return member(next(node.parent.parent), nameOf(node));
  if (isAccess(node)) {
    if (node.expression.kind !== ts.SyntaxKind.ThisKeyword) return member(next(node.expression), nameOf(node));
    const owner = ts.findAncestor(node, ts.isClassLike);
    return next(owner && fieldsOf(owner).find((each) => nameOf(each) === nameOf(node)));
  }
  if (ts.isCallExpression(node)) return callType(flow, node, next);
  if (ts.isVariableDeclaration(node) && ts.isForOfStatement(node.parent.parent))
    return itemType(flow, next(node.parent.parent.expression));
  if (ts.isParameter(node) && !node.type) {
    const call = node.parent.parent;
    const iterates = ts.isCallExpression(call) && /^(?:forEach|map|flatMap)$/.test(calledName(call) ?? '');
    return iterates && node.parent.parameters[0] === node ? itemType(flow, next(receiverOf(call))) : undefined;
  }
  const isSlot = ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isPropertyDeclaration(node);
  if (isSlot) return node.type ?? next(node.initializer);
  return ts.isPropertySignature(node) || ts.isMethodSignature(node) || ts.isGetAccessor(node) ? node.type : undefined;
}

function callType(
  flow: Flow,
  call: ts.CallExpression,
  next: (node: ts.Node | undefined) => ts.TypeNode | undefined,
): ts.TypeNode | undefined {
  const name = calledName(call) ?? '';
  const owner = next(receiverOf(call));
  if (owner && itemType(flow, owner) && /^(?:filter|slice|sort|toSorted)$/.test(name)) return owner;
  if (owner && itemType(flow, owner) && /^(?:get|find|at)$/.test(name)) return itemType(flow, owner);
  const signature = owner && membersOfType(flow, owner).find((each) => nameOf(each) === name);
  if (signature && ts.isFunctionLike(signature)) return signature.type;
  const callee = next(call.expression);
  const resolved = callee && resolveType(flow, callee);
  if (resolved && ts.isFunctionTypeNode(resolved)) return resolved.type;
  const [only, second] = flow.callees(call);
  return second ? undefined : only?.type;
}
