// Gives tools with side effects an optional key, so that a repeated call runs once.
import { Draft } from '../../src/edit/draft.js';
import { install, installed } from '../../src/edit/install.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { sideEffectOf } from '../../src/model/servers/side-effects.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { type Tool, toolsOf } from '../../src/model/servers/tools.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';

const NAME_TAKEN = defineRule({
  id: 'idempotency-key-taken',
  severity: 'warning',
  summary: 'A tool has an idempotency_key of its own, and the tools cannot be told apart.',
  page: 'server/tools',
  reasons: {
    unnamed: {
      message:
        'Some tool here has an idempotency_key of its own, and the tools cannot be told apart, so none was added.',
      fix: 'Give each tool a literal name, then run again.',
    },
  },
});

export function idempotency(model: Model, { store }: Settings): Outcome {
  const drafts = new Map<string, Draft>();
  const reports: Report[] = [];
  for (const server of serversOf(model).filter((each) => !installed(model, each, /^enableIdempotency$/))) {
    const own = toolsOf(model).filter(({ servers }) => servers.includes(server));
    const tools = own.filter((tool) => sideEffectOf(model, tool) !== 'none');
    if (tools.length === 0) continue;
    if (tools.some(({ name }) => name === undefined) && model.mentions(/\bidempotency_key\b/)) {
      reports.push(NAME_TAKEN.at(server.construction ?? server.site, 'unnamed'));
      continue;
    }
    const id = `idempotency:${pathOf(server.site)}`;
    const draft = getOrCreate(
      drafts,
      id,
      () => new Draft(id, 'Add an idempotency key to tools with side effects', ['sdk-v2']),
    );
    addLayer(model, draft, server, tools, store);
  }
  return { drafts: [...drafts.values()], reports };
}

function addLayer(model: Model, draft: Draft, server: ServerSite, tools: Tool[], store: Settings['store']): void {
  const names = [...new Set(tools.map(({ name }) => name))];
  const rest = (anchor: ts.Node): string => {
    const list = names.includes(undefined)
      ? quoted(anchor, 'all')
      : `[${names.map((name) => quoted(anchor, name!)).join(', ')}]`;
    if (store === 'memory') return `{ tools: ${list} }`;
    const prefix = quoted(anchor, model.tree.packageOf(pathOf(anchor)).manifest.name ?? 'server');
    return `{ tools: ${list}, store: ${draft.support(anchor, 'redis-keys', 'redisKeys')}(${prefix}) }`;
  };
  install(model, draft, server, { module: 'idempotency', name: 'enableIdempotency', rest });
  draft.notes.push(
    store === 'memory'
      ? 'Keys are kept in this process. Replicas share them only with --store redis.'
      : 'Keys and results are kept at MCP_STATE_URL for a day.',
  );
}
