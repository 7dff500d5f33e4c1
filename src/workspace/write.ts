import { existsSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findUp } from './discover.js';
import type { FileChange } from './file-change.js';
import { InputError } from './input-error.js';
import { JOURNAL_FILE, closeJournal, openJournal, type Journal, type JournalEntry } from './journal.js';
import { uncommittedFiles } from './uncommitted.js';
import { keepJournal } from './undo.js';
import { refuseInterruptedWrite } from './write-recovery.js';
import { naming, swapTo } from './write-swap.js';
import { holds, writeTarget } from './write-target.js';

export interface WriteOptions {
  /** Overwrite files even if git shows uncommitted work in them. */
  allowDirty?: boolean;
  /** Aborting puts back what was already written. */
  signal?: AbortSignal;
}

/** Writes all the files or none. */
export async function writeFiles(root: string, files: readonly FileChange[], options: WriteOptions): Promise<void> {
  refuseInterruptedWrite(root);
  if (files.length === 0) return;
  const journal = { files: files.map((file) => checkedEntry(root, file)), folders: missingFolders(root, files) };
  if (!options.allowDirty) refuseUncommitted(root, files);

  await naming(join(root, JOURNAL_FILE), openJournal(root, journal)).catch(failUnchanged);
  try {
    await swapTo('after', root, journal, options.signal);
  } catch (error) {
    await rollBack(root, journal, error as Error);
    failUnchanged(error);
  }
  if (findUp(root, '.git')) closeJournal(root);
  else keepJournal(root);
}

function failUnchanged(error: unknown): never {
  throw error instanceof InputError ? new InputError(`${error.message} No file was changed.`, { cause: error }) : error;
}

function checkedEntry(root: string, { path, before, after }: FileChange): JournalEntry {
  const target = writeTarget(root, path);
  if (!holds(target, before)) {
    const cause = before === undefined ? 'exists already' : 'changed since it was read';
    throw new InputError(`${path} ${cause}. No file was changed. Run again for a new plan.`);
  }
  if (before === undefined) return { path, before, after };
  const { mode, uid, gid } = statSync(target);
  return { path, before, after, access: { mode: mode & 0o7777, uid, gid } };
}

function missingFolders(root: string, files: readonly FileChange[]): string[] {
  const folders = new Set<string>();
  for (const { path } of files) {
    for (let folder = posix.dirname(path); !existsSync(join(root, folder)); folder = posix.dirname(folder)) {
      folders.add(folder);
    }
  }
  return [...folders].toSorted((a, b) => b.length - a.length);
}

function refuseUncommitted(root: string, files: readonly FileChange[]): void {
  const existing = files.filter(({ before }) => before !== undefined);
  const paths = new Map(existing.map(({ path }) => [writeTarget(root, path), path]));
  const dirty = uncommittedFiles([...paths.keys()]).map((target) => `  ${paths.get(target)}`);
  if (dirty.length === 0) return;
  const advice = 'No file was changed. Commit or stash that work, or pass --allow-dirty.';
  throw new InputError(['These files have uncommitted work:', ...dirty, advice].join('\n'));
}

async function rollBack(root: string, journal: Journal, failure: Error): Promise<void> {
  try {
    await swapTo('before', root, journal);
    closeJournal(root);
  } catch (cause) {
    const advice = `Once that is mended, run \`mcp-stateless recover --undo\` or \`--finish\` in ${root}.`;
    throw new InputError(`${failure.message}\nUndoing the write failed too. ${(cause as Error).message}\n${advice}`, {
      cause,
    });
  }
}
