// Only a tool call carries a handle. Any other handler that is shown to depend on the session's tools cannot be served.
import type { Summary } from '../../src/analysis/effects/summary.js';
import type { Value } from '../../src/analysis/flow/values.js';
import { argumentsIn, calleeOf, isCall } from '../../src/analysis/library/call-row.js';
import {
  type FunctionNode,
  contains,
  enclosingFunction,
  findAll,
  isAwait,
  outermost,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf, isGateway, isOurs } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Handler } from '../../src/model/servers/servers.js';
import type { PossibleChange } from '../../src/model/state/possible-changes.js';
import { initializerOf } from '../../src/model/state/session-state.js';
import { isSessionId } from '../../src/model/state/sessions.js';
import { type Touch, changesAt, needsHandle, touchesOf } from '../../src/model/state/touches.js';
import { OUTSIDE_TOOLS } from './rules.js';

export function isTool({ method }: Handler): boolean {
  return method === 'tools/call';
}

/** The blockers that hold whether the server is rewritten or bridged. `handlers` are those of one server. */
export function outsideTools(model: Model, handlers: Handler[]): Report[] {
  const tools = handlers.filter(isTool);
  return handlers
    .filter((handler) => !isTool(handler))
    .flatMap((handler) => {
      const found = touchesOf(model, handler)
        .filter(needsHandle)
        .map((touch) => [enclosingFunction(touch.node), judge(model, handler, touch, tools)] as const);
      const reads = [...new Map(found.filter(([, report]) => report).toReversed()).values()] as Report[];
      return reads.length > 0 ? reads : writesForTools(model, handler, tools);
    });
}

/** A resource or a prompt that sets what only it sets, and what a tool reads. A gateway's list does so for itself. */
function writesForTools(model: Model, handler: Handler, tools: Handler[]): Report[] {
  const effects = effectsOf(model);
  const isOnlyIts = ({ node, isKnown }: PossibleChange): boolean =>
    isKnown &&
    effects.summaryOf(handler).scope.has(node) &&
    !concernsUpstream(model, node) &&
    !tools.some((tool) => effects.summaryOf(tool).scope.has(node));
  const change = (/\/(?:read|get)$/.test(handler.method) ? tools : [])
    .flatMap((tool) => touchesOf(model, tool).filter(needsHandle).flatMap(changesAt))
    .find(isOnlyIts);
  return change ? [OUTSIDE_TOOLS.at(change.node, 'writes', handler.method)] : [];
}

/** The handlers of lists, resources and prompts, with the callbacks that list a template or complete an argument. */
export function readersIn(model: Model, handlers: Handler[]): Handler[] {
  const callbacks = model.callsNamed(/^(?:ResourceTemplate|completable)$/).flatMap((call) => {
    const callback = call.arguments?.[1];
    const functionsIn = (values: Value[]): FunctionNode[] =>
      values.flatMap((each) => (each.kind === 'function' ? each.node : []));
    if (!callback) return [];
    const completers = model.flow.members(callback, 'complete').flatMap((each) => model.flow.memberOf(each, undefined));
    return Object.entries({
      'resources/list': functionsIn(model.flow.members(callback, 'list')),
      'completion/complete': functionsIn([...model.flow.values(callback), ...completers]),
    }).flatMap(([method, functions]) =>
      functions.map((fn) => ({
        ...handlers[0]!,
        method,
        isDispatcher: true,
        callback: fn as ts.Expression,
        functions: [fn],
      })),
    );
  });
  return [...handlers.filter(({ method }) => /\/(?:list|read|get|complete)$/.test(method)), ...callbacks];
}

/** Where a handler may see what the tools did. Nothing needs to be proven of it, since the bridge then compares. */
export function sharedWithTools(model: Model, handler: Handler, handlers: Handler[]): Touch | undefined {
  const tools = handlers.filter(isTool).map((tool) => effectsOf(model).summaryOf(tool));
  const mayDiffer = (touch: Touch): boolean => {
    if (touch.kind === 'changed') return touch.changes.some(({ node }) => tools.some(({ scope }) => scope.has(node)));
    return !/^(?:id|unique)$/.test(touch.kind) || !touch.sinks.every(({ isResult }) => isResult);
  };
  const found = touchesOf(model, handler).filter(needsHandle).filter(mayDiffer);
  return found.find(({ node }) => handler.functions.some((fn) => contains(fn, node))) ?? found[0];
}

function judge(model: Model, handler: Handler, touch: Touch, tools: Handler[]): Report | undefined {
  const effects = effectsOf(model);
  const { method } = handler;
  const own = effects.summaryOf(handler);
  if (touch.kind === 'id' || touch.kind === 'unique')
    return isNameOfWrites(model, handler, touch, tools) ? OUTSIDE_TOOLS.at(touch.node, 'written', method) : undefined;

  // What the handler also does for itself, as a gateway connects, it does in its own session too.
  const changes = changesAt(touch).filter(
    ({ node }) =>
      !own.scope.has(node) &&
      !concernsUpstream(model, node) &&
      tools.some((tool) => effects.summaryOf(tool).scope.has(node)),
  );
  if (changes.some(({ isKnown }) => isKnown)) return OUTSIDE_TOOLS.at(touch.node, 'written', method);
  // A client of a service is made at once, and each of its calls is waited for.
  const initializer = touch.kind === 'changed' ? initializerOf(touch.place) : undefined;
  const local = changes.find(
    ({ node }) => !isWaitedFor(node) || (initializer && findAll(initializer, isAwait).length > 0),
  );
  return local && isCall(local.node) && !isGateway(model, own)
    ? OUTSIDE_TOOLS.at(touch.node, 'mayBeWritten', method, calleeOf(local.node).getText())
    : undefined;
}

/** The session id, or another value that tells the session apart, as the name under which tools write something. */
function isNameOfWrites(
  model: Model,
  handler: Handler,
  touch: Touch & { kind: 'id' | 'unique' },
  tools: Handler[],
): boolean {
  const effects = effectsOf(model);
  const own = effects.summaryOf(handler);
  const isSame = (other: Touch): boolean =>
    touch.kind === 'id' ? other.kind === 'id' : other.kind === 'unique' && other.cause === touch.cause;
  const givenTo = (code: Summary, around: Set<ts.Node>, outside: RegExp): boolean =>
    code.calls.some(
      ({ node, row }) =>
        around.has(node) &&
        outside.test(row.outside) &&
        !isOurs(model, node) &&
        (code === own || !own.scope.has(node)) &&
        argumentsIn(node).some((each) => around.has(each)),
    );
  const isWrittenUnder = (code: Summary, around: Set<ts.Node>): boolean =>
    code.mutations
      .filter(({ node }) => around.has(node) && !own.scope.has(node) && !concernsUpstream(model, node))
      .flatMap((mutation) => [...code.changedBy(mutation).places.keys()])
      .some((place) => own.reads.some((read) => read.place === place));
  const uses = tools.flatMap((tool) => {
    const same = touchesOf(model, tool).filter(isSame);
    return same.length > 0 ? [{ code: effects.summaryOf(tool), around: codeAround(same) }] : [];
  });

  if (touch.sinks.every(({ isResult }) => isResult) && touch.kind === 'id') return false;
  if (uses.some(({ code, around }) => isWrittenUnder(code, around))) return true;
  // Credentials that the route looks up by the id name the user. A gateway's list is that of the servers behind it.
  return (
    givenTo(own, codeAround([touch]), /^(?:reads|writes)$/) &&
    uses.some(({ code, around }) => givenTo(code, around, /^writes$/)) &&
    (touch.kind === 'id' || !isSessionId(model, touch.cause)) &&
    handler.method !== 'tools/list' &&
    !isGateway(model, own)
  );
}

/** The sinks of some touches, and every node that holds one. */
function codeAround(touches: Touch[]): Set<ts.Node> {
  const around = new Set<ts.Node>(touches.flatMap(({ sinks }) => sinks.map(({ node }) => node)));
  for (const { parent } of around) if (parent) around.add(parent);
  return around;
}

function concernsUpstream({ flow }: Model, change: ts.Node): boolean {
  return findAll(change, (node) => ts.isExpression(node) && isSdk(flow, node, /^Client\(\)$/)).length > 0;
}

function isWaitedFor(call: ts.Node): boolean {
  const { parent } = outermost(call);
  if (ts.isPropertyAccessExpression(parent) && ts.isCallExpression(parent.parent)) return isWaitedFor(parent.parent);
  return (
    isAwait(parent) || ts.isReturnStatement(parent) || ts.isArrowFunction(parent) || ts.isArrayLiteralExpression(parent)
  );
}
