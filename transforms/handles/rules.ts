import { type Report, type Rule, reportAt } from '../../src/edit/report.js';
import type { ts } from '../../src/analysis/syntax/typescript.js';

function at(node: ts.Node, rule: string, severity: Rule['severity'], message: string, fix: string): Report {
  return reportAt(node, { rule, severity, message, fix, page: 'server/tools' });
}

export function stillKeyed(node: ts.Node): Report {
  return at(
    node,
    'session-state',
    'blocker',
    'This state belongs to a session. 2026 clients have none, so they would lose it or share it.',
    'Apply the handles transform.',
  );
}

export function outsideTools(node: ts.Node, method: string): Report {
  return at(
    node,
    'stash-outside-tools',
    'blocker',
    `The ${method} handler uses session state here, and only a tool call can carry a handle.`,
    'Offer the same through a tool, or put an id of your own in the URI or the arguments.',
  );
}

export function notConverted(
  node: ts.Node,
  why: string,
  fix = 'Keep the state in a Map at module level, keyed by ctx.sessionId, and run again.',
): Report {
  return at(node, 'stash-not-converted', 'blocker', `This session state cannot be tied to a handle: ${why}.`, fix);
}

export function unstorable(node: ts.Node, what: string): Report {
  return at(
    node,
    'unstorable-state',
    'blocker',
    `This session state holds ${what}, which cannot be written to Redis.`,
    'Keep plain data from which any replica can make it again, or use --store memory with one process.',
  );
}

export function neverExpires(node: ts.Node): Report {
  return at(
    node,
    'stash-never-expires',
    'warning',
    'This entry is now keyed by the handle, but it is not removed when the handle expires.',
    'Remove it in onHandleExpired((handle) => …), from the handles support module.',
  );
}

export function seesOneReplica(node: ts.Node): Report {
  return at(
    node,
    'stash-listed',
    'warning',
    "With --store redis this container holds a 2026 client's entry only during its call, so code that lists or counts entries misses the others.",
    'Keep what must span clients in a store of its own.',
  );
}
