import { conceal, type Secrets } from '../secrets.js';
import type { Check } from '../types.js';
import type { Difference } from './difference.js';

const SHOWN_LENGTH = 240;
const LEAD_IN = 60;

/** A line for each difference, after one that passes if none of them counts. */
export function toChecks(
  id: string,
  prefix: string,
  claim: string,
  differences: readonly Difference[],
  secrets: Secrets,
): Check[] {
  const checks = differences.map(({ place, before, after, harmless, transform }): Check => {
    // Concealed first: a secret that has been cut short is no longer recognised.
    const [expected, actual] = excerpts(show(conceal(before, secrets)), show(conceal(after, secrets)));
    const check = { id, title: `${prefix}: ${place}`, expected, actual };
    return harmless ? { ...check, status: 'note' } : { ...check, status: 'fail', transform };
  });
  const holds = checks.every(({ status }) => status !== 'fail');
  return holds ? [{ id, title: `${prefix}: ${claim}`, status: 'pass' }, ...checks] : checks;
}

function show(value: unknown): string {
  return JSON.stringify(value) ?? 'nothing';
}

/** Long values are cut around the point where they part. */
function excerpts(before: string, after: string): [string, string] {
  let shared = 0;
  while (shared < before.length && before[shared] === after[shared]) shared++;
  const start = Math.max(before.length, after.length) > SHOWN_LENGTH ? Math.max(0, shared - LEAD_IN) : 0;
  const end = start + SHOWN_LENGTH;
  const cut = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, end)}${text.length > end ? '…' : ''}`;
  return [cut(before), cut(after)];
}
