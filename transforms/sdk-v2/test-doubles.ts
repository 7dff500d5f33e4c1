// Hand-made servers and contexts in tests. They gain the new members, so that the tests themselves can stay as they are.
import { code } from '../../src/edit/code.js';
import { quoted } from '../../src/edit/style.js';
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { MCP_SERVER, isSdk, sdkValues, supportCallee } from '../../src/model/sdk.js';
import {
  calledName,
  isAccess,
  nameOf,
  outermost,
  pathOf,
  receiverOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { MEMBERS, hasMoved } from './context-members.js';
import { roleOf } from './context-roles.js';
import { sdkTypeName } from './declared-types.js';
import { METHODS } from '../../src/model/methods.js';
import type { Migration } from './migration.js';
import { REGISTER_NAMES } from './registrations.js';

type Double = ts.ObjectLiteralExpression | ts.ClassLikeDeclaration;

/** Members that nothing but a context has. */
const ONLY_CONTEXTS = /^(?:sendRequest|sendNotification|requestInfo)$/;

export function moveTestDoubles(migration: Migration): void {
  const { flow, files } = migration;
  const tests = files.filter(({ fileName }) => migration.model.sources.isTest(fileName));
  if (tests.length === 0) return;
  const servers = new Set<Double>();
  const contexts = new Set<ts.ObjectLiteralExpression>();
  for (const file of files) {
    for (const call of indexOf(file).calls) {
      const receiver = REGISTER_NAMES.has(calledName(call) ?? '') ? receiverOf(call) : undefined;
      if (receiver && isSdk(flow, receiver, MCP_SERVER))
        doublesAt(flow, receiver).forEach((double) => servers.add(double));
    }
    walk(file, (node) => {
      if (ts.isParameter(node) && roleOf(flow, node) === 'context')
        doublesAt(flow, node)
          .filter(ts.isObjectLiteralExpression)
          .forEach((double) => contexts.add(double));
    });
  }
  for (const file of tests) {
    walk(file, (node) => {
      if (migration.gone.has(node)) return false;
      if (isServerDouble(flow, node)) servers.add(node);
      if (ts.isObjectLiteralExpression(node) && isContextDouble(flow, node)) contexts.add(node);
      moveSchemaKey(migration, node);
      return true;
    });
  }
  for (const double of servers) if (!migration.gone.has(double)) addRegisterMethods(migration, double);
  for (const double of contexts) {
    if (
      migration.gone.has(double) ||
      supportCallee(flow, double.parent) ||
      double.properties.some((each) => nameOf(each) === 'mcpReq')
    )
      continue;
    migration.draft.wrap(double, `${migration.draft.support(double, 'test-doubles', 'asContext')}(`, ')');
  }
}

function doublesAt(flow: Flow, node: ts.Node): Double[] {
  return flow
    .values(node)
    .flatMap((value) =>
      (value.kind === 'object' || value.kind === 'instance') && flow.program.sources.isTest(pathOf(value.node))
        ? [value.node]
        : [],
    );
}

function assertedType(flow: Flow, node: ts.Node): string | undefined {
  const outer = outermost(node);
  const holder = ts.isAssertionExpression(outer) ? outer : outer.parent;
  return ts.isAssertionExpression(holder) || ts.isVariableDeclaration(holder)
    ? sdkTypeName(flow, holder.type)
    : undefined;
}

function isServerDouble(flow: Flow, node: ts.Node): node is Double {
  if (!ts.isObjectLiteralExpression(node) && !ts.isClassLike(node)) return false;
  if (!membersOf(node).some((each) => REGISTER_NAMES.has(nameOf(each) ?? ''))) return false;
  const isInMock = ts.findAncestor(node, (each) => ts.isPropertyAssignment(each) && nameOf(each) === 'McpServer');
  return isInMock !== undefined || assertedType(flow, node) === 'McpServer';
}

function isContextDouble(flow: Flow, node: ts.ObjectLiteralExpression): boolean {
  if (assertedType(flow, node) === 'RequestHandlerExtra') return true;
  const names = node.properties.map((each) => nameOf(each) ?? '');
  if (!names.some(hasMoved) || !names.every((name) => MEMBERS.has(name))) return false;
  if (names.some((name) => ONLY_CONTEXTS.test(name))) return true;
  // Anything else must be the last argument of a handler that the test took from a double.
  const call = outermost(node).parent;
  return (
    ts.isCallExpression(call) &&
    call.arguments.length === 2 &&
    unwrap(call.arguments[1]!) === node &&
    /handler|callback/i.test(calledName(call) ?? '')
  );
}

function membersOf(double: Double): readonly ts.NamedDeclaration[] {
  return ts.isObjectLiteralExpression(double) ? double.properties : double.members;
}

function addRegisterMethods({ draft }: Migration, double: Double): void {
  const members = membersOf(double);
  const has = (name: string): boolean => members.some((each) => nameOf(each) === name);
  const missing = [...REGISTER_NAMES].filter(([old, register]) => has(old) && !has(register));
  if (missing.length === 0) return;
  const forward = (old: string): string =>
    `${draft.support(double, 'test-doubles', 'forwardTo')}(${quoted(double, old)})`;
  if (ts.isObjectLiteralExpression(double))
    return draft.append(
      double,
      missing.map(([old, register]) => `${register}: ${forward(old)}`),
    );
  const anchor = members.findLast(ts.isPropertyDeclaration) ?? members.at(-1)!;
  draft.addAfter(anchor, missing.map(([old, register]) => code(double)`${register} = ${forward(old)};`).join('\n'));
}

/** A test that looks a handler up by its schema now finds it under its method. */
function moveSchemaKey(migration: Migration, node: ts.Node): void {
  const { flow } = migration;
  if (
    ts.isPropertyAccessExpression(node) &&
    node.name.text === 'value' &&
    /^\w+\??\.shape\??\.method\??\.value$/.test(node.getText())
  ) {
    const root = ((node.expression as ts.PropertyAccessExpression).expression as ts.PropertyAccessExpression)
      .expression;
    const declaration = bindingOf(root)?.declaration;
    if (
      declaration &&
      (ts.isParameter(declaration) || ts.isBindingElement(declaration)) &&
      !ts.isImportSpecifier(declaration)
    )
      migration.replace(node, root.getText());
  }
  if (!ts.isIdentifier(node) || !METHODS.has(node.text) || !bindingOf(node)?.references.includes(node)) return;
  const { parent } = node;
  const isKey =
    ts.isBinaryExpression(parent) ||
    (ts.isCallExpression(parent) && !/^set\w+Handler$|parse/i.test(calledName(parent) ?? '')) ||
    (isAccess(parent) && parent.expression !== node);
  if (isKey && sdkValues(flow, node, /Schema$/).length > 0)
    migration.replace(node, quoted(node, METHODS.get(node.text)!));
}
