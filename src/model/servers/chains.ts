// How the program gets to some code: from a request, from a hook, or from neither.
import { callbacksOf } from '../reach.js';
import { builtInRow } from '../../analysis/library/library.js';
import { calledParameter } from '../../analysis/effects/bodies.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { anyHandlersOf } from './servers.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  isAccess,
  isAssignment,
  isInvocation,
  nameOf,
  outermost,
  findAll,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export type Trigger = 'request' | 'subscribe' | 'ready' | 'notification' | 'none';

export interface Chain {
  /** The code, then the call or callback that leads to it in each function further out. */
  steps: ts.Node[];
  trigger: Trigger;
}

const MAX_STEPS = 12;
const MAX_CHAINS = 200;
const HOOKS: Record<string, Trigger> = {
  onSubscribe: 'subscribe',
  onUnsubscribe: 'subscribe',
  onClientReady: 'ready',
  onClientReadyWithRoots: 'ready',
  onHandshake: 'ready',
  onRootsChanged: 'notification',
};

/** The functions that the SDK calls, and what makes it call each. */
export function triggersOf(model: Model): Map<FunctionNode, Trigger> {
  return model.memo(triggersOf, () => {
    const { flow } = model;
    const triggers = new Map<FunctionNode, Trigger>();
    const note = (callback: ts.Node | undefined, trigger: Trigger | undefined): void => {
      if (callback && trigger) for (const fn of flow.functions(callback)) triggers.set(fn, trigger);
    };
    for (const { method, callback } of anyHandlersOf(model))
      note(callback, method.endsWith('subscribe') ? 'subscribe' : method === 'initialize' ? 'ready' : 'request');
    for (const call of model.callsNamed(/^(?:mcp)?on[A-Z]|^setNotificationHandler$/i)) {
      const isNotification = calledName(call) === 'setNotificationHandler';
      note(call.arguments?.[1], isNotification ? 'notification' : HOOKS[supportCallee(flow, call) ?? '']);
    }
    for (const file of [...flow.files].filter(({ text }) => text.includes('oninitialized')))
      for (const { left, right } of findAll(file, isAssignment))
        if (isAccess(left) && nameOf(left) === 'oninitialized' && isSdk(flow, left.expression, ANY_SERVER))
          note(right, 'ready');
    return triggers;
  });
}

/** A function that none of the project's code calls is taken to run from where it is written. */
export function chainsTo(model: Model, node: ts.Node): Chain[] {
  const triggers = triggersOf(model);
  const chains: Chain[] = [];
  let budget = MAX_CHAINS * MAX_STEPS;
  const climb = (steps: ts.Node[]): void => {
    const fn = enclosingFunction(steps.at(-1)!);
    const trigger = fn && triggers.get(fn);
    if (!fn || trigger || steps.length >= MAX_STEPS || budget-- < 0)
      return void chains.push({ steps, trigger: trigger ?? 'none' });
    const callers = callersOn(model, fn, steps);
    for (const next of callers.length > 0 ? callers : [fn]) if (!steps.includes(next)) climb([...steps, next]);
  };
  climb([node]);
  return chains;
}

/**
 * A quick test of whether a chain to some code could start at a handler that `counts`. Code that many ways lead to has
 * more chains than are worth listing.
 */
export function startsTest(model: Model, counts: (fn: FunctionNode) => boolean): (node: ts.Node) => boolean {
  const triggers = triggersOf(model);
  const cleared = new Set<FunctionNode>();
  return (node) => {
    const above = new Set([enclosingFunction(node)]);
    for (const fn of above) {
      if (!fn || cleared.has(fn)) continue;
      if (triggers.has(fn) && counts(fn)) return true;
      const callers = triggers.has(fn) ? undefined : model.flow.callersOf(fn);
      for (const next of callers?.length === 0 ? [fn] : (callers ?? [])) above.add(enclosingFunction(next));
    }
    for (const fn of above) if (fn) cleared.add(fn);
    return false;
  };
}

/** A helper such as `timed(work)` runs a callback only for the caller that passed it. */
function callersOn(model: Model, fn: FunctionNode, steps: ts.Node[]): readonly ts.Node[] {
  const callers = model.flow.callersOf(fn);
  const index = steps.findIndex((step) => isInvocation(step) && calledParameter(step)?.parent === fn);
  const callback = index > 0 ? enclosingFunction(steps[index - 1]!) : undefined;
  const passing = callback ? callers.filter((call) => callbacksOf(model, call).includes(callback)) : [];
  return passing.length > 0 ? passing : callers;
}

/** The call in `items.forEach(fn)` or its kin, for its callback. */
export function iterationOf(fn: ts.Node): ts.CallExpression | undefined {
  const { parent } = outermost(fn);
  const isLoop =
    ts.isFunctionLike(fn) && ts.isCallExpression(parent) && builtInRow(calledName(parent))?.gives === 'item';
  return isLoop ? parent : undefined;
}
