// The HTTP+SSE transport of 2024 is deprecated.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'deprecated-sse',
  severity: 'note',
  message:
    'The HTTP+SSE transport is deprecated, and 2026 clients cannot use it. Its route goes on serving older clients.',
  fix: 'Point clients at the Streamable HTTP route, and remove this one when they have moved.',
  page: 'deprecated',
};

export function deprecatedSse(model: Model): Report[] {
  const uses = wordsMatching(model, /^SSEServerTransport$/).filter(
    (word) => ts.isNewExpression(word.parent) || ts.isPropertyAccessExpression(word.parent),
  );
  return oncePerPackage(model, uses, RULE);
}
