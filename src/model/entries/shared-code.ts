// Proves that the code which both eras run, middleware included, reads neither the session nor the method.
import { parametersOf } from '../../analysis/syntax/calls.js';
import type { External } from '../../analysis/flow/values.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  findAll,
  isFunction,
  isInvocation,
  nameOf,
  receiverOf,
  walk,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isTransportTable } from '../state/sessions.js';
import { type Passed, isNeutralPackage } from './middleware.js';
import { callbacksOf } from './middleware-options.js';
import { handlerAt } from './mounts.js';
import type { Role } from './request-roles.js';
import { RequestUses, type Scope } from './request-uses.js';
import { isForOtherVerbs } from './routes.js';
import { fastifyExtensions, pathRewrites, requestListeners } from './side-code.js';
import { type Stop, isVouchedFor } from './stops.js';

const HEADERS: [RegExp, Role][] = [
  [/^(?:mcp-session-id|last-event-id|mcp-)$/i, 'session'],
  [/^mcp-protocol-version$/i, 'version'],
  [/^mcp-(?:method|name)$/i, 'method'],
];

export interface SharedCode extends Omit<Scope, 'wrapped'> {
  passed: Passed[];
  /** Where middleware may come in unseen. */
  hidden: ts.Node[];
  /** Where the route is given to a package that may run any middleware before it. */
  foreign?: ts.Node[];
  /** Handlers that a runtime or another package calls. */
  exported: FunctionNode[];
  /** Declarations that look a session up. A 2026 request runs them, and must not use what they find. */
  lookUps: ts.VariableDeclaration[];
  hasSessions: boolean;
}

export function sharedCodeStops(model: Model, code: SharedCode): Stop[] {
  const passed = [
    ...code.passed.map(({ handler, mount }) => ({ handler, options: mount.options })),
    ...requestListeners(model, code.passed).map((handler) => ({ handler, options: undefined })),
  ].filter(({ handler }) => !isVouchedFor(handler));
  const extensions = fastifyExtensions(model, code.passed);
  const hidden = [...code.hidden, ...extensions.unread];
  const handlers = passed.map((each) => ({ ...each, ...handlerAt(model, each.handler) }));
  const wrapped = handlers.flatMap((each) => each.wrapped);
  const uses = new RequestUses(model, { ...code, skipped: [...code.skipped, ...code.lookUps], wrapped });
  const reached = new Set<ts.Node>();
  const enter = (fn: FunctionNode, roles: Role[], at = 0): void => {
    reached.add(fn);
    parametersOf(fn).forEach((parameter, index) => uses.bind(parameter, roles[index - at] ?? 'nearRequest'));
  };

  // `unless` picks requests by their path or their HTTP method, which are others on a new route.
  const isNeutral = (each: External): boolean => isNeutralPackage(each) && !(code.paths && /unless/.test(each.path));
  const unseen = handlers.filter(({ isUnknown, externals }) => isUnknown || !externals.every(isNeutral));
  for (const { functions, externals, options } of handlers) {
    for (const fn of functions) if (!onlyHandlesErrors(fn)) enter(fn, ['request'], requestAt(fn));
    const { callbacks, unread } = callbacksOf(model, externals, options);
    hidden.push(...unread);
    for (const { fn, roles } of callbacks) enter(fn, wrapped.includes(fn) ? ['request'] : roles);
  }
  for (const fn of extensions.methods) {
    enter(fn, []);
    for (const self of findAll(fn, ({ kind }) => kind === ts.SyntaxKind.ThisKeyword)) uses.follow(self, 'request');
  }
  // A wrapper may hand the request on without naming it.
  for (const { functions, wrapped: inner } of handlers)
    if (functions.some((fn) => /\barguments\b/.test(fn.getText()))) inner.forEach((fn) => enter(fn, ['request']));
  for (const fn of code.exported) enter(fn, ['request']);
  for (const lookUp of code.lookUps) uses.bind(lookUp, 'session');
  for (const root of reached) findEraReads(model, root, uses, reached, code);

  const rewrites = pathRewrites(model, code.passed, code.paths ? ['GET', 'POST'] : ['POST']);
  const stops = [
    ...[...unseen.map(({ handler }) => handler), ...hidden].map((node): Stop => ({
      node,
      reason: 'unseenMiddleware',
    })),
    ...(code.foreign ?? []).map((node): Stop => ({ node, reason: 'unknownFramework' })),
    ...uses.stops,
    ...rewrites.map((node): Stop => ({ node, reason: 'rewritesPath' })),
  ];
  return stops.filter(({ node }) => !isVouchedFor(node) && !isForOtherVerbs(node));
}

/** A function with four parameters gets requests that have already been refused. With `next()` it would let one go on. */
function onlyHandlesErrors(fn: FunctionNode): boolean {
  const [, , , next, fifth] = parametersOf(fn);
  if (!next || fifth || next.initializer || next.dotDotDotToken) return false;
  return (bindingOf(next.name)?.references ?? []).every(
    ({ parent }) => ts.isCallExpression(parent) && parent.arguments.length > 0,
  );
}

/** An error, or a bound argument, comes before the request, the response and `next`. */
function requestAt(fn: FunctionNode): number {
  const required = parametersOf(fn).filter((each) => !each.initializer && !each.questionToken && !each.dotDotDotToken);
  return Math.max(0, required.length - 3);
}

/** Headers may travel anywhere, so their names are looked for in all the code that runs, which `reached` collects. */
function findEraReads(model: Model, root: ts.Node, uses: RequestUses, reached: Set<ts.Node>, code: SharedCode): void {
  const mayHoldTable = code.hasSessions && /transport/i.test(root.getSourceFile().text);
  walk(root, (node) => {
    if (node !== root && (isFunction(node) || ts.isTypeNode(node))) return false;
    if (ts.isStatement(node) && code.skipped.includes(node)) return false;
    if (isInvocation(node) && !uses.isSkipped(node)) {
      const own = uses.calleesOf(node);
      // What the SDK is given, such as a tool, is no part of the route.
      const isForSdk = model.flow
        .values(node.expression)
        .some((each) => each.kind === 'external' && /^(?:sdk|support)$/.test(each.module));
      const given =
        own.length > 0 || isForSdk ? [] : (node.arguments ?? []).flatMap((each) => model.flow.functions(each));
      for (const fn of [...own, ...given]) reached.add(fn);
    }
    const role = headerRole(model, node, code.paths !== undefined);
    if (role && ts.isBindingElement(node)) uses.bind(node, role);
    else if (role) uses.follow(node, role);
    const isReference = ts.isPropertyAccessExpression(node) || (ts.isIdentifier(node) && isUse(node));
    if (mayHoldTable && isReference && isBareTable(model, node)) uses.follow(node, 'session');
    return true;
  });
}

/** The table itself, and not a manager that holds it: a manager's methods are read by their bodies. */
function isBareTable(model: Model, node: ts.Node): boolean {
  return isTransportTable(model, node) && !model.flow.functions(node.parent).length;
}

function headerRole(model: Model, node: ts.Node, isSse: boolean): Role | undefined {
  const member = isSse && (ts.isPropertyAccessExpression(node) || ts.isBindingElement(node)) && nameOf(node);
  if (member === 'sessionId') return 'session';
  // A stream is asked for with another Accept header than a POST is.
  if (member === 'accept' || (isSse && isInvocation(node) && calledName(node) === 'accepts')) return 'accept';
  const names = keysOf(node).flatMap((key) => {
    const starts = findAll(key, (each) => ts.isStringLiteralLike(each) || ts.isTemplateHead(each));
    // As in `HEADER.toLowerCase()`.
    const sources = [key, ...findAll(key, isInvocation).flatMap((call) => receiverOf(call) ?? [])];
    return [
      ...sources.flatMap((each) => model.flow.strings(each)),
      ...starts.map((each) => (each as ts.StringLiteral).text),
    ];
  });
  if (isSse && names.includes('sessionId')) return 'session';
  if (isSse && !ts.isBinaryExpression(node) && names.some((name) => /^accept$/i.test(name))) return 'accept';
  return HEADERS.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1];
}

/** The parts of an expression that could name a header which it reads. */
function keysOf(node: ts.Node): ts.Node[] {
  if (ts.isElementAccessExpression(node)) return [node.argumentExpression];
  if (ts.isBindingElement(node) && node.propertyName)
    return [ts.isComputedPropertyName(node.propertyName) ? node.propertyName.expression : node.propertyName];
  if (ts.isBinaryExpression(node) && /^(?:in|[!=]==?)$/.test(node.operatorToken.getText()))
    return [node.left, node.right].filter(ts.isStringLiteralLike);
  const reads = /^(?:get|has|header|getHeader|hasOwn\w*|includes|indexOf|startsWith)$/;
  return ts.isCallExpression(node) && reads.test(calledName(node) ?? '') ? node.arguments.slice(-1) : [];
}
