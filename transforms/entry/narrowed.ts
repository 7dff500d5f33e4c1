// What TypeScript learnt from earlier checks, and forgets once set-up moves into a factory.
import { isNullTested } from '../../src/model/asks/narrowing.js';
import { assignmentsTo, bindingOf, isUse } from '../../src/analysis/syntax/scope.js';
import { findAll, findOwn, isAccess, isFunction, isTypeScript } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export interface Narrowed {
  /** Constants stay narrowed in an arrow, but not in a function declaration. */
  hasConstants: boolean;
  /** Properties and reassigned variables that were known to be there, each with its `!`. */
  assertions: Map<ts.Node, string>;
}

const LEAVES = /^(?:return|throw)\b|^[\w.]*(?:exit|fail|fatal|die|abort|usage)\w*\(/i;

export function narrowedIn(statements: readonly ts.Statement[]): Narrowed {
  const narrowed: Narrowed = { hasConstants: false, assertions: new Map() };
  for (const statement of statements.filter((each) => isTypeScript(each) && !isFunction(each))) {
    const checked = checksBefore(statement, statements).flatMap((check) => findAll(check, isReference));
    const checksOf = (use: ts.Node): ts.Node[] =>
      checked.filter((each) => each.getText().replaceAll('?.', '.') === use.getText());
    narrowed.hasConstants ||= findAll(statement, isConstant).some((use) => checksOf(use).length > 0);
    for (const use of findOwn(statement, isReference)) {
      const isAsserted = ts.isNonNullExpression(use.parent) || ts.isTemplateSpan(use.parent);
      if (!isConstant(use) && !isAsserted && checksOf(use).some(isNullTested))
        narrowed.assertions.set(use, `${use.getText()}!`);
    }
  }
  return narrowed;
}

function isReference(node: ts.Node): boolean {
  return isAccess(node) || (ts.isIdentifier(node) && isUse(node) && !ts.findAncestor(node, ts.isTypeNode));
}

function isConstant(node: ts.Node): boolean {
  const binding = bindingOf(node);
  if (!binding || assignmentsTo(binding).length > 0) return false;
  const { declaration } = binding;
  return ts.isVariableDeclaration(declaration) || ts.isBindingElement(declaration) || ts.isParameter(declaration);
}

/** The conditions around a statement, and those of the guards above it that stay behind. */
function checksBefore(statement: ts.Node, moved: readonly ts.Node[]): ts.Node[] {
  const checks: ts.Node[] = [];
  for (let node = statement; node.parent && !isFunction(node); node = node.parent) {
    if (ts.isIfStatement(node.parent)) checks.push(node.parent.expression);
    for (const other of (node.parent as ts.Block).statements ?? []) {
      if (other.pos >= node.pos || moved.includes(other)) continue;
      if (ts.isIfStatement(other) && leaves(other.thenStatement)) checks.push(other.expression);
      if (ts.isExpressionStatement(other) && /^(?:assert|invariant)/.test(other.getText())) checks.push(other);
    }
  }
  return checks;
}

function leaves(statement: ts.Statement | undefined): boolean {
  if (!statement) return false;
  return ts.isBlock(statement) ? leaves(statement.statements.at(-1)) : LEAVES.test(statement.getText());
}
