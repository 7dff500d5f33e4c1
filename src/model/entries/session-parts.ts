// The parts of a request that session code reads: the session id, the body, and whether it opens a session.
import { argumentsOf } from '../../analysis/flow/arguments.js';
import type { Value } from '../../analysis/flow/values.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  enclosingFunction,
  isAccess,
  isInvocation,
  nameOf,
  receiverOf,
  unwrap,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { directReachOf, isReached } from '../reach.js';
import { isSdk } from '../sdk.js';
import { isSessionId, isTransport, isTransportTable } from '../state/sessions.js';
import { dispatchCalls } from './entries.js';

/** What the parameters of helpers stand for, and by its function, what `this` does. */
export type Arguments = ReadonlyMap<ts.Node, ts.Expression | undefined>;

export function withArguments(given: Arguments, fn: FunctionNode, call: Invocation): Arguments {
  const passed = parametersOf(fn).map((each, index) => [each, argumentsOf(call)[index] ?? each.initializer] as const);
  return new Map<ts.Node, ts.Expression | undefined>([...given, ...passed, [fn, receiverOf(call)]]);
}

/** `isInitializeRequest(body)`, or `body.method === 'initialize'`. */
export function isOpeningTest(model: Model, node: ts.Node): boolean {
  if (ts.isCallExpression(node)) return isSdk(model.flow, node.expression, /^isInitializeRequest$/);
  if (!ts.isBinaryExpression(node) || !/^[!=]==?$/.test(node.operatorToken.getText())) return false;
  return [node.left, node.right].some((side) => ts.isStringLiteralLike(side) && side.text === 'initialize');
}

/** The session header, or the parameter of an SSE message. What a schema or another package makes of one is neither. */
export function readsIdOffRequest(model: Model, node: ts.Node): boolean {
  const isGetter = ts.isCallExpression(node) && /^(?:get|header|getHeader|query)$/.test(calledName(node) ?? '');
  const owner = isGetter ? receiverOf(node) : isAccess(node) ? node.expression : undefined;
  const key = isGetter ? node.arguments[0] : ts.isElementAccessExpression(node) ? node.argumentExpression : undefined;
  const names = key ? model.flow.strings(key) : [nameOf(node) ?? ''];
  return owner !== undefined && names.some((name) => namesId(owner, name)) && !isFromPackage(model, owner);
}

export function namesId(owner: ts.Node, name: string): boolean {
  const place = nameOf(unwrap(owner)) ?? owner.getText();
  return (
    /^(?:x-)?mcp-session-id$/i.test(name) ||
    (/^session_?id$/i.test(name) && /^(?:query|searchParams|body)$/.test(place))
  );
}

function isFromPackage(model: Model, expression: ts.Node): boolean {
  const node = unwrapAwait(expression);
  if (isAccess(node)) return isFromPackage(model, node.expression);
  const isOfNode = (value: Value): boolean => value.kind === 'external' && /^(?:global|url)$/.test(value.module);
  return isInvocation(node) && Boolean(node.arguments?.length) && !model.flow.values(node.expression).some(isOfNode);
}

/** The whole body, of which session code asks only whether it is there and whether it is a batch. */
export function isBody(model: Model, node: ts.Node): boolean {
  if (isAccess(node)) return nameOf(node) === 'body';
  const binding = bindingOf(node);
  return (
    binding !== undefined &&
    dispatchCalls(model).some((call) => call.arguments[2] && bindingOf(unwrap(call.arguments[2])) === binding)
  );
}

/** Whether an expression by itself is about the session. */
export function isAboutSession(model: Model, node: ts.Node): boolean {
  if (!isInvocation(node) && !isAccess(node) && !ts.isIdentifier(node) && !ts.isBinaryExpression(node)) return false;
  return (
    isOpeningTest(model, node) ||
    readsIdOffRequest(model, node) ||
    isSessionId(model, node) ||
    isTransport(model, node) ||
    isTransportTable(model, node)
  );
}

/** Whether code is in a function that takes SSE messages, and opens no session. */
export function isForMessages(model: Model, node: ts.Node): boolean {
  const home = enclosingFunction(node);
  if (!home) return false;
  const reach = directReachOf(model, [home]);
  const reaches = (name: RegExp): boolean =>
    model.callsNamed(name).some((call) => contains(home, call) || isReached(reach, call));
  return reaches(/^handlePostMessage$/) && !reaches(/ServerTransport$/);
}
