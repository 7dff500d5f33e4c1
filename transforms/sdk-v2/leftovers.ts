// Runs after the rewrites, so that nothing of SDK 1 that they passed over goes unreported.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { MCP_SERVER, isSdk, sdkValues } from '../../src/model/sdk.js';
import {
  type Access,
  type FunctionNode,
  type Invocation,
  calledName,
  isAccess,
  isFunction,
  nameOf,
  outermost,
  pathOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { TASKS } from '../tasks/rules.js';
import { hasMoved } from './context-members.js';
import { membersRead } from './context-roles.js';
import { declaredType, membersOfType, sdkTypeName } from './declared-types.js';
import type { Migration } from './migration.js';
import { SDK_OBJECT, checkPrivateMember, checkPrivatePattern } from './private-members.js';
import { REGISTER_NAMES } from './registrations.js';
import { REVIEW, UNTRACED } from './rules.js';

const TASK_MEMBER = /^(?:registerToolTask|(?:callTool|createMessage|elicitInput|request)Stream)$/;

export function reportLeftovers(migration: Migration, file: ts.SourceFile): void {
  const isTest = migration.model.sources.isTest(file.fileName);
  walk(file, (node) => {
    if (migration.gone.has(node) || migration.claimed.has(node)) return false;
    if (isTest) checkTest(migration, node);
    else if (isAccess(node)) checkMember(migration, node);
    else if (ts.isParameter(node)) checkParameter(migration, node);
    else if (ts.isObjectLiteralElementLike(node) || ts.isClassElement(node)) checkDeclaration(migration, node);
    else if (ts.isBindingElement(node)) checkPrivatePattern(migration, node);
    else if (
      ts.isStringLiteral(node) &&
      node.text === 'setRequestHandler' &&
      !ts.isLiteralTypeNode(node.parent) &&
      !isAccess(node.parent) &&
      file.text.includes('Proxy')
    )
      migration.report(node, UNTRACED, 'handlerHook', node.text);
    else if (isHandlerHookType(migration.flow, node))
      migration.report(node, UNTRACED, 'handlerHook', 'setRequestHandler');
    else if (
      (ts.isExpressionWithTypeArguments(node) || ts.isNewExpression(node)) &&
      isSdk(migration.flow, node.expression, /^Protocol$/)
    )
      migration.report(node, UNTRACED, 'ownProtocol');
    else if (ts.isTypeReferenceNode(node) && isSdk(migration.flow, node.typeName, /^Protocol$/))
      migration.report(node, UNTRACED, 'ownProtocol');
    else if (
      ts.isStringLiteral(node) &&
      /^(?:npm|jsr):@modelcontextprotocol\/sdk|^https:.*\/@modelcontextprotocol\/sdk@/.test(node.text)
    )
      migration.report(node, UNTRACED, 'urlImport');
    return true;
  });
}

function checkMember(migration: Migration, access: Access): void {
  const { flow } = migration;
  const name = nameOf(access) ?? '';
  if (
    name === 'experimental'
      ? isSdk(flow, access.expression, SDK_OBJECT)
      : TASK_MEMBER.test(name) && nameOf(access.expression) === 'tasks' && !isSdk(flow, access, /./)
  )
    return migration.report(access, TASKS, 'used', name === 'experimental' ? 'experimental.tasks' : name);
  if (REGISTER_NAMES.has(name)) return checkOldMethod(migration, access, name);
  if (/^set(?:Request|Notification)Handler$/.test(name)) checkHandlerHook(migration, access, name);
  if (mayCallToolUnseen(migration, access)) migration.report(access, UNTRACED, 'callToolArguments');
  if (name === 'fallbackRequestHandler') checkFallback(migration, access);
  checkPrivateMember(migration, access);
}

/** `callTool` passed on as a value, or chosen by a computed name, where it may be given a schema and options. */
function mayCallToolUnseen({ flow, model, hasClient }: Migration, access: Access): boolean {
  const name = nameOf(access);
  if (!hasClient || (name !== undefined && name !== 'callTool')) return false;
  const argumentsAt = (callee: ts.Node): readonly ts.Expression[] | undefined => {
    const { parent } = outermost(callee);
    return ts.isCallExpression(parent) && parent.expression === outermost(callee) ? parent.arguments : undefined;
  };
  const isShort = (given: readonly ts.Expression[]): boolean => given.length < 3 && !given.some(ts.isSpreadElement);
  const given = argumentsAt(access);
  if (given && (name || isShort(given))) return false;
  if (!isSdk(flow, access.expression, /^Client\(\)$/)) return false;
  if (!name) return given !== undefined && model.mentions(/['"`]callTool['"`]/);
  const { parent } = outermost(access);
  if (!isAccess(parent) || nameOf(parent) !== 'bind') return ts.isCallExpression(parent) || isAccess(parent);
  const holder = outermost(parent.parent).parent;
  const alias = ts.isVariableDeclaration(holder) ? bindingOf(holder.name) : undefined;
  return !alias?.references.every((use) => {
    const passed = argumentsAt(use);
    // A call under the method's own name has been rewritten.
    return passed && (isShort(passed) || (alias.name === 'callTool' && passed[1]?.getText() === 'undefined'));
  });
}

/** SDK 2's McpServer answers the lists and calls of each capability that it was built with, registered or not. */
function checkFallback(migration: Migration, access: Access): void {
  const { flow } = migration;
  const options = sdkValues(flow, access.expression, /^McpServer\(\)\.server$/).flatMap(({ site }) =>
    site && ts.isNewExpression(site) ? (site.arguments?.[1] ?? []) : [],
  );
  const declared = options.flatMap((each) => flow.members(each, 'capabilities'));
  if (declared.some((value) => value.kind !== 'object' || /tools|prompts|resources/.test(value.node.getText())))
    migration.report(access, UNTRACED, 'fallback');
}

/** A wrapper that looks at its first argument would no longer find a schema there, and an alias would be given one. */
function checkHandlerHook(migration: Migration, access: Access, name: string): void {
  const { parent } = outermost(access);
  const isCalled = ts.isCallExpression(parent) && unwrap(parent.expression) === access;
  const isTested = ts.isTypeOfExpression(parent) || ts.isIfStatement(parent) || ts.isPrefixUnaryExpression(parent);
  const values = migration.flow.values(access.expression);
  const isOwn = values.length > 0 && !isSdk(migration.flow, access.expression, /./);
  if (!isCalled && !isTested && !isOwn) migration.report(access, UNTRACED, 'handlerHook', name);
}

/** `const on: Server['setRequestHandler'] = …` declares a wrapper that its callers give schemas to. */
function isHandlerHookType(flow: Flow, node: ts.Node): boolean {
  return (
    ts.isIndexedAccessTypeNode(node) &&
    !ts.isTypeNode(node.parent) &&
    /^.setRequestHandler.$/.test(node.indexType.getText()) &&
    sdkTypeName(flow, node.objectType) !== undefined
  );
}

function checkOldMethod(migration: Migration, access: Access, name: string): void {
  const { flow } = migration;
  const key = ts.isPropertyAccessExpression(access) ? access.name : access.argumentExpression;
  const register = REGISTER_NAMES.get(name)!;
  const call = outermost(access).parent;
  const isCalled = ts.isCallExpression(call) && unwrap(call.expression) === access;
  if (!isSdk(flow, access.expression, MCP_SERVER)) {
    const hasOldForm =
      isCalled &&
      call.arguments.length > 2 &&
      ts.isStringLiteralLike(call.arguments[0]!) &&
      isFunction(unwrap(call.arguments.at(-1)!));
    if (hasOldForm && migration.hasServer && flow.values(access.expression).length === 0)
      migration.report(access, UNTRACED, 'unknownReceiver', name, register);
  } else if (!migration.gone.has(key)) {
    if (!isCalled) migration.report(access, UNTRACED, 'methodAsValue', name, register);
  } else {
    const type = declaredType(flow, access.expression);
    const own = type && !sdkTypeName(flow, type) && membersOfType(flow, type).find((each) => nameOf(each) === name);
    if (own && !migration.claimed.has(own)) migration.report(own, UNTRACED, 'methodInType', name);
  }
}

function checkParameter(migration: Migration, parameter: ts.ParameterDeclaration): void {
  const { flow } = migration;
  const moved = isFunction(parameter.parent) ? membersRead(parameter).filter(hasMoved) : [];
  if (moved.length === 0 || isSdk(flow, parameter, /^Context$/)) return;
  const isMessage =
    /onmessage/.test(parameter.parent.parent.getText().slice(0, 80)) ||
    sdkTypeName(flow, parameter.type) === 'MessageExtraInfo';
  if (isMessage && moved.includes('requestInfo')) migration.report(parameter, UNTRACED, 'requestInfoRead');
  const isUnknown = flow
    .values(parameter)
    .every((value) => 'node' in value && migration.model.sources.isTest(pathOf(value.node)));
  const looksSo =
    /^_?extra$/.test(nameOf(parameter) ?? '') ||
    (!parameter.type && moved.some((name) => /^(?:sendNotification|requestInfo|authInfo)$/.test(name)));
  if (!isMessage && isUnknown && looksSo && !isNeverGiven(flow, parameter))
    migration.report(parameter, UNTRACED, 'contextUnregistered', moved[0]!);
}

/** An optional parameter that every caller leaves out, or fills from another such. */
function isNeverGiven(flow: Flow, parameter: ts.ParameterDeclaration, seen: ts.Node[] = []): boolean {
  const fn = parameter.parent as FunctionNode;
  const callers = flow.callersOf(fn);
  const leavesOut = ({ arguments: given }: Invocation): boolean => {
    const argument = given?.[fn.parameters.indexOf(parameter)];
    const source = argument && bindingOf(argument)?.declaration;
    if (!argument) return !given?.some(ts.isSpreadElement);
    return source !== undefined && ts.isParameter(source) && isNeverGiven(flow, source, [...seen, parameter]);
  };
  return seen.includes(parameter) || (callers.length > 0 && callers.every(leavesOut));
}

function checkDeclaration(migration: Migration, member: ts.Node): void {
  const { flow } = migration;
  const name = nameOf(member) ?? '';
  const owner = member.parent;
  if (
    /^task(?:Store|MessageQueue)$/.test(name) &&
    ts.isObjectLiteralExpression(owner) &&
    ts.isNewExpression(owner.parent) &&
    isSdk(flow, owner.parent, SDK_OBJECT)
  )
    migration.report(member, TASKS, 'used', name);
  if (name === 'requestInfo' && ts.isCallExpression(owner.parent) && calledName(owner.parent) === 'onmessage')
    migration.report(member, UNTRACED, 'requestInfoGiven');
  const base = ts.isClassLike(owner) ? owner.heritageClauses?.[0]?.types[0]?.expression : undefined;
  if (
    base &&
    (REGISTER_NAMES.has(name) || /^set(?:Request|Notification)Handler$/.test(name)) &&
    sdkValues(flow, base, /^(?:(?:Mcp)?Server|Client)$/).length > 0
  )
    migration.report((member as ts.NamedDeclaration).name!, UNTRACED, 'override', name);
}

/** A test cannot harm a client, so what may break it is a warning. */
function checkTest(migration: Migration, node: ts.Node): void {
  if (ts.isStringLiteralLike(node) && /MCP error -\d/.test(node.text)) migration.report(node, REVIEW, 'messagePrefix');
  if (
    ts.isCallExpression(node) &&
    calledName(node) === 'spyOn' &&
    REGISTER_NAMES.has(node.arguments[1]?.getText().slice(1, -1) ?? '')
  )
    migration.report(node, REVIEW, 'spy');
}
