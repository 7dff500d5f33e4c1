import { isObject } from '../../workspace/is-object.js';
import { matchesRecorded } from '../secrets.js';
import type { Transform } from '../types.js';

export interface Difference {
  /** Where it is, in words and then as a path. */
  place: string;
  /** Undefined where the value is absent. */
  before: unknown;
  after: unknown;
  /** SDK 2 may have caused it by itself, and no working call breaks. */
  harmless?: boolean;
  transform?: Transform;
}

export function diffValues(place: string, before: unknown, after: unknown): Difference[] {
  if (Array.isArray(before) && Array.isArray(after)) {
    const length = Math.max(before.length, after.length);
    return Array.from({ length }, (_, index) => diffValues(`${place}[${index}]`, before[index], after[index])).flat();
  }
  if (isObject(before) && isObject(after)) {
    return keysOf(before, after).flatMap((key) => diffValues(`${place}.${key}`, before[key], after[key]));
  }
  const isSame =
    typeof before === 'string' && typeof after === 'string' ? matchesRecorded(before, after) : before === after;
  return isSame ? [] : [{ place, before, after }];
}

export function keysOf(before: object, after: object): string[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])];
}
