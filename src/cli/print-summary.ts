import { relative } from 'node:path';
import type { Plan } from '../plan/types.js';
import type { Invocation } from '../report/invocation.js';
import { commandsAfterWrite } from '../report/next-steps.js';
import { formatSummary } from '../report/summary.js';
import { count, printable, shellWords } from '../report/text.js';
import { openBlockers } from '../report/verdict.js';
import { lastUndoFile } from '../workspace/undo.js';
import { programWords } from './plan-flags.js';
import { colorsFor } from './terminal.js';

export function printSummary(plan: Plan, nextSteps: string[][] = []): void {
  const options = { colors: colorsFor(process.stderr), cwd: process.cwd() };
  process.stderr.write(`\n${formatSummary(plan, options, nextSteps)}`);
}

/** Ends a run with its summary and what to do next. */
export async function printOutcome(
  plan: Plan,
  invocation: Invocation,
  { written }: { written: boolean },
): Promise<void> {
  printSummary(plan, await nextSteps(plan, invocation, written));
}

export async function nextSteps(plan: Plan, invocation: Invocation, written: boolean): Promise<string[][]> {
  const steps = plan.files.length === 0 ? [] : written ? await afterWrite(plan) : [howToApply(invocation)];
  const [blocker] = openBlockers(plan);
  if (!blocker) return steps;
  const reasons = new Set(plan.omitted.map(({ reason }) => reason));
  // Such blockers stand for the changes that were left out. Accepting them would open a half-migrated server.
  const advice =
    reasons.has('not-selected') && !reasons.has('blocked')
      ? commandLines('The blockers mark what was left out. Once this is committed, the rest is:', [
          shellWords(invocation.command),
        ])
      : commandLines(
          'Fix each blocker, or accept it with `// mcp-stateless-ignore <rule>: <reason>`, and run again. See:',
          [shellWords([...programWords(), 'explain', blocker.rule])],
        );
  return [...steps, advice];
}

function howToApply(invocation: Invocation): string[] {
  const start = programWords().length;
  const trial = shellWords([...invocation.command.toSpliced(start, 0, 'try'), ...invocation.selection]);
  return commandLines("No file was changed. To run the project's own checks on this in a copy, and then to apply it:", [
    trial,
    writeCommand(invocation),
  ]);
}

async function afterWrite(plan: Plan): Promise<string[][]> {
  const commands = await commandsAfterWrite(plan, programWords(), process.cwd());
  const undo = shellWords([...programWords(), 'recover', '--undo', relative('.', plan.root) || '.']);
  const kept = lastUndoFile(plan.root);
  return [
    commandLines(`Wrote ${count(plan.files.length, 'file')}.${commands.length > 0 ? ' Next:' : ''}`, commands),
    ...(kept
      ? [commandLines(`The project is not in git, so ${kept} keeps the old files. To put them back:`, [undo])]
      : []),
  ];
}

export function writeCommand({ command, selection }: Invocation): string {
  return shellWords([...command, ...selection, '--write']);
}

export function printCommands(heading: string, commands: readonly string[]): void {
  process.stderr.write(`\n${commandLines(heading, commands).join('\n')}\n`);
}

function commandLines(heading: string, commands: readonly string[]): string[] {
  return [heading, ...commands.map((line) => `  ${colorsFor(process.stderr).cyan(printable(line))}`)];
}
