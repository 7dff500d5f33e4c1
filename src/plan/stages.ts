// Runs the transforms in order, each on the tree that the one before it left.
import { CATALOG } from '../../transforms/catalog.js';
import { CHECKS, TRANSFORMS } from '../../transforms/index.js';
import type { Outcome } from '../../transforms/transform.js';
import { applyDrafts } from '../edit/apply-drafts.js';
import type { Draft } from '../edit/draft.js';
import { Model } from '../model/model.js';
import { customOutcome } from './custom.js';
import type { CustomTransform, Settings } from './types.js';

export interface Step {
  name: string;
  run(model: Model): Outcome | Promise<Outcome>;
}

export interface Stage extends Outcome {
  name: string;
  model: Model;
  applied: Draft[];
  result: Model;
}

export function stepsFor(settings: Settings, optIns: string[], custom: CustomTransform[]): Step[] {
  const builtIn = CATALOG.filter(({ name, optIn }) => !optIn || optIns.includes(name)).flatMap(({ name }): Step[] => {
    const run = (model: Model): Outcome => {
      const outcomes = TRANSFORMS[name]!.map((part) => part(model, settings));
      return {
        drafts: outcomes.flatMap(({ drafts }) => drafts),
        reports: outcomes.flatMap(({ reports }) => reports),
        frozen: outcomes.flatMap(({ frozen }) => frozen ?? []),
      };
    };
    const check = (model: Model): Outcome => ({ drafts: [], reports: CHECKS.flatMap((each) => each(model, settings)) });
    return name === 'entry'
      ? [
          { name: 'checks', run: check },
          { name, run },
        ]
      : [{ name, run }];
  });
  return [
    ...builtIn,
    ...custom.map((transform) => ({ name: transform.name, run: (model: Model) => customOutcome(transform, model) })),
  ];
}

/** Stages of an `earlier` run are reused for as long as this run applies the same drafts. */
export async function runStages(
  start: Model,
  steps: Step[],
  isWanted: (draft: Draft) => boolean,
  onProgress: (step: string) => void,
  earlier: Stage[] = [],
): Promise<Stage[]> {
  const stages: Stage[] = [];
  let model = start;
  for (const [index, { name, run }] of steps.entries()) {
    const same = earlier[index]?.model === model ? earlier[index] : undefined;
    if (!same) onProgress(name);
    const outcome = same ?? (await run(model));
    const applied = outcome.drafts.filter(isWanted);
    let result = model;
    if (same && applied.length === same.applied.length) result = same.result;
    else if (applied.length > 0) result = new Model(applyDrafts(model, applied), model.sources);
    stages.push({ ...outcome, name, model, applied, result });
    model = result;
  }
  return stages;
}
