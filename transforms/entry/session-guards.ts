// A route may refuse requests by a flag that only its transport's hooks set. That says nothing about a 2026 client.
import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { closeHooks, openHooks } from '../../src/model/state/lifecycle.js';
import type { Model } from '../../src/model/model.js';
import { mutationAt } from '../../src/analysis/effects/places.js';
import type { Route } from '../../src/model/entries/routes.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { contains, findOwn, outermost, unwrap } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

/** Lets 2026 requests past each `if (closed) return …` that stands before their branch, which is at `at`. */
export function passSessionGuards(model: Model, draft: Draft, route: Route, request: ts.Node, at: ts.Node): void {
  const hooks = route.connections.flatMap((each) => [...openHooks(model, each), ...closeHooks(model, each)]);
  for (const { expression, thenStatement, elseStatement, end } of findOwn(route.fn, ts.isIfStatement)) {
    const leaves = findOwn(thenStatement, (node) => ts.isReturnStatement(node) || ts.isThrowStatement(node)).length > 0;
    if (end > at.getStart() || elseStatement || !leaves || !isSetOnlyBy(model, unwrap(expression), hooks)) continue;
    draft.wrap(expression, '', ` && !${draft.support(at, 'modern', 'isModernRequest')}(${copyOf(request)})`);
  }
}

function isSetOnlyBy(model: Model, flag: ts.Node, hooks: ts.Node[]): boolean {
  const writes = (bindingOf(flag)?.references ?? [])
    .map(outermost)
    .filter((use) => mutationAt(model, use.parent)?.target === use);
  return writes.length > 0 && writes.every((write) => hooks.some((hook) => contains(hook, write)));
}
