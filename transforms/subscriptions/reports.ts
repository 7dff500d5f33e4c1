import type { Rule } from '../../src/edit/report.js';

const page = 'basic/patterns/subscriptions';

export const NOT_DELIVERED: Rule = {
  rule: 'subscriptions-skipped',
  severity: 'blocker',
  message: 'A 2026 client would not hear of these changes, since it listens on a subscriptions/listen stream.',
  fix: 'Apply the subscriptions transform.',
  page,
};

export const UNHEARD: Rule = {
  rule: 'unheard-change',
  severity: 'blocker',
  message: 'This tells only 2025 sessions of a change, and there is no safe place to tell 2026 clients too.',
  fix: 'Work out what changed before you choose who is told, so that it is a variable outside the loop or guard. Then run again.',
  page,
};

export const UNDECLARED: Rule = {
  rule: 'undeclared-change',
  severity: 'blocker',
  message: 'This server sends changes that its capabilities do not seem to declare, so 2026 clients would get none.',
  fix: 'Declare resources.subscribe, and listChanged for each list that changes, in an object literal.',
  page,
};

export const WIDER_AUDIENCE: Rule = {
  rule: 'wider-audience',
  severity: 'warning',
  message: 'This test chooses among sessions. Every 2026 client that subscribes to the resource hears that it changed.',
  fix: 'If some clients must not know, refuse their subscription in the resources/subscribe handler.',
  page,
};

export const PER_PROCESS: Rule = {
  rule: 'listeners-per-process',
  severity: 'warning',
  message:
    'A 2026 client hears only of the changes in the process that holds its stream, and its calls may reach any replica.',
  fix: 'If you run several replicas, publish each change on a shared channel and send the notification in each of them.',
  page,
};
