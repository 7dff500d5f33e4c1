// Gives the tools of a hand-rolled server that may have side effects an optional key.
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { effectsIn, lastingChanges } from '../../src/model/hand-rolled/handshake.js';
import { type Endpoint, endpointsOf } from '../../src/model/hand-rolled/servers.js';
import { toolsReaching } from '../../src/model/hand-rolled/tools.js';
import type { Model } from '../../src/model/model.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import { reportTool } from '../rules/no-idempotency-key.js';
import type { Settings } from '../settings.js';
import type { Outcome } from '../transform.js';

const CALL = /^tools\/call$/;

export function handRolledIdempotency(model: Model, { store }: Settings): Outcome {
  const drafts = endpointsOf(model).flatMap((endpoint) => {
    const isDone = endpoint.installed.has('enableIdempotency') || model.mentions(/\bidempotency_key\b/);
    const tools = isDone ? [] : toolsReaching(model, endpoint, new Set(effectsOf(model, endpoint)));
    if (tools.length === 0) return [];
    const draft = draftFor('idempotency', endpoint, 'Add an idempotency key to tools with side effects');
    const at = endpoint.declaration;
    const options = [
      `tools: ${tools === 'all' ? quoted(at, 'all') : `[${tools.map((name) => quoted(at, name)).join(', ')}]`}`,
    ];
    const prefix = quoted(at, model.tree.packageOf(pathOf(at)).manifest.name ?? 'server');
    if (store === 'redis') options.push(`store: ${draft.support(at, 'redis-keys', 'redisKeys')}(${prefix})`);
    addToEndpoint(draft, endpoint, 'idempotency', 'enableIdempotency', `{ ${options.join(', ')} }`);
    return [draft];
  });
  return { drafts, reports: [] };
}

function effectsOf(model: Model, endpoint: Endpoint): ts.Node[] {
  return [...effectsIn(model, endpoint, CALL, /^(?:possible|evident)$/), ...lastingChanges(model, endpoint, CALL)];
}

/** Only HTTP has streams that break, and only a write plainly doubles something. */
export function handRolledWithoutKey(model: Model): Report[] {
  const exposed = endpointsOf(model).filter(({ isHttp, installed }) => isHttp && !installed.has('enableIdempotency'));
  return exposed.flatMap((endpoint) =>
    effectsIn(model, endpoint, CALL, /^evident$/).flatMap((at) => {
      const tools = toolsReaching(model, endpoint, new Set([at]));
      return (tools === 'all' ? [undefined] : tools).map((name) => reportTool({ name, at }));
    }),
  );
}
