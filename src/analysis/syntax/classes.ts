// The parts of a class.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { findAll, isAccess, isAssignment, nameOf } from './syntax.js';
import { ts } from './typescript.js';

export type Field = ts.ClassElement | ts.ParameterDeclaration;

const fields = new WeakMap<ts.Node, Field[]>();
const thisAssignments = new WeakMap<ts.Node, Map<string | undefined, ts.BinaryExpression[]>>();

/** Members, and the constructor parameters that TypeScript makes into fields. */
export function fieldsOf(node: ts.ClassLikeDeclaration): Field[] {
  return getOrCreate(fields, node, () => {
    const parameters = node.members.filter(ts.isConstructorDeclaration).flatMap((each) => [...each.parameters]);
    return [...node.members, ...parameters.filter((each) => ts.isParameterPropertyDeclaration(each, each.parent))];
  });
}

export function assignmentsThroughThis(node: ts.ClassLikeDeclaration): Map<string | undefined, ts.BinaryExpression[]> {
  return getOrCreate(thisAssignments, node, () => {
    const byName = new Map<string | undefined, ts.BinaryExpression[]>();
    for (const assignment of findAll(node, isAssignment)) {
      const { left } = assignment;
      if (isAccess(left) && left.expression.kind === ts.SyntaxKind.ThisKeyword)
        getOrCreate(byName, nameOf(left), () => []).push(assignment);
    }
    return byName;
  });
}

/** What follows `extends`. */
export function baseExpressionOf(node: ts.ClassLikeDeclaration): ts.Expression | undefined {
  return node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]?.expression;
}

/** The class that extends an expression. */
export function classExtending(node: ts.Node): ts.ClassLikeDeclaration | undefined {
  const owner = node.parent?.parent?.parent;
  return owner && ts.isClassLike(owner) && baseExpressionOf(owner) === node ? owner : undefined;
}
