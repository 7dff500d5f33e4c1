import type { Command } from 'commander';
import { makePlan } from './make-plan.js';
import { addOutputFlags, emitReport, printSummary, type OutputFlags } from './output.js';
import { addPlanFlags, type PlanFlags } from './plan-flags.js';
import { writePlan } from './write-plan.js';

interface MigrateFlags extends PlanFlags, OutputFlags {
  write?: boolean;
  allowDirty?: boolean;
}

/** The program's own action: a dry run, unless it is told to write. */
export function registerMigrate(program: Command): void {
  program
    .optionsGroup('Applying changes:')
    .option('-w, --write', 'apply the diff, to all files or none')
    .option('--allow-dirty', 'overwrite files that have uncommitted work');
  addOutputFlags(addPlanFlags(program)).action(migrate);
}

async function migrate(paths: string[], flags: MigrateFlags): Promise<void> {
  const plan = await makePlan(paths, flags);
  if (!flags.write || flags.format || flags.output) await emitReport(plan, flags);
  if (flags.write) await writePlan(plan, flags.allowDirty);
  printSummary(plan);
}
