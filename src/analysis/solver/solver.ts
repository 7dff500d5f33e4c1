// Works on the open questions until nothing new is learnt, or the budget is spent.
import { unknownAt } from '../flow/answer.js';
import { pathOf } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';
import type { Budget } from './budget.js';
import type { Agenda, Cell } from './cell.js';

export class Solver implements Agenda {
  work = 0;
  private readonly budget: Budget;
  private waiting: Cell<unknown>[] = [];
  private last: (() => void)[] = [];
  /** The cells that the current question has opened. */
  private opened: Cell<unknown>[] = [];

  constructor(budget: Budget) {
    this.budget = budget;
  }

  open<T extends Cell<unknown>>(cell: T): T {
    this.work++;
    this.opened.push(cell);
    return cell;
  }

  queue(cell: Cell<unknown>): void {
    if (cell.isQueued) return;
    cell.isQueued = true;
    this.waiting.push(cell);
  }

  /** For a step that asks whether a cell stayed empty. What it adds must not be able to fill such a cell. */
  atLast(step: () => void): void {
    this.last.push(step);
  }

  solve(): void {
    if (this.waiting.length === 0) return;
    const start = this.work;
    this.runUntil(start + this.budget.allowance(start));
    this.budget.used += this.work - start;
  }

  private runUntil(limit: number): void {
    while (this.waiting.length > 0) {
      const cells = this.waiting;
      this.waiting = [];
      for (const cell of cells) {
        cell.isQueued = false;
        if (this.work <= limit) cell.flush();
      }
      if (this.work > limit) return this.giveUp();
      if (this.waiting.length === 0) this.last.splice(0).forEach((step) => step());
    }
    this.opened = [];
  }

  private giveUp(): void {
    const costly = costliest(this.opened) ?? this.waiting[0]?.at;
    if (costly) {
      this.budget.costlyFile ??= pathOf(costly);
      const unknowns = [unknownAt(costly, 'budget')] as const;
      for (const cell of this.opened) cell.abandon(unknowns);
    }
    for (const cell of this.waiting) cell.isQueued = false;
    [this.waiting, this.last, this.opened] = [[], [], []];
  }
}

/** The largest cell of the file whose cells hold the most. */
function costliest(cells: Cell<unknown>[]): ts.Node | undefined {
  const sizes = new Map<string, number>();
  for (const { at, items } of cells) sizes.set(pathOf(at), (sizes.get(pathOf(at)) ?? 0) + items.length + 1);
  const [path] = [...sizes].toSorted(([, a], [, b]) => b - a)[0] ?? [];
  return cells.filter(({ at }) => pathOf(at) === path).toSorted((a, b) => b.items.length - a.items.length)[0]?.at;
}
