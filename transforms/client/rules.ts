import { defineRule } from '../../src/edit/rule.js';

const ON_SDK_1 = 'Make the edits that the other findings name, so that this package can move to SDK 2. Then run again.';

export const CLIENT_CODE = defineRule({
  id: 'client-code',
  severity: 'note',
  summary: 'A client goes on speaking only 2025-11-25.',
  page: 'basic/versioning',
  reasons: {
    skipped: {
      message: 'This client speaks only 2025-11-25, so a server that serves only 2026 refuses it.',
      fix: 'Take the client change.',
    },
    onSdk1: { message: 'This client stays on SDK 1, so a server that serves only 2026 refuses it.', fix: ON_SDK_1 },
    mocked: {
      message: 'This client speaks only 2025-11-25. It was left as it is, because tests replace its class with a mock.',
      fix: "To reach servers of both eras, give it the option versionNegotiation: { mode: 'auto' }.",
    },
  },
});

export const CLIENT_CUT_OFF = defineRule({
  id: 'client-cut-off',
  severity: 'blocker',
  summary: "With --legacy reject, the project's own client would be refused by the project's own servers.",
  page: 'basic/versioning',
  reasons: {
    skipped: {
      message: 'This client speaks only 2025-11-25, which the servers of this project would now refuse.',
      fix: 'Take the client change, or accept this finding if the client never calls them.',
    },
    onSdk1: {
      message:
        'This client stays on SDK 1 and speaks only 2025-11-25, which the servers of this project would now refuse.',
      fix: `${ON_SDK_1} If the client never calls them, accept this finding.`,
    },
  },
});
