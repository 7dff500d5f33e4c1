// The code that runs for one value of a string: a case, an `if`, an entry of a table or a registration.
import { reachOf } from '../reach.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Model } from '../model.js';
import { leaves } from '../../analysis/syntax/control.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { isSdk } from '../sdk.js';
import {
  calledName,
  findAll,
  isFunction,
  isStatementList,
  nameOf,
  outermost,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export interface Branch {
  name: string;
  /** The literal, constant or key that holds the name. */
  label: ts.Node;
  /** What the name is compared with. A table has none. */
  subject?: ts.Node;
  /** The clause, comparison, property or call. */
  node: ts.Node;
  /** What runs when the name matches. Empty where that cannot be told. */
  body: ts.Node[];
}

const Kind = ts.SyntaxKind;
const ANY_NAME = /(?:)/;
const EQUALS = new Set([Kind.EqualsEqualsEqualsToken, Kind.EqualsEqualsToken]);
const DIFFERS = new Set([Kind.ExclamationEqualsEqualsToken, Kind.ExclamationEqualsToken]);

/** Every node of some code and of the functions that it may run. */
export function codeOf(model: Model, roots: readonly ts.Node[]): Set<ts.Node> {
  const known = model.memo(codeOf, () => new Map<ts.Node, ts.Node[]>());
  const parts = [...roots, ...reachOf(model, roots)];
  return new Set(parts.flatMap((part) => getOrCreate(known, part, () => findAll(part, () => true))));
}

/** The one string that a literal or a constant stands for. */
export function constantOf(model: Model, node: ts.Node): string | undefined {
  const inner = unwrap(node);
  if (ts.isStringLiteralLike(inner)) return inner.text;
  if (!ts.isIdentifier(inner) && !ts.isPropertyAccessExpression(inner)) return undefined;
  const declaration = bindingOf(inner)?.declaration;
  if (declaration && ts.isParameter(declaration)) return undefined;
  const [value, other] = model.flow.values(inner);
  if (other) return undefined;
  if (value?.kind === 'external' && value.path === 'CLIENT_READY') return 'notifications/initialized';
  const isDefault = value?.kind === 'string' && ts.isBinaryExpression(value.node.parent);
  return value?.kind === 'string' && !isDefault ? value.node.text : undefined;
}

/** All of them, or those whose name matches. */
export function branchesIn(model: Model, file: ts.SourceFile, wanted = ANY_NAME): Branch[] {
  const known = model.memo(`branches ${wanted}`, () => new Map<ts.SourceFile, Branch[]>());
  return getOrCreate(known, file, () => findAll(file, mayBranch).flatMap((node) => branchesAt(model, node, wanted)));
}

function mayBranch(node: ts.Node): boolean {
  return (
    ts.isCaseClause(node) ||
    ts.isBinaryExpression(node) ||
    ts.isObjectLiteralElement(node) ||
    ts.isArrayLiteralExpression(node) ||
    ts.isCallExpression(node)
  );
}

function branchesAt(model: Model, node: ts.Node, wanted: RegExp): Branch[] {
  const isWanted = (name: string | undefined): name is string => name !== undefined && wanted.test(name);
  const named = (label: ts.Node, body: () => ts.Node[], subject?: ts.Node): Branch[] => {
    const name = constantOf(model, label);
    return isWanted(name) ? [{ name, label, subject, node, body: body() }] : [];
  };
  const listed = (label: ts.Node, value: ts.Node): Branch[] => {
    const body = isWanted(constantOf(model, label)) ? handlersIn(model, value) : [];
    return body.length > 0 ? named(label, () => body) : [];
  };

  if (ts.isCaseClause(node)) return named(node.expression, () => statementsFrom(node), node.parent.parent.expression);
  if (ts.isBinaryExpression(node) && (EQUALS.has(node.operatorToken.kind) || DIFFERS.has(node.operatorToken.kind))) {
    const body = (): ts.Node[] => guardedBy(node, EQUALS.has(node.operatorToken.kind));
    const isUsual = constantOf(model, node.right) !== undefined;
    return isUsual ? named(node.right, body, node.left) : named(node.left, body, node.right);
  }
  if (ts.isObjectLiteralElement(node) && !ts.isSpreadAssignment(node) && node.name) {
    const value = ts.isObjectLiteralExpression(node.parent)
      ? valueOfProperty(node as ts.ObjectLiteralElementLike)
      : node;
    if (ts.isComputedPropertyName(node.name)) return listed(node.name.expression, value);
    const body = isWanted(nameOf(node) ?? '') ? handlersIn(model, value) : [];
    return body.length > 0 ? [{ name: nameOf(node) ?? '', label: node.name, node, body }] : [];
  }
  if (ts.isArrayLiteralExpression(node) && node.elements.length === 2)
    return listed(node.elements[0]!, node.elements[1]!);
  if (ts.isBinaryExpression(node) && ts.isElementAccessExpression(node.left))
    return node.operatorToken.kind === Kind.EqualsToken ? listed(node.left.argumentExpression, node.right) : [];
  if (!ts.isCallExpression(node) || !node.arguments[0]) return [];
  const receiver = receiverOf(node);
  if (receiver && /^(?:includes|has)$/.test(calledName(node) ?? '')) {
    const items = model.flow
      .members(receiver, undefined)
      .flatMap((item) => (item.kind === 'string' ? [item.node] : []));
    return items.flatMap((item) => named(item, () => guardedBy(node, true), node.arguments[0]));
  }
  const registered = node.arguments.length > 1 ? listed(node.arguments[0], node.arguments.at(-1)!) : [];
  return registered.filter(() => !isSdk(model.flow, receiver, /./));
}

/** The function in a table's entry, or those of an entry such as `{ description, run() {} }`. */
function handlersIn(model: Model, value: ts.Node): ts.Node[] {
  if (ts.isLiteralExpression(value)) return [];
  return model.flow.values(value).flatMap((each): ts.Node[] => {
    if (each.kind !== 'object') return each.kind === 'function' ? [each.node] : [];
    return each.node.properties.flatMap((property) => model.flow.functions(valueOfProperty(property)));
  });
}

function statementsFrom(clause: ts.CaseOrDefaultClause): ts.Node[] {
  const next = clause.parent.clauses[clause.parent.clauses.indexOf(clause) + 1];
  return [...clause.statements, ...(next && !leaves(clause.statements.at(-1), true) ? statementsFrom(next) : [])];
}

/** The code that may run because a test has the given value. */
function guardedBy(test: ts.Node, value: boolean): ts.Node[] {
  const { parent } = outermost(test);
  if (ts.isPrefixUnaryExpression(parent)) return guardedBy(parent, !value);
  if (ts.isBinaryExpression(parent) && /^(?:&&|\|\|)$/.test(parent.operatorToken.getText()))
    return guardedBy(parent, value);
  if (ts.isConditionalExpression(parent) && parent.condition === outermost(test))
    return [value ? parent.whenTrue : parent.whenFalse];
  if (ts.isVariableDeclaration(parent))
    return bindingOf(parent.name)?.references.flatMap((use) => guardedBy(use, value)) ?? [];
  if (!ts.isIfStatement(parent)) return [];
  if (value) return [parent.thenStatement];
  if (parent.elseStatement) return [parent.elseStatement];
  // Only `if (method !== 'x') return` leaves the rest to that method alone.
  if (!leaves(parent.thenStatement, true) || !isStatementList(parent.parent) || !isSoleTest(parent, test)) return [];
  return parent.parent.statements.slice(parent.parent.statements.indexOf(parent) + 1);
}

function isSoleTest(statement: ts.IfStatement, test: ts.Node): boolean {
  const { left, right } = test as ts.BinaryExpression;
  return (
    unwrap(statement.expression) === test &&
    !(left && [left, right].some((side) => ts.isBinaryExpression(side) || isFunction(side)))
  );
}
