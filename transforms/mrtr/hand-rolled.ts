// Makes the questions of a hand-rolled server go out as `input_required` for 2026 clients.
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor, removeFromEndpoint, shareRoute } from '../../src/edit/endpoint.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { MAY_ASK } from '../../src/model/asks/asks.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { type Question, isAtStartUp, questionsOf } from '../../src/model/hand-rolled/messages.js';
import { type Endpoint, bodyOf, endpointsOf, hasStream } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { AskPaths } from '../../src/model/asks/paths.js';
import { proveReplay } from '../../src/model/asks/replay.js';
import type { Step } from '../../src/model/asks/steps.js';
import { effectsOf } from '../../src/model/effects.js';
import {
  calledName,
  enclosingFunction,
  isAssignment,
  isFunction,
  outermost,
  outermostAwait,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import { redeemInRedis } from '../support/secret.js';
import { NOTHING, type Outcome, joinOutcomes } from '../transform.js';
import { describe, describeSteps, heldAt, longLoopsOf } from './findings.js';
import { HELD } from './rules.js';
import { writeSteps } from './step-edits.js';

const OUTSIDE = defineRule({
  id: 'hand-rolled-ask',
  severity: 'blocker',
  summary: 'A question of a hand-rolled server cannot reach a 2026 client.',
  page: 'basic/patterns/mrtr',
  reasons: {
    inOtherRequest: {
      message:
        'A 2026 client can be asked only in reply to tools/call, prompts/get or resources/read, and another request waits for this answer.',
      fix: 'Ask in the calls that need the answer, before they act.',
    },
    skipped: { message: 'A 2026 client cannot be sent a request.', fix: 'Apply the mrtr change.' },
  },
});

const EARLY = defineRule({
  id: 'hand-rolled-early-ask',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled HTTP server asks its client outside any request.',
  page: 'basic/patterns/mrtr',
  reasons: {
    noRequest: {
      message: 'This question is sent outside any request, which takes a session that lasts.',
      fix: 'Ask in the calls that need the answer, before they act.',
    },
  },
});

const OTHER_REQUEST = /^(?:initialize|server\/discover|.*\/list|completion\/complete|resources\/(?:un)?subscribe)$/;

export function handRolledMrtr(model: Model, settings: Settings): Outcome {
  return joinOutcomes(endpointsOf(model).map((endpoint) => convert(model, endpoint, settings)));
}

function convert(model: Model, endpoint: Endpoint, settings: Settings): Outcome {
  const { installed, code, isHttp } = endpoint;
  const isAnothers = ({ label }: Question): boolean =>
    !code.has(label) && endpointsOf(model).some((other) => other.code.has(label));
  const questions = questionsOf(model, endpoint).filter((question) => !isAnothers(question));
  const calls = codeOf(model, bodyOf(endpoint, MAY_ASK));
  const urlErrors = [...calls].filter((node) => ts.isPrefixUnaryExpression(node) && node.getText() === '-32042');
  const isReplayed = installed.has('enableAsks') && questions.every(({ isConverted }) => isConverted);
  if (urlErrors.length === 0 && (questions.length === 0 || isReplayed)) return NOTHING;

  const others = codeOf(model, bodyOf(endpoint, OTHER_REQUEST));
  const blockers = questions.flatMap(({ label }): Report[] => {
    // What the handshake only schedules, it does not wait for.
    if (others.has(label) && !isDeferred(label)) return [OUTSIDE.at(label, 'inOtherRequest')];
    return isHttp && !calls.has(label) ? [EARLY.at(label, 'noRequest')] : [];
  });
  if (blockers.length > 0) return { drafts: [], reports: blockers };

  const draft = draftFor('mrtr', endpoint, 'Ask 2026 clients through input_required');
  draft.ifSkipped.push(
    ...[...questions.map(({ label }) => label), ...urlErrors].map((node) => OUTSIDE.at(node, 'skipped')),
  );
  if (hasStream(model, endpoint)) shareRoute(model, draft, endpoint, 'GET');
  const proof = prove(model, endpoint, questions, urlErrors);
  if ('steps' in proof) replay(model, draft, endpoint, questions, proof.steps, settings);
  else hold(draft, endpoint, questions);
  return { drafts: draft.edits.size > 0 ? [draft] : [], reports: 'steps' in proof ? proof.reports : [proof] };
}

function isDeferred(node: ts.Node): boolean {
  const isTimer = (each: ts.Node): boolean =>
    isFunction(each) &&
    ts.isCallExpression(each.parent) &&
    /^set(?:Timeout|Immediate)$/.test(calledName(each.parent) ?? '');
  return ts.findAncestor(node, isTimer) !== undefined;
}

/** The steps that a replay must keep to one run, or the warning that says why the calls are held. */
function prove(
  model: Model,
  endpoint: Endpoint,
  questions: Question[],
  urlErrors: ts.Node[],
): { steps: Step[]; reports: Report[] } | Report {
  const body = bodyOf(endpoint, MAY_ASK);
  const inCalls = codeOf(model, body);
  const asked = questions.filter((each) => !isAtStartUp(model, endpoint, each));
  const obstacles = [
    ...urlErrors.map((node) => [node, 'url-error'] as const),
    ...asked.filter(({ label }) => !inCalls.has(label)).map(({ label }) => [label, 'before-call'] as const),
    ...asked.filter((each) => sitesOf(model, each).length === 0).map(({ label }) => [label, 'no-promise'] as const),
    ...[...endpoint.code].filter(isQueue).map((node) => [node, 'queued'] as const),
  ];
  const [node, reason] = obstacles[0] ?? [];
  if (node) return HELD.at(node, reason!, 'This call', describe(model, node), '');

  // A branch may be part of a longer function. What that does before it dispatches belongs to each request.
  const roots = [...new Set(body.flatMap((part) => (isFunction(part) ? part : (enclosingFunction(part) ?? []))))];
  const effects = effectsOf(model);
  const sites = asked.flatMap((each) => sitesOf(model, each));
  const paths = new AskPaths(effects, effects.summaryOf(roots), sites);
  const proof = proveReplay(model, roots, paths, (each) => !inCalls.has(each) || preparesResponse(each));
  if ('stop' in proof) return heldAt(model, sites[0]!, 'This call', proof.stop);
  // A replayed route has no way to hold a call, which is what lets this run when nobody answers.
  const [cleanUp] = proof.cleanUps;
  return cleanUp
    ? heldAt(model, sites[0]!, 'This call', { cause: 'clean-up', node: cleanUp.block, chain: [] })
    : { ...proof, reports: longLoopsOf(paths) };
}

/** A held call would never end at the pause of a replay, so the two do not mix. */
function hold(draft: Draft, endpoint: Endpoint, questions: Question[]): void {
  if (endpoint.installed.has('holdQuestions')) return;
  for (const name of ['enableAsks', 'askWhenReady']) removeFromEndpoint(draft, endpoint, name);
  for (const { promise, isConverted } of questions) {
    const wrapper = isConverted ? outermost(promise!).parent : undefined;
    if (!wrapper) continue;
    draft.replaceRange(wrapper, wrapper.getStart(), outermost(promise!).getStart(), '');
    draft.replaceRange(wrapper, outermost(promise!).end, wrapper.end, '');
  }
  addToEndpoint(draft, endpoint, 'jsonrpc-hold', 'holdQuestions');
}

function replay(
  model: Model,
  draft: Draft,
  endpoint: Endpoint,
  questions: Question[],
  steps: Step[],
  { store }: Settings,
): void {
  removeFromEndpoint(draft, endpoint, 'holdQuestions');
  for (const { promise, label, isConverted } of questions)
    if (!isConverted) draft.wrap(promise!, `${draft.support(label, 'jsonrpc-asks', 'answerOrPause')}(`, ')');
  const redeem = store === 'redis' ? [redeemInRedis(draft, endpoint.declaration)] : [];
  if (!endpoint.installed.has('enableAsks')) addToEndpoint(draft, endpoint, 'jsonrpc-asks', 'enableAsks', ...redeem);
  if (!endpoint.installed.has('askWhenReady') && questions.some((each) => isAtStartUp(model, endpoint, each))) {
    addToEndpoint(draft, endpoint, 'jsonrpc-asks', 'askWhenReady');
    draft.notes.push('A 2026 client is asked for its roots in its first call, which waits for them.');
  }
  writeSteps(model, draft, steps);
  draft.notes.push(describeSteps('A call that asks', steps));
}

/** `queue = queue.then(() => handle(message))` */
function isQueue(node: ts.Node): boolean {
  if (!isAssignment(node)) return false;
  let chain: ts.Node | undefined = node.right;
  while (chain && ts.isCallExpression(chain) && /^(?:then|catch|finally)$/.test(calledName(chain) ?? ''))
    chain = receiverOf(chain);
  return chain !== node.right && chain?.getText() === node.left.getText();
}

/** The calls that stand for a question. What the sender does to await an answer is done again in each round. */
function sitesOf(model: Model, { promise }: Question): readonly ts.Node[] {
  if (!promise || ts.isCallExpression(promise)) return promise ? [promise] : [];
  const wrapped = ts.isCallExpression(promise.parent) ? promise.parent : promise;
  const { parent } = outermostAwait(wrapped);
  const sender = enclosingFunction(promise);
  return sender && (ts.isReturnStatement(parent) || parent === sender) ? model.flow.callersOf(sender) : [];
}

/** Each round has a response of its own, which needs its headers. */
function preparesResponse(node: ts.Node): boolean {
  return /^(?:res|response|reply|c)(?:\.raw)?\.(?:writeHead|setHeader|flushHeaders|set|header|status|code|type|hijack|on|once)\(/.test(
    node.getText(),
  );
}
