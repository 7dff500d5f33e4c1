// Delivers a hand-rolled server's resource updates and list changes through `subscriptions/listen`.
import { addToEndpoint, draftFor, shareRoute } from '../../src/edit/endpoint.js';
import { defineRule } from '../../src/edit/rule.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { CHANGE, sentBy } from '../../src/model/hand-rolled/messages.js';
import { type Endpoint, endpointsOf, hasStream, otherRoute } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { calledName, enclosingFunction, enclosingStatement } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Outcome } from '../transform.js';

const UNHEARD = defineRule({
  id: 'hand-rolled-notification',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A change that a hand-rolled server announces would not reach a listening 2026 client.',
  page: 'basic/patterns/subscriptions',
  reasons: {
    onlyToCaller: {
      message:
        "This change is told only to the caller's session, and a 2026 client listens on a stream that has a session of its own.",
      fix: 'Send the notification to the GET stream of every client that wants it.',
    },
    skipped: {
      message: 'A 2026 client hears of changes only on a subscriptions/listen stream.',
      fix: 'Apply the subscriptions change.',
    },
  },
});

export function handRolledSubscriptions(model: Model): Outcome {
  const outcome: Outcome = { drafts: [], reports: [] };
  for (const endpoint of endpointsOf(model)) {
    const isAnothers = (node: ts.Node): boolean =>
      !endpoint.code.has(node) && endpointsOf(model).some(({ code }) => code.has(node));
    const sent = sentBy(model, endpoint, CHANGE).filter((node) => !isAnothers(node));
    if (sent.length === 0) continue;
    const unheard = endpoint.isHttp ? sent.filter((node) => !reachesEveryStream(model, endpoint, node)) : [];
    // With no stream at all, a change that stdio announces never reached an HTTP client either.
    const isStdios = (node: ts.Node): boolean =>
      !hasStream(model, endpoint) &&
      endpointsOf(model).some((other) => !other.isHttp && (other.code.has(node) || !endpoint.code.has(node)));
    outcome.reports.push(...unheard.filter((node) => !isStdios(node)).map((node) => UNHEARD.at(node, 'onlyToCaller')));
    if (endpoint.installed.has('enableSubscriptions') || unheard.length === sent.length) continue;

    const draft = draftFor('subscriptions', endpoint, 'Deliver changes to 2026 clients through subscriptions/listen');
    addToEndpoint(draft, endpoint, 'jsonrpc-subscriptions', 'enableSubscriptions');
    if (endpoint.isHttp) {
      shareRoute(model, draft, endpoint, 'GET');
      draft.notes.push('A stream hears of the changes that its own process makes.');
    }
    draft.ifSkipped.push(...sent.map((node) => UNHEARD.at(node, 'skipped')));
    outcome.drafts.push(draft);
  }
  return outcome;
}

/** A stream is another client than the caller's request, so it hears only what is sent in a loop or by its own watcher. */
function reachesEveryStream(model: Model, endpoint: Endpoint, sent: ts.Node): boolean {
  if (!hasStream(model, endpoint)) return false;
  const own = codeOf(model, [
    ...otherRoute(model, endpoint, 'GET').body,
    ...endpoint.branches.filter(({ name }) => name === 'resources/subscribe').flatMap(({ body }) => body),
  ]);
  if (own.has(sent)) return true;
  const repeats = (node: ts.Node): boolean =>
    (ts.isIterationStatement(node, false) && !(ts.isForOfStatement(node) && node.awaitModifier)) ||
    (ts.isCallExpression(node) && /^(?:forEach|emit)$/.test(calledName(node) ?? ''));
  const isInLoop = (node: ts.Node, depth: number): boolean => {
    const fn = enclosingFunction(node);
    const isDispatcher = endpoint.branches.some((branch) => enclosingFunction(branch.node) === fn);
    if (
      ts.findAncestor(node, (each) =>
        endpoint.branches.some(({ body }) => body.includes(each)) && !repeats(each) ? 'quit' : repeats(each),
      )
    )
      return true;
    const callers = fn && !isDispatcher && depth < 2 ? model.flow.callersOf(fn) : [];
    return callers.length > 0 && callers.every((call) => isInLoop(call, depth + 1));
  };
  const statement = enclosingStatement(sent);
  const following = (statement.parent as ts.Block).statements.filter(
    (each) => each === statement || (ts.isVariableStatement(statement) && each.pos > statement.pos),
  );
  return isInLoop(sent, 0) || [...codeOf(model, following)].some(repeats);
}
