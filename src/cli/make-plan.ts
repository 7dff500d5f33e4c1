import type { Plan } from '../plan/types.js';
import { refuseInterruptedWrite } from '../workspace/write-recovery.js';
import type { PlanFlags } from './plan-flags.js';
import { withProgress } from './terminal.js';

export function makePlan(paths: string[], flags: PlanFlags): Promise<Plan> {
  const { only, skip, add, ignore, legacy, store, handleName, cacheTtl } = flags;
  const roots = paths.length > 0 ? paths : ['.'];
  for (const path of roots) refuseInterruptedWrite(path);
  return withProgress(async (onProgress) => {
    onProgress('loading the parser');
    const { plan } = await import('../plan/plan.js');
    return plan({ paths: roots, only, skip, add, ignore, legacy, store, handleName, cacheTtl, onProgress });
  });
}
