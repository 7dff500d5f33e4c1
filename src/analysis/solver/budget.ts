// How much work a plan may spend on analysis. It counts steps and not time, so every machine gives the same result.

const STEPS = 6_000_000;
/** Enough for a question that stays near the place that asks. */
const STEPS_WHEN_SPENT = 2000;

/** Shared by all the trees of a plan. */
export class Budget {
  /** The file in which it first ran out. Later questions fail for want of budget, through no fault of their own. */
  costlyFile: string | undefined;
  used = 0;
  private hadTrial = false;
  private readonly steps: number;

  constructor(steps = STEPS) {
    this.steps = steps;
  }

  /** The steps that one question may take. Once it is spent, each tree still gets enough to place a bridge. */
  allowance(usedByTree = Infinity): number {
    const left = this.costlyFile === undefined ? this.steps - this.used : this.steps / 2 - usedByTree;
    return Math.max(left, Math.min(this.steps, STEPS_WHEN_SPENT));
  }

  /** A look at a part of the program. It has a third of the budget, since a plan traces the whole at least three times. */
  async trial<T>(look: () => Promise<T>): Promise<T> {
    const { used } = this;
    this.used = (this.steps * 2) / 3;
    const result = await look();
    this.used = used;
    this.hadTrial = true;
    return result;
  }

  /** Whether the program has proved large enough to leave out the work that cannot change a verdict. */
  get isLarge(): boolean {
    return this.hadTrial || this.used > this.steps / 12;
  }

  get isSpent(): boolean {
    return this.costlyFile !== undefined || this.used > this.steps;
  }
}
