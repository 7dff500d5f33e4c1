// The values of includeContext that ask for context are deprecated.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, wordsMatching } from '../../src/model/packages.js';

const RULE = defineRule({
  id: 'deprecated-include-context',
  severity: 'note',
  summary: 'A sampling request asks for context, which is deprecated.',
  page: 'client/sampling',
  reasons: {
    used: {
      message: 'The includeContext values "thisServer" and "allServers" are deprecated.',
      fix: 'Leave the field out, and put what the model needs in the messages.',
    },
  },
});

export function deprecatedIncludeContext(model: Model): Report[] {
  const uses = model.mentions(/includeContext/) ? wordsMatching(model, /^(?:thisServer|allServers)$/) : [];
  return firstInEachPackage(model, uses).map((node) => RULE.at(node, 'used'));
}
