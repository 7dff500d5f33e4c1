// Follows a line through the texts that a file has during a migration.
import { type StructuredPatchHunk, structuredPatch } from 'diff';

export function hunksOf(from: string, to: string): StructuredPatchHunk[] {
  return structuredPatch('', '', from, to, undefined, undefined, { context: 0 }).hunks;
}

export function lineInOldText(line: number, hunks: readonly StructuredPatchHunk[]): number {
  const hunk = hunks.findLast(({ newStart }) => newStart <= line);
  if (!hunk) return line;
  const linesPast = line - hunk.newStart - hunk.newLines;
  return linesPast < 0 ? hunk.oldStart : hunk.oldStart + hunk.oldLines + linesPast;
}
