import type { Finding, Plan } from '../plan/types.js';
import { printable } from './text.js';

export interface FrameLine {
  number: number;
  text: string;
  /** Whether the finding covers this line. */
  marked: boolean;
}

const MAX_MARKED_LINES = 5;
const MAX_LINE_LENGTH = 160;

/** The lines of a finding, with one more on each side. Long findings and long lines are cut short. */
export function codeFrame(plan: Plan, { file, line, endLine }: Finding): FrameLine[] {
  const first = Math.max(line - 1, 1);
  const last = Math.min(endLine + 1, line + MAX_MARKED_LINES - 1);
  const source = plan.source(file)?.replace(/^\uFEFF|\r?\n$/g, '');
  return (source?.split(/\r?\n/, last).slice(first - 1) ?? []).map((text, index) => ({
    number: first + index,
    text: printable(text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text),
    marked: first + index >= line && first + index <= endLine,
  }));
}

/** A frame as plain text, with a gutter. */
export function frameText(frame: readonly FrameLine[]): string[] {
  const width = String(frame.at(-1)?.number).length;
  return frame.map(({ number, text, marked }) =>
    `${marked ? '>' : ' '} ${String(number).padStart(width)} | ${text}`.trimEnd(),
  );
}
