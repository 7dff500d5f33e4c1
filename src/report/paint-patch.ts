import type { Colors } from 'picocolors/types.js';
import { printableLines } from './text.js';

/** A patch for reading on a terminal. */
export function paintPatch(patch: string, colors: Colors): string {
  let inHeader = false;
  const painted = printableLines(patch).map((line) => {
    if (line.startsWith('diff --git ')) inHeader = true;
    if (line.startsWith('@@')) inHeader = false;
    if (inHeader) return colors.bold(line);
    if (line.startsWith('@@')) return colors.cyan(line);
    if (line.startsWith('+')) return colors.green(line);
    return line.startsWith('-') ? colors.red(line) : line;
  });
  return painted.join('\n');
}
