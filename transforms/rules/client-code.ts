// Clients in the same repository move to SDK 2 and go on speaking 2025-11-25.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { isSdk } from '../../src/model/sdk.js';
import { oncePerPackage } from './once-per-package.js';

const RULE: Rule = {
  rule: 'client-code',
  severity: 'note',
  message: 'This client works on SDK 2 and still speaks 2025-11-25, so a server that serves only 2026 refuses it.',
  fix: 'To reach servers of both eras, give it the option versionNegotiation: { mode: "auto" }.',
  page: 'basic/versioning',
};

export function clientCode(model: Model): Report[] {
  if (!model.mentions(/@modelcontextprotocol\/(?:sdk\/)?client/)) return [];
  const clients = model
    .callsNamed(/Client/)
    .filter((call) => isSdk(model.flow, call.expression, /^Client$/) && !call.getText().includes('versionNegotiation'));
  return oncePerPackage(model, clients, RULE);
}
