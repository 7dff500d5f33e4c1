// Passes a hand-rolled server's log messages and progress on to the 2026 request that caused them.
import { effectsOf } from '../../src/model/effects.js';
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor, shareRoute } from '../../src/edit/endpoint.js';
import { defineRule } from '../../src/edit/rule.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { lastingChanges } from '../../src/model/hand-rolled/handshake.js';
import { LOG, sentBy } from '../../src/model/hand-rolled/messages.js';
import { type Endpoint, bodyOf, endpointsOf, hasStream } from '../../src/model/hand-rolled/servers.js';
import { sessionsOf } from '../../src/model/hand-rolled/sessions.js';
import type { Model } from '../../src/model/model.js';
import { isAccess } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Outcome } from '../transform.js';

const DROPPED = defineRule({
  id: 'hand-rolled-log',
  severity: 'warning',
  summary: 'A hand-rolled server sends a log message or progress that 2026 clients will not get.',
  page: 'server/utilities/logging',
  reasons: {
    outsideRequest: {
      message:
        'A 2026 client gets log messages and progress only on the request that caused them, and no request causes this one.',
      fix: 'Write it to stderr or to your own log.',
    },
    skipped: {
      severity: 'blocker',
      message: 'A 2026 client will not get this message.',
      fix: 'Apply the logging change.',
    },
  },
});

export function handRolledLogging(model: Model): Outcome {
  const outcome: Outcome = { drafts: [], reports: [] };
  for (const endpoint of endpointsOf(model).filter(({ installed }) => !installed.has('relayLogs'))) {
    const sent = sentBy(model, endpoint, LOG);
    const inRequests = codeOf(model, bodyOf(endpoint, /^(?:tools|prompts|resources|completion)\//));
    const relayed = sent.filter((node) => inRequests.has(node) || endpoint.code.has(node));
    const isOwnToAnother = (node: ts.Node): boolean => endpointsOf(model).some((other) => other.code.has(node));
    outcome.reports.push(
      ...sent.filter((node) => !isOwnToAnother(node)).map((node) => DROPPED.at(node, 'outsideRequest')),
    );
    if (relayed.length > 0) outcome.drafts.push(convert(model, endpoint, relayed));
  }
  return outcome;
}

function convert(model: Model, endpoint: Endpoint, sent: ts.Node[]): Draft {
  const draft = draftFor('logging', endpoint, 'Send log messages and progress on the 2026 request that caused them');
  addToEndpoint(
    draft,
    endpoint,
    'jsonrpc-logging',
    'relayLogs',
    ...(hasOwnLevel(model, endpoint) ? ['{ setLevel: true }'] : []),
  );
  if (hasStream(model, endpoint)) shareRoute(model, draft, endpoint, 'GET');
  draft.ifSkipped.push(...sent.map((node) => DROPPED.at(node, 'skipped')));
  return draft;
}

/** Whether `logging/setLevel` sets a level that is one client's alone. */
function hasOwnLevel(model: Model, endpoint: Endpoint): boolean {
  const changes = lastingChanges(model, endpoint, /^logging\/setLevel$/);
  if (!endpoint.isHttp) return changes.length > 0;
  const isInSession = (change: ts.Node): boolean => {
    const { target } = effectsOf(model).mutationAt(change)!;
    return (
      isAccess(target) &&
      model.flow.values(target.expression).some((value) => sessionsOf(model, endpoint)?.values.has(value))
    );
  };
  return changes.length > 0 && changes.every(isInSession);
}
