// What a tool does to the world, by its annotations and its code.
import { type Mutation, isCounting } from '../../analysis/effects/calls.js';
import { isFillIn } from '../../analysis/effects/lazy.js';
import { writeAt, type SideEffect } from '../writes.js';
import { effectsOf, isOurs } from '../effects.js';
import type { Model } from '../model.js';
import { findOwn, nameOf, rootOf } from '../../analysis/syntax/syntax.js';
import type { Tool } from './tools.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { valueOf } from '../../analysis/flow/values.js';

const MAX_TRACED = 30;

export function sideEffectOf(model: Model, { parts, definitions }: Tool): SideEffect {
  const described = definitions.flatMap((object) => [
    object,
    ...['annotations', 'inputSchema']
      .flatMap((key) => model.flow.memberOf(valueOf('object', object), key))
      .flatMap((value) => (value.kind === 'object' ? [value.node] : [])),
  ]);
  const properties = described.flatMap((object) => findOwn(object, ts.isPropertyAssignment));
  const hint = (key: string): string | undefined =>
    properties.find((each) => nameOf(each) === key)?.initializer.getText();
  const hasOwnKey = properties.some((each) => /^idempoten(?:cy|ce)_?(?:key|token)$/i.test(nameOf(each) ?? ''));
  if (hasOwnKey || hint('readOnlyHint') === 'true' || hint('idempotentHint') === 'true') return 'none';
  if (hint('destructiveHint') === 'true' || hint('readOnlyHint') === 'false') return 'evident';

  if (parts.length === 0) return 'possible';
  const effects = effectsOf(model);
  const summary = effects.summaryOf(parts);
  // Filling in what is missing, a log message and a notification do no harm when they come twice.
  const counts = ({ node }: { node: ts.Node }): boolean =>
    !isFillIn(effects, node) && !(ts.isCallExpression(node) && isOurs(model, node));
  const calls = summary.calls.filter(counts).map(({ node }) => writeAt(model, node));
  if (calls.includes('evident')) return 'evident';
  // In a large tool it would cost too much to trace each change, and one through a local name counts as possible.
  const isSmall = summary.functions.size <= MAX_TRACED;
  const isLasting = (mutation: Mutation): boolean =>
    isSmall
      ? summary.changedBy(mutation).places.size > 0
      : !summary.scope.has(bindingOf(rootOf(mutation.target))?.declaration ?? mutation.node);
  const changes = summary.mutations.filter((each) => isLasting(each) && counts(each));
  const accumulates = changes.some(
    ({ kind, node }) => isCounting(node) || (kind === 'appends' && !/\.add\b/.test(node.getText())),
  );
  if (accumulates) return 'evident';
  return changes.length > 0 || (!isSmall && summary.mutations.length > 0) || calls.includes('possible')
    ? 'possible'
    : 'none';
}
