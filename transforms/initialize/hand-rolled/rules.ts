import { defineRule } from '../../../src/edit/rule.js';

export const NO_ENTRY = defineRule({
  id: 'hand-rolled-entry',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'A hand-rolled dispatcher has no entry point that can be wrapped, or no handshake.',
  page: 'basic/transports',
  reasons: {
    unknownInput: {
      message:
        'This server dispatches JSON-RPC by itself, and the way that its messages come in is not one that can be converted.',
      fix: 'Read messages in a line or data listener on stdin, in a for await loop that does not return a value, or in a route of node:http, Express, Fastify or Hono.',
    },
    noHandshake: {
      message:
        'This code dispatches MCP requests by itself, and no branch for initialize that gives serverInfo was found.',
      fix: 'Answer initialize in a branch beside this one. If this is a proxy and not a server, accept the finding.',
    },
  },
});

export const HALF_MIGRATED = defineRule({
  id: 'hand-rolled-discover',
  severity: 'blocker',
  summary: 'A hand-rolled server answers discovery, but not in the form that 2026 clients take.',
  page: 'server/discover',
  reasons: {
    noResultType: {
      message: 'This server answers server/discover, but its results have no resultType, so 2026 clients reject them.',
      fix: 'Remove this branch and run again. The initialize branch then answers discovery.',
    },
  },
});

export const NOT_CONVERTED = defineRule({
  id: 'hand-rolled-unconverted',
  severity: 'blocker',
  summary: 'The initialize change of a hand-rolled server was left out.',
  page: 'server/discover',
  reasons: {
    skipped: {
      message: 'A 2026 client never sends initialize, and this server has no server/discover.',
      fix: 'Apply the initialize change.',
    },
  },
});

export const REPEATED_EFFECT = defineRule({
  id: 'hand-rolled-handshake-effect',
  severity: 'blocker',
  rewriteOnly: true,
  summary: 'The handshake of a hand-rolled HTTP server has an effect, which each 2026 request would repeat.',
  page: 'basic/versioning',
  reasons: {
    writes: {
      message:
        'This happened once for each client. Over HTTP a 2026 client has no handshake, so it would happen for each request.',
      fix: 'Move it to the tool that needs it. Accept hand-rolled-handshake-effect if a repeat does no harm.',
    },
  },
});
