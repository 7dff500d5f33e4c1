import { join, relative } from 'node:path';
import type { Colors } from 'picocolors/types.js';
import type { Change, Finding, Plan } from '../plan/types.js';
import { codeFrame, frameText } from './code-frame.js';
import { groupBy, printable, printableLines } from './text.js';
import { OMISSION_REASONS, groupedFindings, kindOf, labelOf, verdictOf } from './verdict.js';

export interface SummaryOptions {
  colors: Colors;
  /** Locations are shown relative to this folder, so that a terminal can open them. */
  cwd: string;
}

const FRAMES_PER_RULE = 3;
const PLACES_PER_WARNING = 8;
const OMISSIONS_PER_TRANSFORM = 3;
const MAX_ID_COLUMN = 44;

/** What a person reads after a run. Blockers and the verdict come last, where a terminal leaves them in sight. */
export function formatSummary(plan: Plan, options: SummaryOptions, nextSteps: string[][] = []): string {
  const { colors } = options;
  const { status, tally, clients } = verdictOf(plan);
  const paint = { blocked: colors.red, partial: colors.yellow, ready: colors.green, done: colors.green }[status];
  const groups = groupedFindings(plan).toReversed();
  const findingBlocks = (areBlockers: boolean): string[][] =>
    groups
      .filter(([first]) => (kindOf(first!) === 'blocker') === areBlockers)
      .flatMap((findings) => ruleBlocks(plan, findings, options));
  const blocks = [
    titled('Changes', changeLines(plan.changes, colors), colors),
    titled('Left out', omissionLines(plan, colors), colors),
    ...findingBlocks(false),
    ...nextSteps,
    ...findingBlocks(true),
    [colors.bold(`${tally}.`), paint(clients)],
  ];
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function titled(title: string, lines: string[], colors: Colors): string[] {
  return lines.length > 0 ? [colors.bold(title), ...lines] : [];
}

function changeLines(changes: readonly Change[], colors: Colors): string[] {
  const width = Math.max(...changes.map(({ id }) => (id.length > MAX_ID_COLUMN ? 0 : id.length)));
  const shownNotes = new Set<string>();
  return changes.flatMap(({ id, title, notes, neededBy }) => {
    const reason = neededBy === undefined ? '' : colors.yellow(` (comes along: ${printable(neededBy)} needs it)`);
    const fresh = notes.filter((note) => !shownNotes.has(note));
    for (const note of fresh) shownNotes.add(note);
    const repeats = fresh.length < notes.length ? colors.dim(' (as noted above)') : '';
    return [
      `  ${colors.cyan(printable(id).padEnd(width))}  ${printable(title)}${reason}${repeats}`,
      ...fresh.flatMap(printableLines).map((line) => colors.dim(`      ${line}`)),
    ];
  });
}

function omissionLines(plan: Plan, colors: Colors): string[] {
  const groups = groupBy(plan.omitted, ({ transform, reason }) => `${transform} ${reason}`);
  return [...groups.values()].flatMap((group) => {
    const shown = group.length > OMISSIONS_PER_TRANSFORM ? group.slice(0, 1) : group;
    const more = shown.length < group.length ? ` and ${group.length - 1} more like it` : '';
    return shown.map(({ id, reason }) => `  ${colors.cyan(printable(id))}${more}  ${OMISSION_REASONS[reason]}`);
  });
}

/** The first findings of a rule come with their code, and the rest take a line. Only blockers are all listed. */
function ruleBlocks(plan: Plan, findings: readonly Finding[], options: SummaryOptions): string[][] {
  const { colors } = options;
  const isBlocker = kindOf(findings[0]!) === 'blocker';
  const framed = findings.slice(0, isBlocker ? FRAMES_PER_RULE : 1);
  const listed = findings.slice(framed.length, isBlocker ? undefined : PLACES_PER_WARNING);
  const shownFixes = new Set(framed.map(({ fix }) => fix));
  const brief = listed.flatMap((finding) => {
    const line = `${heading(plan, finding, options)}  ${printableLines(finding.message).join(' ')}`;
    if (finding.accepted === undefined && shownFixes.has(finding.fix)) return [line];
    shownFixes.add(finding.fix);
    return [line, ...advice(finding, colors)];
  });
  const rest = findings.length - framed.length - listed.length;
  if (rest > 0)
    brief.push(colors.dim(`and ${rest} more of [${printable(findings[0]!.rule)}]; --format html or json lists all`));
  return [...framed.map((finding) => framedFinding(plan, finding, options)), brief];
}

function framedFinding(plan: Plan, finding: Finding, options: SummaryOptions): string[] {
  const { colors } = options;
  const frame = frameText(codeFrame(plan, finding));
  return [
    heading(plan, finding, options),
    ...printableLines(finding.message).map((line) => `  ${line}`),
    ...frame.map((line) => `  ${line.startsWith('>') ? line : colors.dim(line)}`),
    ...advice(finding, colors),
    ...(finding.diff ? printableLines(finding.diff.trimEnd()).map((line) => `  ${line}`) : []),
    ...(finding.link === undefined ? [] : [colors.dim(`  ${printable(finding.link)}`)]),
  ];
}

function heading(plan: Plan, finding: Finding, { colors, cwd }: SummaryOptions): string {
  const kind = kindOf(finding);
  const paint = { blocker: colors.red, warning: colors.yellow, note: colors.blue, accepted: colors.dim }[kind];
  const location = `${printable(relative(cwd, join(plan.root, finding.file)))}:${finding.line}`;
  return `${paint(colors.bold(labelOf(finding)))} ${location} ${colors.dim(`[${printable(finding.rule)}]`)}`;
}

function advice({ accepted, fix }: Finding, colors: Colors): string[] {
  const [label, text] = accepted === undefined ? ['Fix:', fix] : ['Accepted:', accepted];
  return printableLines(text).map((line, index) => (index === 0 ? `  ${colors.bold(label)} ${line}` : `  ${line}`));
}
