// Where the stateless rewrite is not proven, the package is planned again, with the bridge in front of its own code.
import type { Report } from '../edit/report.js';
import { RULES } from '../edit/rule.js';
import type { Model } from '../model/model.js';
import { findingsOf, isStanding } from './findings.js';
import { frozenBy, proposalsOf } from './needs.js';
import { homesOf, packageGraph } from './packages.js';
import { type Stage, runStages } from './stages.js';
import { CHECKS_STEP, bridgingSteps, stuckMoves } from './steps.js';
import type { Finding, Settings } from './types.js';

export const BRIDGED_ENTRY = 'bridged-entry';

/** The whole migration, before any selection. */
export interface Migration {
  stages: Stage[];
  findings: Finding[];
  /** The folders of the packages that take no change at all. */
  frozen: Set<string>;
}

export async function bridgeWhereNeeded(
  start: Model,
  rewrite: Stage[],
  settings: Settings,
  onProgress: (step: string) => void,
): Promise<Migration> {
  const folderOf = ({ file }: Finding): string => start.tree.packageOf(file).folder;
  const stateless = { stages: rewrite, findings: rewrite.flatMap(findingsOf), frozen: frozenBy(rewrite) };
  const unproven = new Set(stateless.findings.filter((each) => callsForBridge(each, settings)).map(folderOf));

  while (unproven.size > 0) {
    const folders = foldersToBridge(start, rewrite, unproven);
    const stages = await runStages(start, bridgingSteps(rewrite, settings, folders), () => true, onProgress, rewrite);
    const own = stages.flatMap(findingsOf).filter((each) => folders.has(folderOf(each)));
    // A client, or a library with no entry point, has nothing to put a bridge in front of. Its blockers stand.
    const graph = packageGraph(start.tree);
    const served = stages.flatMap(({ bridged = [] }) => bridged).flatMap((folder) => [...(graph.get(folder) ?? [])]);
    const unserved = [...unproven].filter((folder) => !served.includes(folder));
    if (unserved.length > 0) {
      stateless.findings.push(...own.filter((each) => isStanding(each) && unserved.includes(folderOf(each))));
      unserved.forEach((folder) => unproven.delete(folder));
      continue;
    }

    const kept = rewrite.flatMap((stage) =>
      findingsOf(stage).flatMap((finding): Finding[] => {
        if (!folders.has(folderOf(finding))) return [finding];
        if (callsForBridge(finding, settings)) return [{ ...finding, rule: BRIDGED_ENTRY, severity: 'warning' }];
        return isStanding(finding) || (stage.name === CHECKS_STEP && !isRewriteOnly(finding)) ? [finding] : [];
      }),
    );
    const isLifted = (finding: Finding): boolean => folders.has(folderOf(finding)) && isRewriteOnly(finding);
    return {
      stages,
      findings: [...kept, ...own.filter((each) => !isRewriteOnly(each))],
      frozen: new Set([...frozenBy(rewrite, isLifted), ...frozenBy(stages)]),
    };
  }
  return stateless;
}

export function isRewriteOnly({ rule, rewriteOnly }: Finding & Pick<Report, 'rewriteOnly'>): boolean {
  return rewriteOnly ?? RULES.get(rule)?.rewriteOnly === true;
}

/** Accepting any other blocker lets the rewrite go ahead. An entry that is not proven has no rewrite to go ahead. */
function callsForBridge(finding: Finding, { stateless }: Settings): boolean {
  if (finding.severity !== 'blocker' || !isRewriteOnly(finding)) return false;
  return finding.accepted === undefined ? !stateless : finding.rule === BRIDGED_ENTRY;
}

function foldersToBridge({ tree }: Model, rewrite: Stage[], unproven: Set<string>): Set<string> {
  const graph = packageGraph(tree);
  const proposals = proposalsOf(rewrite);
  const move = rewrite.find(({ name }) => name === 'sdk-v2')!;
  const causes = [...unproven, ...stuckMoves(move.model, move, unproven).flatMap((draft) => homesOf(tree, draft))];
  const isAffected = (folders: ReadonlySet<string>): boolean => causes.some((cause) => folders.has(cause));
  // A library that a rewritten server also uses keeps its rewrites. They do nothing for a 2025 client or a bridge.
  const stillRewritten = new Set(
    proposals.flatMap(({ opens, folders }) => (opens && !isAffected(folders) ? [...folders] : [])),
  );
  const folders = [...graph.values()].filter(isAffected).flatMap((each) => [...each]);
  return new Set(folders.filter((folder) => !stillRewritten.has(folder)));
}
