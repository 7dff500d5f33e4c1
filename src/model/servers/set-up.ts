// The statements that build a server and set it up.
import type { Model } from '../model.js';
import { type Binding, bindingOf, declaredBindings } from '../../analysis/syntax/scope.js';
import { sdkValues, supportCallee } from '../sdk.js';
import { isLogging } from '../state/sessions.js';
import {
  calledName,
  contains,
  enclosingFunction,
  findOwn,
  hasModifier,
  isAccess,
  isAssignment,
  isStatementList,
  nameOf,
  receiverOf,
  rootOf,
  unwrap,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** A server in a `const`, with the statements that set it up. */
export interface SetUp {
  variable: Binding;
  declaration: ts.VariableStatement;
  statements: ts.Statement[];
  /** The uses that only close it. */
  closes: ts.Node[];
}

/** Undefined when the server is used in ways that a function cannot enclose. */
export function setUpOf(model: Model, connects: ts.CallExpression[]): SetUp | undefined {
  const variable = bindingOf(unwrap(receiverOf(connects[0]!)!));
  const source = variable?.declaration;
  if (
    !variable ||
    !source ||
    !ts.isVariableDeclaration(source) ||
    !source.initializer ||
    !(source.parent.flags & ts.NodeFlags.Const)
  )
    return undefined;
  const declaration = source.parent.parent;
  if (
    !ts.isVariableStatement(declaration) ||
    !isStatementList(declaration.parent) ||
    declaration.declarationList.declarations.length > 1
  )
    return undefined;
  if (!buildsFresh(model, source.initializer)) return undefined;

  const isClose = (use: ts.Node): boolean => isAccess(use.parent) && nameOf(use.parent) === 'close';
  const isServing = (use: ts.Node): boolean => isClose(use) || connects.some((call) => contains(call.expression, use));
  const siblings = [...declaration.parent.statements];
  const bound = new Set([variable]);
  const statements = new Set<ts.Statement>([declaration]);
  for (const binding of bound) {
    for (const use of binding.references.filter((each) => binding !== variable || !isServing(each))) {
      const statement = ts.findAncestor(use, (node) => node.parent === declaration.parent) as ts.Statement;
      statements.add(statement);
      declaredBindings(statement).forEach((each) => bound.add(each));
    }
  }
  const isMovable = (statement: ts.Statement): boolean =>
    !hasModifier(statement, ts.SyntaxKind.ExportKeyword) &&
    !connects.some((call) => contains(statement, call)) &&
    configures(model, statement, bound);
  if (![...statements].every(isMovable)) return undefined;
  const closes = variable.references.filter(
    (use) => isClose(use) && ![...statements].some((each) => contains(each, use)),
  );
  return { variable, declaration, statements: siblings.filter((each) => statements.has(each)), closes };
}

/** Whether evaluating an expression again gives another server. */
export function buildsFresh(model: Model, expression: ts.Node, depth = 0): boolean {
  const node = unwrapAwait(expression);
  if (ts.isNewExpression(node) || ts.isObjectLiteralExpression(node)) return true;
  if (isAccess(node)) return buildsFresh(model, node.expression, depth);
  if (depth > 8) return false;
  if (ts.isIdentifier(node)) {
    const declaration = bindingOf(node)?.declaration;
    const isLocal = declaration && depth > 0 && enclosingFunction(declaration) === enclosingFunction(node);
    return Boolean(
      isLocal &&
      ts.isVariableDeclaration(declaration) &&
      declaration.initializer &&
      buildsFresh(model, declaration.initializer, depth + 1),
    );
  }
  if (!ts.isCallExpression(node)) return false;
  if (supportCallee(model.flow, node)) return buildsFresh(model, node.arguments[0]!, depth);
  const results = model.flow.callees(node).flatMap((fn) => model.flow.returned(fn));
  return results.length > 0 && results.every((result) => buildsFresh(model, result, depth + 1));
}

/** Whether a statement only configures the server, so that it may run again for another. */
function configures(model: Model, statement: ts.Node, bound: Set<Binding>): boolean {
  const all = (inner: readonly (ts.Node | undefined)[]): boolean =>
    inner.every((each) => !each || ts.isContinueStatement(each) || isLogging(each) || configures(model, each, bound));
  if (ts.isFunctionDeclaration(statement) || ts.isClassDeclaration(statement)) return true;
  if (ts.isVariableStatement(statement))
    return findOwn(statement, ts.isCallExpression).every(
      (call) => !/^(?:set(?:Interval|Timeout)|on|watch|listen)$/.test(calledName(call) ?? ''),
    );
  if (ts.isBlock(statement)) return all(statement.statements);
  if (ts.isIfStatement(statement)) return all([statement.thenStatement, statement.elseStatement]);
  if (ts.isIterationStatement(statement, false)) return all([statement.statement]);
  if (!ts.isExpressionStatement(statement)) return false;
  const node = unwrapAwait(statement.expression);
  const isBound = (each: ts.Node): boolean => bound.has(bindingOf(rootOf(each))!);
  if (isAssignment(node)) return isAccess(node.left) && isBound(node.left);
  if (
    !ts.isCallExpression(node) ||
    sdkValues(model.flow, node.expression, /\.(?:send\w+|notification|connect)$/).length > 0
  )
    return false;
  const callees = model.flow.callees(node);
  if (callees.length > 0) return callees.every((fn) => !/\.(?:connect|listen)\(|setInterval\(/.test(fn.getText()));
  return calledName(node) === 'forEach' || supportCallee(model.flow, node) !== undefined || isBound(node.expression);
}
