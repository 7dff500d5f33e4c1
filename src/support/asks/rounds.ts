// A call that is replayed returns its question, and runs again from the top with the answer. No process keeps it.
//
// An unanswered ask never returns. The round is dropped where it stands, so no `catch` or `finally` sees a pause.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash, randomUUID } from 'node:crypto';
import { type Fields, type McpRequest, addLayer, processWide, rpcError } from '../requests/request.js';
import { type Journal, type Redeem, LIFETIME_MS, emptyJournal, openJournal, sealJournal } from './journal.js';
import { type Question, MAY_ASK, canonical, missingCapability, missingCapabilityError } from './questions.js';

const MAX_REPEATS = 3;
/** The SDK's, for an ask that sets none. */
const TIMEOUT_MS = 60_000;

export interface Round {
  request: McpRequest;
  journal: Journal;
  /** False while nothing says that the code so far may run again. Its asks are then held. */
  mayReplay: boolean;
  /** The handler has work to do if nobody answers, and no other process could take its next round. */
  prefersHold?: boolean;
  /** Where it has such work and another process could: each fails an ask at which this round has paused. */
  timeOuts?: (() => void)[];
  /** The questions that this round met and the journal could not answer. */
  questions: Record<string, Question>;
  /** The keys of the answers and the steps that this round has come to. */
  used: Set<string>;
  /** The effects that are under way. A pause waits for them. */
  running: Set<Promise<unknown>>;
  /** By key, the steps whose outcome no later round could be given. */
  uncarried: Set<string>;
  isPaused: boolean;
  isFinished: boolean;
  failure?: Error;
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
  steps: number;
}

export const branches = processWide('branches', () => new AsyncLocalStorage<Branch | undefined>());

export function replayRounds(server: object, redeem?: Redeem, mayReplay = true): void {
  addLayer(server, 'replay', async (request, next) =>
    MAY_ASK.includes(request.method) ? playRound(request, redeem, mayReplay, next) : next(),
  );
}

async function playRound(
  request: McpRequest,
  redeem: Redeem | undefined,
  mayReplay: boolean,
  handler: () => Promise<Fields>,
): Promise<Fields> {
  const journal = await openJournal(request, redeem);
  if (journal.asked.some((key) => isPage(key) && (journal.answers[key] as Fields | undefined)?.['action'] !== 'accept'))
    throw rpcError(-32603, 'The user did not open the page that this request needs');

  let pause = (): void => {};
  const paused = new Promise<undefined>((resolve) => (pause = (): void => resolve(undefined)));
  const round: Round = {
    request,
    journal,
    mayReplay,
    questions: {},
    used: new Set(),
    running: new Set(),
    uncarried: new Set(),
    isPaused: false,
    isFinished: false,
    pause,
    cleanUps: [],
  };
  const root: Branch = { round, path: '', counts: new Map(), steps: 0 };
  try {
    const result = await Promise.race([branches.run(root, handler), paused]);
    if (round.failure) throw round.failure;
    if (result && Object.keys(round.questions).length === 0) {
      if (!result['isError'] && hasSkippedSteps(root)) throw diverge(round);
      return result;
    }
  } catch (error) {
    if (round.failure || !round.prerequisites) throw round.failure ?? error;
    return askForPages(round, round.prerequisites);
  } finally {
    round.isFinished = !round.failure && Object.keys(round.questions).length === 0;
  }

  // Concurrent branches get their turn, so that their questions go out together.
  do {
    await Promise.allSettled(round.running);
    await new Promise((resolve) => setImmediate(resolve));
  } while (round.running.size > 0);
  round.isPaused = true;
  round.cleanUps.forEach((cleanUp) => cleanUp());

  if (round.failure) throw round.failure;
  const [uncarried] = round.uncarried;
  if (uncarried) throw rpcError(-32603, `The value of the step ${uncarried} cannot be kept while the call waits`);
  if (hasUnusedAnswers(round) && ++journal.repeats > MAX_REPEATS)
    throw rpcError(-32603, 'Gave up asking: the question changes each time, or its answer is missing');
  const id = randomUUID();
  const result = inputRequired(request, journal, round.questions, id);
  if (redeem && round.timeOuts) timeOutLater(round, id, redeem);
  return result;
}

/** The timeout and the retry both try to use the state up, so the handler goes on in one process only. */
function timeOutLater(round: Round, id: string, redeem: Redeem): void {
  const waits = Object.keys(round.questions).map((key) => {
    const deadline = round.journal.pending?.[key]?.deadline;
    return deadline === undefined ? TIMEOUT_MS : deadline - Date.now();
  });
  const timeOut = async (): Promise<void> => {
    if (!(await redeem(id, LIFETIME_MS + TIMEOUT_MS))) return;
    round.isFinished = true;
    round.timeOuts!.forEach((fail) => fail());
  };
  const report = (error: unknown): void => console.error('Could not time out a question:', error);
  setTimeout(() => timeOut().catch(report), Math.max(...waits)).unref?.();
}

function isPage(key: string): boolean {
  return key.startsWith('prerequisite');
}

function askForPages({ request, journal }: Round, pages: Question[]): Fields {
  const missing = pages.map((page) => missingCapability(request, page)).find(Boolean);
  if (missing) throw missingCapabilityError(missing);
  if (journal.repeats >= MAX_REPEATS) throw rpcError(-32603, 'Gave up asking: the page has not had its effect');
  const questions = Object.fromEntries(pages.map((page, index) => [`prerequisite-${index}`, page]));
  return inputRequired(request, { ...emptyJournal(), repeats: journal.repeats + 1 }, questions);
}

function inputRequired(
  request: McpRequest,
  journal: Journal,
  questions: Record<string, Question>,
  id?: string,
): Fields {
  const requestState = sealJournal({ ...journal, asked: Object.keys(questions) }, request, id);
  return { resultType: 'input_required', inputRequests: questions, requestState };
}

/** Whether the round has yet to come to an answer that its request brought. */
export function hasUnusedAnswers({ journal, used }: Round): boolean {
  return journal.asked.some((key) => !used.has(key) && !isPage(key));
}

/** Whether an earlier round took a step in this branch that this one has not. */
export function hasSkippedSteps({ round, path }: Branch): boolean {
  const isOwn = (key: string): boolean => key.startsWith(path) && !key.includes('/', path.length);
  return Object.keys(round.journal.steps).some((key) => isOwn(key) && !round.used.has(key));
}

/** Fails the call, even if the handler catches the error: the user answered for what the last round did. */
export function diverge(round: Round): Error {
  round.failure ??= rpcError(-32603, 'This call took other steps than before its question. Start it again.');
  round.isPaused = true;
  round.pause();
  return round.failure;
}

/** A key that is the same in each round: the nth use of this name in this branch. */
export function nextKey({ path, counts }: Branch, name: string): string {
  const count = counts.get(name) ?? 0;
  counts.set(name, count + 1);
  return `${path}${name}#${count}`;
}

/** An answer counts only for the very question that was shown. Roots are asked for once in a call. */
export function keyOf(branch: Branch, question: Question): string {
  const identity = question.method === 'roots/list' ? '' : nextKey(branch, canonical(question));
  return `${question.method.split('/')[0]}-${createHash('sha256').update(identity).digest('hex').slice(0, 24)}`;
}

/** The answer if it has come. Otherwise the question goes out when this round ends. */
export function answerTo(question: Question): Fields | undefined {
  const branch = branches.getStore();
  if (!branch || branch.round.isFinished)
    throw new Error(`A 2026-07-28 client can be sent ${question.method} only in reply to a call`);
  const key = keyOf(branch, question);
  if (key in branch.round.journal.answers) return takeAnswer(branch, key) ?? undefined;
  putQuestion(branch, key, question);
  return undefined;
}

/** Null for an answer that came too late. */
export function takeAnswer({ round, steps }: Branch, key: string): Fields | null {
  const stepsThen = round.journal.pending?.[key]?.steps;
  if (round.failure || (stepsThen !== undefined && stepsThen !== steps)) throw diverge(round);
  round.used.add(key);
  return structuredClone(round.journal.answers[key]) as Fields | null;
}

export function putQuestion({ round, steps }: Branch, key: string, question: Question, timeout?: number): void {
  if (round.isPaused) return;
  round.questions[key] = JSON.parse(JSON.stringify(question)) as Question;
  (round.journal.pending ??= {})[key] ??= {
    ...(question.method !== 'roots/list' && { steps }),
    ...(timeout !== undefined && { deadline: Date.now() + timeout }),
  };
}

/** Ends the round here. The promise never settles. */
export function pauseRound(): Promise<never> {
  branches.getStore()?.round.pause();
  return new Promise(() => {});
}
