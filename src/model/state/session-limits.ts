// A server's own limits on its sessions: how many there may be, and how long one may be idle.
import { isCounting } from '../../analysis/effects/calls.js';
import { ownerOf } from '../../analysis/effects/scope.js';
import { declarationsOf } from '../../analysis/flow/declarations.js';
import { calleeOf } from '../../analysis/library/call-row.js';
import { findAll, isAccess, nameOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { sessionCodeOf } from './session-code.js';
import { isSessionCount, isTransport, isTransportTable } from './sessions.js';

export function limitsOnSessions(model: Model): { node: ts.Node; kind: 'cap' | 'idle' }[] {
  const effects = effectsOf(model);
  const { setUp, scope } = sessionCodeOf(model);
  const counters = new Set(
    setUp.mutations
      .filter(({ node }) => isCounting(node))
      .flatMap(({ target }) => declarationsOf(model, target))
      .filter((each) => !setUp.scope.has(each)),
  );
  const isCount = (node: ts.Node): boolean => isSessionCount(model, node) || counters.has(node);
  const caps = [...scope.parts]
    .flatMap((part) =>
      sessionCodeOf(model).whole.scope.parts.has(part) && !setUp.scope.parts.has(part)
        ? []
        : findAll(part, ts.isBinaryExpression),
    )
    .filter(({ operatorToken, right }) => /^[<>]=?$/.test(operatorToken.getText()) && right.getText() !== '0')
    .filter((test) =>
      [
        ...effects.sourcesOf(test, scope, [], (node) => ownerOf(node) !== ownerOf(test) && !isSmall(ownerOf(node)))
          .through,
      ].some(isCount),
    );

  const endsSession = (callback: ts.Node): boolean =>
    effects.summaryOf(model.flow.functions(callback), 'now').calls.some(({ node }) => {
      const callee = calleeOf(node);
      if (!isAccess(callee)) return false;
      if (nameOf(callee) === 'delete') return isTransportTable(model, callee.expression);
      return (
        nameOf(callee) === 'close' &&
        (isTransport(model, callee.expression) || isSdk(model.flow, callee.expression, ANY_SERVER))
      );
    });
  const timers = model
    .callsNamed(/^set(?:Timeout|Interval)$/)
    .filter(({ arguments: [callback] = [] }) => callback && endsSession(callback));
  return [
    ...caps.map((node) => ({ node, kind: 'cap' as const })),
    ...timers.map((node) => ({ node, kind: 'idle' as const })),
  ];
}

/** A helper such as `sessionCount()`. */
function isSmall(fn: ts.Node): boolean {
  return fn.end - fn.getStart() < 200;
}
