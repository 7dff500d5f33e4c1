import { existsSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { FileChange } from './file-change.js';
import { InputError } from './input-error.js';

export const JOURNAL_FILE = '.mcp-stateless-journal.json';
const VERSION = 1;

export interface JournalEntry extends FileChange {
  /** The mode and owner of a file that exists before the write. */
  access?: { mode: number; uid: number; gid: number };
}

/** All that is needed to finish or undo a write. It is on disk from before the first edit until after the last. */
export interface Journal {
  files: JournalEntry[];
  /** The folders that the write creates, deepest first. */
  folders: string[];
}

/** Fails if there is a journal already, so that two runs never write at once. */
export async function openJournal(root: string, journal: Journal): Promise<void> {
  try {
    const text = JSON.stringify({ version: VERSION, ...journal });
    await writeFile(join(root, JOURNAL_FILE), text, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST' && hasJournal(root)) closeJournal(root);
    throw error;
  }
}

export function closeJournal(root: string): void {
  rmSync(join(root, JOURNAL_FILE));
}

function hasJournal(root: string): boolean {
  return existsSync(join(root, JOURNAL_FILE));
}

/** The nearest folder at or above `path` that has a journal. */
export function findJournalRoot(path: string): string | undefined {
  const folder = resolve(path);
  if (hasJournal(folder)) return folder;
  return dirname(folder) === folder ? undefined : findJournalRoot(dirname(folder));
}

export function readJournal(root: string, name = JOURNAL_FILE): Journal {
  const file = join(root, name);
  const text = readFileSync(file, 'utf8');
  let saved: (Partial<Journal> & { version?: number }) | null;
  try {
    saved = JSON.parse(text);
  } catch {
    // The journal itself was cut short, so the write had not touched any file yet.
    return { files: [], folders: [] };
  }
  if (saved?.version !== VERSION || !Array.isArray(saved.files) || !Array.isArray(saved.folders)) {
    throw new InputError(`${file} is not a journal that this version of mcp-stateless can read.`);
  }
  return { files: saved.files, folders: saved.folders };
}
