// Lets a handler wait at its ask, as it does for a 2025 client. The call is parked in this process and answers
// `input_required`; the retry brings the answer, and waits for the next ask or for the result. Nothing runs twice.
import { Cancellation, type Signal } from '../requests/cancellation.js';
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';
import { type Outcome, isHeldRetry, keepOutcome, park, takePlace, unpark } from './parked.js';
import { type Question, missingCapability, modernQuestion } from './questions.js';

/** For an ask that sets no timeout of its own. */
const LIFETIME_MS = 30 * 60_000;

export interface Notification {
  method: string;
  params?: Fields | undefined;
}

/** One request of a call: the first, or a retry. */
export interface OpenRound {
  /** Aborts if the client cancels this request. */
  signal?: Signal | undefined;
  notify(notification: Notification): unknown;
}

/** Why an ask has no answer. */
export class Unanswered extends Error {
  readonly reason: 'undeclared' | 'timeout' | 'withdrawn' | 'ended' | 'full';

  constructor(reason: Unanswered['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Serves a call's first request with `run`, and each retry from where the call waits. */
export async function holdCall<Round extends OpenRound>(
  request: McpRequest,
  round: Round,
  run: (call: HeldCall<Round>) => Promise<Fields>,
): Promise<Fields> {
  const found = isHeldRetry(request) ? unpark<HeldCall<Round>>(request) : undefined;
  const outcome = await (!found
    ? new HeldCall<Round>().start(request, round, run)
    : 'call' in found
      ? found.call.resume(request, round)
      : found);
  if ('error' in outcome) throw outcome.error;
  return outcome.result;
}

export class HeldCall<Round extends OpenRound = OpenRound> {
  private readonly asks = new Map<string, { question: Question; settle(outcome: Outcome): void }>();
  private count = 0;
  private shown: string[] = [];
  private roots: Promise<Fields> | undefined;
  private request!: McpRequest;
  private open: { round: Round; close(outcome: Outcome): void } | undefined;
  private parkedAs: string | undefined;
  private outcome: Outcome | undefined;
  private leavePlace: (() => void) | undefined;
  private markEnded!: () => void;

  /** Aborts if the client cancels the round that is open. */
  readonly signal = new Cancellation();
  /** Settles once the handler has returned and no ask is left. */
  readonly ended = new Promise<void>((resolve) => (this.markEnded = resolve));
  hasEnded = false;

  /** Undefined while the call is parked. */
  get round(): Round | undefined {
    return this.open?.round;
  }

  /** Whether the client was given an ask under this key, which still waits. */
  isShowing(key: string): boolean {
    return this.shown.includes(key) && this.asks.has(key);
  }

  /** Resolves with the client's answer, unchecked, or rejects with `Unanswered`. Roots are asked for once. */
  async ask(question: Question, options: { timeout?: number; signal?: AbortSignal | undefined } = {}): Promise<Fields> {
    if (missingCapability(this.request, question)) throw new Unanswered('undeclared', 'Method not found');
    if (this.hasEnded || this.signal.aborted) throw new Unanswered('ended', 'The call has ended');
    if (options.signal?.aborted) throw new Unanswered('withdrawn', String(options.signal.reason));
    this.leavePlace ??= takePlace(this.request.user);
    if (!this.leavePlace) throw new Unanswered('full', 'Too many of your calls are waiting for an answer');
    const send = (): Promise<Fields> => this.send(modernQuestion(question), options.timeout, options.signal);
    if (question.method !== 'roots/list') return send();
    this.roots = this.roots?.catch(send) ?? send();
    return structuredClone(await this.roots);
  }

  /** Sends on the round that is open, with that round's progress token. While the call is parked, nobody listens. */
  async notify(notification: Notification): Promise<void> {
    if (notification.method !== 'notifications/progress') return void (await this.round?.notify(notification));
    const progressToken = (this.request.received['_meta'] as Fields | undefined)?.['progressToken'];
    if (progressToken === undefined) return;
    await this.round?.notify({ ...notification, params: { ...notification.params, progressToken } });
  }

  /** For when the client is gone. */
  cancel(reason: unknown): void {
    this.signal.abort(reason);
    for (const { settle } of this.asks.values()) settle({ error: new Unanswered('ended', 'Connection closed') });
  }

  start(request: McpRequest, round: Round, run: (call: this) => Promise<Fields>): Promise<Outcome> {
    const reply = this.openRound(request, round);
    const finish = (outcome: Outcome): void => {
      this.outcome = outcome;
      if (this.count === 0) this.advance();
      else this.advanceSoon();
    };
    new Promise<Fields>((resolve) => resolve(run(this))).then(
      (result) => finish({ result }),
      (error: unknown) => finish({ error }),
    );
    return reply;
  }

  resume(request: McpRequest, round: Round): Promise<Outcome> {
    this.parkedAs = undefined;
    const reply = this.openRound(request, round);
    for (const key of this.shown) {
      const result = request.inputResponses?.[key] as Fields | undefined;
      if (result) this.asks.get(key)?.settle({ result });
    }
    this.advanceSoon();
    return reply;
  }

  private openRound(request: McpRequest, round: Round): Promise<Outcome> {
    this.request = request;
    const cancel = (): void => this.cancel(round.signal?.reason);
    if (round.signal?.aborted) cancel();
    round.signal?.addEventListener('abort', cancel);
    return new Promise((resolve) => {
      const close = (outcome: Outcome): void => {
        round.signal?.removeEventListener('abort', cancel);
        this.open = undefined;
        resolve(outcome);
      };
      this.open = { round, close };
    });
  }

  private send(question: Question, timeout = LIFETIME_MS, signal?: AbortSignal): Promise<Fields> {
    const key = `${question.method.split('/')[0]}-${++this.count}`;
    return new Promise((resolve, reject) => {
      const withdraw = (): void => settle({ error: new Unanswered('withdrawn', String(signal?.reason)) });
      const timer = setTimeout(() => settle({ error: new Unanswered('timeout', 'Request timed out') }), timeout);
      const settle = (outcome: Outcome): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', withdraw);
        this.asks.delete(key);
        if ('error' in outcome) reject(outcome.error);
        else resolve(outcome.result);
        this.advanceSoon();
      };
      timer.unref?.();
      signal?.addEventListener('abort', withdraw);
      this.asks.set(key, { question, settle });
      this.advanceSoon();
    });
  }

  /** Code that runs side by side gets its turn first, so that its questions go out together. */
  private advanceSoon(): void {
    setImmediate(() => this.advance());
  }

  /** An ask that the handler did not wait for is still shown, and the result follows its answer. */
  private advance(): void {
    if (this.asks.size > 0) return this.open?.close(this.inputRequired());
    if (!this.outcome || this.hasEnded) return;
    this.hasEnded = true;
    this.leavePlace?.();
    this.markEnded();
    if (this.parkedAs) keepOutcome(this.parkedAs, this.request.user, this.outcome);
    this.open?.close(this.outcome);
  }

  private inputRequired(): Outcome {
    try {
      const { id, requestState } = park(this, this.request);
      this.parkedAs = id;
      this.shown = [...this.asks.keys()];
      const inputRequests = Object.fromEntries([...this.asks].map(([key, { question }]) => [key, question]));
      return { result: { resultType: 'input_required', inputRequests, requestState } };
    } catch (error) {
      this.cancel(error);
      return { error: rpcError(-32603, error instanceof Error ? error.message : String(error)) };
    }
  }
}
