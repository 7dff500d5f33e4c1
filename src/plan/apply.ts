import { writeFiles, type WriteOptions } from '../workspace/write.js';
import type { Plan } from './types.js';

export type ApplyOptions = WriteOptions;

/**
 * Writes a plan's files, all or none. It throws an `InputError` if a file changed since it was read, has uncommitted
 * work, lies outside the project or cannot be written.
 */
export function apply(plan: Plan, options: ApplyOptions = {}): Promise<void> {
  return writeFiles(plan.root, plan.files, options);
}
