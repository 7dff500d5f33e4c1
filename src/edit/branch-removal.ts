// Takes a method's branch out of a hand-rolled dispatcher.
import { type Branch, leaves } from '../model/hand-rolled/branches.js';
import { bindingOf } from '../model/scope.js';
import { findAll, isStatementList, outermost } from '../model/syntax.js';
import { ts } from '../model/typescript.js';
import type { Draft } from './draft.js';

/** False, with nothing changed, where the branch is too entangled with others. */
export function removeBranch(draft: Draft, { node, label, body }: Branch): boolean {
  if (!ts.isStringLiteralLike(label) && label !== (node as ts.NamedDeclaration).name) return false;
  if (usesLastOfAName(body)) return false;
  if (ts.isCaseClause(node)) return removeClause(draft, node);
  if (ts.isObjectLiteralElement(node) && ts.isObjectLiteralExpression(node.parent)) {
    if (!body.every((part) => part.pos >= node.pos && part.end <= node.end)) return false;
    draft.remove(
      Object.assign(Object.create(node) as ts.Node, {
        end: node.end + (/^\s*,/.exec(node.getSourceFile().text.slice(node.end))?.[0].length ?? 0),
      }),
    );
    return true;
  }
  if (!ts.isBinaryExpression(node) || !/^===?$/.test(node.operatorToken.getText())) return false;
  const test = outermost(node);
  const { parent } = test;
  if (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.BarBarToken) {
    const [start, end] =
      parent.left === test ? [test.getStart(), parent.right.getStart()] : [parent.left.end, test.end];
    draft.replaceRange(test, start, end, '');
  } else if (!ts.isIfStatement(parent)) return false;
  else if (parent.elseStatement) draft.replaceRange(parent, parent.getStart(), parent.elseStatement.getStart(), '');
  else if (isStatementList(parent.parent)) draft.remove(parent);
  else if (ts.isIfStatement(parent.parent) && parent.parent.elseStatement === parent)
    draft.replaceRange(parent, parent.parent.thenStatement.end, parent.end, '');
  else return false;
  return true;
}

function removeClause(draft: Draft, clause: ts.CaseClause): boolean {
  const previous = clause.parent.clauses[clause.parent.clauses.indexOf(clause) - 1];
  const isFallenInto = previous && !leaves(previous.statements.at(-1));
  if (clause.statements.length === 0 || !isFallenInto) draft.remove(clause);
  else if (previous.statements.length === 0) draft.replaceRange(clause, previous.end, clause.statements.pos, '');
  else return false;
  return true;
}

/** A compiler that refuses unused names would then refuse the file. */
function usesLastOfAName(body: ts.Node[]): boolean {
  const uses = body.flatMap((part) => findAll(part, ts.isIdentifier));
  return uses.some((use) => {
    const binding = bindingOf(use);
    if (!binding || uses.includes(binding.declaration.name as ts.Identifier)) return false;
    return (
      binding.references.every((each) => uses.includes(each)) &&
      !ts.findAncestor(binding.declaration, ts.isImportDeclaration)
    );
  });
}
