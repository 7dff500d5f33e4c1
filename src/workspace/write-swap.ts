import { existsSync, readdirSync } from 'node:fs';
import { mkdir, open, rename, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from './input-error.js';
import type { Journal, JournalEntry } from './journal.js';
import { holds, writeTarget } from './write-target.js';

export type Side = 'before' | 'after';

/**
 * Brings each file of a journal to one side. New texts are first written beside their files, so that a full disk
 * strikes before any file is touched. Each file is then replaced by a rename, so that none is ever half written.
 */
export async function swapTo(side: Side, root: string, journal: Journal, signal?: AbortSignal): Promise<void> {
  const files = journal.files.map((entry) => ({ entry, target: writeTarget(root, entry.path) }));
  for (const { target } of files) if (existsSync(draftOf(target))) await rm(draftOf(target));

  const other = side === 'after' ? 'before' : 'after';
  const pending = files.filter(({ entry, target }) => !holds(target, entry[side]));
  for (const { entry, target } of pending) {
    const text = entry[side];
    if (text !== undefined) await naming(entry.path, writeDraft(draftOf(target), text, entry.access));
    signal?.throwIfAborted();
  }
  for (const { entry, target } of pending) {
    // Going back, a file that someone else has edited meanwhile is theirs to keep.
    if (holds(target, entry[other])) {
      await naming(entry.path, entry[side] === undefined ? rm(target) : rename(draftOf(target), target));
    } else if (side === 'before') await rm(draftOf(target), { force: true });
    else throw new InputError(`${entry.path} changed since it was read.`);
    signal?.throwIfAborted();
  }
  if (side === 'before') await removeEmptyFolders(root, journal.folders);
}

function draftOf(target: string): string {
  return join(dirname(target), `.${basename(target)}.mcp-stateless-draft`);
}

async function writeDraft(draft: string, text: string, access: JournalEntry['access']): Promise<void> {
  await mkdir(dirname(draft), { recursive: true });
  const file = await open(draft, 'wx', access?.mode);
  try {
    await file.writeFile(text);
    if (access) {
      // Only root may give a file away. Anyone else's rewrite makes it theirs, as with git.
      if (process.getuid?.() === 0) await file.chown(access.uid, access.gid);
      await file.chmod(access.mode);
    }
    await file.sync();
  } finally {
    await file.close();
  }
}

async function removeEmptyFolders(root: string, folders: readonly string[]): Promise<void> {
  for (const folder of folders.map((path) => writeTarget(root, path))) {
    if (existsSync(folder) && readdirSync(folder).length === 0) await rmdir(folder);
  }
}

/** Puts the file's name on an error from the system, which names a draft or nothing at all. */
export async function naming(path: string, step: Promise<void>): Promise<void> {
  try {
    await step;
  } catch (cause) {
    throw new InputError(`Could not write ${path}: ${(cause as Error).message.split(',')[0]}.`, { cause });
  }
}
