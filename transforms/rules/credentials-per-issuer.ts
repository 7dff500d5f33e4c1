// A client's credentials belong to the authorization server that issued them.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'credentials-per-issuer',
  severity: 'note',
  message: 'A client must keep its credentials for each issuer apart, and never offer them to another.',
  fix: 'Store them under the issuer identifier, and register again when the authorization server changes.',
  page: 'basic/authorization/client-registration',
};

export function credentialsPerIssuer(model: Model): Report[] {
  return oncePerPackage(
    model,
    wordsMatching(model, /^(?:saveClientInformation|saveTokens)$/).filter((word) =>
      /clientInformation/i.test(word.getSourceFile().text),
    ),
    RULE,
  );
}
