// A row says what one library function does. The table and users' comments write it in the same words.

/** The receiver, an argument by position, the arguments after the first, every argument, or all of these. */
export type Operand = 'this' | number | 'rest' | 'arguments' | 'all';

/** What a call does beyond the program's own objects, from least to most. `fresh` gives another value each time. */
export const OUTSIDE = ['none', 'logs', 'fresh', 'reads', 'writes'] as const;
export type Outside = (typeof OUTSIDE)[number];

const RETURNS = [
  'primitive',
  /** New arrays and plain objects that share nothing with the operands. */
  'data',
  /** A new object, which may hold the operands. */
  'new',
  'same',
  'item',
  /** A new collection with the operands' items. */
  'copy',
  /** What the callback returns, and a list of that. */
  'result',
  'results',
  /** What the callback passes to its first parameter. */
  'resolved',
  'any',
] as const;
const GIVES = ['data', 'item', 'same', 'total', 'any'] as const;
const CHANGES = ['changes', 'appends', 'removes', 'merges'] as const;
const DEPENDS_ON = ['sql', 'http', 'clock'] as const;

export interface Row {
  outside: Outside;
  changes: Operand[];
  how: (typeof CHANGES)[number];
  /** What it stores, in the object that it changes or else somewhere of its own. */
  keeps: Operand[];
  callbacks?: 'now' | 'later';
  /** What a callback gets: the library's own data, an item of the receiver, the receiver, or a running total. */
  gives: (typeof GIVES)[number];
  returns: (typeof RETURNS)[number];
  /** The operands that the result comes from. */
  from: Operand[];
  /** It builds a thenable, and acts only when that is awaited. */
  isLazy: boolean;
  /** It adds to a metric or reports an event, so unlike a line in a log it must not be repeated. */
  isCounted?: boolean;
  /** The call's own statement, HTTP method or lack of arguments decides `outside`. */
  dependsOn?: (typeof DEPENDS_ON)[number];
}

const PURE: Row = {
  outside: 'none',
  changes: [],
  how: 'changes',
  keeps: [],
  gives: 'any',
  returns: 'any',
  from: ['all'],
  isLazy: false,
};

/** What must be assumed of a call that has no row. */
export const WORST: Row = { ...PURE, outside: 'writes', changes: ['all'], keeps: ['all'], callbacks: 'now' };

const WORD = /([\w-]+)(?:\(([^)]*)\))?|\S/g;

/** Reads words such as `reads returns(data)`. Undefined if any is not a word of rows. */
export function parseRow(text: string): Row | undefined {
  const row = { ...PURE };
  const words = [...text.matchAll(WORD)];
  const isValid = words.every(([, word = '', list]) => applyWord(row, word, list?.split(/\s*,\s*/) ?? []));
  return isValid && words.length > 0 ? row : undefined;
}

function applyWord(row: Row, word: string, details: string[]): boolean {
  const set = (fields: Partial<Row>): boolean => Boolean(Object.assign(row, fields));
  const [first] = details;
  const operands = operandsIn(word === 'returns' ? details.slice(1) : details);
  if (first === undefined) {
    if (isOneOf(OUTSIDE, word)) return set({ outside: word });
    if (isOneOf(DEPENDS_ON, word)) return set({ dependsOn: word, outside: word === 'clock' ? 'fresh' : 'writes' });
    if (word === 'counts') return set({ outside: 'logs', isCounted: true });
    return word === 'pure' || (word === 'lazy' && set({ isLazy: true }));
  }
  if (word === 'calls') return (first === 'now' || first === 'later') && set({ callbacks: first });
  if (word === 'gives') return isOneOf(GIVES, first) && set({ gives: first });
  if (!operands) return false;
  if (word === 'returns') return isOneOf(RETURNS, first) && set({ returns: first, from: operands });
  if (word === 'keeps') return set({ keeps: operands });
  return isOneOf(CHANGES, word) && set({ changes: operands, how: word });
}

function operandsIn(words: string[]): Operand[] | undefined {
  const isValid = words.every((word) => /^(?:\d+|this|rest|arguments|all)$/.test(word));
  return isValid ? words.map((word) => (/^\d/.test(word) ? Number(word) : (word as Operand))) : undefined;
}

function isOneOf<T extends string>(words: readonly T[], word: string): word is T {
  return (words as readonly string[]).includes(word);
}

export function joinOutside(effects: Iterable<Outside>): Outside {
  let worst = 0;
  for (const effect of effects) worst = Math.max(worst, OUTSIDE.indexOf(effect));
  return OUTSIDE[worst]!;
}

/** The row of a call that may be either of two functions. */
export function joinRows(a: Row, b: Row): Row {
  if (a === b) return a;
  const union = (part: 'changes' | 'keeps' | 'from'): Operand[] => [...new Set([...a[part], ...b[part]])];
  const shares = ({ returns }: Row): boolean => returns !== 'primitive' && returns !== 'data';
  const result = !shares(a) && b.returns !== 'primitive' ? b : !shares(b) ? a : undefined;
  return {
    outside: joinOutside([a.outside, b.outside]),
    changes: union('changes'),
    how: a.changes.length === 0 ? b.how : b.changes.length === 0 || a.how === b.how ? a.how : 'changes',
    keeps: union('keeps'),
    callbacks: a.callbacks === 'now' ? 'now' : (b.callbacks ?? a.callbacks),
    gives: !a.callbacks ? b.gives : !b.callbacks || a.gives === b.gives ? a.gives : 'any',
    returns: a.returns === b.returns ? a.returns : (result?.returns ?? 'any'),
    from: union('from'),
    isLazy: a.isLazy || b.isLazy,
    ...((a.isCounted || b.isCounted) && { isCounted: true }),
  };
}

/**
 * Rows for some modules. Each is its words and then the paths that it is for, such as `Pool().query`, apart by spaces.
 * A `*` stands for any text, `{a,b}` for either, and `.` alone for the module's own function. The first match wins.
 */
export interface Library {
  modules: string;
  /** The paths at which there is only plain data, whose methods are the built-in ones. */
  data?: string;
  rows: [words: string, paths: string][];
}
