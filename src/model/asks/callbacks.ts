// What libraries do with a callback, as far as their names tell.
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';
import { type Invocation, calledName, receiverOf } from '../../analysis/syntax/syntax.js';
import { isAsyncStorage } from '../../analysis/flow/values.js';
import { HOLDS_WHILE } from './live.js';
import { CHAINS, isDiscarded } from './promises.js';
import type { Problem } from './steps.js';

export const ITERATES = /^(?:map|flatMap|forEach|filter|find|findIndex|some|every|reduce|from)$/;
export const DEFERS =
  /^(?:setTimeout|setInterval|setImmediate|nextTick|queueMicrotask|on|once|addListener|addEventListener|subscribe|schedule|watch|set|push|add)$/;

const QUEUES = /^(?:add|push|schedule)$/;
const ONLY_CALLS = /^(?:Promise|run|with|startActiveSpan|(?:p|with|async)?[Rr]etry|backOff|try)$/;

/** Why a callback that asks cannot be given to this function of a library. Locks are reported apart. */
export function callbackProblem(model: Model, call: Invocation): Problem | undefined {
  const name = calledName(call) ?? '';
  // `db.run(statement, callback)` is no `storage.run(value, callback)`.
  const isOfDatabase = name === 'run' && /^['"`]/.test(call.arguments?.[0]?.getText() ?? '');
  if (isOfDatabase && !model.flow.values(receiverOf(call) ?? call).some(isAsyncStorage)) return 'unknown-callback';
  if ([CHAINS, ITERATES, ONLY_CALLS, HOLDS_WHILE].some((known) => known.test(name))) return undefined;
  if (supportCallee(model.flow, call)) return undefined;
  // Nobody waits for a timer or a listener, but one does for a queue's `add`.
  return DEFERS.test(name) && (isDiscarded(call) || !QUEUES.test(name)) ? 'outside-request' : 'unknown-callback';
}
