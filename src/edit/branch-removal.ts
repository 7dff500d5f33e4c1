// Takes a method's branch out of a hand-rolled dispatcher.
import { leaves } from '../analysis/syntax/control.js';
import type { Branch } from '../model/hand-rolled/branches.js';
import type { Model } from '../model/model.js';
import { bindingOf } from '../analysis/syntax/scope.js';
import { findAll, isStatementList, nameOf, outermost } from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { type Draft, startWithComments } from './draft.js';
import { lineStart, startsLine } from './style.js';

/** False, with nothing changed, where the branch is too entangled with others. */
export function removeBranch(model: Model, draft: Draft, { name, node, label, body }: Branch): boolean {
  if (!ts.isStringLiteralLike(label) && label !== (node as ts.NamedDeclaration).name) return false;
  if (usesLastOfAName(body) || isInAType(model, name)) return false;
  if (ts.isCaseClause(node)) return removeClause(draft, node);
  if (ts.isObjectLiteralElement(node) && ts.isObjectLiteralExpression(node.parent)) {
    if (!body.every((part) => part.pos >= node.pos && part.end <= node.end)) return false;
    removeProperty(draft, node);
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

/** With its comma, so that the removals of two neighbours do not overlap. */
function removeProperty(draft: Draft, property: ts.Node): void {
  const { text } = property.getSourceFile();
  const rest = /^\s*,?[ \t]*(?:\/\/.*)?/.exec(text.slice(property.end))![0];
  const end = property.end + (rest.includes(',') ? rest.length : 0);
  const start = startsLine(property) ? lineStart(text, startWithComments(property)) : property.getStart();
  const lineEnd = startsLine(property) ? (/^\r?\n/.exec(text.slice(end))?.[0].length ?? 0) : 0;
  draft.replaceRange(property, start, end + lineEnd, '');
}

function removeClause(draft: Draft, clause: ts.CaseClause): boolean {
  const previous = clause.parent.clauses[clause.parent.clauses.indexOf(clause) - 1];
  const isFallenInto = previous && !leaves(previous.statements.at(-1), true);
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

/** A switch or a table may have to cover every member of that type. */
function isInAType(model: Model, name: string): boolean {
  const names = (node: ts.Node): boolean =>
    (ts.isLiteralTypeNode(node) && (node.literal as ts.StringLiteral).text === name) ||
    (ts.isTypeElement(node) && nameOf(node) === name);
  return [...model.flow.files].some((file) => file.text.includes(name) && findAll(file, names).length > 0);
}
