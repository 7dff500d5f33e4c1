import { confirm, isCancel } from '@clack/prompts';
import type { Plan } from '../plan/types.js';
import { onlyNames } from '../report/selection.js';
import { count } from '../report/text.js';
import { InputError } from '../workspace/input-error.js';
import { makePlan } from './make-plan.js';
import type { MigrateFlags } from './migrate.js';
import { invocationFor } from './plan-flags.js';
import { nextSteps, printCommands, printOutcome, printSummary, writeCommand } from './print-summary.js';
import { review } from './review.js';
import { Interrupted, writePlan } from './write-plan.js';

/** Lets the user choose changes, plans again with that choice, and writes after one last confirmation. */
export async function migrateInteractively(paths: string[], flags: MigrateFlags): Promise<void> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new InputError('--interactive needs a terminal. Without one, choose changes with --only and --skip.');
  }
  // A terminal may report a width of 0, and the prompts would then wrap after each character.
  for (const stream of [process.stdout, process.stderr]) stream.columns ||= 80;
  const whole = await makePlan(paths, flags);
  if (whole.changes.length === 0) return printOutcome(whole, invocationFor(paths, flags), { written: false });

  const { accepted, quit } = await review(whole);
  if (accepted.size === 0) return printCommands('No change was accepted, and no file was changed.', []);
  const chosen = accepted.size === whole.changes.length ? flags : narrowed(flags, whole, accepted);
  const invocation = invocationFor(paths, chosen);
  let written = false;
  try {
    if (quit) return;
    const plan = chosen === flags ? whole : await makePlan(paths, chosen);
    printSummary(plan);
    if (!(await confirmWrite(plan))) return;
    await writePlan(plan, flags.allowDirty);
    written = true;
    for (const lines of await nextSteps(plan, invocation, written)) printCommands(lines.join('\n'), []);
  } finally {
    // Also when the write is refused, so that the review is not lost.
    const heading = written ? 'To repeat this selection:' : 'Nothing was written. To apply this selection later:';
    printCommands(heading, [writeCommand(invocation)]);
  }
}

function narrowed(flags: MigrateFlags, { changes, omitted }: Plan, accepted: ReadonlySet<string>): MigrateFlags {
  return { ...flags, only: onlyNames([...changes, ...omitted], accepted), skip: undefined, add: undefined };
}

async function confirmWrite({ changes, files }: Plan): Promise<boolean> {
  const message = `Write ${count(changes.length, 'change')} to ${count(files.length, 'file')}?`;
  const answer = await confirm({ message, initialValue: false, output: process.stderr });
  if (isCancel(answer)) throw new Interrupted('SIGINT');
  return answer;
}
