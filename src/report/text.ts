// Control characters and bidirectional overrides: a terminal would act on them instead of showing them.
const ACTIVE_CHARACTERS = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** One line of someone else's text, made safe to show. */
export function printable(text: string): string {
  return text.replace(ACTIVE_CHARACTERS, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Like `printable`, for a text whose line breaks are meant. */
export function printableLines(text: string): string[] {
  return text.split(/\r?\n/).map(printable);
}

/** `1 file`, `2 files`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Words as a POSIX shell reads them. */
export function shellWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-][\w@%+=:,./#-]*$/.test(word) ? word : quote(word))).join(' ');
}

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Groups in the order of their first members. */
export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return groups;
}

/** Renders a message in which `backticks` mark code. */
export function withCodeSpans(text: string, prose: (text: string) => string, code: (text: string) => string): string {
  return printableLines(text)
    .join(' ')
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 0 ? prose(part) : code(part)))
    .join('');
}

/** A finding's link, if a reader may safely follow it. */
export function webLink(link: string | undefined): string | undefined {
  return link !== undefined && /^https:\/\/[^\s<>"]+$/.test(link) ? link : undefined;
}
