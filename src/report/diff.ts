import { formatPatch, structuredPatch } from 'diff';
import type { FileChange, Plan } from '../plan/types.js';

const NO_FILE = '/dev/null';

/** The whole plan as a unified diff that `git apply` takes. It is empty when nothing changes. */
export function formatDiff(plan: Plan): string {
  return patchOf(plan.files, plan.diffPrefix);
}

export function patchOf(files: readonly FileChange[], prefix = ''): string {
  return files
    .filter(({ before, after }) => before !== after)
    .map((file) => filePatch(file, prefix))
    .join('');
}

function filePatch({ path, before, after }: FileChange, prefix: string): string {
  const isCreate = before === undefined;
  const isDelete = after === undefined;
  const from = isCreate ? NO_FILE : `a/${prefix}${path}`;
  const to = isDelete ? NO_FILE : `b/${prefix}${path}`;
  const patch = structuredPatch(from, to, before ?? '', after ?? '', undefined, undefined, { context: 3 });
  return formatPatch({ ...patch, isGit: true, isCreate, isDelete });
}
