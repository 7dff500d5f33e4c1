// "Resource not found" was -32002 and is now -32602. Hand-rolled servers are left to `result-type`.
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';
import { firstInEachPackage, folderOf, foldersMentioning } from '../../src/model/packages.js';
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

const RULE = defineRule({
  id: 'resource-not-found-code',
  severity: 'warning',
  summary: 'The code uses the error code -32002, which is retired.',
  page: 'server/resources',
  reasons: {
    thrown: {
      severity: 'note',
      message: 'SDK 2 sends the error code -32002 as -32602, to clients of both eras.',
      fix: 'Write -32602 for a missing resource. If the code means something else here, choose another.',
    },
    compared: {
      message: 'A missing resource is now error -32602, so this test for -32002 may no longer match.',
      fix: 'Accept both codes.',
    },
    written: {
      message: 'The error code -32002 is retired, and the SDK does not renumber a response that you write yourself.',
      fix: 'Send -32602 for a missing resource, and another code for anything else.',
    },
  },
});

export function resourceNotFoundCode(model: Model): Report[] {
  if (!model.mentions(/-32_?002\b/)) return [];
  const onSdk = foldersMentioning(model, /@modelcontextprotocol\/(?:server|client)/);
  const codes = [...model.flow.files]
    .filter((file) => onSdk.has(folderOf(model, file)))
    .flatMap((file) => findAll(file, ts.isPrefixUnaryExpression).filter((node) => /^-32_?002$/.test(node.getText())));
  return (['thrown', 'compared', 'written'] as const).flatMap((reason) =>
    firstInEachPackage(
      model,
      codes.filter((code) => reasonFor(code) === reason),
    ).map((code) => RULE.at(code, reason)),
  );
}

function reasonFor(code: ts.Node): keyof typeof RULE.reasons | undefined {
  const { parent } = code;
  const isCompared =
    ts.isCaseClause(parent) || (ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText()));
  if (isCompared) return parent.parent.getText().includes('-32602') ? undefined : 'compared';
  const isResponse = ts.findAncestor(
    code,
    (node) => ts.isObjectLiteralExpression(node) && /\bjsonrpc\b/.test(node.getText()),
  );
  return isResponse ? 'written' : 'thrown';
}
