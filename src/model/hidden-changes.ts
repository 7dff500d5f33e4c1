// Changes to state that no assignment or collection method shows in a handler's own code.
import { mutationsIn } from './effects.js';
import { isPerConnection } from './hooks.js';
import type { Model } from './model.js';
import { type Mutation, mutationAt, originOf } from './places.js';
import { isReached, reachOf } from './reach.js';
import { isSdk } from './sdk.js';
import { isLogging } from './sessions.js';
import { type FunctionNode, calledName, findOwn, receiverOf } from './syntax.js';
import { ts } from './typescript.js';

type Reach = ReadonlySet<FunctionNode>;

const CHANGES = /^(?:abort|add|append|insert|put|push|enqueue|dequeue|remove|delete|clear|set|update|write)(?:$|[A-Z])/;

/** `ids.next()`, `query.append(…)`, `graph.addNode(…)`. A call that is waited for changes something elsewhere. */
export function changesByLibraries(model: Model, reach: Reach): Mutation[] {
  return [...reach]
    .flatMap((fn) => findOwn(fn, ts.isCallExpression))
    .flatMap((node): Mutation[] => {
      const [name, receiver] = [calledName(node) ?? '', receiverOf(node)];
      const isChange = name === 'next' || (CHANGES.test(name) && ts.isExpressionStatement(node.parent));
      if (!receiver || !isChange || isLogging(node) || mutationAt(model, node)) return [];
      if (model.flow.callees(node).length > 0 || isSdk(model.flow, receiver, /./)) return [];
      const isOfLibrary = model.flow
        .values(receiver)
        .some((value) => value.kind === 'external' && value.site && ts.isNewExpression(value.site));
      return name === 'next' || isOfLibrary ? [{ node, target: receiver, kind: 'stores' }] : [];
    });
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
