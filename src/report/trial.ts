import type { Colors } from 'picocolors/types.js';
import { newFailure } from '../plan/rules.js';
import type { Finding, Plan } from '../plan/types.js';
import type { NewFailure, StepResult, Trial } from '../try/types.js';
import { hunksOf, lineInOldText } from './lines.js';
import { count, printable, printableLines } from './text.js';

const FAILURES_PER_STEP = 20;

/** The steps in a line each, then what newly fails, and the conclusion last. */
export function formatTrial(trial: Trial, colors: Colors): string {
  const width = Math.max(...trial.steps.map(({ command }) => command.length));
  const overview = trial.steps.map((step) => `  ${printable(step.command).padEnd(width)}  ${stateOf(step, colors)}`);
  const blocks = [
    overview,
    ...trial.steps.map((step) => details(step, colors)),
    [...(trial.keptIn ? [`The copy is kept in ${printable(trial.keptIn)}.`] : []), conclusion(trial, colors)],
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

/** The plan with each new failure as a blocker, for the formats that show findings. */
export function withNewFailures(plan: Plan, { steps }: Trial): Plan {
  const findings = steps.flatMap(({ command, newFailures }) =>
    newFailures.map((failure): Finding => {
      const { file = 'package.json' } = failure;
      const { before = '', after = before } = plan.files.find(({ path }) => path === file) ?? {};
      const line = Math.max(1, lineInOldText(failure.line ?? 1, hunksOf(before, after)));
      const wording = newFailure.reasons.failed(command, failure.text, causeOf(failure));
      return { rule: newFailure.id, severity: newFailure.severity, file, line, endLine: line, ...wording };
    }),
  );
  return { ...plan, findings: [...findings, ...plan.findings] };
}

function stateOf({ before, after, newFailures }: StepResult, colors: Colors): string {
  if (newFailures.length > 0) return colors.red(count(newFailures.length, 'new failure'));
  if (after === 'passed') return colors.green('passes');
  if (before === 'passed') return colors.dim('not run');
  return colors.yellow(
    after === 'failed' ? 'failed before too, with nothing new' : 'failed before, so it was not compared',
  );
}

function details({ kind, command, before, newFailures, output = '' }: StepResult, colors: Colors): string[] {
  const shown = newFailures.slice(0, FAILURES_PER_STEP).flatMap((failure) => {
    const { file, line, text } = failure;
    const place = file === undefined || text.includes(file) ? '' : `${file}${line ? `:${line}` : ''}  `;
    return [
      `  ${printable(place + text)}`,
      ...(causeOf(failure) ? [colors.cyan(`    ${printable(causeOf(failure))}`)] : []),
    ];
  });
  if (newFailures.length > FAILURES_PER_STEP) shown.push(`  and ${newFailures.length - FAILURES_PER_STEP} more`);
  const needsOutput = newFailures.some(({ file }) => file === undefined) || (kind === 'server' && before === 'failed');
  if (needsOutput && output)
    shown.push('  Its output ends:', ...printableLines(output).map((line) => colors.dim(`    ${line}`)));
  return shown.length > 0 ? [colors.bold(printable(command)), ...shown] : [];
}

function causeOf({ changes, touched }: NewFailure): string {
  if (changes.length === 0) return '';
  const lead = { line: 'This line is from', file: 'This file is edited by', none: 'The likely cause is' }[
    touched ?? 'none'
  ];
  return `${lead} ${changes.join(', ')}.`;
}

function conclusion({ steps }: Trial, colors: Colors): string {
  const total = steps.reduce((sum, { newFailures }) => sum + newFailures.length, 0);
  if (total > 0) return colors.red(`${count(total, 'new failure')} after the migration. No file was changed.`);
  if (steps.every(({ kind }) => kind === 'install'))
    return colors.yellow('The project has no checks to run. To compare the server, give its start command after --.');
  return colors.green('Nothing newly fails after the migration. No file was changed.');
}
