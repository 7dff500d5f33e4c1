import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Settings } from '../plan/types.js';
import { selectionFlags, shapingFlags, type Invocation } from '../report/invocation.js';
import { ownPackage } from '../workspace/own-package.js';

/** The flags that decide what is planned. */
export interface PlanFlags extends Partial<Settings> {
  only?: string[];
  skip?: string[];
  add?: string[];
  ignore?: string[];
  transform?: string[];
}

export function addPlanFlags(command: Command): Command {
  return command
    .argument('[paths...]', 'files and folders to migrate (default: the working directory)')
    .optionsGroup('Choosing changes:')
    .option('--only <names>', 'only these transforms, change ids or globs of ids, with what they need', addList)
    .option('--skip <names>', 'leave out these transforms, change ids or globs of ids', addList)
    .option('--add <names>', 'also run these opt-in transforms, such as idempotency', addList)
    .option('--ignore <globs>', "leave out these paths, relative to the project's root", addList)
    .option('--transform <file>', 'also run your own jscodeshift transform', addOne)
    .optionsGroup('Shaping the result:')
    .addOption(
      new Option('--legacy <mode>', 'serve 2025-11-25 clients (the default) or not').choices(['serve', 'reject']),
    )
    .addOption(new Option('--store <kind>', 'where state lives; memory is the default').choices(['memory', 'redis']))
    .option('--stateless', 'report a blocker wherever the result would need one process')
    .option('--handle-name <name>', 'the name of the handle argument')
    .option('--cache-ttl <ms>', 'how long clients may cache lists that are provably static', milliseconds);
}

/** The words that lead to the same plan again. */
export function invocationFor(paths: readonly string[], flags: PlanFlags): Invocation {
  const command = [
    ...programWords(),
    ...paths.map((path) => (path.startsWith('-') ? `./${path}` : path)),
    ...shapingFlags(flags),
    ...(flags.transform ?? []).flatMap((file) => ['--transform', file]),
  ];
  return { command, selection: selectionFlags(flags) };
}

/** Someone who came through npx may have no `mcp-stateless` on their path. */
export function programWords(): string[] {
  return process.env.npm_command === 'exec' ? ['npx', ownPackage.name] : ['mcp-stateless'];
}

export function addOne(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Splits at commas, except those inside a glob's braces or after a backslash. */
function addList(value: string, earlier: string[] = []): string[] {
  const items = value
    .split(/(?<!\\),(?![^{]*\})/)
    .map((item) => item.trim().replaceAll('\\,', ','))
    .filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError('It is empty.');
  return [...earlier, ...items];
}

function milliseconds(value: string): number {
  if (/^\d+$/.test(value) && Number.isSafeInteger(Number(value))) return Number(value);
  throw new InvalidArgumentError('Use a whole number of milliseconds, such as 60000.');
}
