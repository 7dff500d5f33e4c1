import type { Rule } from '../../../src/edit/report.js';

export const NO_ENTRY: Rule = {
  rule: 'hand-rolled-entry',
  severity: 'blocker',
  message:
    'This server dispatches JSON-RPC by itself, and the way that its messages come in is not one that can be converted.',
  fix: 'Read messages in a line or data listener on stdin, in a for await loop without break or return, or in a route of node:http, Express, Fastify or Hono.',
  page: 'basic/transports',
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
