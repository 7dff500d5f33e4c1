import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Finding, Plan } from '../plan/types.js';
import { assetPath } from '../workspace/assets.js';
import { codeFrame } from './code-frame.js';
import { changesSection } from './html-changes.js';
import { Markup, markup, message } from './html-markup.js';
import { invocationOf, type Invocation } from './invocation.js';
import type { PageData } from './selection.js';
import { count, groupBy, shellWords, webLink } from './text.js';
import { OMISSION_REASONS, groupedFindings, kindOf, labelOf, verdictOf } from './verdict.js';

/** One page that needs no network: the verdict, the changes with their diffs, and the findings with their code. */
export function formatHtml(plan: Plan, invocation: Invocation = invocationOf(plan)): string {
  const script = readFileSync(assetPath('dist', 'page', 'script.js'), 'utf8');
  const style = readFileSync(assetPath('dist', 'page', 'style.css'), 'utf8');
  const scriptHash = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'`;
  const project = basename(plan.root);
  const { status, headline, tally, clients } = verdictOf(plan);
  const groups = groupBy(groupedFindings(plan), ([first]) => kindOf(first!) === 'blocker');
  const [blockers = [], others = []] = [groups.get(true), groups.get(false)];
  const jump = markup` <a href="#findings">Go to ${count(others.flat().length, 'finding')}</a>`;

  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${project}: ${headline}</title>
<style>${new Markup(style)}</style>
</head>
<body>
<header class="verdict ${status}">
  <p class="project">${project} · MCP 2025-11-25 → 2026-07-28</p>
  <h1>${headline}</h1>
  <p>${clients}</p>
  <p class="quiet">${tally}.${others.length > 0 ? [jump] : []}</p>
</header>
<main>
${findingsSection(plan, 'Blockers', blockers)}
${plan.changes.length > 0 ? [commandBar(plan, invocation), changesSection(plan)] : []}
${plan.omitted.length > 0 ? [omittedSection(plan)] : []}
${findingsSection(plan, 'Findings', others)}
</main>
${plan.changes.length > 0 ? [new Markup(`<script>${script}</script>`)] : []}
</body>
</html>
`.text;
}

function commandBar(plan: Plan, invocation: Invocation): Markup {
  const data: PageData = {
    ...invocation,
    changes: plan.changes.map(({ id, transform, needs }) => ({ id, transform, needs })),
    omitted: plan.omitted.map(({ id, transform }) => ({ id, transform })),
  };
  return markup`<section id="apply" aria-label="Apply the ticked changes" data-plan="${JSON.stringify(data)}">
  <code id="command" tabindex="0">${shellWords([...invocation.command, ...invocation.selection, '--write'])}</code>
  <button id="copy" type="button">Copy</button>
  <button id="all" type="button">Tick all</button>
  <button id="none" type="button">Tick none</button>
  <p id="status" class="quiet" role="status"></p>
</section>`;
}

function omittedSection({ omitted }: Plan): Markup {
  const items = omitted.map(
    ({ id, title, reason }) =>
      markup`<li>${message(title)} <code>${id}</code> <span class="quiet">${OMISSION_REASONS[reason]}</span></li>`,
  );
  return markup`<section id="omitted"><h2>Left out</h2><ul>${items}</ul></section>`;
}

/** The first finding of each rule is in sight, and its others are folded below it. */
function findingsSection(plan: Plan, title: string, groups: Finding[][]): Markup[] {
  const cards = groups.flatMap((group) => {
    const [first, ...others] = group.map((finding) => findingCard(plan, finding));
    const more = markup`<details class="more" ${kindOf(group[0]!) === 'blocker' ? 'open' : ''}>
<summary>${others.length} more of <code>${group[0]!.rule}</code></summary>${others}</details>`;
    return others.length > 0 ? [first!, more] : [first!];
  });
  return cards.length > 0
    ? [markup`<section id="${title.toLowerCase()}" tabindex="-1"><h2>${title}</h2>${cards}</section>`]
    : [];
}

function findingCard(plan: Plan, finding: Finding): Markup {
  const { rule, file, line, fix, accepted } = finding;
  const link = webLink(finding.link);
  const frame = codeFrame(plan, finding).map(
    ({ number, text, marked }) =>
      markup`<span class="${marked ? 'marked' : ''}" data-line="${number}">${text}\n</span>`,
  );
  return markup`<article class="card finding ${kindOf(finding)}">
  <h3><span class="badge">${labelOf(finding)}</span> ${file}:${line} <code class="quiet">${rule}</code></h3>
  <p>${message(finding.message)}</p>
  ${frame.length > 0 ? [markup`<pre class="frame" tabindex="0">${frame}</pre>`] : []}
  <p><strong>${accepted === undefined ? 'Fix' : 'Accepted'}:</strong> ${message(accepted ?? fix)}
  ${link === undefined ? [] : [markup`<a href="${link}" rel="noreferrer">Specification</a>`]}</p>
  ${finding.diff ? [markup`<pre class="frame" tabindex="0">${finding.diff}</pre>`] : []}
</article>`;
}
