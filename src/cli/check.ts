import type { Command } from 'commander';
import { openBlockers } from '../report/verdict.js';
import { makePlan } from './make-plan.js';
import { addOutputFlags, asksForReport, emitReport, type OutputFlags } from './output.js';
import { addPlanFlags, invocationFor, type PlanFlags } from './plan-flags.js';
import { printOutcome } from './print-summary.js';

const EXIT_WORK_REMAINS = 1;

export function registerCheck(program: Command): void {
  const command = program.command('check').description('exit 1 while changes or blockers remain, for CI');
  addOutputFlags(addPlanFlags(command)).action(check);
}

async function check(paths: string[], flags: PlanFlags & OutputFlags): Promise<void> {
  const plan = await makePlan(paths, flags);
  const invocation = invocationFor(paths, flags);
  if (plan.changes.length > 0 || openBlockers(plan).length > 0) process.exitCode = EXIT_WORK_REMAINS;
  if (asksForReport(flags)) await emitReport(plan, invocation, flags);
  await printOutcome(plan, invocation, { written: false });
}
