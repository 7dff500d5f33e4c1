// Session ids, and the code that exists only to keep sessions.
import { ANY_TRANSPORT, connectionsOf, transportOption } from '../entries/entries.js';
import { memberOf } from '../../analysis/flow/evaluate-member.js';
import { resultsOfCalling } from '../../analysis/flow/evaluate-call.js';
import type { Model } from '../model.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import { isSdk } from '../sdk.js';
import { calledName, findAll, isAccess, unwrapAwait, valueOfProperty, walk } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Value, isExternal } from '../../analysis/flow/values.js';

const SESSION_ID_PATH = /^(?:Context|Http|\w+Transport\(\)|.*\.transport)\.sessionId$/;

/** Ids that a route makes itself and hands to `sessionIdGenerator`. */
function generatedIds(model: Model): Set<Value> {
  return model.memo(generatedIds, () => {
    const generators = connectionsOf(model).flatMap(({ transports }) =>
      transports.flatMap((each) => transportOption(model, each, 'sessionIdGenerator')),
    );
    return new Set(
      generators
        .flatMap((property) => resultsOfCalling(model.flow, valueOfProperty(property)))
        .filter((value) => value.kind === 'external' && value.site),
    );
  });
}

function isReference(node: ts.Node): boolean {
  return isAccess(node) || ts.isCallExpression(node) || (ts.isIdentifier(node) && isUse(node));
}

export function isSessionId(model: Model, node: ts.Node): boolean {
  return isReference(node) && model.flow.values(node).some((value) => isIdValue(model, value));
}

export function isIdValue(model: Model, value: Value): boolean {
  return isExternal(value, 'sdk', SESSION_ID_PATH) || generatedIds(model).has(value);
}

export function isTransport(model: Model, node: ts.Node): boolean {
  return (isReference(node) || ts.isNewExpression(node)) && isSdk(model.flow, node, ANY_TRANSPORT);
}

/** A container of transports, or of records that hold one. */
export function isTransportTable(model: Model, node: ts.Node): boolean {
  const holds = (value: Value, depth: number): boolean =>
    isExternal(value, 'sdk', ANY_TRANSPORT) ||
    (depth < 3 &&
      /^(?:object|array|external)$/.test(value.kind) &&
      memberOf(model.flow, value, undefined).some((each) => holds(each, depth + 1)));
  return isReference(node) && !isTransport(model, node) && model.flow.values(node).some((value) => holds(value, 0));
}

export function usesTransports(model: Model, root: ts.Node, except: (node: ts.Node) => boolean = () => false): boolean {
  let isFound = false;
  walk(root, (node) => {
    if (isFound || except(node) || ts.isTypeNode(node)) return false;
    isFound = isTransport(model, node) || isTransportTable(model, node);
    return true;
  });
  return isFound;
}

/** Whether code depends on a session: on its id, on its transport, or on the request that opens one. */
export function concernsSession(model: Model, root: ts.Node, depth = 0): boolean {
  const isSign = (node: ts.Node): boolean => {
    if (ts.isStringLiteralLike(node)) return node.text === 'initialize';
    if (
      isSessionId(model, node) ||
      (isReference(node) && isSdk(model.flow, node, /^(?:isInitializeRequest|InitializeRequestSchema)$/))
    )
      return true;
    if (depth > 2) return false;
    if (ts.isCallExpression(node) && /init/i.test(calledName(node) ?? ''))
      return model.flow.callees(node).some((fn) => concernsSession(model, fn, depth + 1));
    const declaration = ts.isIdentifier(node) && isUse(node) ? bindingOf(node)?.declaration : undefined;
    const source =
      declaration && ts.isVariableDeclaration(declaration) && !ts.isSourceFile(declaration.parent.parent.parent)
        ? declaration.initializer
        : undefined;
    return source !== undefined && !isAboutMore(model, source) && concernsSession(model, source, depth + 1);
  };
  return usesTransports(model, root) || findAll(root, isSign).length > 0;
}

/** `{ sessionId, user }` and `await authenticate(req, sessionId)` hold more than the session. */
function isAboutMore(model: Model, source: ts.Expression): boolean {
  const node = unwrapAwait(source);
  if (!ts.isCallExpression(node)) return ts.isObjectLiteralExpression(node) || ts.isFunctionLike(node);
  return (
    !/init/i.test(calledName(node) ?? '') &&
    node.arguments.some((argument) => !ts.isLiteralExpression(argument) && !isSessionId(model, argument))
  );
}

export function isLogged(node: ts.Node): boolean {
  return ts.findAncestor(node, (each) => (ts.isFunctionLike(each) ? 'quit' : isLogging(each))) !== undefined;
}

export function isLogging(node: ts.Node): boolean {
  const call = ts.isExpressionStatement(node) ? node.expression : node;
  return (
    ts.isCallExpression(call) &&
    /(?:^|\.)(?:console|log|logger|debug)(?:\??\.\w+)?$|^log[A-Z]\w*$|^sendLog$|\.sendLoggingMessage$/i.test(
      call.expression.getText(),
    )
  );
}
