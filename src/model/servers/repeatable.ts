// Whether set-up code that ran once for the process may run again for each connection.
import { effectOf, mutationsIn } from '../../analysis/effects/effects.js';
import type { Model } from '../model.js';
import { mutatedBy } from '../../analysis/effects/places.js';
import { directReachOf, isReached, reachOf } from '../../analysis/effects/reach.js';
import { isLogged } from '../state/sessions.js';
import { isSingleton } from '../state/instances.js';
import { type Invocation, calledName, contains, findOwn, isInvocation } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { isExternal } from '../../analysis/flow/values.js';

/** It may not if it has effects, opens something, or makes state that its handlers change and all clients shared. */
export function isRepeatable(model: Model, code: readonly ts.Node[]): boolean {
  model.flow.deepen();
  const helpers = directReachOf(model, code);
  const isOwn = (node: ts.Node): boolean => isReached(helpers, node) || code.some((part) => contains(part, node));
  const calls = [...code, ...helpers].flatMap((part) => findOwn(part, isInvocation));
  if (calls.some((call) => leavesTrace(model, call))) return false;

  const handlers = new Set([...reachOf(model, code)].filter((fn) => !helpers.has(fn)));
  const makesInstance = (owner: ts.Node | undefined): boolean =>
    calls.some(
      (call) =>
        ts.isNewExpression(call) &&
        !isSingleton(model, call) &&
        model.flow.values(call).some((value) => value.kind === 'instance' && value.node === owner),
    );
  return !mutationsIn(model, handlers).some((mutation) =>
    [...mutatedBy(model, mutation, handlers).places].some(
      (place) => isOwn(place) || makesInstance(ts.findAncestor(place, ts.isClassLike)),
    ),
  );
}

function leavesTrace(model: Model, call: Invocation): boolean {
  const callees = model.flow.values(call.expression);
  const isSdkOrOwn = callees.some(
    (value) => value.kind !== 'external' || isExternal(value, 'sdk', /./) || isExternal(value, 'support', /./),
  );
  if (isSdkOrOwn || isLogged(call)) return false;
  // A package's object may be a pool or a cache.
  if (ts.isNewExpression(call) && callees.some((value) => !isExternal(value, 'global', /./))) return true;
  return /^(?:on|once|setInterval)$/.test(calledName(call) ?? '') || /^(?:io|write|fresh)$/.test(effectOf(model, call));
}
