import { messageOf } from './connect/no-answer.js';
import type { Check, Transform } from './types.js';

export interface Rule {
  id: string;
  title: string;
  expected: string;
  transform?: Transform;
}

/** `fault` is what came instead of the expected, or undefined when the rule holds. */
export function judge({ id, title, expected, transform }: Rule, fault: string | undefined): Check {
  return fault === undefined
    ? { id, title, status: 'pass' }
    : { id, title, status: 'fail', expected, actual: fault, transform };
}

export async function attempt(rule: Rule, findFault: () => Promise<string | undefined>): Promise<Check> {
  return judge(rule, await findFault().catch(messageOf));
}

export function skip({ id, title }: Pick<Rule, 'id' | 'title'>, reason: string): Check {
  return { id, title, status: 'skip', actual: reason };
}
