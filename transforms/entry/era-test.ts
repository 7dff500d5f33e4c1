import { copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import { freeBindings, isVisibleAt } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { findAll, isAwait, isInvocation, receiverOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { NotConverted } from './rules.js';

/** The call that tells a 2026 request, for code at `at`. It looks at the request that the transport would be given. */
export function eraTest(model: Model, draft: Draft, dispatches: ts.CallExpression[], at: ts.Node): string {
  const isVisible = (node: ts.Node): boolean => [...freeBindings(node)].every((binding) => isVisibleAt(binding, at));
  const dispatch = dispatches.find(({ arguments: given }) => given.length > 2) ?? dispatches[0]!;
  const [request, , body] = dispatch.arguments;
  if (!request || !isVisible(request))
    throw new NotConverted(dispatch, 'the request is made after the session code starts');
  const hasBody =
    body &&
    !isSdk(model.flow, receiverOf(dispatch), /^WebStandard/) &&
    isVisible(body) &&
    findAll(body, (each) => isInvocation(each) || isAwait(each)).length === 0;
  return `${draft.support(at, 'modern', 'isModernRequest')}(${copyOf(request)}${hasBody ? `, ${copyOf(body)}` : ''})`;
}
