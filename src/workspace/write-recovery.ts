import { InputError } from './input-error.js';
import { JOURNAL_FILE, closeJournal, findJournalRoot, readJournal, type JournalEntry } from './journal.js';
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

/** Finishes or undoes an interrupted write. Returns its files, or nothing if no write was interrupted. */
export async function recoverWrite(path: string, side: Side): Promise<string[] | undefined> {
  const root = findJournalRoot(path);
  if (root === undefined) return undefined;
  const journal = readJournal(root);
  const edited = journal.files.filter((entry) => stateOf(root, entry) === 'edited since').map((entry) => entry.path);
  if (edited.length > 0) {
    throw new InputError(
      `Edited since the write was interrupted: ${edited.join(', ')}. No file was changed.\n` +
        `Take those edits back, or delete ${JOURNAL_FILE} to keep the tree as it is now.`,
    );
  }
  await swapTo(side, root, journal);
  closeJournal(root);
  return journal.files.map((entry) => entry.path);
}

function stateOf(root: string, { path, before, after }: JournalEntry): FileState {
  const target = writeTarget(root, path);
  if (holds(target, after)) return 'written';
  return holds(target, before) ? 'not written' : 'edited since';
}
