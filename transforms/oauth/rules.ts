import { type Wording, defineRule } from '../../src/edit/rule.js';

export const ISSUER = defineRule({
  id: 'authorization-issuer',
  severity: 'warning',
  summary: 'The iss of an authorization response is not sent, or not checked.',
  page: 'basic/authorization',
  reasons: {
    codeUntraced: {
      message:
        'The tool could not find where this code is read from the redirect. Signing in works as before, and as before nothing checks which server the code came from.',
      fix: "Pass the redirect's iss parameter too: finishAuth(code, iss), or the option iss of auth().",
    },
    skipped: {
      message: 'This code is redeemed without its iss, so signing in fails at an authorization server that sends one.',
      fix: 'Take the oauth change.',
    },
    redirectUntraced: {
      message:
        "The client's redirect URI goes somewhere that the tool could not follow, so this server does not say that it sends iss.",
      fix: "Add iss, with your metadata's issuer, to the redirect that is made from this value. Then advertise authorization_response_iss_parameter_supported.",
    },
    issuerUntraced: {
      message: "This server's issuer is not one fixed value, so the tool could not add it to the redirects.",
      fix: "Add iss, with your metadata's issuer, to every redirect to a client. Then advertise authorization_response_iss_parameter_supported.",
    },
  },
});

export const CREDENTIALS = defineRule({
  id: 'credentials-per-issuer',
  severity: 'warning',
  summary: 'A client stores credentials without their issuer, so it may offer them to another authorization server.',
  page: 'basic/authorization/client-registration',
  reasons: {
    inParts: (reader: string): Wording => ({
      message:
        'These credentials are stored in parts, and without their issuer the SDK may offer them to another authorization server.',
      fix: `Store their field issuer too, and return it from ${reader}().`,
    }),
  },
});

export const REGISTRATION = defineRule({
  id: 'client-registration',
  severity: 'note',
  summary: 'Dynamic Client Registration is deprecated in favour of Client ID Metadata Documents.',
  page: 'basic/authorization/client-registration',
  reasons: {
    client: (where: string): Wording => ({
      message: 'This client registers dynamically, which is deprecated in favour of a Client ID Metadata Document.',
      fix: `Host its clientMetadata as JSON at an https URL with a path, with that URL as client_id. Then put the URL in ${where}.`,
    }),
    server: {
      message:
        'This authorization server registers clients dynamically, which is deprecated in favour of Client ID Metadata Documents.',
      fix: 'When a client_id is an https URL, fetch the document there and check its client_id and redirect_uris. Then advertise client_id_metadata_document_supported.',
    },
  },
});
