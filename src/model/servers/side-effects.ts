// What a tool does to the world, by its annotations and its code.
import { isLazySetUp, mutationsIn, ownEffect } from '../../analysis/effects/effects.js';
import { memberOf } from '../../analysis/flow/evaluate-member.js';
import { soundsLikeRead } from '../../analysis/effects/library-effects.js';
import type { Model } from '../model.js';
import { mutatedBy } from '../../analysis/effects/places.js';
import { findOwn, isFunction, isInvocation, nameOf } from '../../analysis/syntax/syntax.js';
import type { Tool } from './tools.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { valueOf } from '../../analysis/flow/values.js';

/** `evident` where a repeat would plainly double something. */
export type SideEffect = 'none' | 'possible' | 'evident';

export function sideEffectOf(model: Model, { name = '', parts, definitions }: Tool): SideEffect {
  const described = definitions.flatMap((object) => [
    object,
    ...['annotations', 'inputSchema']
      .flatMap((key) => memberOf(model.flow, valueOf('object', object), key))
      .flatMap((value) => (value.kind === 'object' ? [value.node] : [])),
  ]);
  const properties = described.flatMap((object) => findOwn(object, ts.isPropertyAssignment));
  const hint = (key: string): string | undefined =>
    properties.find((each) => nameOf(each) === key)?.initializer.getText();
  const hasOwnKey = properties.some((each) => /^idempoten(?:cy|ce)_?(?:key|token)$/i.test(nameOf(each) ?? ''));
  if (hasOwnKey || hint('readOnlyHint') === 'true' || hint('idempotentHint') === 'true') return 'none';
  if (hint('destructiveHint') === 'true' || hint('readOnlyHint') === 'false') return 'evident';

  if (parts.length === 0) return 'possible';
  const reach = new Set(parts.filter(isFunction));
  const effects = parts
    .flatMap((part) => findOwn(part, isInvocation))
    .filter((call) => !isLazySetUp(model, call) && !onlyNotifies(model, call))
    .map((call) => ownEffect(model, call));
  const changes = mutationsIn(model, parts).filter(
    (each) => !isLazySetUp(model, each.node) && mutatedBy(model, each, reach).places.size > 0,
  );
  const accumulates = changes.some(
    ({ kind, node }) =>
      (kind === 'appends' && !/\.add\b/.test(node.getText())) ||
      /^\S+\s*(?:\+\+|--|[-+]=)|^(?:\+\+|--)/.test(node.getText()),
  );
  if (accumulates || effects.includes('write'))
    return soundsLikeRead(name.replaceAll('-', '_')) ? 'possible' : 'evident';
  return changes.length > 0 || effects.includes('io') ? 'possible' : 'none';
}

/** Log messages and notifications do no harm when they come twice. */
function onlyNotifies(model: Model, call: ts.CallExpression | ts.NewExpression): boolean {
  return model.flow
    .values(call.expression)
    .some(
      (value) =>
        value.kind === 'external' && /^(?:sdk|support)$/.test(value.module) && !value.path.startsWith('Client()'),
    );
}
