// Only a tool call carries a handle. Any other handler that depends on what the session's tools did cannot be served.
import { lazyTargets } from '../../src/analysis/effects/lazy.js';
import { isCall, calleeOf } from '../../src/analysis/library/call-row.js';
import { enclosingFunction, findAll, isAwait, outermost } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Handler } from '../../src/model/servers/servers.js';
import { initializerOf } from '../../src/model/state/session-state.js';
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
  if (touch.kind === 'id' || touch.kind === 'unique') {
    const isSame = (other: Touch): boolean =>
      isUsed(other) &&
      (touch.kind === 'id'
        ? other.kind === 'id' || other.kind === 'keyed'
        : other.kind === 'unique' && other.cause === touch.cause);
    const writers = tools.filter((tool) => touchesOf(model, tool).some(isSame)).map((tool) => effects.summaryOf(tool));
    if (!isUsed(touch) || writers.length === 0) return undefined;
    if (writers.some(({ writes }) => writes.some(({ place }) => own.reads.some((read) => read.place === place))))
      return [OUTSIDE_TOOLS.at(touch.node, 'written', method)];
    if (!writers.some(({ outside }) => outside === 'writes') || !/^(?:reads|writes)$/.test(own.outside))
      return undefined;
    return [
      method === 'tools/list'
        ? SHARED_WITH_TOOLS.at(touch.node, 'service', method)
        : OUTSIDE_TOOLS.at(touch.node, 'written', method),
    ];
  }

  const changes = changesAt(touch)
    .filter(({ node }) => tools.some((tool) => effects.summaryOf(tool).scope.has(node)))
    // A gateway's connection, or anything else that this handler would make for itself.
    .filter(({ node }) => !concernsUpstream(model, node) && !(own.scope.has(node) && isFillIn(model, node)));
  if (changes.some(({ isKnown }) => isKnown)) return [OUTSIDE_TOOLS.at(touch.node, 'written', method)];
  // A client of a service is made at once, and each of its calls is waited for.
  const initializer = touch.kind === 'changed' ? initializerOf(touch.place) : undefined;
  const local = changes.find(
    ({ node }) => !isWaitedFor(node) || (initializer && findAll(initializer, isAwait).length > 0),
  );
  if (local && isCall(local.node))
    return [OUTSIDE_TOOLS.at(touch.node, 'mayBeWritten', method, calleeOf(local.node).getText())];
  return changes.length > 0 ? [SHARED_WITH_TOOLS.at(touch.node, 'service', method)] : undefined;
}

/** False where the value is only printed. */
function isUsed({ sinks }: Touch): boolean {
  return sinks.some(({ isResult }) => !isResult);
}

function concernsUpstream({ flow }: Model, change: ts.Node): boolean {
  return findAll(change, (node) => ts.isExpression(node) && isSdk(flow, node, /^Client\(\)$/)).length > 0;
}

function isFillIn(model: Model, change: ts.Node): boolean {
  const filled = lazyTargets(effectsOf(model), change);
  return filled.length > 0 && effectsOf(model).summaryOf(change).originOf(change).given.size === 0;
}

function isWaitedFor(call: ts.Node): boolean {
  const { parent } = outermost(call);
  if (ts.isPropertyAccessExpression(parent) && ts.isCallExpression(parent.parent)) return isWaitedFor(parent.parent);
  return (
    isAwait(parent) || ts.isReturnStatement(parent) || ts.isArrowFunction(parent) || ts.isArrayLiteralExpression(parent)
  );
}
