// Code before an ask runs again in each round. These keep its effects single and its values the same.
// For 2025 clients, and outside a request, they just run the code.
import type { Step } from './journal.js';
import { type Branch, branches, diverge, hasSkippedSteps, hasUnusedAnswers, nextKey, pauseRound } from './rounds.js';
import { revive, snapshot, snapshotResponse } from './snapshot.js';

/** Runs an effect in the first round that reaches it. Later rounds skip it, or meet the error that it threw. */
export function once<T>(name: string, effect: () => T): T extends PromiseLike<unknown> ? Promise<void> : void {
  return step(name, effect, false) as never;
}

/** As `once`, and later rounds get a copy of the value. It is kept, encrypted, in `requestState`. */
export function remember<T>(name: string, compute: () => T): T {
  return step(name, compute, true) as T;
}

/**
 * For a library's dates, which cannot be copied: the time that is given, or else that of the first round. A time that
 * may lack its date would get another in a later round, so that call is held.
 */
export function rememberNow<T = undefined>(
  name: string,
  given?: T,
): Exclude<T, undefined> | (undefined extends T ? number : never) {
  const isInParts = Array.isArray(given) || (given as object | undefined)?.constructor === Object;
  if (isInParts || (typeof given === 'string' && /^\d\d(?::|$)|^\d{4,6}[.,Z+]/.test(given)))
    branches.getStore()?.round.uncarried.add(name);
  return (given === undefined ? remember(name, Date.now) : given) as never;
}

/** `once` for one call of `target` or of its method, when the arguments must be worked out in each round. */
export function onceOn<T>(name: string, target: T): T {
  return stepOn(name, target, false);
}

/** `remember` in the same form. */
export function rememberOn<T>(name: string, target: T): T {
  return stepOn(name, target, true);
}

function stepOn<T>(name: string, target: T, keepsValue: boolean): T {
  if (target === undefined || target === null) return target;
  const call = (fn: unknown, self: unknown, args: unknown[]): unknown =>
    step(name, () => Reflect.apply(fn as () => unknown, self, args), keepsValue);
  return new Proxy(() => {}, {
    apply: (_stub, self, args) => call(target, self, args),
    get:
      (_stub, key) =>
      (...args: unknown[]): unknown =>
        call(Reflect.get(Object(target), key), target, args),
  }) as T;
}

function step(name: string, run: () => unknown, keepsValue: boolean): unknown {
  const branch = branches.getStore();
  if (!branch || branch.round.isFinished) return run();
  const { round } = branch;
  if (round.failure) throw round.failure;
  // A branch that was still under way at the pause must do nothing that the journal cannot record.
  if (round.isPaused) return pauseRound();
  const key = nextKey(branch, name);
  const earlier = round.journal.steps[key];
  const comesBeforeAnswer = branch.path === '' && round.journal.asked.length === 1 && hasUnusedAnswers(round);
  if (!earlier && (hasSkippedSteps(branch) || (comesBeforeAnswer && !branch.counts.has('branch'))))
    throw diverge(round);
  round.used.add(key);
  branch.steps++;
  if (earlier) return repeat(earlier);

  const record = (isAsync: boolean, threw: boolean, value: unknown): void => {
    try {
      round.journal.steps[key] = { isAsync, threw, value: threw || keepsValue ? snapshot(value) : undefined };
      round.uncarried.delete(key);
    } catch {
      round.uncarried.add(key);
    }
  };
  const follow = (pending: PromiseLike<unknown>): Promise<unknown> => {
    const recorded = (async (): Promise<unknown> => {
      try {
        const value = await pending;
        record(true, false, keepsValue && value instanceof Response ? await snapshotResponse(value) : value);
        return value;
      } catch (error) {
        record(true, true, error);
        throw error;
      }
    })().finally(() => round.running.delete(recorded));
    round.running.add(recorded);
    return recorded;
  };

  let result: unknown;
  try {
    result = branches.run(undefined, run);
  } catch (error) {
    record(false, true, error);
    throw error;
  }
  if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') {
    record(false, false, result);
    return result;
  }
  if (result instanceof Promise && result.then === Promise.prototype.then) return follow(result);
  round.uncarried.add(key);
  return whenAwaited(result as PromiseLike<unknown>, follow);
}

/** A query builder acts when it is awaited, so only the author's own `await` may start it. */
function whenAwaited(
  thenable: PromiseLike<unknown>,
  follow: (pending: PromiseLike<unknown>) => Promise<unknown>,
): object {
  return new Proxy(thenable, {
    get(_target, name): unknown {
      const member: unknown = Reflect.get(thenable, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): unknown => {
        const target = name === 'then' || name === 'catch' || name === 'finally' ? follow(thenable) : thenable;
        return Reflect.apply(Reflect.get(target, name) as () => unknown, target, args);
      };
    },
  });
}

function repeat({ isAsync, threw, value }: Step): unknown {
  const copy = revive(value);
  if (isAsync) return threw ? Promise.reject(copy) : Promise.resolve(copy);
  if (threw) throw copy;
  return copy;
}

/** Gives each call of `work` its own count of steps, for calls that run side by side. */
export function inBranch<A extends unknown[], R>(work: (...args: A) => R, name?: string): (...args: A) => R {
  return (...args) => {
    const parent = branches.getStore();
    const branch: Branch | undefined = parent && {
      round: parent.round,
      path: `${name ?? nextKey(parent, 'branch')}/`,
      counts: new Map(),
      steps: 0,
    };
    return branches.run(branch, () => work(...args));
  };
}

/** For a race or a group with an ask in it: a timeout or a failure must not carry on a round that has paused. */
export function unlessPaused<T>(promise: Promise<T>): Promise<T> {
  const round = branches.getStore()?.round;
  if (!round) return promise;
  return promise.finally(() => (Object.keys(round.questions).length > 0 ? pauseRound() : undefined));
}

/** A timer that each round starts anew, and that stops when its round pauses. */
export function untilPause<T extends ReturnType<typeof setTimeout>>(timer: T): T {
  branches.getStore()?.round.cleanUps.push(() => clearTimeout(timer));
  return timer;
}
