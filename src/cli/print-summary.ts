import type { Plan } from '../plan/types.js';
import type { Invocation } from '../report/invocation.js';
import { commandsAfterWrite } from '../report/next-steps.js';
import { formatSummary } from '../report/summary.js';
import { count, printable, shellWords } from '../report/text.js';
import { openBlockers } from '../report/verdict.js';
import { programWords } from './plan-flags.js';
import { colorsFor } from './terminal.js';

export function printSummary(plan: Plan): void {
  process.stderr.write(`\n${formatSummary(plan, { colors: colorsFor(process.stderr), cwd: process.cwd() })}`);
}

/** Ends a run with what to do next. */
export async function printNextSteps(
  plan: Plan,
  invocation: Invocation,
  { written }: { written: boolean },
): Promise<void> {
  const [blocker] = openBlockers(plan);
  const reasons = new Set(plan.omitted.map(({ reason }) => reason));
  // Such blockers stand for the changes that were left out. Accepting them would open a half-migrated server.
  const awaitsTheRest = reasons.has('not-selected') && !reasons.has('blocked');
  if (blocker && !awaitsTheRest) {
    printCommands(
      'Fix each blocker, or accept it with `// mcp-stateless-ignore <rule>: <reason>`, and run again. See:',
      [shellWords([...programWords(), 'explain', blocker.rule])],
    );
  }
  if (plan.files.length > 0) await printHowToApply(plan, invocation, written);
  if (blocker && awaitsTheRest) {
    printCommands('The blockers mark what was left out. Once this is committed, the rest is:', [
      shellWords(invocation.command),
    ]);
  }
}

async function printHowToApply(plan: Plan, invocation: Invocation, written: boolean): Promise<void> {
  const commands = await commandsAfterWrite(plan, programWords(), process.cwd());
  if (written)
    return printCommands(`Wrote ${count(plan.files.length, 'file')}.${commands.length > 0 ? ' Next:' : ''}`, commands);
  printCommands('No file was changed. To apply this:', [writeCommand(invocation), ...commands]);
  if (plan.serves.length > 0)
    printCommands('To compare before and after, first run `verify --record FILE`, and then `--compare FILE`.', []);
}

export function writeCommand({ command, selection }: Invocation): string {
  return shellWords([...command, ...selection, '--write']);
}

export function printCommands(heading: string, commands: readonly string[]): void {
  const colors = colorsFor(process.stderr);
  process.stderr.write(`\n${[heading, ...commands.map((line) => `  ${colors.cyan(printable(line))}`)].join('\n')}\n`);
}
