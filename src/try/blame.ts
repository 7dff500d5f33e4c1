// Ties an error in the migrated project to the change that wrote its line.
import type { Plan } from '../plan/types.js';
import { hunksOf, lineInOldText } from '../report/lines.js';
import { getOrCreate } from '../workspace/get-or-create.js';
import type { NewFailure, Problem } from './types.js';

type Wrote = (line: number) => boolean;

export function blamer(plan: Plan): (problem: Problem) => NewFailure {
  const known = new Map<string, Wrote>();
  return (problem) => {
    const { file, line } = problem;
    const inFile = plan.changes.filter(({ files }) => file !== undefined && files.includes(file)).map(({ id }) => id);
    const last = inFile.findLast(
      (id) => line && getOrCreate(known, `${id} ${file}`, () => linesOf(plan, id, file!))(line),
    );
    if (last) return { ...problem, changes: [last], touched: 'line' };
    return { ...problem, changes: inFile, ...(inFile.length > 0 && { touched: 'file' }) };
  };
}

/** A preview is of the file as that change leaves it, so the later changes are counted back out. */
function linesOf(plan: Plan, id: string, file: string): Wrote {
  const { before = '', after = '' } = plan.preview(id).find(({ path }) => path === file) ?? {};
  const later = hunksOf(after, plan.files.find(({ path }) => path === file)?.after ?? after);
  const own = hunksOf(before, after);
  return (line) => {
    const then = lineInOldText(line, later);
    return own.some(({ newStart, newLines }) => newStart <= then && then < newStart + newLines);
  };
}
