// Gives a hand-rolled server's results what 2026 asks of them. SDK 2 does that by itself.
import type { Draft } from '../../src/edit/draft.js';
import { addToEndpoint, draftFor } from '../../src/edit/endpoint.js';
import { defineRule } from '../../src/edit/rule.js';
import { codeOf } from '../../src/model/hand-rolled/branches.js';
import { type Endpoint, bodyOf, endpointsOf, initialiserOf } from '../../src/model/hand-rolled/servers.js';
import type { Model } from '../../src/model/model.js';
import { isAccess, nameOf, unwrap, valueOfProperty } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import type { Outcome } from '../transform.js';

const MISSING = defineRule({
  id: 'result-type-missing',
  severity: 'blocker',
  summary: 'The result-type change of a hand-rolled server was left out.',
  page: 'basic/index',
  reasons: {
    skipped: {
      message: 'These results have no resultType and no cache fields, and a 2026 client rejects them.',
      fix: 'Apply the result-type change.',
    },
  },
});

export function resultType(model: Model): Outcome {
  const endpoints = endpointsOf(model).filter(({ installed }) => !installed.has('addResultFields'));
  return { drafts: endpoints.map((endpoint) => convert(model, endpoint)), reports: [] };
}

function convert(model: Model, endpoint: Endpoint): Draft {
  const draft = draftFor('result-type', endpoint, 'Add resultType, serverInfo and the cache fields for 2026 clients');
  addToEndpoint(draft, endpoint, 'jsonrpc-results', 'addResultFields');
  for (const literal of notFoundCodes(model, endpoint)) nameTheCode(draft, literal);
  draft.ifSkipped.push(
    MISSING.at(endpoint.branches.find(({ name }) => name.endsWith('/list'))?.label ?? endpoint.declaration, 'skipped'),
  );
  return draft;
}

function nameTheCode(draft: Draft, literal: ts.Node): void {
  const name = draft.support(literal, 'jsonrpc-results', 'RESOURCE_NOT_FOUND');
  const isShorthand = ts.isPropertyAssignment(literal.parent) && nameOf(literal.parent) === name;
  draft.replace(isShorthand ? literal.parent : literal, name);
}

/** -32002 on the way from `resources/read`. Elsewhere it often means "not initialized". */
function notFoundCodes(model: Model, endpoint: Endpoint): Set<ts.Node> {
  const declared = (node: ts.Node): ts.Node[] => {
    if (ts.isIdentifier(node)) return [initialiserOf(model, node) ?? []].flat();
    if (!isAccess(node)) return [node];
    const objects = model.flow
      .values(node.expression)
      .flatMap((value) => (value.kind === 'object' ? [value.node] : []));
    return objects.flatMap(({ properties }) =>
      properties.filter((each) => nameOf(each) === nameOf(node)).map(valueOfProperty),
    );
  };
  const nodes = [...codeOf(model, bodyOf(endpoint, /^resources\/read$/))].flatMap(declared).map(unwrap);
  return new Set(
    nodes.filter(
      (node) => ts.isPrefixUnaryExpression(node) && node.getText() === '-32002' && !ts.isLiteralTypeNode(node.parent),
    ),
  );
}
