// A 2026 client never sends logging/setLevel, so a level that the server keeps does not follow it.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { mutationsIn } from '../../src/analysis/effects/effects.js';
import { reachOf } from '../../src/analysis/effects/reach.js';
import { handlersOf } from '../../src/model/servers/servers.js';
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'own-log-level',
  severity: 'blocker',
  summary: 'The server keeps a log level that a 2026 client never sets.',
  page: 'server/utilities/logging',
  rewriteOnly: true,
  reasons: {
    kept: {
      message:
        'This handler never runs for a 2026 client, so messages below the level that it keeps are dropped even when a request asks for them.',
      fix: 'Remove the handler and your own level check. The SDK filters by level for clients of both eras.',
    },
  },
});

export function ownLogLevel(model: Model): Report[] {
  if (!model.mentions(/logging\/setLevel/)) return [];
  const setsLevel = (fn: ts.Node): boolean =>
    mutationsIn(model, [fn]).length > 0 ||
    findAll(fn, ts.isCallExpression).some((call) => /level$/i.test(call.expression.getText()));
  return handlersOf(model)
    .filter((handler) => handler.method === 'logging/setLevel' && [...reachOf(model, handler)].some(setsLevel))
    .map(({ registration }) => RULE.at(registration.arguments[0]!, 'kept'));
}
