// Makes the questions of a hand-rolled server go out as `input_required` for 2026 clients.
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor, shareRoute } from '../../src/edit/endpoint.js';
import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import { MAY_ASK } from '../../src/model/asks/asks.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { type Question, isAtStartUp, questionsOf } from '../../src/model/hand-rolled/messages.js';
import { type Endpoint, bodyOf, endpointsOf, hasStream } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { AskPaths } from '../../src/model/asks/paths.js';
import { proveReplay } from '../../src/model/asks/replay.js';
import { effectsOf } from '../../src/model/effects.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  isAssignment,
  isFunction,
  outermostAwait,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';
import { describeSteps, heldAt } from './findings.js';
import { writeSteps } from './step-edits.js';

function askRule(message: string, fix: string): Rule {
  return { rule: 'hand-rolled-ask', severity: 'blocker', message, fix, page: 'basic/patterns/mrtr' };
}

const OUTSIDE = askRule(
  'A 2026 client can be asked only in reply to tools/call, prompts/get or resources/read, and this question is sent at another time.',
  'Ask in the calls that need the answer, before they act.',
);
const NO_PROMISE = askRule(
  'The answer to this question does not come back as the promise of a function, so the call cannot pause for it.',
  'Send it through a function that only sends the request and returns a promise of the answer, and await that.',
);
const QUEUED = askRule(
  'Requests wait here for one another, and a call that pauses for a question would hold up all later ones.',
  'Handle each request as it comes in.',
);
const URL_ERROR = askRule(
  'The error -32042 is gone in 2026, and a 2026 client would not open its page.',
  'Send elicitation/create with mode "url", and await the answer.',
);
const SKIPPED = askRule('A 2026 client cannot be sent a request.', 'Apply the mrtr change.');

export function handRolledMrtr(model: Model, settings: Settings): Outcome {
  const outcome: Outcome = { drafts: [], reports: [] };
  for (const endpoint of endpointsOf(model)) {
    const calls = codeOf(model, bodyOf(endpoint, MAY_ASK));
    const elsewhere = codeOf(
      model,
      endpoint.branches.filter(({ name }) => !MAY_ASK.test(name)).flatMap(({ body }) => body),
    );
    const isAnothers = ({ label }: Question): boolean =>
      !endpoint.code.has(label) && endpointsOf(model).some(({ code }) => code.has(label));
    const questions = questionsOf(model, endpoint).filter((question) => !isAnothers(question));
    const blockers = [
      ...questions.flatMap((question): Report[] => {
        if (isAtStartUp(model, endpoint, question)) return [];
        if (!calls.has(question.label) || elsewhere.has(question.label)) return [reportAt(question.label, OUTSIDE)];
        return sitesOf(model, question).length > 0 ? [] : [reportAt(question.label, NO_PROMISE)];
      }),
      ...(questions.length > 0 ? [...endpoint.code].filter(isQueue).map((node) => reportAt(node, QUEUED)) : []),
      ...[...calls]
        .filter((node) => ts.isPrefixUnaryExpression(node) && node.getText() === '-32042')
        .map((node) => reportAt(node, URL_ERROR)),
    ];
    const isDone = endpoint.installed.has('enableAsks') && questions.every(({ isConverted }) => isConverted);
    if (blockers.length === 0 && questions.length > 0 && !isDone) {
      const draft = draftFor('mrtr', endpoint, 'Ask 2026 clients through input_required');
      blockers.push(...convert(model, draft, endpoint, questions, settings));
      if (blockers.length === 0) outcome.drafts.push(draft);
    }
    outcome.reports.push(...blockers);
  }
  return outcome;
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
function sitesOf(model: Model, { promise }: Question): ts.Node[] {
  if (!promise || ts.isCallExpression(promise)) return promise ? [promise] : [];
  const wrapped = ts.isCallExpression(promise.parent) ? promise.parent : promise;
  const { parent } = outermostAwait(wrapped);
  const sender = enclosingFunction(promise);
  return sender && (ts.isReturnStatement(parent) || parent === sender) ? model.flow.callersOf(sender) : [];
}

function convert(model: Model, draft: Draft, endpoint: Endpoint, questions: Question[], { store }: Settings): Report[] {
  for (const { promise, label, isConverted } of questions) {
    if (!isConverted) draft.wrap(promise!, `${draft.support(label, 'jsonrpc-asks', 'answerOrPause')}(`, ')');
    draft.ifSkipped.push(reportAt(label, SKIPPED));
  }
  const redeem = store === 'redis' ? [draft.support(endpoint.declaration, 'redis', 'redeemInRedis')] : [];
  if (!endpoint.installed.has('enableAsks')) addToEndpoint(draft, endpoint, 'jsonrpc-asks', 'enableAsks', ...redeem);
  if (!endpoint.installed.has('askWhenReady') && questions.some((each) => isAtStartUp(model, endpoint, each))) {
    addToEndpoint(draft, endpoint, 'jsonrpc-asks', 'askWhenReady');
    draft.notes.push('A 2026 client is asked for its roots in its first call, which waits for them.');
  }
  if (hasStream(model, endpoint)) shareRoute(model, draft, endpoint, 'GET');

  // A branch may be part of a longer function. What that does before it dispatches belongs to each request.
  const body = bodyOf(endpoint, MAY_ASK);
  const roots = new Set(
    body.map((part): FunctionNode | undefined => (isFunction(part) ? part : enclosingFunction(part))),
  );
  const inCalls = codeOf(model, body);
  const effects = effectsOf(model);
  const functions = [...roots].filter((root) => root !== undefined);
  const sites = questions.filter((each) => !isAtStartUp(model, endpoint, each)).flatMap((each) => sitesOf(model, each));
  const paths = new AskPaths(effects, effects.summaryOf(functions), sites);
  const proof = proveReplay(model, functions, paths, (node) => !inCalls.has(node) || preparesResponse(node));
  if ('stop' in proof) return [{ ...heldAt(model, sites[0]!, 'This call', proof.stop), severity: 'blocker' }];
  writeSteps(model, draft, proof.steps);
  draft.notes.push(describeSteps('A call that asks', proof.steps));
  return [];
}

/** Each round has a response of its own, which needs its headers. */
function preparesResponse(node: ts.Node): boolean {
  return /^(?:res|response|reply|c)(?:\.raw)?\.(?:writeHead|setHeader|flushHeaders|set|header|status|code|type|hijack|on|once)\(/.test(
    node.getText(),
  );
}
