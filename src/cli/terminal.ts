import picocolors from 'picocolors';
import type { Colors } from 'picocolors/types.js';
import { printable } from '../report/text.js';

const CLEAR_LINE = '\r\u001b[2K';

/** Colours only for a terminal: a patch in a pipe must stay a patch, whatever CI or FORCE_COLOR say. */
export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && stream.hasColors());
}

/** Shows the current step on a terminal, and erases it when the work is over. */
export async function withProgress<Result>(work: (show: (step: string) => void) => Promise<Result>): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return work(() => {});
  try {
    // Planning keeps the thread busy, so a timer could not start this late: it shows from the first step on.
    return await work((step) => {
      const line = `Planning: ${printable(step)}`.slice(0, (stderr.columns || 80) - 1);
      stderr.write(CLEAR_LINE + colorsFor(stderr).dim(line));
    });
  } finally {
    stderr.write(CLEAR_LINE);
  }
}
