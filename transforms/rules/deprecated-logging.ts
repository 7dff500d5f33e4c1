// Logging to the client still works, and is deprecated.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, wordsMatching } from '../../src/model/packages.js';
import { supportCallee } from '../../src/model/sdk.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'deprecated-logging',
  severity: 'note',
  summary: 'The server logs to its client, which is deprecated.',
  page: 'server/utilities/logging',
  reasons: {
    used: {
      message:
        'Logging to the client is deprecated. A 2026 client gets only the messages of a request that names a log level.',
      fix: 'Write to stderr, or use OpenTelemetry.',
    },
  },
});

export function deprecatedLogging(model: Model): Report[] {
  const uses = wordsMatching(
    model,
    /^(?:sendLoggingMessage|sendLog|mcpReq|notifications\/message|logging\/setLevel|SetLevelRequestSchema)$/,
  ).filter((word) => {
    if (word.getText() === 'mcpReq') return word.parent.parent.getText().endsWith('.mcpReq.log');
    return word.getText() !== 'sendLog' || (ts.isCallExpression(word.parent) && supportCallee(model.flow, word.parent));
  });
  return firstInEachPackage(model, uses).map((node) => RULE.at(node, 'used'));
}
