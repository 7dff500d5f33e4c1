// Which of the project's functions some code may run.
import type { Callback } from '../analysis/effects/summaries.js';
import {
  type FunctionNode,
  type Invocation,
  enclosingFunction,
  isFunction,
  isInvocation,
  walk,
} from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import { effectsOf } from './effects.js';
import type { Model } from './model.js';

/** With the code itself if it is a function. Callbacks count as run. */
export function reachOf(model: Model, from: Callback | readonly ts.Node[]): Set<FunctionNode> {
  return new Set(effectsOf(model).summaryOf(from).functions);
}

/** Without the callbacks and handlers that the code only sets up. */
export function directReachOf(model: Model, roots: readonly ts.Node[]): Set<FunctionNode> {
  return new Set(effectsOf(model).summaryOf(roots, 'surely').functions);
}

export function isReached(reach: ReadonlySet<FunctionNode>, node: ts.Node): boolean {
  const fn = enclosingFunction(node);
  return fn !== undefined && reach.has(fn);
}

/** Whether the roots reach a target on a way that enters none of the parts, such as the branches of single tools. */
export function reachesAround(
  model: Model,
  roots: readonly ts.Node[],
  targets: ReadonlySet<ts.Node>,
  parts: ReadonlySet<ts.Node>,
): boolean {
  const reached = new Set(roots);
  let isFound = false;
  for (const root of reached) {
    walk(root, (node) => {
      if (isFound || (parts.has(node) && (node !== root || isFunction(node)))) return false;
      isFound = targets.has(node);
      if (isInvocation(node))
        for (const fn of [...model.flow.callees(node), ...callbacksOf(model, node)]) reached.add(fn);
      return true;
    });
  }
  return isFound;
}

/** The functions that a call is given. */
export function callbacksOf(model: Model, call: Invocation): FunctionNode[] {
  return (call.arguments ?? []).flatMap((argument) => effectsOf(model).functionsAt(argument));
}
