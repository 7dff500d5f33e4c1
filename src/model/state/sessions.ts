// Session ids, and the code that exists only to keep sessions.
import { ANY_TRANSPORT, connectionsOf, transportOption } from '../entries/entries.js';
import type { Model } from '../model.js';
import { isUse } from '../../analysis/syntax/scope.js';
import { isSdk } from '../sdk.js';
import { findAll, isAccess, nameOf, valueOfProperty, walk } from '../../analysis/syntax/syntax.js';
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
        .flatMap((property) => model.flow.resultsOf(valueOfProperty(property)))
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
      model.flow.memberOf(value, undefined).some((each) => holds(each, depth + 1)));
  return isReference(node) && !isTransport(model, node) && model.flow.values(node).some((value) => holds(value, 0));
}

/** `transports.size`, or `Object.keys(transports).length`. */
export function isSessionCount(model: Model, node: ts.Node): boolean {
  return (
    isAccess(node) &&
    /^(?:size|length)$/.test(nameOf(node) ?? '') &&
    findAll(node, (each) => isTransportTable(model, each)).length > 0
  );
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
