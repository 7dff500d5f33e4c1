// Keys that hold the session id among other things, such as `${sessionId}:${tab}`.
import { argumentsGivenFor } from '../../analysis/flow/link.js';
import type { Model } from '../model.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import { isSessionId } from './sessions.js';
import { calledName, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export function isCompoundKey(model: Model, key: ts.Node): boolean {
  const sources = new Set([unwrap(key)]);
  for (const source of sources) {
    const parts = partsOf(source);
    if (parts.some((part) => isSessionId(model, unwrap(part)) || isSessionId(model, leftOf(part)))) return true;
    for (const each of parts.length > 0 ? parts : sourcesOf(model, source)) sources.add(unwrap(each));
  }
  return false;
}

/** `id` in `id ?? 'default'`. */
function leftOf(node: ts.Node): ts.Node {
  const inner = unwrap(node);
  return ts.isBinaryExpression(inner) ? leftOf(inner.left) : inner;
}

/** The expressions whose texts are joined, or none if it is no such expression. */
function partsOf(node: ts.Node): readonly ts.Node[] {
  if (ts.isTemplateExpression(node)) return node.templateSpans.map(({ expression }) => expression);
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken)
    return [node.left, node.right];
  if (!ts.isCallExpression(node)) return [];
  const list = node.expression.getText() === 'JSON.stringify' ? node.arguments[0] : receiverOf(node);
  return list && ts.isArrayLiteralExpression(list) && /^(?:join|stringify)$/.test(calledName(node) ?? '')
    ? list.elements
    : [];
}

function sourcesOf({ flow }: Model, node: ts.Node): ts.Node[] {
  if (ts.isCallExpression(node)) return flow.callees(node).flatMap((fn) => flow.returned(fn));
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse];
  const binding = bindingOf(node);
  if (!binding) return [];
  const { declaration } = binding;
  if (ts.isParameter(declaration)) return argumentsGivenFor(flow, declaration).filter((each) => each !== undefined);
  const first = ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
  return [...(first ? [first] : []), ...assignmentsTo(binding).map(({ right }) => right)];
}
