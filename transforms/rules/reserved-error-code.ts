// The error codes from -32020 to -32099 now belong to the specification.
import { findAll } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Report } from '../../src/edit/report.js';
import { defineRule } from '../../src/edit/rule.js';
import type { Model } from '../../src/model/model.js';

const MEANINGS: Record<number, string> = {
  [-32021]: 'a missing client capability',
  [-32022]: 'an unsupported protocol version',
};
const HEADER_MISMATCH = -32020;
/** URL elicitation of 2025, which `mrtr` deals with. */
const URL_REQUIRED = -32042;
const FIX = 'Choose a code outside -32768 to -32000 for an error of your own, and tell the clients that test for it.';

const RULE = defineRule({
  id: 'reserved-error-code',
  severity: 'warning',
  summary: 'The server uses an error code from the range that the specification now reserves.',
  page: 'basic/index',
  reasons: {
    taken: (code: number) => ({
      message: `A 2026 client takes the error code ${code} for ${MEANINGS[code]}.`,
      fix: FIX,
    }),
    reserved: (code: number) => ({ message: `The error code ${code} is reserved for the specification.`, fix: FIX }),
  },
});

const RETRIED = defineRule({
  id: 'header-mismatch-code',
  severity: 'blocker',
  summary: 'The server sends an error code of its own that makes a 2026 client repeat the call.',
  page: 'basic/index',
  rewriteOnly: true,
  reasons: {
    retried: {
      message: `A 2026 client takes the error code ${HEADER_MISMATCH} for a header that differs from the body, and sends the call again.`,
      fix: FIX,
    },
  },
});

export function reservedErrorCode(model: Model): Report[] {
  // Code that knows the new revision sends its codes on purpose.
  const knowsThem = model.mentions(/['"`]2026-07-28['"`]/);
  return [...model.flow.files]
    .filter(({ text }) => /-\s*32_?0[2-9]\d/.test(text))
    .flatMap((file) => findAll(file, ts.isPrefixUnaryExpression))
    .flatMap((node) => {
      const code = Number(node.getText().replace(/[\s_]/g, ''));
      if (!(code <= -32020 && code >= -32099) || code === URL_REQUIRED || isOnlyTested(node)) return [];
      if (code === HEADER_MISMATCH) return knowsThem ? [] : RETRIED.at(node, 'retried');
      if (!(code in MEANINGS)) return RULE.at(node, 'reserved', code);
      return knowsThem ? [] : RULE.at(node, 'taken', code);
    });
}

function isOnlyTested({ parent }: ts.Node): boolean {
  if (ts.isCaseClause(parent) || ts.isLiteralTypeNode(parent)) return true;
  return ts.isBinaryExpression(parent) && /^(?:[!=]==?|[<>]=?)$/.test(parent.operatorToken.getText());
}
