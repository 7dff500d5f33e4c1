// A helper such as a logger may be given session ids by a route, and other things by the handlers.
import { memberOf } from '../../analysis/flow/evaluate-member.js';
import type { Model } from '../model.js';
import { isReached } from '../../analysis/effects/reach.js';
import { assignmentsTo, bindingOf, isUse } from '../../analysis/syntax/scope.js';
import { isSdk } from '../sdk.js';
import { isIdValue, isSessionId } from './sessions.js';
import { type FunctionNode, findAll, isAccess, isInvocation, outermost, rootOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';

const MAX_DEPTH = 4;

/** False only where every way into this expression, from the code in `reach`, is known to bring no session id. */
export function mayGetSessionId(model: Model, start: ts.Node, reach: ReadonlySet<FunctionNode>): boolean {
  const sources = new Set([start]);
  let hasOtherCallers = false;
  for (const source of sources) {
    for (const node of findAll(source, (each) => isOperand(each) && !isPartOfSdkPath(model, each))) {
      hasOtherCallers ||= isGivenFromOutside(model, node, reach);
      const further = sourcesOf(model, node, reach);
      if (further) further.forEach((each) => sources.add(each));
      else if (holdsId(model, node)) return true;
    }
  }
  return !hasOtherCallers;
}

function isGivenFromOutside({ flow }: Model, node: ts.Node, reach: ReadonlySet<FunctionNode>): boolean {
  const declaration = bindingOf(node)?.declaration;
  return (
    declaration !== undefined &&
    ts.isParameter(declaration) &&
    flow.callersOf(declaration.parent as FunctionNode).some((call) => !isReached(reach, call))
  );
}

function isOperand(node: ts.Node): boolean {
  return isInvocation(node) || isAccess(node) || (ts.isIdentifier(node) && isUse(node));
}

/** `ctx` in `ctx.mcpReq.signal`: only the whole is handed on. */
function isPartOfSdkPath({ flow }: Model, node: ts.Node): boolean {
  const isOwner = ts.isPropertyAccessExpression(node.parent) && node.parent.expression === node;
  return isOwner && isSdk(flow, node, /^Context/);
}

/** Where the request's own code takes a value from. Undefined for what comes from outside it. */
function sourcesOf(model: Model, node: ts.Node, reach: ReadonlySet<FunctionNode>): ts.Node[] | undefined {
  const { flow } = model;
  if (isInvocation(node)) {
    const callees = flow.callees(node);
    return callees.length > 0 || !isSessionId(model, node) ? callees.flatMap((fn) => flow.returned(fn)) : undefined;
  }
  if (isAccess(node)) {
    const root = bindingOf(rootOf(node))?.declaration.name;
    const isGiven = isSdk(flow, node.expression, /^Context/) || /mcp-session-id/i.test(node.getText());
    return root && isReached(reach, root) && !isGiven ? [] : undefined;
  }
  const binding = bindingOf(node);
  if (!binding || !isReached(reach, binding.declaration.name!)) return undefined;
  const { declaration } = binding;
  const slot = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  // What is stored into a local object counts as a source of it.
  const changes = binding.references.flatMap((use) => ts.findAncestor(use, ts.isExpressionStatement) ?? []);
  const later = [...assignmentsTo(binding).map(({ right }) => right), ...changes];
  if (ts.isVariableDeclaration(slot)) {
    const loop = slot.parent.parent;
    return [...later, ...(ts.isForOfStatement(loop) || ts.isForInStatement(loop) ? [loop.expression] : []), slot];
  }
  if (!ts.isParameter(slot)) return [];
  if (isSdk(flow, slot, /^Context$/)) return undefined;
  const holder = outermost(slot.parent).parent;
  if (
    ts.isCallExpression(holder) &&
    /\.(?:map|flatMap|forEach|filter|find|some|every)$/.test(holder.expression.getText())
  )
    return [...later, holder.expression];
  const callers = flow.callersOf(slot.parent as FunctionNode).filter((call) => isReached(reach, call));
  return callers.length > 0 ? [...later, ...callers.flatMap((call) => call.arguments ?? []), slot] : undefined;
}

function holdsId(model: Model, node: ts.Node): boolean {
  const holds = (value: Value, depth: number): boolean =>
    isIdValue(model, value) ||
    isExternal(value, 'sdk', /^Context$|Transport\(\)$|\.transport$/) ||
    (depth < MAX_DEPTH &&
      !/^(?:function|class|module|string)$/.test(value.kind) &&
      memberOf(model.flow, value, undefined).some((member) => holds(member, depth + 1)));
  return model.flow.values(node).some((value) => holds(value, 0));
}
