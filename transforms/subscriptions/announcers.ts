// The lines that an earlier run added.
import { calledName, enclosingFunction, findOwn, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Model } from '../../src/model/model.js';
import { recipientOf } from '../../src/model/notifications/audience.js';
import type { Change, Send } from '../../src/model/notifications/sends.js';
import { chainsTo } from '../../src/model/servers/chains.js';
import type { Audience } from './deliveries.js';

/** The uses of a support export, in the function of `step`, that tell of this kind of change. */
export function announcersBeside(step: ts.Node, change: Change, audience: Audience): ts.Node[] {
  const calls = findOwn(enclosingFunction(step) ?? step.getSourceFile(), ts.isCallExpression);
  return calls
    .flatMap((call) => (calledName(call) === change ? (receiverOf(call) ?? []) : []))
    .filter((receiver) => new RegExp(`^${audience}\\d*\\b`).test(receiver.getText()));
}

/** Version 0.1.0 told every stream of what a call sent to its own session. These are the uses of `listeners` for that. */
export function tooWideAnnouncers(model: Model, sends: Send[]): Set<ts.Node> {
  const [own, wide] = [new Set<ts.Node>(), new Set<ts.Node>()];
  for (const send of sends) {
    for (const chain of chainsTo(model, send.call)) {
      const found = recipientOf(model, send, chain) === 'others' ? wide : own;
      for (const step of chain.steps)
        announcersBeside(step, send.change, 'listeners').forEach((each) => found.add(each));
    }
  }
  return new Set([...own].filter((each) => !wide.has(each)));
}
