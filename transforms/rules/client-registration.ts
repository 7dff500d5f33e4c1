// Dynamic Client Registration is deprecated.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'client-registration',
  severity: 'note',
  message: 'Dynamic Client Registration is deprecated in favour of Client ID Metadata Documents.',
  fix: 'Support client ids that are the URL of a metadata document. A client that still registers must send application_type.',
  page: 'basic/authorization/client-registration',
};

export function clientRegistration(model: Model): Report[] {
  return oncePerPackage(
    model,
    wordsMatching(
      model,
      /^(?:registration_endpoint|registerClient|clientRegistrationHandler|mcpAuthRouter|saveClientInformation)$/,
    ).filter((word) => word.getText() !== 'registerClient' || /oauth/i.test(word.getSourceFile().text)),
    RULE,
  );
}
