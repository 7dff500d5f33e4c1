// The answer to one question while it is worked out. It only ever grows, so the order of the work does not matter.
import { type Unknown, type UnknownReason, compareUnknowns, unknownAt } from '../flow/answer.js';
import type { ts } from '../syntax/typescript.js';

/** How many unknowns a cell takes over from other cells. The reason `more` stands for the rest. */
const MAX_UNKNOWNS = 8;
const SHORT_LIST = 8;
const NONE: readonly never[] = [];

/** What a cell needs from the solver. */
export interface Agenda {
  work: number;
  queue(cell: Cell<unknown>): void;
}

type Reader<T> = (item: T) => void;

export class Cell<T> {
  /** The code that the question is about. */
  readonly at: ts.Node;
  items: readonly T[] = NONE;
  isQueued = false;
  /** The form in which `Flow` last handed it out. */
  view: unknown;
  private readonly agenda: Agenda;
  private fill: ((out: Cell<never>) => void) | undefined;
  private known: Set<T> | undefined;
  /** A cell among them takes each item as it is. */
  private readers: readonly (Reader<never> | Cell<unknown>)[] = NONE;
  private waiting: Map<T, (() => void)[]> | undefined;
  private itemsSent = 0;
  private own: readonly Unknown[] = NONE;
  private ownKnown: Set<Unknown> | undefined;
  /** The first unknowns in source order. */
  private first: readonly Unknown[] = NONE;
  private hasMore = false;
  private unsent: readonly Unknown[] = NONE;
  private followers: readonly Cell<unknown>[] = NONE;
  private unknownReaders: readonly Reader<Unknown>[] = NONE;

  constructor(agenda: Agenda, at: ts.Node, fill: (out: Cell<T>) => void) {
    this.agenda = agenda;
    this.at = at;
    this.fill = fill as typeof this.fill;
    agenda.queue(this);
  }

  get unknowns(): readonly Unknown[] {
    const listed = this.own.length > 0 ? [...new Set([...this.own, ...this.first])] : this.first;
    return this.hasMore && listed.length <= MAX_UNKNOWNS ? [...listed, unknownAt(this.at, 'more')] : listed;
  }

  has(item: T): boolean {
    return this.known ? this.known.has(item) : this.items.includes(item);
  }

  add(item: T): void {
    this.agenda.work++;
    if (this.has(item)) return;
    this.items = appended(this.items, item);
    if (this.items.length > SHORT_LIST) (this.known ??= new Set(this.items)).add(item);
    this.agenda.queue(this);
  }

  addUnknown(node: ts.Node, reason: UnknownReason): void {
    const unknown = unknownAt(node, reason);
    if (this.ownKnown ? this.ownKnown.has(unknown) : this.own.includes(unknown)) return;
    this.own = appended(this.own, unknown);
    if (this.own.length > SHORT_LIST) (this.ownKnown ??= new Set(this.own)).add(unknown);
    if (!this.takeOver(unknown)) this.send(unknown);
  }

  /** Calls `read` with each item, now and later. Unknowns are ignored. */
  each(read: Reader<T>): void {
    this.readers = appended(this.readers, read);
    const count = this.itemsSent;
    this.agenda.work += count;
    for (let index = 0; index < count; index++) read(this.items[index]!);
  }

  eachUnknown(read: Reader<Unknown>): void {
    this.unknownReaders = appended(this.unknownReaders, read);
    for (const unknown of this.unknowns) read(unknown);
  }

  /** Calls `then` once this cell has the item. */
  when(item: T, then: () => void): void {
    if (this.has(item)) return then();
    if (!(this.waiting ??= new Map()).get(item)?.push(then)) this.waiting.set(item, [then]);
  }

  /** Works from each item of another cell, and takes over its unknowns. */
  from<S>(source: Cell<S>, read: Reader<S>): void {
    this.follow(source);
    source.each(read);
  }

  include(source: Cell<T>): void {
    if (source === this) return;
    this.follow(source);
    source.readers = appended(source.readers, this as Cell<unknown>);
    const count = source.itemsSent;
    this.agenda.work += count;
    for (let index = 0; index < count; index++) this.add(source.items[index]!);
  }

  /** Takes over the unknowns of another cell. */
  follow(source: Cell<unknown>): void {
    source.followers = appended(source.followers, this as Cell<unknown>);
    for (const unknown of source.first) this.takeOver(unknown);
    if (source.hasMore) this.overflow();
  }

  /** Tells its readers what is new. */
  flush(): void {
    const { fill, agenda } = this;
    this.fill = undefined;
    fill?.(this as Cell<unknown> as Cell<never>);
    while (this.itemsSent < this.items.length) {
      const item = this.items[this.itemsSent++]!;
      const readers = this.readers as readonly (Reader<T> | Cell<T>)[];
      agenda.work += readers.length;
      for (let index = 0, count = readers.length; index < count; index++) {
        const reader = readers[index]!;
        if (typeof reader === 'function') reader(item);
        else reader.add(item);
      }
      this.waiting?.get(item)?.forEach((then) => then());
    }
    const { unsent } = this;
    this.unsent = NONE;
    for (const unknown of unsent) {
      this.unknownReaders.forEach((read) => read(unknown));
      if (unknown.reason === 'more') for (const follower of this.followers) follower.overflow();
      else if (this.first.includes(unknown)) for (const follower of this.followers) follower.takeOver(unknown);
    }
  }

  /** Stops with what it has. */
  abandon(budget: readonly [Unknown]): void {
    this.first = this.first === NONE ? budget : [budget[0], ...this.first.slice(0, MAX_UNKNOWNS - 1)];
    this.fill = this.waiting = undefined;
    this.readers = this.followers = this.unknownReaders = this.unsent = NONE;
    this.itemsSent = this.items.length;
  }

  private takeOver(unknown: Unknown): boolean {
    this.agenda.work++;
    const { first } = this;
    if (first.includes(unknown)) return true;
    if (first.length === MAX_UNKNOWNS) this.overflow();
    let index = first.length;
    while (index > 0 && compareUnknowns(unknown, first[index - 1]!) < 0) index--;
    if (index === MAX_UNKNOWNS) return false;
    this.first = (first.length === MAX_UNKNOWNS ? first.slice(0, -1) : first).toSpliced(index, 0, unknown);
    this.send(unknown);
    return true;
  }

  private overflow(): void {
    if (this.hasMore) return;
    this.hasMore = true;
    this.send(unknownAt(this.at, 'more'));
  }

  private send(unknown: Unknown): void {
    this.unsent = appended(this.unsent, unknown);
    this.agenda.queue(this);
  }
}

/** Most lists stay empty or have one item, and `push` would make room for seventeen. */
function appended<T>(list: readonly T[], item: T): readonly T[] {
  if (list.length === 0) return [item];
  (list as T[]).push(item);
  return list;
}
