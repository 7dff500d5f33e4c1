// Questions about the shape of code, whatever it means.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { ListedFile } from './parse.js';
import { ts } from './typescript.js';

export type FunctionNode =
  | ts.FunctionDeclaration
  | ts.FunctionExpression
  | ts.ArrowFunction
  | ts.MethodDeclaration
  | ts.ConstructorDeclaration
  | ts.AccessorDeclaration;
export type Invocation = ts.CallExpression | ts.NewExpression;
export type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;

export function isFunction(node: ts.Node): node is FunctionNode {
  return ts.isFunctionLike(node) && (node as FunctionNode).body !== undefined;
}

export function isInvocation(node: ts.Node): node is Invocation {
  return ts.isCallExpression(node) || ts.isNewExpression(node);
}

export function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

export function isAssignment(node: ts.Node): node is ts.AssignmentExpression<ts.AssignmentOperatorToken> {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** `await x`, or the `yield x` that a compiler makes of it. */
export function isAwait(node: ts.Node): node is ts.AwaitExpression | ts.YieldExpression {
  return ts.isAwaitExpression(node) || ts.isYieldExpression(node);
}

function isTransparent(node: ts.Node): boolean {
  switch (node.kind) {
    case ts.SyntaxKind.ParenthesizedExpression:
    case ts.SyntaxKind.AsExpression:
    case ts.SyntaxKind.TypeAssertionExpression:
    case ts.SyntaxKind.SatisfiesExpression:
    case ts.SyntaxKind.NonNullExpression:
      return true;
    case ts.SyntaxKind.BinaryExpression: {
      const { operatorToken, left } = node as ts.BinaryExpression;
      return operatorToken.kind === ts.SyntaxKind.CommaToken && ts.isNumericLiteral(left);
    }
    default:
      return false;
  }
}

/** Looks through parentheses, type assertions and a compiler's `(0, f)`. */
export function unwrap(node: ts.Node): ts.Node {
  if (!isTransparent(node)) return node;
  return unwrap(ts.isBinaryExpression(node) ? node.right : (node as ts.ParenthesizedExpression).expression);
}

/** The reverse of `unwrap`: the widest expression that still means `node`. */
export function outermost(node: ts.Node): ts.Node {
  return node.parent && isTransparent(node.parent) ? outermost(node.parent) : node;
}

/** As `unwrap`, and through `await` too. */
export function unwrapAwait(node: ts.Node): ts.Node {
  const inner = unwrap(node);
  return isAwait(inner) && inner.expression ? unwrapAwait(inner.expression) : inner;
}

/** As `outermost`, and through `await` too. */
export function outermostAwait(node: ts.Node): ts.Node {
  const outer = outermost(node);
  return isAwait(outer.parent) ? outermostAwait(outer.parent) : outer;
}

/** Visits `root` and everything below it. Returning false skips a node's children. */
export function walk(root: ts.Node, visit: (node: ts.Node) => boolean | void): void {
  const { listing } = root as ListedFile;
  if (listing) {
    const { nodes, ends } = listing;
    for (let index = 0; index < nodes.length;) index = visit(nodes[index]!) === false ? ends[index]! : index + 1;
    return;
  }
  const step = (node: ts.Node): void => {
    if (visit(node) !== false) ts.forEachChild(node, step);
  };
  step(root);
}

export function findAll<T extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is T): T[];
export function findAll(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[];
export function findAll(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[] {
  const found: ts.Node[] = [];
  walk(root, (node) => void (test(node) && found.push(node)));
  return found;
}

/** As `findAll`, but not inside the functions that `root` defines. */
export function findOwn<T extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is T): T[];
export function findOwn(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[];
export function findOwn(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[] {
  const found: ts.Node[] = [];
  walk(root, (node) => {
    if (test(node)) found.push(node);
    return node === root || !isFunction(node);
  });
  return found;
}

export function contains(outer: ts.Node, inner: ts.Node): boolean {
  return outer.pos <= inner.pos && inner.end <= outer.end && outer.getSourceFile() === inner.getSourceFile();
}

export function enclosingFunction(node: ts.Node): FunctionNode | undefined {
  for (let each = node.parent; each; each = each.parent) if (isFunction(each)) return each;
  return undefined;
}

export function isStatementList(node: ts.Node): node is ts.Block | ts.SourceFile | ts.CaseOrDefaultClause {
  return ts.isBlock(node) || ts.isSourceFile(node) || ts.isCaseClause(node) || ts.isDefaultClause(node);
}

/** The nearest statement that stands in a list, where another can go before or after it. */
export function enclosingStatement(node: ts.Node): ts.Statement {
  return ts.findAncestor(node, (each) => isStatementList(each.parent) && ts.isStatement(each)) as ts.Statement;
}

const returned = new WeakMap<FunctionNode, ts.Expression[]>();

export function returnedExpressions(fn: FunctionNode): ts.Expression[] {
  if (fn.body && !ts.isBlock(fn.body)) return [fn.body];
  return getOrCreate(returned, fn, () =>
    findOwn(fn, ts.isReturnStatement).flatMap(({ expression }) => expression ?? []),
  );
}

/** The name in `a.name`, `a['name']`, `name: value` or a declaration. Undefined when it is computed. */
export function nameOf(node: ts.Node): string | undefined {
  const name = ts.isElementAccessExpression(node)
    ? node.argumentExpression
    : ts.isBindingElement(node)
      ? (node.propertyName ?? node.name)
      : (node as ts.NamedDeclaration).name;
  if (!name) return undefined;
  const key = ts.isComputedPropertyName(name) ? name.expression : name;
  if (ts.isStringLiteralLike(key) || ts.isNumericLiteral(key)) return key.text;
  return key === name && !ts.isElementAccessExpression(node) && ts.isMemberName(key) ? key.text : undefined;
}

/** The last name of what is called: `b` in both `b()` and `a.b()`. */
export function calledName(call: Invocation): string | undefined {
  const callee = unwrap(call.expression);
  return ts.isIdentifier(callee) ? callee.text : isAccess(callee) ? nameOf(callee) : undefined;
}

/** `a` in `a.b()`. */
export function receiverOf(call: Invocation): ts.Expression | undefined {
  const callee = unwrap(call.expression);
  return isAccess(callee) ? callee.expression : undefined;
}

/** `a` in `a.b[c].d`. */
export function rootOf(node: ts.Node): ts.Node {
  const inner = unwrap(node);
  return isAccess(inner) ? rootOf(inner.expression) : inner;
}

export function propertyNamed(
  object: ts.ObjectLiteralExpression,
  name: string,
): ts.ObjectLiteralElementLike | undefined {
  return object.properties.find((property) => nameOf(property) === name);
}

/** The value of `name: value` or of `{ name }`, or the method itself. */
export function valueOfProperty(property: ts.ObjectLiteralElementLike): ts.Node {
  if (ts.isPropertyAssignment(property)) return property.initializer;
  return ts.isShorthandPropertyAssignment(property) ? property.name : property;
}

export function hasModifier(node: ts.Node, kind: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node)?.some((modifier) => modifier.kind === kind) ?? false);
}

/** A name for a function, from its declaration or from what it is assigned to. */
export function functionName(fn: FunctionNode): string | undefined {
  return nameOf(fn) ?? (isInvocation(outermost(fn).parent) ? undefined : nameOf(outermost(fn).parent));
}

export function pathOf(node: ts.Node): string {
  return node.getSourceFile().fileName;
}

/** Source order, file by file. */
export function compareNodes(a: ts.Node, b: ts.Node): number {
  const first = pathOf(a);
  const second = pathOf(b);
  return first === second ? a.pos - b.pos || b.end - a.end || a.kind - b.kind : first < second ? -1 : 1;
}

export const TYPESCRIPT_FILE = /\.[cm]?tsx?$/;

export function isTypeScript(node: ts.Node): boolean {
  return TYPESCRIPT_FILE.test(pathOf(node));
}

/** False inside a comment, and inside the text of a string or a template. */
export function isCodeAt(node: ts.Node, offset: number): boolean {
  if (offset < node.getStart() || ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node)) return false;
  const inner = ts.forEachChild(node, (child) => (child.pos <= offset && offset < child.end ? child : undefined));
  if (inner) return isCodeAt(inner, offset);
  return offset === node.getStart() || ts.isIdentifier(node) || ts.isPropertyAccessExpression(node);
}
