import { Option, type Command } from 'commander';
import { makePlan } from './make-plan.js';
import { addOutputFlags, asksForReport, emitReport, type OutputFlags } from './output.js';
import { addPlanFlags, invocationFor, type PlanFlags } from './plan-flags.js';
import { printOutcome } from './print-summary.js';
import { writePlan } from './write-plan.js';

export interface MigrateFlags extends PlanFlags, OutputFlags {
  write?: boolean;
  interactive?: boolean;
  allowDirty?: boolean;
}

/** The program's own action: a dry run, unless it is told to write. */
export function registerMigrate(program: Command): void {
  program
    .optionsGroup('Applying changes:')
    .option('-w, --write', 'apply the diff, to all files or none')
    .addOption(new Option('-i, --interactive', 'review the changes one by one').conflicts(['format', 'output']))
    .option('--allow-dirty', 'overwrite files that have uncommitted work');
  addOutputFlags(addPlanFlags(program)).action(migrate);
}

async function migrate(paths: string[], flags: MigrateFlags): Promise<void> {
  if (flags.interactive) return (await import('./interactive.js')).migrateInteractively(paths, flags);
  const plan = await makePlan(paths, flags);
  const invocation = invocationFor(paths, flags);
  if (!flags.write || asksForReport(flags)) await emitReport(plan, invocation, flags);
  if (flags.write) await writePlan(plan, flags.allowDirty);
  await printOutcome(plan, invocation, { written: flags.write === true });
}
