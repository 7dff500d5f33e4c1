// Roots still work, and are deprecated.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import { asksOf } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, wordsMatching } from '../../src/model/packages.js';

const RULE = defineRule({
  id: 'deprecated-roots',
  severity: 'note',
  summary: 'The server uses roots, which are deprecated.',
  page: 'client/roots',
  reasons: {
    used: {
      message: 'Roots are deprecated, and may be removed from July 2027. A 2026 client does not say when they change.',
      fix: 'Take folders as tool arguments, or from the configuration of the server.',
    },
  },
});

export function deprecatedRoots(model: Model): Report[] {
  const asks = asksOf(model).filter(({ kind }) => kind === 'listRoots');
  const uses = [
    ...asks.map(({ call }) => call),
    ...wordsMatching(model, /^(?:notifications\/)?roots\/list(?:_changed)?$/),
  ];
  return firstInEachPackage(model, uses).map((node) => RULE.at(node, 'used'));
}
