import type { Plan } from '../plan/types.js';
import type { Trial } from '../try/types.js';
import { formatDiff } from './diff.js';

/** The plan for other programs. `version` rises when a field is removed or changes its meaning. */
export function formatJson(plan: Plan): string {
  return jsonReport(plan, undefined);
}

export function jsonReport(plan: Plan, trial: Trial | undefined): string {
  const { root, settings, serves, transports, oneProcess, changes, omitted, findings } = plan;
  const stateless = serves.includes('2026-07-28') && oneProcess.length === 0;
  const files = plan.files.map(({ path, before, after, isSupport }) => ({
    path,
    status: before === undefined ? 'created' : after === undefined ? 'deleted' : 'modified',
    isSupport,
  }));
  const report = {
    version: 1,
    root,
    settings,
    serves,
    stateless,
    oneProcess,
    transports,
    changes,
    omitted,
    findings,
    files,
  };
  return `${JSON.stringify({ ...report, trial, diff: formatDiff(plan) }, null, 2)}\n`;
}
