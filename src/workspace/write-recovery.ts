import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from './input-error.js';
import { JOURNAL_FILE, findJournalRoot, readJournal, type JournalEntry } from './journal.js';
import { lastUndoFile } from './undo.js';
import { swapTo, type Side } from './write-swap.js';
import { holds, writeTarget } from './write-target.js';

type FileState = 'written' | 'not written' | 'edited since';

/** Stops a run on a tree that a killed `--write` left behind, and says how to go on. */
export function refuseInterruptedWrite(path: string): void {
  const root = findJournalRoot(path);
  if (root === undefined) return;
  const { files } = readJournal(root);
  const states = files.map((entry) => `  ${stateOf(root, entry).padEnd(12)}  ${entry.path}`);
  throw new InputError(
    [
      `An earlier --write in ${root} was interrupted, or is still running. No file is half written.`,
      ...(states.length > 0 ? states : ['  It had not changed any file yet.']),
      'In that folder, run one of:',
      '  mcp-stateless recover --finish   to write the rest',
      '  mcp-stateless recover --undo     to put everything back',
    ].join('\n'),
  );
}

/** Finishes or undoes an interrupted write, or undoes the last one that was kept. Returns its files, if there is one. */
export async function recoverWrite(path: string, side: Side): Promise<string[] | undefined> {
  const interrupted = findJournalRoot(path);
  const root = interrupted ?? resolve(path);
  const name = interrupted ? JOURNAL_FILE : side === 'before' && lastUndoFile(root);
  if (!name) return undefined;
  const journal = readJournal(root, name);
  const edited = journal.files.filter((entry) => stateOf(root, entry) === 'edited since').map((entry) => entry.path);
  if (edited.length > 0) {
    throw new InputError(
      `Edited since the write${interrupted ? ' was interrupted' : ''}: ${edited.join(', ')}. No file was changed.\n` +
        `Take those edits back, or delete ${name} to keep the tree as it is now.`,
    );
  }
  await swapTo(side, root, journal);
  rmSync(join(root, name));
  return journal.files.map((entry) => entry.path);
}

function stateOf(root: string, { path, before, after }: JournalEntry): FileState {
  const target = writeTarget(root, path);
  if (holds(target, after)) return 'written';
  return holds(target, before) ? 'not written' : 'edited since';
}
