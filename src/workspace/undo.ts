// Outside git nothing else can take a write back, so its journal is kept. Each write has its own, numbered from 1.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { JOURNAL_FILE } from './journal.js';

function undoFile(number: number): string {
  return `.mcp-stateless-undo-${number}.json`;
}

function countIn(root: string): number {
  let count = 0;
  while (existsSync(join(root, undoFile(count + 1)))) count++;
  return count;
}

/** The name of the file that can undo the last write in this folder. */
export function lastUndoFile(root: string): string | undefined {
  return countIn(root) > 0 ? undoFile(countIn(root)) : undefined;
}

export function keepJournal(root: string): void {
  renameSync(join(root, JOURNAL_FILE), join(root, undoFile(countIn(root) + 1)));
}
