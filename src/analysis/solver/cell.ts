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
  readonly items: T[] = [];
  isQueued = false;
  private readonly agenda: Agenda;
  private start: (() => void) | undefined;
  private known: Set<T> | undefined;
  private readers: Reader<never>[] | undefined;
  private waiting: Map<T, (() => void)[]> | undefined;
  private itemsSent = 0;
  private own: Set<Unknown> | undefined;
  /** The first unknowns in source order. */
  private first: readonly Unknown[] = NONE;
  private hasMore = false;
  private unsent: Unknown[] | undefined;
  private followers: Cell<unknown>[] | undefined;
  private unknownReaders: Reader<Unknown>[] | undefined;

  constructor(agenda: Agenda, at: ts.Node, fill: (out: Cell<T>) => void) {
    this.agenda = agenda;
    this.at = at;
    this.start = () => fill(this);
    agenda.queue(this);
  }

  get unknowns(): readonly Unknown[] {
    const listed = this.own ? [...new Set([...this.own, ...this.first])] : this.first;
    return this.hasMore && listed.length <= MAX_UNKNOWNS ? [...listed, unknownAt(this.at, 'more')] : listed;
  }

  has(item: T): boolean {
    return this.known ? this.known.has(item) : this.items.includes(item);
  }

  add(item: T): void {
    this.agenda.work++;
    if (this.has(item)) return;
    if (this.items.push(item) > SHORT_LIST) (this.known ??= new Set(this.items)).add(item);
    this.agenda.queue(this);
  }

  addUnknown(node: ts.Node, reason: UnknownReason): void {
    const unknown = unknownAt(node, reason);
    if (this.own?.has(unknown)) return;
    (this.own ??= new Set()).add(unknown);
    if (!this.takeOver(unknown)) this.send(unknown);
  }

  /** Calls `read` with each item, now and later. Unknowns are ignored. */
  each(read: Reader<T>): void {
    (this.readers ??= []).push(read);
    const count = this.itemsSent;
    this.agenda.work += count;
    for (let index = 0; index < count; index++) read(this.items[index]!);
  }

  eachUnknown(read: Reader<Unknown>): void {
    (this.unknownReaders ??= []).push(read);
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
    if (source !== this) this.from(source, (item) => this.add(item));
  }

  /** Takes over the unknowns of another cell. */
  follow(source: Cell<unknown>): void {
    (source.followers ??= []).push(this);
    for (const unknown of source.first) this.takeOver(unknown);
    if (source.hasMore) this.overflow();
  }

  /** Tells its readers what is new. */
  flush(): void {
    const { start, agenda } = this;
    this.start = undefined;
    start?.();
    while (this.itemsSent < this.items.length) {
      const item = this.items[this.itemsSent++]!;
      const readers = (this.readers ?? NONE) as Reader<T>[];
      agenda.work += readers.length;
      for (let index = 0, count = readers.length; index < count; index++) readers[index]!(item);
      this.waiting?.get(item)?.forEach((then) => then());
    }
    for (const unknown of this.unsent?.splice(0) ?? NONE) {
      this.unknownReaders?.forEach((read) => read(unknown));
      if (unknown.reason === 'more') this.followers?.forEach((follower) => follower.overflow());
      else if (this.first.includes(unknown)) this.followers?.forEach((follower) => follower.takeOver(unknown));
    }
  }

  /** Stops with what it has. */
  abandon(at: ts.Node): void {
    this.addUnknown(at, 'budget');
    this.start = this.readers = this.waiting = this.followers = this.unknownReaders = this.unsent = undefined;
    this.itemsSent = this.items.length;
  }

  private takeOver(unknown: Unknown): boolean {
    this.agenda.work++;
    if (this.first.includes(unknown)) return true;
    const isFull = this.first.length === MAX_UNKNOWNS;
    if (isFull) this.overflow();
    if (isFull && compareUnknowns(unknown, this.first.at(-1)!) > 0) return false;
    this.first =
      this.first === NONE ? [unknown] : [...this.first, unknown].sort(compareUnknowns).slice(0, MAX_UNKNOWNS);
    this.send(unknown);
    return true;
  }

  private overflow(): void {
    if (this.hasMore) return;
    this.hasMore = true;
    this.send(unknownAt(this.at, 'more'));
  }

  private send(unknown: Unknown): void {
    (this.unsent ??= []).push(unknown);
    this.agenda.queue(this);
  }
}
