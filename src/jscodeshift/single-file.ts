// jscodeshift rewrites one file at a time, so only part of a plan is sound there.
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { SUPPORT_FOLDER } from '../analysis/sources.js';
import { plan } from '../plan/plan.js';
import type { Change, Plan, PlanOptions } from '../plan/types.js';
import { withDependants } from '../report/selection.js';
import { printable } from '../report/text.js';
import { OMISSION_REASONS, labelOf } from '../report/verdict.js';

export interface FileOutcome {
  before: string;
  after: string | undefined;
  reports: string[];
  /** The support files that the new text needs, by absolute path. */
  created: { path: string; text: string }[];
}

/** For each source file that the migration concerns, by absolute path: its new text, and what is left to do. */
export async function singleFileOutcomes(options: PlanOptions): Promise<Map<string, FileOutcome>> {
  const whole = await plan(options);
  const unsound = withDependants(
    whole.changes,
    whole.changes.filter((change) => !isSoundAlone(whole, change)).map(({ id }) => id),
  );
  const only = whole.changes.map(({ id }) => id).filter((id) => !unsound.has(id));
  const applied = unsound.size === 0 ? whole : only.length > 0 ? await plan({ ...options, only }) : undefined;

  const concerned = [
    ...whole.changes.flatMap((change) => sourcesOf(whole, change)),
    ...whole.findings.map(({ file }) => file),
  ];
  const outcomes = new Map<string, FileOutcome>();
  for (const path of new Set(concerned)) {
    const before = whole.source(path);
    if (before === undefined) continue;
    const after = applied?.files.find((file) => file.path === path)?.after;
    const reports = [
      ...(applied && after !== undefined ? dependencyReports(applied) : []),
      ...leftoverReports(whole, unsound, path),
    ];
    const created = after === undefined ? [] : supportFor(applied!, path);
    outcomes.set(realpathSync(join(whole.root, path)), { before, after, reports: reports.map(printable), created });
  }
  return outcomes;
}

/** It edits one source file that exists and stays, and what it needs edits that same file. */
function isSoundAlone(whole: Plan, change: Change): boolean {
  const needed = whole.changes.filter(({ id }) => change.needs.includes(id));
  const sources = new Set([change, ...needed].flatMap((each) => sourcesOf(whole, each)));
  const edits = whole.files.filter(({ path }) => sources.has(path));
  return sources.size === 1 && edits.every(({ before, after }) => before !== undefined && after !== undefined);
}

function sourcesOf(whole: Plan, { files }: Change): string[] {
  return files.filter((path) => !isManifest(path) && !isNewSupport(whole, path));
}

function isNewSupport({ source }: Plan, path: string): boolean {
  return basename(dirname(path)) === SUPPORT_FOLDER && source(path) === undefined;
}

function supportFor(applied: Plan, path: string): FileOutcome['created'] {
  const folders = applied.changes.flatMap(({ files }) => (files.includes(path) ? files.map(dirname) : []));
  return applied.files
    .filter((file) => isNewSupport(applied, file.path) && folders.includes(dirname(file.path)))
    .map((file) => ({ path: join(applied.root, file.path), text: file.after! }));
}

function isManifest(path: string): boolean {
  return basename(path) === 'package.json';
}

/** The manifest is out of jscodeshift's reach, so the user is told what to put there. */
function dependencyReports({ files }: Plan): string[] {
  return files
    .filter(({ path }) => isManifest(path))
    .flatMap(({ path, before = '', after = '' }) => {
      const [old, wanted] = [dependenciesIn(before), dependenciesIn(after)];
      const steps = [
        ...Object.entries(wanted).flatMap(([name, range]) => (old[name] === range ? [] : `add ${name}@${range}`)),
        ...Object.keys(old).flatMap((name) => (name in wanted ? [] : `remove ${name}`)),
      ];
      return steps.length > 0 ? `edit ${path} by hand: ${steps.join(', ')}` : [];
    });
}

function dependenciesIn(text: string): Record<string, string> {
  const manifest = parse(text);
  return { ...manifest?.peerDependencies, ...manifest?.devDependencies, ...manifest?.dependencies };
}

function leftoverReports(whole: Plan, unsound: ReadonlySet<string>, path: string): string[] {
  const changes = whole.changes.filter(({ id, files }) => unsound.has(id) && files.includes(path));
  const omitted = whole.omitted.filter(({ id }) => id.includes(`:${path}`));
  const findings = whole.findings.filter(({ file }) => file === path);
  return [
    ...changes.map(
      ({ id, title }) => `not applied, since it takes other files too (run mcp-stateless): ${id}: ${title}`,
    ),
    ...omitted.map(({ id, reason }) => `not applied (${OMISSION_REASONS[reason]}): ${id}`),
    ...findings.map((each) => `line ${each.line}: ${labelOf(each)} [${each.rule}] ${each.message} Fix: ${each.fix}`),
  ];
}
