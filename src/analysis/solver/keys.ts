// The keys under which one value holds another.

/** A property's name, an index, `[name]` for what `set('name', …)` stores, or one of those below. Undefined is any. */
export type Key = string | undefined;

/** An item at any position. */
export const ITEM = '[]';
/** As `ITEM`, but only one that the project has put there. */
export const ENTRY = '[*]';
export const KEYS = '@keys';
/** What `for…of` and a spread take out: the pairs of a `Map`, and the items of anything else. */
export const ITERATED = '@iterated';

export function isItem(key: Key): boolean {
  return key === undefined || /^(?:\d+$|\[)/.test(key);
}

/** Whether what is stored under one key may be read under another. */
export function overlaps(a: Key, b: Key): boolean {
  if (a === b) return true;
  if (a?.startsWith('@') || b?.startsWith('@')) return false;
  if (a === undefined || b === undefined) return true;
  return isItem(a) && isItem(b) && [a, b].some((key) => key === ITEM || key === ENTRY);
}
