/** Replaces `start` to `end` with `text`. An insertion has `start === end`. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
  /** Orders insertions at one offset, lowest first, so that wrappers nest. */
  rank?: number;
  /** The text already has the line ends that it should. */
  isExact?: boolean;
}

/** Sorts edits and drops exact repeats, which several changes may share. Overlaps are a fault in a transform. */
export function orderEdits(path: string, edits: TextEdit[]): TextEdit[] {
  const distinct = new Map(edits.map((edit) => [`${edit.start}:${edit.end}:${edit.rank}:${edit.text}`, edit]));
  const ordered = [...distinct.values()].sort(
    (a, b) => a.start - b.start || a.end - b.end || (a.rank ?? 0) - (b.rank ?? 0),
  );
  ordered.forEach((edit, index) => {
    const previous = ordered[index - 1];
    if (previous && edit.start < previous.end) throw new Error(`two edits overlap in ${path} at offset ${edit.start}`);
  });
  return ordered;
}

export function applyEdits(text: string, ordered: TextEdit[]): string {
  let result = '';
  let done = 0;
  for (const edit of ordered) {
    result += text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return result + text.slice(done);
}

/** Where an offset in the edited text was before. Text that an edit wrote maps to the edit's start. */
export function offsetBefore(offset: number, ordered: TextEdit[]): number {
  let shift = 0;
  for (const edit of ordered) {
    if (offset < edit.start + shift) break;
    if (offset < edit.start + shift + edit.text.length) return edit.start;
    shift += edit.text.length - (edit.end - edit.start);
  }
  return offset - shift;
}
