import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import type { Plan } from '../plan/types.js';
import { printable } from '../report/text.js';
import type { Trial } from '../try/types.js';
import { interruptible } from './interrupt.js';
import { makePlan } from './make-plan.js';
import { type OutputFlags, addOutputFlags, asksForReport, emitReport } from './output.js';
import { type PlanFlags, addPlanFlags, invocationFor } from './plan-flags.js';
import { printCommands, printSummary, writeCommand } from './print-summary.js';
import { type ServerFlags, addServerFlags, serverOptions } from './server-flags.js';
import { colorsFor } from './terminal.js';

const EXIT_NEW_FAILURE = 1;
const NOTICE = "This runs the project's own code in a temporary copy: its install scripts, build, checks and tests";
const EXAMPLES = `
Examples:
  mcp-stateless try
  mcp-stateless try -- node build/index.js
  mcp-stateless try --url http://localhost:3000/mcp -- npm start

Exit codes: 0 nothing newly fails, 1 something does, 2 the project does not install as it is or the input is bad.`;

interface TryFlags extends PlanFlags, OutputFlags, ServerFlags {
  url?: string;
  keep?: boolean;
}

export function registerTry(program: Command): void {
  const command = program
    .command('try')
    .description("run the project's own checks in a temporary copy, before and after the migration")
    .usage('[options] [paths...] [-- <start command...>]');
  addPlanFlags(command)
    .optionsGroup('Comparing the server:')
    .option('--url <url>', 'where the server listens once the start command has run, if it uses HTTP');
  addOutputFlags(addServerFlags(command))
    .option('--keep', 'keep the temporary copy')
    .addHelpText('after', EXAMPLES)
    .action(runTry);
}

async function runTry(words: string[], flags: TryFlags): Promise<void> {
  // Commander gives the paths and the words after `--` as one list.
  const command = process.argv.includes('--') ? process.argv.slice(process.argv.indexOf('--') + 1) : [];
  const paths = words.slice(0, words.length - command.length);
  const verify = serverOptions(flags);
  const plan = await makePlan(paths, flags);
  printSummary(plan);
  if (plan.files.length === 0) {
    process.stderr.write('There is no change to try.\n');
    return report(plan, { outcome: 'passed', steps: [] }, paths, flags);
  }

  process.stderr.write(`\n${NOTICE}${command.length > 0 ? ', and its server' : ''}.\n`);
  const { tryPlan } = await import('../try/trial.js');
  const onProgress = (step: string): void =>
    void process.stderr.write(colorsFor(process.stderr).dim(`  ${printable(step)}\n`));
  await interruptible(async (signal) => {
    const { url, keep } = flags;
    const trial = await tryPlan(plan, { cwd: realpathSync('.'), command, url, verify, keep, signal, onProgress });
    if (trial.outcome === 'failed') process.exitCode = EXIT_NEW_FAILURE;
    await report(plan, trial, paths, flags);
    if (trial.outcome === 'passed') printCommands('To apply it:', [writeCommand(invocationFor(paths, flags))]);
  });
}

/** With a report on stdout, what a person reads goes to stderr. */
async function report(plan: Plan, trial: Trial, paths: string[], flags: TryFlags): Promise<void> {
  const { formatTrial, withNewFailures } = await import('../report/trial.js');
  const stream = asksForReport(flags) ? process.stderr : process.stdout;
  if (asksForReport(flags)) await emitReport(withNewFailures(plan, trial), invocationFor(paths, flags), flags, trial);
  if (plan.files.length > 0) stream.write(`\n${formatTrial(trial, colorsFor(stream))}`);
}
