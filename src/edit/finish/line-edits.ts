import { diffLines } from 'diff';
import type { TextEdit } from '../../workspace/text-edit.js';

/** The edits that turn one text into another, a run of lines each, so that other lines keep their numbers. */
export function lineEdits(before: string, after: string): TextEdit[] {
  const edits: TextEdit[] = [];
  let offset = 0;
  for (const { value, added, removed } of diffLines(before, after)) {
    if ((added || removed) && edits.at(-1)?.end !== offset)
      edits.push({ start: offset, end: offset, text: '', isExact: true });
    if (added) edits.at(-1)!.text += value;
    else offset += value.length;
    if (removed) edits.at(-1)!.end = offset;
  }
  return edits;
}
