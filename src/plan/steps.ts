// What each pass of planning runs: the stateless rewrite first, and then the bridge for the packages that need it.
import { CATALOG } from '../../transforms/catalog.js';
import { ADVICE, BRIDGE, CHECKS, TRANSFORMS } from '../../transforms/index.js';
import { type Outcome, joinOutcomes } from '../../transforms/transform.js';
import type { Draft } from '../edit/draft.js';
import type { Report } from '../edit/report.js';
import type { Model } from '../model/model.js';
import { customOutcome } from './custom.js';
import { withoutFailing } from './faults.js';
import { findingsOf, isRewriteOnly, isStanding, toFinding } from './findings.js';
import { homesOf, packageGraph } from './packages.js';
import { frozenBy, proposalsOf } from './needs.js';
import { select } from './selection.js';
import type { Stage, Step } from './stages.js';
import type { CustomTransform, Settings } from './types.js';

export const CHECKS_STEP = 'checks';

export function rewriteSteps(settings: Settings, optIns: string[], custom: CustomTransform[]): Step[] {
  const checks: Step = {
    name: CHECKS_STEP,
    isRewrite: false,
    run: (model) => ({
      drafts: [],
      reports: [...CHECKS, ...ADVICE.map(withoutFailing)].flatMap((check) => check(model, settings)),
    }),
  };
  const builtIn = CATALOG.filter(({ name, optIn }) => !optIn || optIns.includes(name)).flatMap(
    ({ name, alsoBridged }): Step[] => [
      ...(name === 'entry' ? [checks] : []),
      {
        name,
        // A package can be bridged on SDK 1.
        isRewrite: !alsoBridged || name === 'sdk-v2',
        run: (model) => joinOutcomes(TRANSFORMS[name]!.map((part) => part(model, settings))),
      },
    ],
  );
  const teams = custom.map((each): Step => ({ name: each.name, run: (model) => customOutcome(each, model) }));
  return [...builtIn, ...teams];
}

/**
 * The steps again, with the bridge in the place of what a bridged package does not take. The `rewrite` may have ended
 * before some of them, if all packages are bridged.
 */
export function bridgingSteps(
  steps: Step[],
  rewrite: Stage[],
  settings: Settings,
  folders: ReadonlySet<string>,
): Step[] {
  const blockers = rewrite.flatMap(findingsOf);
  const blockedIn = ({ tree, sources }: Model): Set<string> => {
    const lasting = blockers.filter((each) => sources.budget.isLarge && isStanding(each) && !isRewriteOnly(each));
    const homes = lasting.map(({ file }) => tree.packageOf(file).folder);
    return new Set([...folders].filter((folder) => homes.some((home) => packageGraph(tree).get(folder)?.has(home))));
  };
  // A selection plans these steps again, and only the findings of the whole migration count.
  let isChecked = rewrite.some(({ name }) => name === CHECKS_STEP);
  const checking = (step: Step): Step => ({
    ...step,
    run: async (model) => {
      const outcome = isChecked ? joinOutcomes([]) : await step.run(model);
      isChecked = true;
      blockers.push(...outcome.reports.map((report) => toFinding(model.tree, report)));
      return outcome;
    },
  });
  return steps.map((step, index): Step => {
    const { name } = step;
    const stage: Stage | undefined = rewrite[index];
    const isBridged = (model: Model, draft: Draft): boolean =>
      homesOf(model.tree, draft).some((folder) => folders.has(folder));
    const entry = CATALOG.find((each) => each.name === name);
    if (name === CHECKS_STEP) return checking(step);
    if (!entry) return step;

    const own = async (model: Model): Promise<Outcome> => {
      if (entry.alsoBridged) {
        const outcome = model === stage?.model ? stage : await step.run(model);
        return name === 'sdk-v2' ? withoutStuckMoves(model, outcome, folders) : outcome;
      }
      if (!stage || stage.drafts.every((draft) => isBridged(stage.model, draft))) return joinOutcomes([]);
      return { drafts: (await step.run(model)).drafts.filter((draft) => !isBridged(model, draft)), reports: [] };
    };
    return {
      name,
      isRewrite: false,
      isWithheld: (model, draft) =>
        name === 'entry' && homesOf(model.tree, draft).some((home) => blockedIn(model).has(home)),
      run: async (model) =>
        joinOutcomes([
          await own(model),
          ...(BRIDGE[name] ?? []).map((part) => part(model, settings, folders, blockedIn(model))),
        ]),
    };
  });
}

/** The changes of `sdk-v2` that a blocker in one of the `folders` stops, with those that need them. */
export function stuckMoves(model: Model, outcome: Outcome, folders: ReadonlySet<string>): Draft[] {
  const stages = [{ ...outcome, name: 'sdk-v2', model }];
  const stuck = [...frozenBy(stages)].filter((folder) => folders.has(folder));
  const moves = proposalsOf(stages);
  // A move that holds only together with the rewrite of an entry point cannot go behind a bridge.
  const needsRewrite = ({ needs }: Draft, homes: string[]): boolean =>
    needs.includes('entry') && homes.some((folder) => folders.has(folder));
  const blocked = moves.filter(
    (move) =>
      stuck.some((folder) => move.folders.has(folder)) || needsRewrite(move.draft, homesOf(model.tree, move.draft)),
  );
  const { omitted } = select(moves, [], [], new Set(blocked.map(({ id }) => id)));
  return outcome.drafts.filter(({ id }) => omitted.has(id));
}

/** A package that cannot move stays on SDK 1, and hears nothing of what the move would have changed. */
function withoutStuckMoves(model: Model, outcome: Outcome, folders: ReadonlySet<string>): Outcome {
  const stuck = stuckMoves(model, outcome, folders);
  const staying = stuck.flatMap((draft) => homesOf(model.tree, draft));
  const moves = ({ path }: Report): boolean => !staying.includes(model.tree.packageOf(path).folder);
  return { drafts: outcome.drafts.filter((draft) => !stuck.includes(draft)), reports: outcome.reports.filter(moves) };
}
