// A 2026 client cannot be sent a question. The call returns it instead, and runs again from the top with the answer.
//
// An unanswered ask never returns. The round is dropped where it stands, so no `catch` or `finally` sees a pause.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import { type Journal, type Redeem, emptyJournal, openJournal, sealJournal } from './journal.js';
import { type Question, MAY_ASK, canonical } from './questions.js';
import { type Fields, type McpRequest, addLayer, processWide, rpcError } from '../requests/request.js';

const MAX_REPEATS = 3;

export type { Question };

export interface Round {
  journal: Journal;
  /** The questions that this round met and the journal could not answer. */
  questions: Record<string, Question>;
  usedAnswers: Set<string>;
  /** The effects that are under way. A pause waits for them. */
  running: Set<Promise<unknown>>;
  isPaused: boolean;
  isFinished: boolean;
  pause(): void;
  cleanUps: (() => void)[];
  /** Pages that the user must visit before the call is tried afresh. */
  prerequisites?: Question[];
}

/** One line of execution in a round. Concurrent ones count their steps apart, as their order varies. */
export interface Branch {
  round: Round;
  path: string;
  counts: Map<string, number>;
}

export const branches = processWide('branches', () => new AsyncLocalStorage<Branch | undefined>());

export function enableReplay<T extends object>(server: T, redeem?: Redeem): T {
  addLayer(server, 'replay', async (request, next) =>
    MAY_ASK.includes(request.method) ? playRound(request, await openJournal(request, redeem), next) : next(),
  );
  return server;
}

async function playRound(request: McpRequest, journal: Journal, handler: () => Promise<Fields>): Promise<Fields> {
  const refused = journal.asked.some(
    (key) => key.startsWith('prerequisite') && (journal.answers[key] as Fields | undefined)?.['action'] !== 'accept',
  );
  if (refused) throw rpcError(-32603, 'The user did not open the page that this request needs');

  let pause = (): void => {};
  const paused = new Promise<undefined>((resolve) => (pause = (): void => resolve(undefined)));
  const round: Round = {
    journal,
    questions: {},
    usedAnswers: new Set(),
    running: new Set(),
    isPaused: false,
    isFinished: false,
    pause,
    cleanUps: [],
  };
  try {
    const result = await Promise.race([branches.run({ round, path: '', counts: new Map() }, handler), paused]);
    if (result && Object.keys(round.questions).length === 0) return result;
  } catch (error) {
    if (!round.prerequisites) throw error;
    const pages = Object.fromEntries(round.prerequisites.map((question, index) => [`prerequisite-${index}`, question]));
    if (journal.repeats >= MAX_REPEATS) throw rpcError(-32603, 'Gave up asking: the page has not had its effect');
    return inputRequired(request, { ...emptyJournal(), repeats: journal.repeats + 1 }, pages);
  } finally {
    round.isFinished = Object.keys(round.questions).length === 0;
  }

  // Concurrent branches get their turn, so that their questions go out together.
  do {
    await Promise.allSettled(round.running);
    await new Promise((resolve) => setImmediate(resolve));
  } while (round.running.size > 0);
  round.isPaused = true;
  round.cleanUps.forEach((cleanUp) => cleanUp());

  const isRepeat = journal.asked.some((key) => !round.usedAnswers.has(key) && !key.startsWith('prerequisite'));
  if (isRepeat && ++journal.repeats > MAX_REPEATS) {
    throw rpcError(-32603, 'Gave up asking: the question changes each time, or its answer is missing');
  }
  return inputRequired(request, journal, round.questions);
}

function inputRequired(request: McpRequest, journal: Journal, questions: Record<string, Question>): Fields {
  const requestState = sealJournal({ ...journal, asked: Object.keys(questions) }, request);
  return { resultType: 'input_required', inputRequests: questions, requestState };
}

/** A key that is the same in each round: the nth use of this name in this branch. */
export function nextKey({ path, counts }: Branch, name: string): string {
  const count = counts.get(name) ?? 0;
  counts.set(name, count + 1);
  return `${path}${name}#${count}`;
}

/** The answer if it has come. Otherwise the question goes out when this round ends. */
export function answerTo(question: Question): Fields | undefined {
  const branch = branches.getStore();
  if (!branch || branch.round.isFinished)
    throw new Error(`A 2026-07-28 client can be sent ${question.method} only in reply to a call`);
  // An answer counts only for the very question that was shown. Roots are asked for once in a call.
  const identity = question.method === 'roots/list' ? '' : nextKey(branch, canonical(question));
  const key = `${question.method.split('/')[0]}-${createHash('sha256').update(identity).digest('hex').slice(0, 24)}`;
  const { journal, usedAnswers, questions, isPaused } = branch.round;
  if (key in journal.answers) {
    usedAnswers.add(key);
    return structuredClone(journal.answers[key]) as Fields;
  }
  if (!isPaused) questions[key] = JSON.parse(JSON.stringify(question)) as Question;
  return undefined;
}

/** Ends the round here. The promise never settles. */
export function pauseRound(): Promise<never> {
  branches.getStore()?.round.pause();
  return new Promise(() => {});
}
