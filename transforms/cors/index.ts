// Allows the headers of 2026-07-28 in each list that browsers check before they call the server.
import { Draft } from '../../src/edit/draft.js';
import { defineRule } from '../../src/edit/rule.js';
import { styleOf } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { folderOf, foldersOnHttp } from '../../src/model/packages.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import { NOTHING, type Outcome } from '../transform.js';
import { type HeaderList, type Literal, headerLists } from './lists.js';

const NEEDED = ['Mcp-Protocol-Version', 'Mcp-Method', 'Mcp-Name'];

const REFUSED = 'A 2026 client in a browser cannot reach the server unless this list allows its headers.';

const NOT_ALLOWED = defineRule({
  id: 'cors-headers',
  severity: 'warning',
  summary: 'A CORS list may not allow the headers of 2026-07-28.',
  page: 'basic/transports/streamable-http',
  reasons: {
    skipped: { message: REFUSED, fix: `Take the cors change, or add ${NEEDED.join(', ')}.` },
    untraced: { message: REFUSED, fix: `Make sure that it allows ${NEEDED.join(', ')}.` },
  },
});

export function cors(model: Model): Outcome {
  const folders = foldersOnHttp(model);
  if (folders.size === 0) return NOTHING;
  const all = headerLists(model).filter(({ value }) => folders.has(folderOf(model, value)));
  // Where some list names an MCP header, one that names none belongs to another route.
  const specific = new Set(all.filter(namesMcpHeader).map(({ value }) => folderOf(model, value)));
  const lists = all.filter((list) => namesMcpHeader(list) || !specific.has(folderOf(model, list.value)));

  const drafts = new Map<string, Draft>();
  for (const [node, names] of new Map(
    lists.flatMap(({ literals }) => literals.map((each) => [each.node, each.names])),
  )) {
    const missing = NEEDED.filter((name) => !names.includes(name.toLowerCase()));
    if (missing.length === 0 || names.includes('*')) continue;
    const path = pathOf(node);
    const draft = getOrCreate(
      drafts,
      path,
      () => new Draft(`cors:${path}`, 'Allow the Mcp-Method and Mcp-Name headers'),
    );
    extend(draft, node, missing);
    draft.ifSkipped.push(NOT_ALLOWED.at(node, 'skipped'));
  }
  const untraced = all.filter(({ isUntraced }) => isUntraced);
  return { drafts: [...drafts.values()], reports: untraced.map(({ value }) => NOT_ALLOWED.at(value, 'untraced')) };
}

function namesMcpHeader({ literals }: HeaderList): boolean {
  return literals.some(({ names }) => names.some((name) => name.startsWith('mcp-')));
}

/** The new names follow the list's own case and spacing. */
function extend(draft: Draft, list: Literal, missing: string[]): void {
  const text = list.getText();
  const names = /[A-Z]/.test(/mcp-[\w-]+/i.exec(text)?.[0] ?? text)
    ? missing
    : missing.map((name) => name.toLowerCase());
  if (ts.isArrayLiteralExpression(list)) {
    const { quote } = styleOf(list);
    return draft.append(
      list,
      names.map((name) => quote + name + quote),
    );
  }
  const separator = /,\S/.test(text) && !text.includes(', ') ? ',' : ', ';
  draft.replaceRange(list, list.end - 1, list.end - 1, (text.length > 2 ? separator : '') + names.join(separator));
}
