import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** The exact text of a regular file, with its BOM and line ends, or why there is none. */
export function readText(path: string, size: number): string | { problem: string } {
  if (size > MAX_FILE_BYTES) return { problem: 'is larger than 2 MB' };
  try {
    const bytes = readFileSync(path);
    // Other bytes would be lost when the text is written back.
    return isUtf8(bytes) ? bytes.toString() : { problem: 'is not UTF-8' };
  } catch (error) {
    return { problem: `cannot be read (${(error as NodeJS.ErrnoException).code})` };
  }
}

/** The ASCII of a file that is left alone, only to tell whether it concerns MCP. */
export function skim(path: string): string | undefined {
  try {
    return readFileSync(path, 'latin1').replaceAll('\0', '');
  } catch {
    return undefined;
  }
}
