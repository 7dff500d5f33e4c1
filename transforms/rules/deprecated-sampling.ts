// Sampling still works, and is deprecated.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { asksOf } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, wordsMatching } from '../../src/model/packages.js';

const RULE = defineRule({
  id: 'deprecated-sampling',
  severity: 'note',
  summary: 'The server uses sampling, which is deprecated.',
  page: 'client/sampling',
  reasons: {
    used: {
      message: 'Sampling is deprecated, and may be removed from July 2027.',
      fix: 'Call the API of a model provider from the server.',
    },
  },
});

export function deprecatedSampling(model: Model): Report[] {
  const asks = asksOf(model).filter(({ kind }) => kind === 'sample');
  return firstInEachPackage(model, [
    ...asks.map(({ call }) => call),
    ...wordsMatching(model, /^sampling\/createMessage$/),
  ]).map((node) => RULE.at(node, 'used'));
}
