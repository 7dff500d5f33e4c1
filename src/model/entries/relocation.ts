// Whether an expression from the session code means the same at the place of the 2026 branch, and in which words.
import { fieldsOf } from '../../analysis/syntax/classes.js';
import { supportModuleOf } from '../../analysis/sources.js';
import { type Binding, assignmentsTo, bindingOf, isUse, isVisibleAt, scopeOf } from '../../analysis/syntax/scope.js';
import {
  contains,
  enclosingFunction,
  findAll,
  hasModifier,
  isAccess,
  isFunction,
  nameOf,
  rootOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Arguments } from './session-parts.js';

export interface Relocated {
  node: ts.Node;
  /** Names that give way to what they stand for: an argument, or a variable's one definition. */
  swaps: Map<ts.Node, ts.Node>;
  /** Names from the top of another file. */
  imports: Map<ts.Identifier, Binding>;
  /** The session's transport or id, where `handles` has put the request's handle before it. */
  blanks: Set<ts.Node>;
  /** The statements of the session code that define the variables among the swaps. */
  definitions: Set<ts.Statement>;
  /** The first name that has no meaning at the new place. */
  lost?: ts.Node;
}

export interface Move {
  at: ts.Node;
  /** The statements of the session code. */
  skipped: ReadonlySet<ts.Node>;
  given: Arguments;
}

export function relocate(node: ts.Node, { at, skipped, given }: Move): Relocated {
  const result: Relocated = { node, swaps: new Map(), imports: new Map(), blanks: new Set(), definitions: new Set() };
  const pieces = [node];
  const swap = (name: ts.Node, value: ts.Node | undefined): void => {
    // What is worked out in two places would be two things.
    if (!value || (pieces.includes(value) && !isSimple(value))) result.lost ??= name;
    else if (!pieces.includes(value)) pieces.push(value);
    if (value) result.swaps.set(name, value);
  };
  for (const piece of pieces) {
    for (const keyword of findAll(piece, (each) => each.kind === ts.SyntaxKind.ThisKeyword)) {
      const method = ownerOfThis(keyword);
      const receiver = method && given.get(method);
      if (!method || contains(piece, method) || method === ownerOfThis(at)) continue;
      swap(
        keyword,
        receiver && (unwrap(receiver).kind === keyword.kind || !isPrivate(keyword.parent)) ? receiver : undefined,
      );
    }
    for (const name of findAll(piece, ts.isIdentifier).filter(isUse)) {
      const binding = bindingOf(name);
      if (!binding || contains(piece, binding.declaration)) continue;
      const definitions = definitionsOf(binding, skipped);
      if (isFallback(name) && binding.name !== 'sessionKey') result.blanks.add(name);
      else if (given.has(binding.declaration)) swap(name, given.get(binding.declaration));
      else if (definitions.length > 0) {
        definitions.forEach(({ statement }) => result.definitions.add(statement));
        // A function that closes over the variable would work it out anew on each call.
        const isDeferred = enclosingFunction(name) !== enclosingFunction(piece);
        swap(name, definitions.length === 1 && !isDeferred ? definitions[0]!.value : undefined);
      } else if (canImport(binding, at)) result.imports.set(name, binding);
      else if (!meansTheSameAt(binding, at)) result.lost ??= name;
    }
  }
  return result;
}

function isFallback({ parent }: ts.Identifier): boolean {
  const callee =
    ts.isCallExpression(parent) && parent.arguments.length === 1 ? bindingOf(parent.expression) : undefined;
  const source =
    callee?.name === 'sessionKey' &&
    findAll(ts.findAncestor(callee.declaration, ts.isStatement)!, ts.isStringLiteralLike).at(-1);
  return source ? supportModuleOf(source.text) !== undefined : false;
}

/** A name, a literal or a property of a name, which can be written again without any work being done again. */
export function isSimple(expression: ts.Node): boolean {
  const node = rootOf(expression);
  return ts.isIdentifier(node) || ts.isLiteralExpression(node) || /^(?:this|true|false)$/.test(node.getText());
}

/** Where the session code gives a variable its value. The value is undefined for a part of a pattern. */
export function definitionsOf(
  binding: Binding,
  skipped: ReadonlySet<ts.Node>,
): { statement: ts.Statement; value: ts.Node | undefined }[] {
  const { declaration } = binding;
  const own = ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
  const sources = [
    ...(own || !ts.isVariableDeclaration(declaration)
      ? [{ at: declaration as ts.Node, value: own as ts.Node | undefined }]
      : []),
    ...assignmentsTo(binding).map((each) => ({
      at: each,
      value: each.operatorToken.getText() === '=' ? each.right : undefined,
    })),
  ];
  const found = sources.flatMap(({ at, value }) => {
    const statement = ts.isParameter(at) ? undefined : ts.findAncestor(at, ts.isStatement);
    return statement && skipped.has(statement) && !isFunction(statement) ? [{ statement, value }] : [];
  });
  // One that outlives the request, or has a value before the session code, is not made by this definition alone.
  const isKept =
    !enclosingFunction(declaration.name!) ||
    (own && found.length < sources.length && !/^(?:undefined|null)$/.test(own.getText()));
  return isKept ? found.map(({ statement }) => ({ statement, value: undefined })) : found;
}

export function meansTheSameAt(binding: Binding, at: ts.Node): boolean {
  if (!isVisibleAt(binding, at)) return false;
  const scope = scopeOf(binding.declaration);
  const outermost = ts.findAncestor(at, (each) => each.parent === scope) ?? at;
  return !findAll(outermost, ts.isIdentifier).some((each) => {
    const other = each.text === binding.name ? bindingOf(each) : undefined;
    return (
      other &&
      other !== binding &&
      contains(scopeOf(other.declaration), at) &&
      contains(scope, scopeOf(other.declaration))
    );
  });
}

function canImport({ declaration }: Binding, at: ts.Node): boolean {
  const file = declaration.getSourceFile();
  if (file === at.getSourceFile() || scopeOf(declaration) !== file || !ts.isExternalModule(file)) return false;
  return ts.isImportSpecifier(declaration) || !ts.findAncestor(declaration, ts.isImportDeclaration);
}

function ownerOfThis(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(node, (each) => ts.isClassElement(each) || (isFunction(each) && !ts.isArrowFunction(each)));
}

function isPrivate(access: ts.Node): boolean {
  const type = ts.findAncestor(access, ts.isClassLike);
  const name = isAccess(access) ? nameOf(access) : undefined;
  const member = type && fieldsOf(type).find((each) => nameOf(each) === name);
  const hidden = [ts.SyntaxKind.PrivateKeyword, ts.SyntaxKind.ProtectedKeyword];
  return name?.startsWith('#') === true || (member !== undefined && hidden.some((kind) => hasModifier(member, kind)));
}
