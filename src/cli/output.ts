import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname } from 'node:path';
import { Option, type Command } from 'commander';
import type { Plan } from '../plan/types.js';
import type { Invocation } from '../report/invocation.js';
import type { Trial } from '../try/types.js';
import { InputError } from '../workspace/input-error.js';
import { colorsFor } from './terminal.js';

type Formatter = (plan: Plan, invocation: Invocation, trial?: Trial) => string;

// Each is loaded on use, so that a plain run does not pay for the HTML renderer.
const FORMATS = {
  diff: async (): Promise<Formatter> => (await import('../report/diff.js')).formatDiff,
  json: async (): Promise<Formatter> => {
    const { jsonReport } = await import('../report/json.js');
    return (plan, _invocation, trial) => jsonReport(plan, trial);
  },
  html: async (): Promise<Formatter> => (await import('../report/html.js')).formatHtml,
  sarif: async (): Promise<Formatter> => (await import('../report/sarif.js')).formatSarif,
  markdown: async (): Promise<Formatter> => (await import('../report/markdown.js')).formatMarkdown,
};
type Format = keyof typeof FORMATS;

const EXTENSIONS: Record<string, Format> = { '.json': 'json', '.html': 'html', '.sarif': 'sarif', '.md': 'markdown' };
/** A slip such as `-o src/server.ts`, where a path to migrate was meant, must not cost the user a file. */
const PROJECT_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$|^(?:package(?:-lock)?|[jt]sconfig.*)\.json$|^readme\.md$/i;

export interface OutputFlags {
  format?: Format;
  output?: string;
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Reporting:')
    .addOption(new Option('-f, --format <format>', 'the kind of report').choices(Object.keys(FORMATS)))
    .option('-o, --output <file>', 'save the report to a file; its extension sets the default format');
}

export function asksForReport({ format, output }: OutputFlags): boolean {
  return format !== undefined || output !== undefined;
}

export async function emitReport(plan: Plan, invocation: Invocation, flags: OutputFlags, trial?: Trial): Promise<void> {
  const format = flags.format ?? EXTENSIONS[extname(flags.output ?? '')] ?? 'diff';
  let report = (await FORMATS[format]())(plan, invocation, trial);
  if (flags.output !== undefined) return saveReport(flags.output, report);
  if (format === 'diff' && process.stdout.isTTY) {
    report = (await import('../report/paint-patch.js')).paintPatch(report, colorsFor(process.stdout));
  }
  // Waiting keeps the summary from cutting into the report when both go to one pipe.
  await new Promise((resolve) => process.stdout.write(report, resolve));
}

function saveReport(file: string, report: string): void {
  if (PROJECT_FILE.test(basename(file)))
    throw new InputError(`${file} is no name for a report: it is code or settings`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, report);
  } catch (cause) {
    throw new InputError(`Could not save the report to ${file}: ${(cause as Error).message}`, { cause });
  }
  process.stderr.write(`Saved the report to ${file}.\n`);
}
