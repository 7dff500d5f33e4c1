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
  if (blocker) {
    printCommands(
      'Fix each blocker, or accept it with `// mcp-stateless-ignore <rule>: <reason>`, and run again. See:',
      [shellWords([...programWords(), 'explain', blocker.rule])],
    );
  }
  if (plan.files.length === 0) return;
  const commands = await commandsAfterWrite(plan, programWords(), process.cwd());
  if (written)
    printCommands(`Wrote ${count(plan.files.length, 'file')}.${commands.length > 0 ? ' Next:' : ''}`, commands);
  else printCommands('No file was changed. To apply this:', [writeCommand(invocation), ...commands]);
}

export function writeCommand({ command, selection }: Invocation): string {
  return shellWords([...command, ...selection, '--write']);
}

export function printCommands(heading: string, commands: readonly string[]): void {
  const colors = colorsFor(process.stderr);
  process.stderr.write(`\n${[heading, ...commands.map((line) => `  ${colors.cyan(printable(line))}`)].join('\n')}\n`);
}
