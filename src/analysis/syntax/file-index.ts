// One walk over a file, for all who would otherwise search it. It is kept for as long as the file is not edited.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { thisScopeOf } from './calls.js';
import { type Access, type Invocation, isAccess, isAssignment, outermost, walk } from './syntax.js';
import { ts } from './typescript.js';

export interface FileIndex {
  calls: Invocation[];
  assignments: ts.BinaryExpression[];
  classes: ts.ClassLikeDeclaration[];
  /** The properties that are written to. */
  targets: Access[];
  /** The specifiers of imports, re-exports and calls of `require`. */
  imports: ts.StringLiteralLike[];
  /** `this`, `super` and `arguments`, by the class or the plain function that they belong to. */
  keywords: Map<ts.Node, ts.Node[]>;
  /** CommonJS's `exports` and `module.exports`. */
  exportObjects: ts.Node[];
}

const Kind = ts.SyntaxKind;
const indexes = new WeakMap<ts.SourceFile, FileIndex>();

export function indexOf(file: ts.SourceFile): FileIndex {
  return getOrCreate(indexes, file, () => {
    const index: FileIndex = {
      calls: [],
      assignments: [],
      classes: [],
      targets: [],
      imports: [],
      keywords: new Map(),
      exportObjects: [],
    };
    walk(file, (node) => note(index, node));
    return index;
  });
}

function note(index: FileIndex, node: ts.Node): void {
  switch (node.kind) {
    case Kind.CallExpression:
    case Kind.NewExpression:
      return void index.calls.push(node as Invocation);
    case Kind.BinaryExpression:
      return void (isAssignment(node) && index.assignments.push(node));
    case Kind.ClassDeclaration:
    case Kind.ClassExpression:
      return void index.classes.push(node as ts.ClassLikeDeclaration);
    case Kind.PropertyAccessExpression:
    case Kind.ElementAccessExpression:
      return void (writerOf(node) && index.targets.push(node as Access));
    case Kind.StringLiteral:
    case Kind.NoSubstitutionTemplateLiteral:
      return void (isSpecifier(node) && index.imports.push(node as ts.StringLiteralLike));
    case Kind.ThisKeyword:
    case Kind.SuperKeyword:
      return noteKeyword(index, node);
    case Kind.Identifier: {
      const name = (node as ts.Identifier).escapedText;
      if (name !== 'exports' && name !== 'arguments') return;
      const isProperty = (node.parent as ts.NamedDeclaration).name === node;
      if (name === 'exports') index.exportObjects.push(isProperty && isAccess(node.parent) ? node.parent : node);
      else if (!isProperty) noteKeyword(index, node);
    }
  }
}

function noteKeyword({ keywords }: FileIndex, keyword: ts.Node): void {
  const scope = thisScopeOf(keyword);
  if (!scope) return;
  const isOfClass = keyword.kind !== Kind.Identifier && ts.isClassLike(scope.parent);
  getOrCreate(keywords, isOfClass ? scope.parent : scope, () => []).push(keyword);
}

function isSpecifier(literal: ts.Node): boolean {
  const { parent } = literal;
  if (!ts.isCallExpression(parent))
    return ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent) || ts.isExternalModuleReference(parent);
  const callee = parent.expression;
  return callee.kind === Kind.ImportKeyword || (ts.isIdentifier(callee) && /require$/i.test(callee.text));
}

/** The assignment, loop, `++` or `--` that writes to a variable or a property, perhaps through a pattern. */
export function writerOf(node: ts.Node): ts.Node | undefined {
  const target = outermost(node);
  const { parent } = target;
  switch (parent?.kind) {
    case Kind.BinaryExpression:
      return isAssignment(parent) && parent.left === target ? parent : undefined;
    case Kind.PrefixUnaryExpression:
    case Kind.PostfixUnaryExpression: {
      const { operator } = parent as ts.PrefixUnaryExpression;
      return operator === Kind.PlusPlusToken || operator === Kind.MinusMinusToken ? parent : undefined;
    }
    case Kind.ForInStatement:
    case Kind.ForOfStatement:
      return (parent as ts.ForOfStatement).initializer === target ? parent : undefined;
    case Kind.ArrayLiteralExpression:
      return writerOf(parent);
    case Kind.PropertyAssignment:
    case Kind.ShorthandPropertyAssignment:
    case Kind.SpreadAssignment:
    case Kind.SpreadElement:
      return ts.isCallOrNewExpression(parent.parent) ? undefined : writerOf(parent.parent);
    default:
      return undefined;
  }
}
