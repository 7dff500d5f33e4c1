import { constants } from 'node:os';
import { apply } from '../plan/apply.js';
import type { Plan } from '../plan/types.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** The user, or the system, stopped the run before it changed anything. */
export class Interrupted extends Error {
  readonly exitCode: number;

  constructor(signal: (typeof SIGNALS)[number]) {
    super('Interrupted. No file was changed.');
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Applies a plan. A signal on the way undoes the write instead of ending the process. */
export async function writePlan(plan: Plan, allowDirty: boolean | undefined): Promise<void> {
  const controller = new AbortController();
  const abort = (signal: (typeof SIGNALS)[number]): void => controller.abort(new Interrupted(signal));
  for (const signal of SIGNALS) process.on(signal, abort);
  try {
    await apply(plan, { allowDirty, signal: controller.signal });
  } finally {
    for (const signal of SIGNALS) process.off(signal, abort);
  }
}
