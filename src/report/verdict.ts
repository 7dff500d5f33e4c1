import type { Finding, OmittedChange, Plan } from '../plan/types.js';
import { count, groupBy } from './text.js';

const HEADLINES = {
  blocked: 'Blocked',
  partial: 'Ready in part',
  ready: 'Ready to migrate',
  done: 'Nothing to migrate',
};

/** What every report leads or ends with. */
export interface Verdict {
  status: keyof typeof HEADLINES;
  headline: string;
  /** Such as `4 changes in 3 files, 1 blocker`. */
  tally: string;
  /** Which clients the result serves, and whether it is stateless, as sentences. */
  clients: string;
}

export const OMISSION_REASONS: Record<OmittedChange['reason'], string> = {
  blocked: 'withheld while a blocker stands',
  'needs-omitted-change': 'needs a change that is left out',
  'not-selected': 'not selected',
};

const ONE_PROCESS: Record<string, string> = {
  'bridged-entry': 'an entry point is bridged',
  'held-ask': 'a call waits in the process for its answer',
  'memory-store': 'its handles or tasks are kept in memory (see --store redis)',
};

const KINDS = ['blocker', 'warning', 'note', 'accepted'] as const;
export type FindingKind = (typeof KINDS)[number];

/** A finding's severity, unless someone has accepted it. */
export function kindOf(finding: Finding): FindingKind {
  return finding.accepted === undefined ? finding.severity : 'accepted';
}

/** Such as `warning` or `accepted blocker`. */
export function labelOf({ severity, accepted }: Finding): string {
  return accepted === undefined ? severity : `accepted ${severity}`;
}

export function openBlockers(plan: Plan): Finding[] {
  return plan.findings.filter((finding) => kindOf(finding) === 'blocker');
}

/** The findings with blockers first. */
function rankedFindings(plan: Plan): Finding[] {
  return plan.findings.toSorted((a, b) => KINDS.indexOf(kindOf(a)) - KINDS.indexOf(kindOf(b)));
}

/** The findings of each rule together, blockers first. */
export function groupedFindings(plan: Plan): Finding[][] {
  return [...groupBy(rankedFindings(plan), (finding) => `${kindOf(finding)} ${finding.rule}`).values()];
}

export function verdictOf(plan: Plan): Verdict {
  const status = statusOf(plan);
  return { status, headline: HEADLINES[status], tally: tallyOf(plan), clients: clientsOf(plan) + processesOf(plan) };
}

function statusOf(plan: Plan): Verdict['status'] {
  if (openBlockers(plan).length > 0) return 'blocked';
  if (plan.omitted.length > 0) return 'partial';
  if (plan.changes.length === 0) return 'done';
  return plan.serves.length > 0 && !plan.serves.includes('2026-07-28') ? 'partial' : 'ready';
}

function tallyOf({ changes, files, findings }: Plan): string {
  const support = files.filter(({ isSupport }) => isSupport).length;
  const places = count(files.length - support, 'file') + (support > 0 ? ` and ${count(support, 'support file')}` : '');
  const edits = changes.length > 0 ? `${count(changes.length, 'change')} in ${places}` : 'No changes';
  const found = KINDS.flatMap((kind) => {
    const amount = findings.filter((finding) => kindOf(finding) === kind).length;
    return amount > 0 ? count(amount, kind === 'accepted' ? 'accepted finding' : kind) : [];
  });
  return [edits, ...found].join(', ');
}

function processesOf({ serves, oneProcess }: Plan): string {
  if (!serves.includes('2026-07-28')) return '';
  if (oneProcess.length === 0) return ' It is stateless: any replica can take any 2026 request.';
  return ` It needs one process: ${oneProcess.map((cause) => ONE_PROCESS[cause] ?? `see ${cause}`).join(', and ')}.`;
}

function clientsOf(plan: Plan): string {
  const subject = plan.changes.length > 0 ? 'The result' : 'The project';
  if (plan.serves.length === 0) return 'No MCP server entry point was found in these paths.';
  if (plan.serves.length > 1) return `${subject} serves both 2025-11-25 and 2026-07-28 clients.`;
  if (plan.serves.includes('2026-07-28')) return `${subject} serves 2026-07-28 clients and refuses 2025-11-25 clients.`;
  const only = `${subject} serves 2025-11-25 clients only`;
  if (openBlockers(plan).length > 0) return `${only}. 2026-07-28 clients are not served while a blocker stands.`;
  return plan.omitted.length > 0 ? `${only}, until the changes that are left out are applied.` : `${only}.`;
}
