import type { ts } from '../../src/analysis/syntax/typescript.js';
import type { Draft } from '../../src/edit/draft.js';

const NOTE =
  'Set MCP_STATE_SECRET to the same 32 or more characters on every replica, and MCP_STATE_URL. The server does not start without the secret.';

/** The name of `redeemInRedis`, for a change that then tells of the secret which it needs. */
export function redeemInRedis(draft: Draft, anchor: ts.Node): string {
  if (!draft.notes.includes(NOTE)) draft.notes.push(NOTE);
  return draft.support(anchor, 'redis', 'redeemInRedis');
}
