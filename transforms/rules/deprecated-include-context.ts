// The values of includeContext that ask for context are deprecated.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'deprecated-include-context',
  severity: 'note',
  message: 'The includeContext values "thisServer" and "allServers" are deprecated.',
  fix: 'Leave the field out, and put what the model needs in the messages.',
  page: 'client/sampling',
};

export function deprecatedIncludeContext(model: Model): Report[] {
  const uses = model.mentions(/includeContext/) ? wordsMatching(model, /^(?:thisServer|allServers)$/) : [];
  return oncePerPackage(model, uses, RULE);
}
