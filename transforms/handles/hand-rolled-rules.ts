import { defineRule } from '../../src/edit/rule.js';

export const NO_SESSION = defineRule({
  id: 'hand-rolled-session',
  severity: 'blocker',
  summary: 'A hand-rolled server needs a session id, and the handles change was left out.',
  page: 'changelog',
  reasons: { skipped: { message: 'A 2026 client sends no Mcp-Session-Id.', fix: 'Apply the handles change.' } },
});

export const SESSION_STATE = defineRule({
  id: 'hand-rolled-session-state',
  severity: 'blocker',
  summary: "A hand-rolled server uses its session's state where no handle can stand for it.",
  page: 'changelog',
  reasons: {
    inList: {
      message: 'This list depends on what a session holds, and in 2026 a list may differ only by authorization.',
      fix: 'List everything, and refuse in the call what the state does not allow.',
    },
    outsideTool: {
      message:
        'This reads what tools keep in the session, but only a tool can be given a handle, so a 2026 client would see an empty session.',
      fix: 'Offer the same through a tool. Accept this finding if an empty session is harmless here.',
    },
    credential: {
      message: 'A session holds this credential, which would be written to Redis with it.',
      fix: 'Read it from each request, or use --store memory.',
    },
  },
});

export const SHARED_CLIENT = defineRule({
  id: 'hand-rolled-shared-client',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'The handshake of a hand-rolled HTTP server keeps its client where all clients share it.',
  page: 'changelog',
  reasons: {
    field: {
      message:
        "The handshake keeps its client where all clients share it. It runs for each 2026 request, so one client's call could see another's details.",
      fix: 'Keep it in a session, or in a variable of its own that is declared with let.',
    },
  },
});
