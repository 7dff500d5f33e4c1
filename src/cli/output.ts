import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Option, type Command } from 'commander';
import type { Plan } from '../plan/types.js';
import { formatDiff, paintPatch } from '../report/diff.js';
import { formatJson } from '../report/json.js';
import { formatSummary } from '../report/summary.js';
import { InputError } from '../workspace/input-error.js';
import { colorsFor } from './terminal.js';

const FORMATS = {
  diff: formatDiff,
  json: formatJson,
};

export interface OutputFlags {
  format?: keyof typeof FORMATS;
  output?: string;
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Reporting:')
    .addOption(new Option('-f, --format <format>', 'the kind of report').choices(Object.keys(FORMATS)))
    .option('-o, --output <file>', 'save the report to a file instead of printing it');
}

export async function emitReport(plan: Plan, { format = 'diff', output }: OutputFlags): Promise<void> {
  const report = FORMATS[format](plan);
  if (output !== undefined) return saveReport(output, report);
  const painted = format === 'diff' && process.stdout.isTTY ? paintPatch(report, colorsFor(process.stdout)) : report;
  // Waiting keeps the summary from cutting into the report when both go to one pipe.
  await new Promise((resolve) => process.stdout.write(painted, resolve));
}

function saveReport(file: string, report: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, report);
  } catch (cause) {
    throw new InputError(`Could not save the report to ${file}: ${(cause as Error).message}`, { cause });
  }
}

export function printSummary(plan: Plan): void {
  process.stderr.write(`\n${formatSummary(plan, { colors: colorsFor(process.stderr), cwd: process.cwd() })}`);
}
