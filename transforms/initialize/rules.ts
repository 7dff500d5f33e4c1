import { defineRule } from '../../src/edit/rule.js';

const page = 'basic/versioning';
const NEVER_SENT = 'A 2026 client never sends initialize';
const READ_IT_THERE = 'Call clientInfo(server) or clientCapabilities(server) where the value is needed.';

export const NEEDS_INITIALIZE = defineRule({
  id: 'needs-initialize',
  severity: 'blocker',
  summary: 'Code depends on initialize, and the change that ends this was left out.',
  page,
  reasons: {
    skipped: {
      message: 'This depends on initialize, which a 2026 client never sends.',
      fix: 'Apply the initialize transform.',
    },
  },
});

export const NOT_CONVERTED = defineRule({
  id: 'initialize-not-converted',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'Code depends on initialize in a way that cannot be done for each request.',
  page,
  reasons: {
    untracedUse: {
      message: `${NEVER_SENT}, and this use of what it said could not be traced to a server.`,
      fix: 'Call the method, or assign the hook, directly on the server.',
    },
    untracedHandler: {
      message: `${NEVER_SENT}, and the function that handles it could not be traced.`,
      fix: 'Write the handler where it is registered, or remove it and pass its answer to the constructor.',
    },
    checksVersion: {
      message: 'This check of the protocol version was written for 2025 versions, and would refuse a 2026 client.',
      fix: 'Remove the check. The SDK refuses the versions that it does not speak.',
    },
    computedResult: {
      message: `${NEVER_SENT}, and this answer to it is worked out, so discovery cannot give the same.`,
      fix: 'Return an object literal, or pass the name, capabilities and instructions to the constructor.',
    },
    mayNotEnd: {
      message: 'The initialized hook waits for this loop, which may never end, and a 2026 request waits for the hook.',
      fix: 'Start the loop without awaiting it.',
    },
    repeatsEffect: {
      message: `${NEVER_SENT}. What it started would have to run for each HTTP request, and would repeat this effect.`,
      fix: 'Move the effect to start-up, or into the tools that need it.',
    },
  },
});

export const SHARED_CLIENT_FACT = defineRule({
  id: 'shared-client-fact',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'What one client said of itself is kept for all HTTP clients.',
  page,
  reasons: {
    shared: {
      message:
        'What one client said of itself is kept here for all HTTP clients. Each 2026 request would set it again, and so take it from the client that connected last.',
      fix: READ_IT_THERE,
    },
  },
});
