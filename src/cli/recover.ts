import { Option, type Command } from 'commander';
import { count } from '../report/text.js';
import { InputError } from '../workspace/input-error.js';
import { recoverWrite, refuseInterruptedWrite } from '../workspace/write-recovery.js';

export function registerRecover(program: Command): void {
  program
    .command('recover')
    .description('finish or undo a --write that was killed, or undo one outside git')
    .argument('[path]', "the project's folder", '.')
    .addOption(new Option('--finish', 'write the files that are not written yet').conflicts('undo'))
    .option('--undo', 'put every file back as it was')
    .action(recover);
}

async function recover(path: string, { finish, undo }: { finish?: boolean; undo?: boolean }): Promise<void> {
  if (!finish && !undo) refuseInterruptedWrite(path);
  const files = await recoverWrite(path, finish ? 'after' : 'before');
  if (files === undefined) throw new InputError(`No write was interrupted in ${path}, so there is nothing to recover.`);
  const outcome = finish ? `Finished the write of ${count(files.length, 'file')}` : 'Every file is as it was before';
  process.stderr.write(`${files.length > 0 ? outcome : 'The write had not begun, so no file was changed'}.\n`);
}
