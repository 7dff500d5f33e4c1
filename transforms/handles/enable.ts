// The call that gives a server its creation tool and its store.
import { code } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { pathOf } from '../../src/analysis/syntax/syntax.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Settings } from '../settings.js';
import { DEFAULT_NAMES, handleNames } from './names.js';

/** The options of `enableHandles`, for code at `anchor`. Sets the draft's title and notes too. */
export function handleOptions(
  model: Model,
  draft: Draft,
  anchor: ts.Node,
  settings: Settings,
  tools: string[] | 'all',
): string {
  const names = handleNames(model, settings);
  const isShared = settings.store === 'redis';
  draft.title = `Add ${names.createTool}, and "${names.argument}" to ${tools === 'all' ? 'every tool' : tools.join(', ')}`;
  draft.notes.push(
    isShared
      ? 'Handles live in Redis or Valkey: set MCP_STATE_URL on every replica. They expire after an hour without use.'
      : 'Handles live in memory, which serves one process only; --store redis serves several. They expire after an hour without use, and at most 10,000 are kept for each user.',
  );

  const text = (value: string): string => quoted(anchor, value);
  const project = model.tree.packageOf(pathOf(anchor)).manifest.name ?? 'server';
  const store = isShared
    ? `${draft.support(anchor, 'redis-store', 'redisStore')}(${text(project)})`
    : draft.support(anchor, 'memory-store', 'memoryStore');
  const renamed = (['argument', 'createTool'] as const)
    .filter((key) => names[key] !== DEFAULT_NAMES[key])
    .map((key) => `${key}: ${text(names[key])}`);
  const entries = [
    `store: ${store}`,
    `tools: ${tools === 'all' ? text(tools) : `[${tools.map(text).join(', ')}]`}`,
    ...renamed,
  ];
  return entries.join().length < 75
    ? `{ ${entries.join(', ')} }`
    : code(anchor)`{\n  ${entries.map((each) => `${each},`)}\n}`;
}
