// Gives a lifetime to the lists of a hand-rolled server that provably never change.
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import { quoted } from '../../src/edit/style.js';
import { endpointsOf } from '../../src/model/hand-rolled/servers.js';
import { staticLists } from '../../src/model/hand-rolled/static-lists.js';
import type { Model } from '../../src/model/model.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome } from '../transform.js';

export function handRolledCache(model: Model, { cacheTtl }: Settings): Outcome {
  if (!cacheTtl) return NOTHING;
  const drafts = endpointsOf(model).flatMap((endpoint) => {
    const lists = endpoint.installed.has('cacheLists') ? [] : staticLists(model, endpoint);
    if (lists.length === 0) return [];
    const draft = draftFor('cache', endpoint, `Let 2026 clients keep ${lists.join(', ')} for ${cacheTtl} ms`);
    const names = lists.map((name) => quoted(endpoint.declaration, name)).join(', ');
    addToEndpoint(draft, endpoint, 'jsonrpc-results', 'cacheLists', String(cacheTtl), `[${names}]`);
    return [draft];
  });
  return { drafts, reports: [] };
}
