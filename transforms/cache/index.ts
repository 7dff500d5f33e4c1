// Gives a lifetime to the lists that are provably static. Without one the SDK says `ttlMs: 0`, and always `private`.
import { Draft } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { addServerOption } from '../../src/edit/server-options.js';
import type { Model } from '../../src/model/model.js';
import { type ServerSite, serversOf } from '../../src/model/servers/servers.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import { getOrCreate } from '../../src/workspace/get-or-create.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';
import { staticLists } from './static-lists.js';

const NOT_CACHED = defineRule({
  id: 'list-not-cached',
  severity: 'note',
  summary: 'No list of a server could be given a lifetime.',
  page: 'server/utilities/caching',
  reasons: {
    noneStatic: {
      message:
        'No list of this server got a lifetime: none is provably static, or its options are not written in place.',
      fix: 'If you know that a list does not change, give it a ttlMs in the cacheHints option.',
    },
  },
});

export function cache(model: Model, { cacheTtl }: Settings): Outcome {
  if (!cacheTtl) return NOTHING;
  const drafts = new Map<string, Draft>();
  const reports: Report[] = [];
  for (const server of serversOf(model).filter((each) => !hasHints(model, each))) {
    const id = `cache:${pathOf(server.site)}`;
    const draft = getOrCreate(drafts, id, () => new Draft(id, 'Let clients cache the static lists', ['sdk-v2']));
    const lists = staticLists(model, server);
    const cacheHints = Object.fromEntries(lists.map((method) => [method, { ttlMs: String(cacheTtl) }]));
    if (lists.length > 0 && addServerOption(model, draft, server, { cacheHints }))
      draft.notes.push(`After a release, a client may go on using ${lists.join(', ')} for ${cacheTtl} ms.`);
    else reports.push(NOT_CACHED.at(server.construction?.expression ?? server.site, 'noneStatic'));
  }
  return { drafts: [...drafts.values()].filter(({ edits }) => edits.size > 0), reports };
}

/** Hints that the user wrote stand. */
function hasHints(model: Model, { construction }: ServerSite): boolean {
  const options = construction?.arguments?.[1];
  return options !== undefined && model.flow.members(options, 'cacheHints').some(({ kind }) => kind === 'object');
}
