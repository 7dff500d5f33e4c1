// A server that has handles goes on growing. New state keyed by the session id, and new tools that use state, join in.
import { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { isReached } from '../../src/analysis/effects/reach.js';
import { supportCallee } from '../../src/model/sdk.js';
import type { SessionState } from '../../src/model/state/session-state.js';
import { type KeyedUse, containerSites, sessionReads } from '../../src/model/state/stashes.js';
import { outermost, propertyNamed, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { toolsReaching } from '../../src/model/servers/tool-names.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { NOTHING, type Outcome } from '../transform.js';
import { hasCompoundKeys, keyByClient, rewriteSessionRead } from './containers.js';
import { prepareForRedis } from './limits.js';
import { stillKeyed } from './rules.js';

/** `enabled` is the server's call of `enableHandles`. */
export function keepUp(model: Model, id: string, state: SessionState, enabled: ts.CallExpression): Outcome {
  const options = enabled.arguments[1];
  if (!options || !ts.isObjectLiteralExpression(options)) return NOTHING;
  const lasting = state.keyed.filter((use) => isReached(state.reach, use.node) && !isPerRequest(model, use));
  const reads = sessionReads(model, state.reach).filter((read) => !supportCallee(model.flow, outermost(read).parent));
  const list = propertyNamed(options, 'tools');
  const listed = list && valueOfProperty(list);
  const missing = listed && ts.isArrayLiteralExpression(listed) ? unlistedTools(model, state, lasting, listed) : [];
  if (lasting.length === 0 || reads.length + missing.length === 0) return NOTHING;

  const draft = new Draft(
    id,
    `Tie new session state to the handle${missing.length > 0 ? `: ${missing.join(', ')}` : ''}`,
  );
  const isShared = /\bredisStore\(/.test(options.getText());
  for (const read of reads) rewriteSessionRead(model, draft, read);
  if (missing.length > 0) {
    draft.append(
      listed as ts.ArrayLiteralExpression,
      missing.map((name) => quoted(enabled, name)),
    );
  }
  const reports = [
    ...lasting.flatMap((use) =>
      keyByClient(model, draft, use, { isShared, perRequest: false, isCompound: hasCompoundKeys(model, use, lasting) }),
    ),
    ...(isShared ? prepareForRedis(model, draft, state) : []),
  ];
  draft.ifSkipped.push(...[...reads, ...(missing.length > 0 ? [listed!] : [])].map(stillKeyed));
  return { drafts: reports.some(({ severity }) => severity === 'blocker') ? [] : [draft], reports };
}

function isPerRequest(model: Model, { container }: KeyedUse): boolean {
  return containerSites(model, container).some((site) => /\bperRequest: true\b/.test(outermost(site).parent.getText()));
}

function unlistedTools(model: Model, state: SessionState, uses: KeyedUse[], list: ts.ArrayLiteralExpression): string[] {
  const listed = list.elements.flatMap((element) => model.flow.strings(element));
  const nodes = uses.map(({ node }) => node);
  const names = state.handlers
    .filter(({ method }) => method === 'tools/call')
    .map((handler) => toolsReaching(model, handler, nodes))
    .flatMap((tools) => (tools === 'all' ? [] : tools));
  return [...new Set(names)].filter((name) => !listed.includes(name));
}
