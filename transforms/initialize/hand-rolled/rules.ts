import type { Rule } from '../../../src/edit/report.js';

export const NO_ENTRY: Rule = {
  rule: 'hand-rolled-entry',
  severity: 'blocker',
  message:
    'This server dispatches JSON-RPC by itself, and the way that its messages come in is not one that can be converted.',
  fix: 'Read messages in a line or data listener on stdin, in a for await loop that does not return a value, or in a route of node:http, Express, Fastify or Hono.',
  page: 'basic/transports',
};

export const NO_HANDSHAKE: Rule = {
  ...NO_ENTRY,
  message: 'This code dispatches MCP requests by itself, and no branch for initialize that gives serverInfo was found.',
  fix: 'Answer initialize in a branch beside this one. If this is a proxy and not a server, accept the finding.',
};

export const HALF_MIGRATED: Rule = {
  rule: 'hand-rolled-discover',
  severity: 'blocker',
  message: 'This server answers server/discover, but its results have no resultType, so 2026 clients reject them.',
  fix: 'Remove this branch and run again. The initialize branch then answers discovery.',
  page: 'server/discover',
};

export const NOT_CONVERTED: Rule = {
  rule: 'hand-rolled-unconverted',
  severity: 'blocker',
  message: 'A 2026 client never sends initialize, and this server has no server/discover.',
  fix: 'Apply the initialize change.',
  page: 'server/discover',
};

export const REPEATED_EFFECT: Rule = {
  rule: 'hand-rolled-handshake-effect',
  severity: 'blocker',
  message:
    'This happened once for each client. Over HTTP a 2026 client has no handshake, so it would happen for each request.',
  fix: 'Move it to the tool that needs it. Accept this finding if a repeat does no harm.',
  page: 'basic/versioning',
};
