import { defineRule } from '../../src/edit/rule.js';

export const messageOffRequest = defineRule({
  id: 'message-off-request',
  severity: 'blocker',
  summary: 'A log message or progress would not travel on the request that caused it.',
  page: 'server/utilities/logging',
  reasons: {
    skipped: {
      message: 'A 2026 client would miss this message over HTTP, or get a log message that it did not ask for.',
      fix: 'Apply the change of the transform logging.',
    },
    ownLevel: {
      message:
        'This handler would never run for a 2026 client, so the level that it keeps would not follow that client.',
      fix: 'Apply the change of the transform logging.',
    },
  },
});

export const serverPing = defineRule({
  id: 'server-ping',
  severity: 'blocker',
  summary: 'The server pings its client, which a 2026 client cannot answer.',
  page: 'changelog',
  rewriteOnly: true,
  reasons: {
    skipped: {
      message: 'A server cannot ping a 2026 client. The request fails, and the client would be taken for gone.',
      fix: 'Apply the change of the transform logging.',
    },
    otherForm: {
      message:
        'This pings the client in a way that is not rewritten. It would fail, and a 2026 client be taken for gone.',
      fix: 'Remove it, or write it as server.ping().',
    },
  },
});
