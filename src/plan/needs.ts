// What each change needs, and which changes a blocker withholds.
import type { Draft } from '../edit/draft.js';
import type { Tree } from '../workspace/tree.js';
import { SOURCE_FILE } from '../workspace/workspace.js';
import { isStanding, toFinding } from './findings.js';
import { homesOf, packageGraph } from './packages.js';
import { outsidePaths } from './rules.js';
import type { Candidate } from './selection.js';
import type { Stage } from './stages.js';
import type { Finding } from './types.js';

export interface Proposal extends Candidate {
  draft: Draft;
  /** The package that it changes and the project's packages that this one depends on. */
  folders: Set<string>;
  /** Whether it opens a server to 2026 clients. */
  opens: boolean;
  ifSkipped: Finding[];
}

export function proposalsOf(stages: Pick<Stage, 'name' | 'model' | 'drafts'>[]): Proposal[] {
  const proposals: Proposal[] = [];
  const homes = new Map<Proposal, string[]>();
  for (const {
    name,
    drafts,
    model: { tree },
  } of stages) {
    for (const draft of drafts) {
      const own = homesOf(tree, draft);
      const folders = new Set(own.flatMap((folder) => [...(packageGraph(tree).get(folder) ?? [folder])]));
      const ifSkipped = draft.ifSkipped.map((report) => toFinding(tree, report));
      const proposal = {
        id: draft.id,
        transform: name,
        needs: [],
        draft,
        folders,
        opens: name === 'entry' || draft.opens,
        ifSkipped,
      };
      proposals.push(proposal);
      homes.set(proposal, own);
    }
  }
  for (const proposal of proposals) {
    const isNeeded = (other: Proposal): boolean => {
      if (other === proposal) return false;
      const namesId = other.id !== other.transform || other.transform === proposal.transform;
      if (namesId && proposal.draft.needs.includes(other.id)) return true;
      // The server opens to 2026 clients only with every change whose absence would harm them.
      const isRequired = proposal.opens && !other.opens && other.ifSkipped.some(isStanding);
      return (
        (isRequired || proposal.draft.needs.includes(other.transform)) &&
        homes.get(other)!.some((folder) => proposal.folders.has(folder))
      );
    };
    proposal.needs = proposals.filter(isNeeded).map(({ id }) => id);
  }
  return proposals;
}

/** A change must not reach beyond the paths that the user named. */
export function outOfScope(tree: Tree, proposals: Proposal[]): Map<string, Finding> {
  const others = new Set(tree.workspace.otherSources);
  return new Map(
    proposals.flatMap(({ id, draft }): [string, Finding][] => {
      const path = [...draft.edits.keys()].find((each) => SOURCE_FILE.test(each) && others.has(each));
      return path ? [[id, toFinding(tree, outsidePaths.in({ path }, 'edited', id))]] : [];
    }),
  );
}

/** The folders of the packages that a standing blocker freezes, unless it `isLifted`. */
export function frozenBy(
  stages: Pick<Stage, 'model' | 'frozen'>[],
  isLifted = (_blocker: Finding): boolean => false,
): Set<string> {
  return new Set(
    stages.flatMap(({ model, frozen = [] }) =>
      frozen.flatMap(({ folder, by }) => {
        const finding = toFinding(model.tree, by);
        return isStanding(finding) && !isLifted(finding) ? [folder] : [];
      }),
    ),
  );
}

/** The ids that standing blockers withhold: `entry` for any of them, and everything in a frozen package. */
export function withheld(tree: Tree, proposals: Proposal[], findings: Finding[], frozen: Set<string>): string[] {
  const blockedFolders = new Set(findings.filter(isStanding).map(({ file }) => tree.packageOf(file).folder));
  return proposals
    .filter(({ transform, opens, folders }) => {
      const waits = opens || transform === 'retire-2025';
      return [...folders].some((folder) => frozen.has(folder) || (waits && blockedFolders.has(folder)));
    })
    .map(({ id }) => id);
}
