// What may still happen after some point in a handler. The analysis runs backwards, from the asks to the top.
import type { Place } from '../../analysis/effects/places.js';
import type { ts } from '../../analysis/syntax/typescript.js';

export interface Write {
  node: ts.Node;
  place: Place;
  /** The property that is set, when it is only one. */
  key: string | undefined;
  removes: boolean;
}

export interface Ahead {
  /** The asks that may follow. Code with any ahead of it may run again. */
  asks: readonly ts.Node[];
  /** Those of them that may follow with no commit, release or close on the way. */
  unreleased: readonly ts.Node[];
  /** Whether an effect lies between here and one of the asks, so that a read here would come out differently. */
  hasEffect: boolean;
  /** The lasting state that those effects change. */
  writes: readonly Write[];
}

export const NOTHING_AHEAD: Ahead = { asks: [], unreleased: [], hasEffect: false, writes: [] };

export function either(...all: Ahead[]): Ahead {
  const some = [...new Set(all)].filter(({ asks }) => asks.length > 0);
  if (some.length < 2) return some[0] ?? NOTHING_AHEAD;
  return {
    asks: [...new Set(some.flatMap(({ asks }) => asks))],
    unreleased: [...new Set(some.flatMap(({ unreleased }) => unreleased))],
    hasEffect: some.some(({ hasEffect }) => hasEffect),
    writes: [...new Set(some.flatMap(({ writes }) => writes))],
  };
}

export function withAsks(ahead: Ahead, asks: readonly ts.Node[]): Ahead {
  return either(ahead, { ...NOTHING_AHEAD, asks, unreleased: asks });
}

export function withWrites(ahead: Ahead, writes: readonly Write[], isEffect: boolean): Ahead {
  if (writes.length === 0 && !isEffect) return ahead;
  return { ...ahead, hasEffect: ahead.hasEffect || isEffect, writes: [...new Set([...ahead.writes, ...writes])] };
}
