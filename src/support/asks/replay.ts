// Lets a handler return its question and run again with the answer, so that any replica can take the next round.
// An ask that cannot be replayed is held in this process instead.
import { type Fields, addLayer } from '../requests/request.js';
import { Unanswered } from './hold.js';
import { holdAsks } from './hold-asks.js';
import { type Redeem, fits } from './journal.js';
import { type Question, modernQuestion } from './questions.js';
import { branches, keyOf, putQuestion, replayRounds, takeAnswer } from './rounds.js';
import { callOn, helperAsks } from './sdk-hook.js';

/** Any handler of this server that asks through `elicit`, `sample` or `listRoots` runs again after each answer. */
export function enableReplay<T extends object>(server: T, redeem?: Redeem): T {
  return enable(server, redeem, true);
}

/** As `enableReplay`, but only for the handlers that call `allowReplay` or `elicitOrPause`. The others are held. */
export function replayWhereAllowed<T extends object>(server: T, redeem?: Redeem): T {
  return enable(server, redeem, false);
}

/** Says that all this call does before its last ask is safe to run again. */
export function allowReplay(): void {
  const round = branches.getStore()?.round;
  if (round) round.mayReplay = true;
}

/**
 * For a handler whose `catch` or `finally` must run even if the client never answers. Without a shared secret its retry
 * can come only to this process, so it loses nothing by waiting here. With Redis, the process that asked times it out.
 */
export function holdUnlessReplicated(): void {
  const round = branches.getStore()?.round;
  if (round && process.env['MCP_STATE_SECRET']) round.timeOuts ??= [];
  else if (round) round.prefersHold = true;
}

function enable<T extends object>(server: T, redeem: Redeem | undefined, everyCall: boolean): T {
  holdAsks(server);
  addLayer(server, 'replay', (request, next) => {
    const call = callOn(request.connection);
    if (call?.request === request) call.replay = replay;
    return next();
  });
  replayRounds(server, redeem, everyCall);
  return server;
}

function replay(asked: Question, timeout: number | undefined): Promise<Fields> | undefined {
  const [branch, helper] = [branches.getStore(), helperAsks.getStore()];
  if (!branch) return undefined;
  const { round } = branch;
  const question = modernQuestion(asked);
  const key = keyOf(branch, question);
  if (key in round.journal.answers) {
    const answer = takeAnswer(branch, key);
    return answer ? Promise.resolve(answer) : Promise.reject(timedOut());
  }
  if (round.isFinished) return undefined;
  const canCarry = (): boolean =>
    !round.prefersHold && round.uncarried.size === 0 && fits(round.journal, round.request);
  const isPausing = round.isPaused || Object.keys(round.questions).length > 0;
  if (!isPausing && !(helper && (round.mayReplay || helper.returnPause) && canCarry())) {
    // A held answer is in no journal, so the rest of the call is held too.
    round.isFinished = true;
    return undefined;
  }
  putQuestion(branch, key, question, timeout);
  (helper?.returnPause ?? round.pause)();
  return new Promise((_resolve, reject) => round.timeOuts?.push(() => reject(timedOut())));
}

function timedOut(): Unanswered {
  return new Unanswered('timeout', 'Request timed out');
}
