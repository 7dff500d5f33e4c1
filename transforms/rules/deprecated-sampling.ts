// Sampling still works, and is deprecated.
import type { Report, Rule } from '../../src/edit/report.js';
import { asksOf } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'deprecated-sampling',
  severity: 'note',
  message: 'Sampling is deprecated, and may be removed from July 2027.',
  fix: 'Call the API of a model provider from the server.',
  page: 'client/sampling',
};

export function deprecatedSampling(model: Model): Report[] {
  const asks = asksOf(model).filter(({ kind }) => kind === 'sample');
  return oncePerPackage(
    model,
    [...asks.map(({ call }) => call), ...wordsMatching(model, /^sampling\/createMessage$/)],
    RULE,
  );
}
