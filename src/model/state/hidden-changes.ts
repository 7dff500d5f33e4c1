// Changes to state that no assignment or collection method shows in a handler's own code.
import { mutationsIn } from '../../analysis/effects/effects.js';
import { connectionsOf } from '../entries/entries.js';
import { isPerConnection } from '../servers/hooks.js';
import type { Model } from '../model.js';
import { type Mutation, type Origin, type Place, mutationAt, originOf } from '../../analysis/effects/places.js';
import { isReached, reachOf } from '../../analysis/effects/reach.js';
import { isSdk } from '../sdk.js';
import { isLogging } from './sessions.js';
import { containerSites } from './stashes.js';
import {
  type FunctionNode,
  calledName,
  findOwn,
  isAccess,
  isAwait,
  isFunction,
  outermost,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

type Reach = ReadonlySet<FunctionNode>;

const CHANGES = /^(?:abort|add|append|insert|put|push|enqueue|dequeue|remove|delete|clear|set|update|write)(?:$|[A-Z])/;

const LEAVES_AS_IT_IS = /^(?:on|once|off|emit|then|catch|finally|forEach|throwIfAborted|parse|\w+Listener)$/;

/** `ids.next()`, `graph.addNode(…)`. A call that is waited for changes something elsewhere. */
export function changesByLibraries(model: Model, reach: Reach): Mutation[] {
  const { flow } = model;
  const isOfLibrary = (node: ts.Node): boolean =>
    !isSdk(flow, node, /./) && flow.values(node).some((value) => value.kind === 'external' && value.site);
  const members = [...reach].flatMap((fn) => findOwn(fn, isAccess));
  // What is only told things, as a tracker is, keeps nothing that a client could miss.
  const isReadBack = (object: ts.Node): boolean =>
    members.some((each) => each.expression.getText() === object.getText() && isReadAtOnce(each));
  return [...reach]
    .flatMap((fn) => findOwn(fn, ts.isCallExpression))
    .filter((call) => receiverOf(call) && flow.callees(call).length === 0 && !mutationAt(model, call))
    .filter((call) => {
      const [name, receiver] = [calledName(call) ?? '', receiverOf(call)!];
      if (name === 'next') return true;
      if (!ts.isExpressionStatement(call.parent) || isLogging(call) || LEAVES_AS_IT_IS.test(name)) return false;
      return isOfLibrary(receiver) && (CHANGES.test(name) || isReadBack(receiver));
    })
    .map((node) => ({ node, target: receiverOf(node)!, kind: 'stores' }));
}

function isReadAtOnce(member: ts.Node): boolean {
  const use = ts.isCallExpression(member.parent) && member.parent.expression === member ? member.parent : member;
  const { parent } = outermost(use);
  return (
    !ts.isExpressionStatement(parent) &&
    !ts.isVoidExpression(parent) &&
    !isAwait(parent) &&
    !ts.isReturnStatement(parent)
  );
}

/**
 * The variables that hold what a mutation changes, by the flow of values alone. That is coarser than tracing the
 * target back, so it is asked only where the trace was lost: in a copy, a list, or arguments that were passed on.
 */
export function holdersByValue(model: Model, { node, target }: Mutation, { through }: Origin, reach: Reach): Place[] {
  const losesTrace = (step: ts.Node): boolean =>
    ts.isParameter(step)
      ? step.dotDotDotToken !== undefined ||
        !model.flow.callersOf(step.parent as FunctionNode).some((call) => isReached(reach, call))
      : ts.isSpreadElement(step) || ts.isArrayLiteralExpression(step) || ts.isObjectLiteralExpression(step);
  // A helper that set-up code uses too, as one that merges objects, is given that code's objects there.
  const isUsedAtSetUp = connectionsOf(model).some(({ setUp }) => isReached(setUp, node));
  if (isUsedAtSetUp || ![...through].some(losesTrace)) return [];
  const changed = !ts.isCallExpression(node) && isAccess(target) ? target.expression : target;
  return containerSites(model, changed)
    .concat(model.flow.values(changed).flatMap((value) => (value.kind === 'array' ? [value.node] : [])))
    .filter((site) => !isReached(reach, site) && (ts.isCallExpression(node) || changed !== target))
    .flatMap(
      (site) => ts.findAncestor(site, (each) => (isFunction(each) ? 'quit' : ts.isVariableDeclaration(each))) ?? [],
    );
}

/** What the listeners change that a handler sets off, on an emitter that its session has to itself. */
export function changesByListeners(model: Model, reach: Reach): Mutation[] {
  const emitters = model
    .callsNamed(/^emit$/)
    .flatMap((call) => (isReached(reach, call) && receiverOf(call)) || [])
    .filter((emitter) => [...originOf(model, emitter, reach).places].some((place) => isPerConnection(model, place)))
    .flatMap((emitter) => model.flow.values(emitter));
  const listeners = (emitters.length > 0 ? model.callsNamed(/^(?:on|once|addListener)$/) : [])
    .filter((call) => receiverOf(call) && model.flow.values(receiverOf(call)!).some((each) => emitters.includes(each)))
    .flatMap((call) => (call.arguments?.[1] ? model.flow.functions(call.arguments[1]) : []));
  return mutationsIn(model, reachOf(model, listeners));
}
