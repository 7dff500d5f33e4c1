// Runs steps in order, each on the tree that the one before it left.
import { type Outcome, joinOutcomes } from '../../transforms/transform.js';
import { applyDrafts } from '../edit/apply-drafts.js';
import type { Draft } from '../edit/draft.js';
import type { Model } from '../model/model.js';
import { outcomeOfBudget, outcomeOfFault } from './faults.js';

export interface Step {
  name: string;
  /** Whether a bridged package can do without it. Unset for a team's own transform, whose errors are theirs to see. */
  isRewrite?: boolean;
  run(model: Model): Outcome | Promise<Outcome>;
  /** Whether a blocker is sure to withhold a draft. Later steps then need not trace the tree that it would make. */
  isWithheld?(model: Model, draft: Draft): boolean;
}

export interface Stage extends Outcome {
  name: string;
  step: Step;
  model: Model;
  applied: Draft[];
  result: Model;
}

/** Stages of an `earlier` run are reused for as long as this run has the same steps and applies the same drafts. */
export async function runStages(
  start: Model,
  steps: Step[],
  isWanted: (draft: Draft) => boolean,
  onProgress: (step: string) => void,
  earlier: Stage[] = [],
  isEnough = (_stages: Stage[]): boolean => false,
): Promise<Stage[]> {
  const stages: Stage[] = [];
  for (const [index, step] of steps.entries()) {
    const model = stages.at(-1)?.result ?? start;
    const twin = earlier[index]?.model === model ? earlier[index] : undefined;
    if (twin?.step !== step) onProgress(step.name);
    const outcome = twin?.step === step ? twin : await outcomeOf(step, model);
    const applied = outcome.drafts.filter((draft) => isWanted(draft) && !step.isWithheld?.(model, draft));
    const isSame = twin?.applied.length === applied.length && applied.every((draft) => twin.applied.includes(draft));
    const stage = { ...outcome, name: step.name, step, model, applied, result: isSame ? twin.result : model };
    stages.push(isSame || applied.length === 0 ? stage : withEdits(stage));
    if (isEnough(stages)) break;
  }
  return stages;
}

async function outcomeOf({ name, isRewrite, run }: Step, model: Model): Promise<Outcome> {
  try {
    const wasSpent = model.sources.budget.costlyFile !== undefined;
    // Nothing can be proven any more, and the package will be bridged.
    const outcome = wasSpent && isRewrite ? joinOutcomes([]) : await run(model);
    if (isRewrite === undefined) return outcome;
    const isUnproven = isRewrite && model.sources.budget.costlyFile !== undefined;
    return joinOutcomes([
      ...(isUnproven ? [] : [outcome]),
      outcomeOfBudget(model, isRewrite && name === 'sdk-v2', wasSpent),
    ]);
  } catch (error) {
    if (isRewrite === undefined) throw error;
    return outcomeOfFault(model, { step: name, isRewrite, error });
  }
}

function withEdits(stage: Stage): Stage {
  const { model, applied, name, step } = stage;
  try {
    return { ...stage, result: model.after(applyDrafts(model, applied)) };
  } catch (error) {
    if (step.isRewrite === undefined) throw error;
    const paths = applied.flatMap((draft) => [...draft.edits.keys()]);
    const fault = outcomeOfFault(model, { step: name, isRewrite: step.isRewrite, error }, paths);
    return { ...stage, ...joinOutcomes([stage, fault]), drafts: [], applied: [] };
  }
}
