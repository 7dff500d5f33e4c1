// Authorization responses name their issuer, and clients check it.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { wordsMatching } from '../../src/model/packages.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'authorization-issuer',
  severity: 'note',
  message:
    'An authorization server should now add iss to its redirect, and a client must check it before it redeems the code.',
  fix: 'As the authorization server, send iss (RFC 9207) and say so in your metadata. As a client, compare it with the issuer that you recorded.',
  page: 'basic/authorization',
};

export function authorizationIssuer(model: Model): Report[] {
  if (model.mentions(/authorization_response_iss_parameter_supported/)) return [];
  return oncePerPackage(
    model,
    wordsMatching(model, /^(?:mcpAuthRouter|authorizationHandler|authorization_endpoint|finishAuth)$/),
    RULE,
  );
}
