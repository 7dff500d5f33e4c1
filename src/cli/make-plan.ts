import { Console } from 'node:console';
import type { CustomTransform, Plan } from '../plan/types.js';
import { printable } from '../report/text.js';
import { refuseInterruptedWrite } from '../workspace/write-recovery.js';
import type { PlanFlags } from './plan-flags.js';
import { tuneForShortRun } from './short-run.js';
import { withProgress } from './terminal.js';

export function makePlan(paths: string[], flags: PlanFlags): Promise<Plan> {
  const { only, skip, add, ignore, legacy, store, stateless, handleName, cacheTtl } = flags;
  for (const path of paths.length > 0 ? paths : ['.']) refuseInterruptedWrite(path);
  return withProgress(async (onProgress) => {
    onProgress('loading the parser');
    const { plan } = await import('../plan/plan.js');
    const transforms = await customTransforms(flags.transform ?? []);
    return plan({
      paths,
      only,
      skip,
      add,
      ignore,
      legacy,
      store,
      stateless,
      handleName,
      cacheTtl,
      transforms,
      onProgress: (step) => (tuneForShortRun(), onProgress(step)),
    });
  });
}

async function customTransforms(files: readonly string[]): Promise<CustomTransform[]> {
  if (files.length === 0) return [];
  // What a team's transform logs must not end up in the patch on stdout.
  globalThis.console = new Console(process.stderr);
  const { loadTransforms } = await import('../jscodeshift/load-transforms.js');
  return loadTransforms(files, (line) => process.stderr.write(`${printable(line)}\n`));
}
