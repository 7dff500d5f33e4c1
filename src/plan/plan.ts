import { CATALOG } from '../../transforms/catalog.js';
import { applyDrafts, filesOf } from '../edit/apply-drafts.js';
import { finishTree } from '../edit/finish/index.js';
import { RULES } from '../edit/rule.js';
import { isSupportFile } from '../edit/support-files.js';
import { Model } from '../model/model.js';
import { Sources } from '../analysis/sources.js';
import { Tree } from '../workspace/tree.js';
import { Workspace } from '../workspace/workspace.js';
import { type Migration, rewriteOrBridge } from './bridging.js';
import { inOrder, isStanding, toFinding } from './findings.js';
import { type Proposal, outOfScope, proposalsOf, withheld } from './needs.js';
import { undeclaredPackages } from './no-manifest.js';
import { checkNames, select } from './selection.js';
import { audit } from './served.js';
import { checkSettingsFor, settingsFrom } from './settings.js';
import { refuseFaultyConfigs, skippedFiles } from './skipped-files.js';
import { type Stage, runStages } from './stages.js';
import { rewriteSteps } from './steps.js';
import type { Change, FileChange, Finding, Plan, PlanOptions, Settings } from './types.js';

/**
 * Works out a migration and writes nothing. The whole migration is planned first, to learn every change and blocker.
 * If some changes are then left out, the rest are planned again from the original text.
 */
export async function plan(options: PlanOptions = {}): Promise<Plan> {
  const { only = [], skip = [], add = [], transforms = [], onProgress = (): void => {} } = options;
  const settings = settingsFrom(options);
  const names = [...CATALOG, ...transforms].map(({ name }) => name);
  checkNames([...add, ...[...only, ...skip].filter((pattern) => /^[\w-]+$/.test(pattern))], names, []);
  checkSettingsFor([...only, ...add], settings);

  onProgress('reading');
  const workspace = await Workspace.open(
    options.paths?.length ? options.paths : ['.'],
    options.cwd ?? process.cwd(),
    options.ignore,
  );
  const base = new Tree(workspace);
  const model = new Model(base, new Sources(base));
  refuseFaultyConfigs(model);
  const steps = rewriteSteps(settings, [...add, ...only.map((pattern) => pattern.split(':')[0]!)], transforms);
  const whole = await rewriteOrBridge(model, steps, settings, onProgress);
  const start = whole.stages[0]!.model;
  const proposals = proposalsOf(whole.stages);
  checkNames([...only, ...skip], names, proposals);

  const { findings, blocked } = obstacles(start, whole, proposals, settings);
  const { omitted, neededBy } = select(proposals, only.length > 0 ? [...only, ...add] : [], skip, blocked);

  const wanted = new Map(proposals.filter(({ id }) => !omitted.has(id)).map((proposal) => [proposal.id, proposal]));
  const isCustom = (id: string): boolean => transforms.some(({ name }) => id.startsWith(`${name}:`));
  const stages = await runStages(
    start,
    whole.stages.map(({ step }) => step),
    ({ id }) => wanted.has(id) || (isCustom(id) && only.length === 0 && !omitted.has(id)),
    onProgress,
    whole.stages,
  );
  const result = stages.at(-1)!.result;

  // Only the user's own choice turns a change into findings. One that a blocker withholds waits for that blocker.
  const unblocked = select(proposals, only.length > 0 ? [...only, ...add] : [], skip, new Set()).omitted;
  findings.push(...proposals.filter(({ id }) => unblocked.has(id)).flatMap(({ ifSkipped }) => ifSkipped));

  const finished = await finishTree(start, result.tree);
  const files = withSupportLast(finished.tree.changesSince(base));
  findings.push(...[...finished.reports, ...undeclaredPackages(base, files)].map((report) => toFinding(base, report)));

  return {
    root: workspace.root,
    diffPrefix: workspace.diffPrefix,
    settings,
    changes: changesOf(stages, wanted, neededBy),
    omitted: proposals.flatMap(({ id, transform, draft }) =>
      omitted.has(id) ? [{ id, transform, title: draft.title, reason: omitted.get(id)! }] : [],
    ),
    findings: inOrder(findings),
    files,
    ...audit(result, findings),
    preview: (id): FileChange[] =>
      stages.flatMap(({ model, applied }) => {
        const drafts = applied.filter((draft) => draft.id === id);
        return drafts.length > 0 ? withSupportLast(applyDrafts(model, drafts).changesSince(model.tree)) : [];
      }),
    source: (file) => workspace.read(file),
  };
}

/** A reviewer meets their own lines first. */
function withSupportLast(files: FileChange[]): FileChange[] {
  const support = files.filter(({ path }) => isSupportFile(path));
  return [...files.filter((file) => !support.includes(file)), ...support.map((file) => ({ ...file, isSupport: true }))];
}

/** The findings of the whole migration, and the ids of the changes that they withhold. */
function obstacles(
  start: Model,
  whole: Migration,
  proposals: Proposal[],
  { stateless }: Settings,
): { findings: Finding[]; blocked: Set<string> } {
  const base = start.tree;
  const strays = outOfScope(base, proposals);
  const skipped = skippedFiles(start).map((report) => toFinding(base, report));
  const findings = [...skipped, ...strays.values(), ...whole.findings].map((finding): Finding =>
    stateless && RULES.get(finding.rule)?.needsOneProcess ? { ...finding, severity: 'blocker' } : finding,
  );
  const frozen = new Set([
    ...skipped.filter(isStanding).map(({ file }) => base.packageOf(file).folder),
    ...whole.frozen,
  ]);
  const blocked = new Set([...strays.keys(), ...withheld(base, proposals, findings, frozen)]);
  return { findings, blocked };
}

function changesOf(stages: Stage[], wanted: Map<string, Proposal>, neededBy: Map<string, string>): Change[] {
  return stages.flatMap(({ name, model, applied }) =>
    applied.map((draft): Change => {
      const { id, title, notes } = draft;
      const needs = wanted.get(id)?.needs ?? [];
      const change = { id, transform: name, title, files: filesOf(model, draft), needs, notes };
      return neededBy.has(id) ? { ...change, neededBy: neededBy.get(id) } : change;
    }),
  );
}
