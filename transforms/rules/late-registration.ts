// A 2026 request is answered as soon as its server is built, so the lists must be complete by then.
import { isReached } from '../../src/model/reach.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { floatingStatement } from '../../src/model/asks/promises.js';
import { type Chain, chainsTo, iterationOf } from '../../src/model/servers/chains.js';
import { listChangesOf } from '../../src/model/notifications/list-changes.js';
import type { Model } from '../../src/model/model.js';
import { servingOf } from '../../src/model/servers/serving.js';
import {
  calledName,
  enclosingFunction,
  findOwn,
  isAwait,
  isFunction,
  isInvocation,
  outermost,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'late-registration',
  severity: 'blocker',
  summary: 'A server is returned before its lists are complete.',
  page: 'server/tools',
  rewriteOnly: true,
  reasons: {
    notAwaited: {
      message: 'This runs after the server is built. Each 2026 request gets a new server, which answers before then.',
      fix: 'Await it before the function that builds the server returns, or load the entries once, outside that function.',
    },
  },
});

export function lateRegistration(model: Model): Report[] {
  const { withSessions } = servingOf(model);
  return (withSessions.length > 0 ? listChangesOf(model) : [])
    .filter(({ servers }) => servers.some((server) => withSessions.includes(server)))
    .filter(({ call }) => chainsTo(model, call).some((chain) => chain.trigger === 'none' && isLate(model, chain)))
    .map(({ call }) => RULE.at(call, 'notAwaited'));
}

function isLate(model: Model, { steps }: Chain): boolean {
  let hasWaited = false;
  return steps.some((step) => {
    const call = isFunction(step) ? outermost(step).parent : step;
    const name = isFunction(step) && isInvocation(call) ? calledName(call) : undefined;
    hasWaited ||= name === 'then';
    const isLeft = /^set(?:Timeout|Immediate)$/.test(name ?? '')
      ? !ts.findAncestor(call, isAwait)
      : hasWaited && call.parent !== undefined && floatingStatement(call) !== undefined;
    const isOwnCall =
      name !== undefined ? name === 'then' || iterationOf(step) !== undefined || name.startsWith('set') : true;
    hasWaited ||= findOwn(enclosingFunction(step) ?? step, isAwait).some((each) => each.end <= step.end);
    return isLeft && isOwnCall && isReached(servingOf(model).factories, step);
  });
}
