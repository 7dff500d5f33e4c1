// Only a tool call carries a handle. Any other handler that depends on what the session's tools did cannot be served.
import type { Summary } from '../../src/analysis/effects/summary.js';
import { argumentsIn, calleeOf, isCall } from '../../src/analysis/library/call-row.js';
import { enclosingFunction, findAll, isAwait, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf, isGateway, isOurs } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Handler } from '../../src/model/servers/servers.js';
import { initializerOf } from '../../src/model/state/session-state.js';
import { isSessionId } from '../../src/model/state/sessions.js';
import { type Touch, changesAt, needsHandle, touchesOf } from '../../src/model/state/touches.js';
import { OUTSIDE_TOOLS, SHARED_WITH_TOOLS } from './rules.js';

export function isTool({ method }: Handler): boolean {
  return method === 'tools/call';
}

/** The findings that hold whether the server is rewritten or bridged. `handlers` are those of one server. */
export function outsideTools(model: Model, handlers: Handler[]): Report[] {
  const tools = handlers.filter(isTool);
  return handlers
    .filter((handler) => !isTool(handler))
    .flatMap((handler) => {
      const found = touchesOf(model, handler)
        .filter(needsHandle)
        .flatMap(
          (touch) =>
            judge(model, handler, touch, tools)?.map((report) => [enclosingFunction(touch.node), report] as const) ??
            [],
        );
      const blockers = found.filter(([, { severity }]) => severity === 'blocker');
      return [...new Map((blockers.length > 0 ? blockers : found).toReversed()).values()];
    });
}

function judge(model: Model, handler: Handler, touch: Touch, tools: Handler[]): Report[] | undefined {
  const effects = effectsOf(model);
  const { method } = handler;
  const own = effects.summaryOf(handler);
  if (touch.kind === 'unknown') return undefined;
  if (touch.kind === 'id' || touch.kind === 'unique') return judgeName(model, handler, touch, tools);

  // What the handler also does for itself, as a gateway connects, it does in its own session too.
  const changes = changesAt(touch).filter(
    ({ node }) =>
      !own.scope.has(node) &&
      !concernsUpstream(model, node) &&
      tools.some((tool) => effects.summaryOf(tool).scope.has(node)),
  );
  if (changes.some(({ isKnown }) => isKnown)) return [OUTSIDE_TOOLS.at(touch.node, 'written', method)];
  // A client of a service is made at once, and each of its calls is waited for.
  const initializer = touch.kind === 'changed' ? initializerOf(touch.place) : undefined;
  const local = changes.find(
    ({ node }) => !isWaitedFor(node) || (initializer && findAll(initializer, isAwait).length > 0),
  );
  if (local && isCall(local.node) && !isGateway(model, own))
    return [OUTSIDE_TOOLS.at(touch.node, 'mayBeWritten', method, calleeOf(local.node).getText())];
  return changes.length > 0 ? [SHARED_WITH_TOOLS.at(touch.node, 'service', method)] : undefined;
}

/** The session id, or another value that tells the session apart, as the name under which tools write something. */
function judgeName(
  model: Model,
  handler: Handler,
  touch: Touch & { kind: 'id' | 'unique' },
  tools: Handler[],
): Report[] | undefined {
  const effects = effectsOf(model);
  const { method } = handler;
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

  if (touch.sinks.every(({ isResult }) => isResult) && touch.kind === 'id') return undefined;
  if (uses.some(({ code, around }) => isWrittenUnder(code, around)))
    return [OUTSIDE_TOOLS.at(touch.node, 'written', method)];
  if (
    !givenTo(own, codeAround([touch]), /^(?:reads|writes)$/) ||
    !uses.some(({ code, around }) => givenTo(code, around, /^writes$/))
  )
    return undefined;
  // Credentials that the route looks up by the id name the user. A gateway's list is that of the servers behind it.
  const namesSession = touch.kind === 'id' || !isSessionId(model, touch.cause);
  return [
    namesSession && method !== 'tools/list' && !isGateway(model, own)
      ? OUTSIDE_TOOLS.at(touch.node, 'written', method)
      : SHARED_WITH_TOOLS.at(touch.node, 'service', method),
  ];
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
