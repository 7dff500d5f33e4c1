// Roots still work, and are deprecated.
import type { Report, Rule } from '../../src/edit/report.js';
import { asksOf } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'deprecated-roots',
  severity: 'note',
  message: 'Roots are deprecated, and may be removed from July 2027. A 2026 client does not say when they change.',
  fix: 'Take folders as tool arguments, or from the configuration of the server.',
  page: 'client/roots',
};

export function deprecatedRoots(model: Model): Report[] {
  const asks = asksOf(model).filter(({ kind }) => kind === 'listRoots');
  const uses = [
    ...asks.map(({ call }) => call),
    ...wordsMatching(model, /^(?:notifications\/)?roots\/list(?:_changed)?$/),
  ];
  return oncePerPackage(model, uses, RULE);
}
