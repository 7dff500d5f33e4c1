import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';

const MAX_FILE_BYTES = 2 * 1024 * 1024;

export interface Unreadable {
  reason: string;
  /** The start of the file, enough to tell whether it concerns MCP. Empty when there is no access. */
  sample: string;
}

/** The exact text of a regular file, with its BOM and line ends. */
export function readText(path: string, size: number): string | Unreadable {
  try {
    if (size > MAX_FILE_BYTES) return { reason: 'is larger than 2 MB', sample: startOf(path) };
    const text = readFileSync(path, 'utf8');
    // Bytes that are not UTF-8 become this character, and would be lost if the text were written back.
    if (!text.includes('\uFFFD') || isUtf8(readFileSync(path))) return text;
    return { reason: 'is not UTF-8', sample: text.replaceAll('\0', '') };
  } catch (error) {
    return { reason: `cannot be read (${(error as NodeJS.ErrnoException).code})`, sample: '' };
  }
}

function startOf(path: string): string {
  const bytes = Buffer.alloc(MAX_FILE_BYTES);
  const descriptor = openSync(path, 'r');
  try {
    return bytes.toString('utf8', 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}
