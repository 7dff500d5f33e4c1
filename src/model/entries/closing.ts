// Code that only closes the SDK's connections, stops timers and logs.
import type { LibraryCall } from '../../analysis/effects/summary.js';
import { calledName, isInvocation, receiverOf } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { isSdk } from '../sdk.js';

export function onlyCloses(model: Model, code: readonly ts.Node[]): boolean {
  const { calls, writes } = effectsOf(model).summaryOf(code, 'now');
  return writes.every(({ node }) => closes(model, node)) && calls.every((call) => isInert(model, call));
}

export function isInert(model: Model, { node, row, unknown }: LibraryCall): boolean {
  return (!unknown && row.outside !== 'writes') || closes(model, node);
}

function closes(model: Model, node: ts.Node): boolean {
  if (!isInvocation(node)) return false;
  const name = calledName(node) ?? '';
  return /^clear(?:Timeout|Interval)$/.test(name) || (name === 'close' && isSdk(model.flow, receiverOf(node), /./));
}
