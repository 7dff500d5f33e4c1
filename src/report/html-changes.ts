import { html as diffToHtml } from 'diff2html';
import { ColorSchemeType } from 'diff2html/lib/types.js';
import { CATALOG } from '../../transforms/catalog.js';
import type { Change, FileChange, Plan } from '../plan/types.js';
import { patchOf } from './diff.js';
import { Markup, markup, message } from './html-markup.js';
import { count, groupBy, printableLines } from './text.js';

/** With more changes than this, the page opens as a list with its diffs folded. */
const MAX_UNFOLDED_CHANGES = 20;
const MAX_LISTED_NEEDS = 4;

export function changesSection(plan: Plan): Markup {
  const groups = [...groupBy(plan.changes, ({ transform }) => transform)].map(([transform, changes]) => {
    const why = CATALOG.find(({ name }) => name === transform)?.why ?? 'Your own transform.';
    return markup`<h3>${transform}</h3><p class="quiet">${message(why)}</p>
${changes.map((change) => changeCard(plan, change))}`;
  });
  return markup`<section id="changes"><h2>Changes</h2>${groups}</section>`;
}

function changeCard(plan: Plan, { id, title, needs, notes }: Change): Markup {
  const listed = needs.slice(0, MAX_LISTED_NEEDS).map((need) => markup` <code>${need}</code>`);
  const more = needs.length > listed.length ? ` and ${count(needs.length - listed.length, 'other change')}` : '';
  const preview = plan.preview(id);
  const files = preview.filter(({ isSupport }) => !isSupport);
  const support = preview.filter(({ isSupport }) => isSupport);
  const generated = markup`<details><summary class="quiet">${count(support.length, 'support file')}</summary>
${support.map((file) => fileDiff(file, false))}</details>`;
  const unfolded = plan.changes.length <= MAX_UNFOLDED_CHANGES;
  return markup`<article class="card change">
  <label><input type="checkbox" value="${id}" checked autocomplete="off">
  <strong>${message(title)}</strong> <code class="quiet">${id}</code></label>
  ${notes.map((note) => markup`<p>${message(note)}</p>`)}
  ${needs.length > 0 ? [markup`<p class="quiet">Needs${listed}${more}</p>`] : []}
  ${files.map((file) => fileDiff(file, unfolded))}
  ${support.length > 0 ? [generated] : []}
</article>
`;
}

function fileDiff(file: FileChange, unfolded: boolean): Markup {
  const fate = file.before === undefined ? 'new file' : file.after === undefined ? 'deleted' : '';
  // The summary shows the real name; diff2html's own header is hidden, and gets a name that it cannot misread.
  const diff = diffToHtml(printableLines(patchOf([{ ...file, path: 'file' }])).join('\n'), {
    drawFileList: false,
    outputFormat: fate === '' ? 'side-by-side' : 'line-by-line',
    matching: 'lines',
    colorScheme: ColorSchemeType.AUTO,
  });
  return markup`<details ${unfolded && fate === '' ? 'open' : ''}>
<summary><code>${file.path}</code> <span class="quiet">${fate}</span></summary>${new Markup(diff.replace(/\n\s+</g, '<'))}
</details>`;
}
