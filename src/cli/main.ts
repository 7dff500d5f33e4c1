import { Command, CommanderError } from 'commander';
import { printableLines } from '../report/text.js';
import { InputError } from '../workspace/input-error.js';
import { ownPackage } from '../workspace/own-package.js';
import { registerCheck } from './check.js';
import { registerExplain } from './explain.js';
import { registerList } from './list.js';
import { registerMigrate } from './migrate.js';
import { registerRecover } from './recover.js';
import { colorsFor } from './terminal.js';
import { registerTry } from './try.js';
import { addVerifyCommand } from './verify.js';
import { Interrupted } from './write-plan.js';

const EXIT_FAILED = 2;

const { version, description } = ownPackage;
const program = new Command('mcp-stateless')
  .description(`${description}.\nIt prints a diff and changes nothing, unless you pass --write or --interactive.`)
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .hook('preSubcommand', refuseEarlyOptions);

registerMigrate(program);
registerTry(program);
registerCheck(program);
registerList(program);
registerExplain(program);
registerRecover(program);
addVerifyCommand(program);

// A reader such as `head` may leave before the report ends.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    process.exitCode = EXIT_FAILED;
    if (stream === process.stdout) complain(`Could not print the report: ${error.message}`);
  });
}

try {
  await program.parseAsync();
} catch (error) {
  // Setting the code, instead of exiting, lets a large report drain into a slow pipe.
  process.exitCode = exitCodeAfterReporting(error);
}

/** Options before a command's name belong to the program, and the command would never see them. */
function refuseEarlyOptions(parent: Command, command: Command): void {
  if (Object.keys(parent.opts()).length > 0) throw new InputError(`Put the options after \`${command.name()}\`.`);
}

function exitCodeAfterReporting(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_FAILED;
  if (error instanceof Interrupted) {
    process.stderr.write(`${error.message}\n`);
    return error.exitCode;
  }
  const isExpected = error instanceof InputError || (error instanceof Error && 'syscall' in error);
  complain(isExpected ? error.message : `This is a fault in mcp-stateless.\n${(error as Error).stack ?? error}`);
  return EXIT_FAILED;
}

function complain(message: string): void {
  process.stderr.write(`${colorsFor(process.stderr).red('error:')} ${printableLines(message).join('\n')}\n`);
}
