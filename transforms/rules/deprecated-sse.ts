// The HTTP+SSE transport of 2024 is deprecated.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, wordsMatching } from '../../src/model/packages.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'deprecated-sse',
  severity: 'note',
  summary: 'The server has the HTTP+SSE transport, which is deprecated.',
  page: 'deprecated',
  reasons: {
    used: {
      message:
        'The HTTP+SSE transport is deprecated, and 2026 clients cannot use it. Its route goes on serving older clients.',
      fix: 'Point clients at the Streamable HTTP route, and remove this one when they have moved.',
    },
  },
});

export function deprecatedSse(model: Model): Report[] {
  const uses = wordsMatching(model, /^SSEServerTransport$/).filter(
    (word) => ts.isNewExpression(word.parent) || ts.isPropertyAccessExpression(word.parent),
  );
  return firstInEachPackage(model, uses).map((node) => RULE.at(node, 'used'));
}
