// "Resource not found" was -32002 and is now -32602. Hand-rolled servers are left to `result-type`.
import type { Report, Rule } from '../../src/edit/report.js';
import type { Model } from '../../src/model/model.js';
import { folderOf, foldersMentioning } from '../../src/model/packages.js';
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { oncePerPackage } from './once-per-package.js';

const THROWN: Rule = {
  rule: 'resource-not-found-code',
  severity: 'note',
  message: 'SDK 2 sends the error code -32002 as -32602, to clients of both eras.',
  fix: 'Write -32602 for a missing resource. If the code means something else here, choose another.',
  page: 'server/resources',
};

const COMPARED: Rule = {
  ...THROWN,
  severity: 'warning',
  message: 'A missing resource is now error -32602, so this test for -32002 may no longer match.',
  fix: 'Accept both codes.',
};

const WRITTEN: Rule = {
  ...THROWN,
  severity: 'warning',
  message: 'The error code -32002 is retired, and the SDK does not renumber a response that you write yourself.',
  fix: 'Send -32602 for a missing resource, and another code for anything else.',
};

export function resourceNotFoundCode(model: Model): Report[] {
  if (!model.mentions(/-32_?002\b/)) return [];
  const onSdk = foldersMentioning(model, /@modelcontextprotocol\/(?:server|client)/);
  const codes = [...model.flow.files]
    .filter((file) => onSdk.has(folderOf(model, file)))
    .flatMap((file) => findAll(file, ts.isPrefixUnaryExpression).filter((node) => /^-32_?002$/.test(node.getText())));
  return [THROWN, COMPARED, WRITTEN].flatMap((rule) =>
    oncePerPackage(
      model,
      codes.filter((code) => ruleFor(code) === rule),
      rule,
    ),
  );
}

function ruleFor(code: ts.Node): Rule | undefined {
  const { parent } = code;
  const isCompared =
    ts.isCaseClause(parent) || (ts.isBinaryExpression(parent) && /^[!=]==?$/.test(parent.operatorToken.getText()));
  if (isCompared) return parent.parent.getText().includes('-32602') ? undefined : COMPARED;
  const isResponse = ts.findAncestor(
    code,
    (node) => ts.isObjectLiteralExpression(node) && /\bjsonrpc\b/.test(node.getText()),
  );
  return isResponse ? WRITTEN : THROWN;
}
