import type { Rule } from '../../src/edit/report.js';

function blocker(rule: string, message: string, fix: string): Rule {
  return { rule, severity: 'blocker', message, fix, page: 'changelog' };
}

export const NO_SESSION = blocker(
  'hand-rolled-session',
  'A 2026 client sends no Mcp-Session-Id.',
  'Apply the handles change.',
);

export const MIDDLEWARE = blocker(
  'hand-rolled-session',
  'This middleware needs the session id before the route runs, and a 2026 client sends none.',
  "Move it into the route's handler or, in Express, into the route's own arguments.",
);

export const LIST_DIFFERS = blocker(
  'hand-rolled-session-state',
  'This list depends on what a session holds, and in 2026 a list may differ only by authorization.',
  'List everything, and refuse in the call what the state does not allow.',
);

export const NO_ARGUMENT = blocker(
  'hand-rolled-session-state',
  'This reads what tools keep in the session, but only a tool can be given a handle, so a 2026 client would see an empty session.',
  'Offer the same through a tool. Accept this finding if an empty session is harmless here.',
);

export const CREDENTIAL = blocker(
  'hand-rolled-session-state',
  'A session holds this credential, which would be written to Redis with it.',
  'Read it from each request, or use --store memory.',
);

export const SHARED_CLIENT = blocker(
  'hand-rolled-shared-client',
  "The handshake keeps its client where all clients share it. It runs for each 2026 request, so one client's call could see another's details.",
  'Keep it in a session, or in a variable of its own that is declared with let.',
);
