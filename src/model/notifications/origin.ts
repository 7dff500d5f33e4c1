// Whether the code that leads to a send runs on every replica by itself, as a timer does, or only where a request came.
import { calledName, isFunction, isInvocation, outermost } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { type Chain, iterationOf } from '../servers/chains.js';

export const RUNS_ONCE =
  /^(?:setTimeout|setImmediate|queueMicrotask|nextTick|then|catch|finally|Promise|__awaiter|__async)$/;
const WATCHES = /^(?:setInterval|watch|watchFile)$/;
const ROUTES = /^(?:get|post|put|patch|delete|all)$/;
const LISTENS = /^(?:on|once|addListener)$/;

/** A node is a callback that may run on one replica only, and for each listener there. */
export function originOf(model: Model, { steps, trigger }: Chain): 'one replica' | 'every replica' | ts.Node {
  const byTrigger = trigger === 'request' || trigger === 'notification' ? 'one replica' : 'every replica';
  for (const callback of steps.filter((step) => isFunction(step) && !iterationOf(step))) {
    const registration = registrationOf(model, callback);
    const name = registration ? (calledName(registration) ?? '') : '';
    if (!registration || RUNS_ONCE.test(name)) continue;
    if (WATCHES.test(name)) return byTrigger;
    if (ROUTES.test(name)) return 'one replica';
    if (!LISTENS.test(name)) return registration;
    // An event that the project does not emit comes from outside the process.
    const events = model.flow.strings(registration.arguments![0]!);
    const isOwnEvent = model.callsNamed(/^emit$/).some(({ arguments: [first] = [] }) => {
      const emitted = first ? model.flow.strings(first) : [];
      return events.length === 0 || emitted.length === 0 || emitted.some((each) => events.includes(each));
    });
    return isOwnEvent ? registration : byTrigger;
  }
  return byTrigger;
}

/** The call that is given a callback. */
function registrationOf(model: Model, callback: ts.Node): ts.CallExpression | ts.NewExpression | undefined {
  const { parent } = outermost(callback);
  if (isInvocation(parent)) return parent;
  return model
    .callsNamed(/^(?!off$|remove)/)
    .find((call) => call.arguments?.some((each) => (model.flow.functions(each) as ts.Node[]).includes(callback)));
}
