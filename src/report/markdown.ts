import { posix } from 'node:path';
import type { Change, Finding, OmittedChange, Plan } from '../plan/types.js';
import { codeFrame, frameText } from './code-frame.js';
import { patchOf } from './diff.js';
import { count, groupBy, printable, printableLines, webLink, withCodeSpans } from './text.js';
import { OMISSION_REASONS, groupedFindings, kindOf, labelOf, verdictOf } from './verdict.js';

// GitHub refuses a comment of over 65,536 characters. Each section has a share of that.
const ROOM = { changes: 15_000, omitted: 4_000, support: 2_000, blockers: 14_000, findings: 12_000, whole: 64_000 };

/** A report for a pull request's description or a comment. It fits GitHub's limit, and says what it leaves out. */
export function formatMarkdown(plan: Plan): string {
  const { headline, tally, clients } = verdictOf(plan);
  const groups = groupBy(groupedFindings(plan), ([first]) => kindOf(first!) === 'blocker');
  const findings = (areBlockers: boolean): string[] =>
    (groups.get(areBlockers) ?? []).flatMap((group) => ruleBlocks(plan, group));
  const report = [
    `## MCP 2026-07-28: ${headline}\n\n${tally}. ${clients}\n`,
    section('Blockers', findings(true), ROOM.blockers),
    section('Changes', plan.changes.map(changeItem), ROOM.changes),
    section('Left out', plan.omitted.map(omittedItem), ROOM.omitted),
    section('Findings', findings(false), ROOM.findings),
    section('Support files', supportItems(plan), ROOM.support),
  ].join('');
  const diffs = plan.files
    .filter(({ isSupport }) => !isSupport)
    .map((file) => {
      const patch = fenced('diff', printableLines(patchOf([file], plan.diffPrefix).trimEnd()));
      const name = printable(file.path).replace(/[&<>@]/g, (character) => `&#${character.charCodeAt(0)};`);
      return `<details><summary><code>${name}</code></summary>\n\n${patch}\n\n</details>\n\n`;
    });
  return `${(report + section('Diff', diffs, ROOM.whole - report.length)).trimEnd()}\n`;
}

function section(title: string, items: readonly string[], room: number): string {
  if (items.length === 0) return '';
  let used = 0;
  const shown = items.filter((item) => (used += item.length) <= room);
  const hidden = items.length - shown.length;
  const rest = hidden > 0 ? `\n\n_${count(hidden, 'more item')} did not fit. \`--format html\` shows everything._` : '';
  return `\n### ${title}\n\n${shown.join('').trimEnd()}${rest}\n`;
}

function changeItem({ id, title, notes, neededBy }: Change): string {
  const reason = neededBy === undefined ? '' : ` (comes along: ${code(neededBy)} needs it)`;
  return [`- ${code(id)} ${prose(title)}${reason}\n`, ...notes.map((note) => `  - ${prose(note)}\n`)].join('');
}

/** They are generated, so a reviewer gets their names and not their lines. */
function supportItems({ files }: Plan): string[] {
  const byFolder = groupBy(
    files.filter(({ isSupport }) => isSupport),
    ({ path }) => posix.dirname(path),
  );
  return [...byFolder].map(([folder, own]) => `- ${code(folder)}: ${count(own.length, 'generated file')}\n`);
}

function omittedItem({ id, title, reason }: OmittedChange): string {
  return `- ${code(id)} ${prose(title)} (${OMISSION_REASONS[reason]})\n`;
}

/** The first finding of a rule in full, and the others in a line each. */
function ruleBlocks(plan: Plan, [first, ...others]: Finding[]): string[] {
  const lines = others.map(({ file, line, message, fix, accepted }) => {
    const advice =
      accepted === undefined ? fix !== first!.fix && ` **Fix:** ${prose(fix)}` : ` **Accepted:** ${prose(accepted)}`;
    return `- Also at ${code(`${plan.diffPrefix}${file}:${line}`)}${message === first!.message ? '' : `: ${prose(message)}`}${advice || ''}\n`;
  });
  return [findingBlock(plan, first!), ...lines.map((line, index) => (index === lines.length - 1 ? `${line}\n` : line))];
}

function findingBlock(plan: Plan, finding: Finding): string {
  const { rule, file, line, message, fix, accepted } = finding;
  const frame = frameText(codeFrame(plan, finding));
  const link = webLink(finding.link);
  const advice = accepted === undefined ? `**Fix:** ${prose(fix)}` : `**Accepted:** ${prose(accepted)}`;
  const paragraphs = [
    `**${labelOf(finding)}** at ${code(`${plan.diffPrefix}${file}:${line}`)} (${code(rule)}): ${prose(message)}`,
    ...(frame.length > 0 ? [fenced('text', frame)] : []),
    link === undefined ? advice : `${advice} [Specification](<${link}>)`,
    ...(finding.diff ? [fenced('diff', printableLines(finding.diff.trimEnd()))] : []),
  ];
  return paragraphs.map((paragraph) => `${paragraph}\n\n`).join('');
}

function prose(text: string): string {
  // On GitHub a bare `@name` notifies someone, and as code it does not.
  const escape = (words: string): string =>
    words
      .split(/(@[\w/-]+)/)
      .map((part, index) => (index % 2 === 0 ? part.replace(/[\\`*_[\]<>&#|~$!]/g, '\\$&') : `<code>${part}</code>`))
      .join('');
  return withCodeSpans(text, escape, code);
}

function code(text: string): string {
  const ticks = ticksAround(text, 1);
  const padding = ticks.length > 1 ? ' ' : '';
  return ticks + padding + printable(text) + padding + ticks;
}

function fenced(language: string, lines: readonly string[]): string {
  const body = lines.join('\n');
  const ticks = ticksAround(body, 3);
  return `${ticks}${language}\n${body}\n${ticks}`;
}

/** More backticks than any run of them in the text. */
function ticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
