// Where the stateless rewrite is not proven, the package is planned again, with the bridge in front of its own code.
import { MENTIONS_MCP } from '../analysis/sources.js';
import type { Draft } from '../edit/draft.js';
import { Model } from '../model/model.js';
import { mcpPaths } from './faults.js';
import { findingsOf, isRewriteOnly, isStanding } from './findings.js';
import { frozenBy, proposalsOf } from './needs.js';
import { homesOf, packageGraph } from './packages.js';
import { type Stage, type Step, runStages } from './stages.js';
import { CHECKS_STEP, bridgingSteps, stuckMoves } from './steps.js';
import type { Finding, Settings } from './types.js';

export const BRIDGED_ENTRY = 'bridged-entry';
/** In characters. */
const MANY_TESTS = 1_000_000;

/** The whole migration, before any selection. */
export interface Migration {
  stages: Stage[];
  findings: Finding[];
  /** The folders of the packages that take no change at all. */
  frozen: Set<string>;
}

/** In a large program, the search for more reasons to bridge would take longer than all the rest of the plan. */
export async function rewriteOrBridge(
  start: Model,
  steps: Step[],
  settings: Settings,
  onProgress: (step: string) => void,
): Promise<Migration> {
  const { tree, sources } = start;
  const hasMoved = (stages: Stage[]): boolean => stages.some(({ name }) => name === 'sdk-v2');
  // Tests have to change only with the SDK, so many are read only once the server's own code has proved able to move.
  if (!settings.stateless && settings.legacy !== 'reject' && isOnePackageWithManyTests(start)) {
    const lean = new Model(tree, sources, false);
    const isBeforeMove = ({ id }: Draft): boolean => !id.startsWith('sdk-v2');
    const stages = await sources.budget.trial(() => runStages(lean, steps, isBeforeMove, onProgress, [], hasMoved));
    if (allStayOnSdk1(lean, stages, settings)) return bridgeWhereNeeded(lean, steps, stages, settings, onProgress);
  }
  const isSettled = (stages: Stage[]): boolean =>
    sources.budget.isLarge && hasMoved(stages) && coversAll(start, bridgedAfter(start, stages, settings));
  const rewrite = await runStages(start, steps, () => true, onProgress, [], isSettled);
  return bridgeWhereNeeded(start, steps, rewrite, settings, onProgress);
}

async function bridgeWhereNeeded(
  start: Model,
  steps: Step[],
  rewrite: Stage[],
  settings: Settings,
  onProgress: (step: string) => void,
): Promise<Migration> {
  const isWhole = rewrite.length === steps.length;
  const folderOf = ({ file }: Finding): string => start.tree.packageOf(file).folder;
  const stateless = { stages: rewrite, findings: rewrite.flatMap(findingsOf), frozen: frozenBy(rewrite) };
  const unproven = unprovenIn(start, stateless.findings, settings);

  while (unproven.size > 0) {
    const folders = foldersToBridge(start, rewrite, unproven);
    if (!isWhole && !coversAll(start, folders)) break;
    const stages = await runStages(
      start,
      bridgingSteps(steps, rewrite, settings, folders),
      () => true,
      onProgress,
      rewrite,
    );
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
    const elsewhere = stages
      .slice(rewrite.length)
      .flatMap(findingsOf)
      .filter((each) => !folders.has(folderOf(each)));
    return {
      stages,
      findings: [...kept, ...elsewhere, ...own.filter((each) => !isRewriteOnly(each))],
      frozen: new Set([...frozenBy(rewrite, isLifted), ...frozenBy(stages)]),
    };
  }
  if (isWhole) return stateless;
  const finished = await runStages(start, steps, () => true, onProgress, rewrite);
  return bridgeWhereNeeded(start, steps, finished, settings, onProgress);
}

function isOnePackageWithManyTests({ tree, sources }: Model): boolean {
  const paths = sources.relevantPaths();
  const tests = paths.filter((path) => sources.isTest(path));
  if (tests.reduce((sum, path) => sum + (tree.text(path)?.length ?? 0), 0) <= MANY_TESTS) return false;
  const own = paths.filter((path) => !sources.isTest(path) && MENTIONS_MCP.test(tree.text(path) ?? ''));
  return new Set(own.map((path) => tree.packageOf(path).folder)).size === 1;
}

function allStayOnSdk1(start: Model, stages: Stage[], settings: Settings): boolean {
  const move = stages.at(-1)!;
  const folders = bridgedAfter(start, stages, settings);
  const stuck = stuckMoves(move.model, move, folders);
  return coversAll(start, folders) && frozenBy([move]).size > 0 && stuck.length === move.drafts.length;
}

function bridgedAfter(start: Model, stages: Stage[], settings: Settings): Set<string> {
  return foldersToBridge(start, stages, unprovenIn(start, stages.flatMap(findingsOf), settings));
}

function unprovenIn({ tree }: Model, findings: Finding[], settings: Settings): Set<string> {
  return new Set(
    findings.filter((each) => callsForBridge(each, settings)).map(({ file }) => tree.packageOf(file).folder),
  );
}

function coversAll(model: Model, folders: ReadonlySet<string>): boolean {
  return folders.size > 0 && mcpPaths(model).every((path) => folders.has(model.tree.packageOf(path).folder));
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
