// What a hand-rolled HTTP server keeps for each session.
import { effectsOf } from '../effects.js';
import { argumentsOf } from '../../analysis/flow/arguments.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import type { Model } from '../model.js';
import { assignmentsTo, bindingOf } from '../../analysis/syntax/scope.js';
import { calledName, isFunction, nameOf, receiverOf, unwrapAwait } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Value } from '../../analysis/flow/values.js';
import { codeOf, constantOf } from './branches.js';
import { type Endpoint } from './servers.js';

export interface Sessions {
  /** Where the session id is read from the request. */
  reads: ts.Node[];
  /** The `new Map()`, `new Set()` and `{}` that have an entry for each session. */
  containers: ts.Node[];
  /** The objects in those entries. */
  values: Set<Value>;
  /** Each look-up by the session id, with the containers that it may search. */
  lookUps: Map<ts.Node, Value[]>;
}

const KEYED = /^(?:get|set|has|add|delete)$/;

export function isSessionHeader(model: Model, node: ts.Node): boolean {
  return ts.isExpression(node) && /^mcp-session-id$/i.test(constantOf(model, node) ?? '');
}

/** `headers['mcp-session-id']`, `req.get('Mcp-Session-Id')` and the like. */
export function readsSessionHeader(model: Model, node: ts.Node): boolean {
  if (ts.isElementAccessExpression(node))
    return (
      isSessionHeader(model, node.argumentExpression) && !(effectsOf(model).mutationAt(node.parent)?.target === node)
    );
  if (ts.isBindingElement(node)) return /^mcp-session-id$/i.test(nameOf(node) ?? '');
  if (!ts.isCallExpression(node) || !node.arguments.at(-1)) return false;
  return (
    isSessionHeader(model, node.arguments.at(-1)!) &&
    !/^(?:set|append)/.test(calledName(node) ?? '') &&
    !/^(?:res|reply)\b/.test(node.getText())
  );
}

export function isSessionId(model: Model, start: ts.Node, seen = new Set<ts.Node>()): boolean {
  const node = unwrapAwait(start);
  if (seen.has(node)) return false;
  seen.add(node);
  const any = (nodes: (ts.Node | undefined)[]): boolean => nodes.some((each) => each && isSessionId(model, each, seen));
  if (readsSessionHeader(model, node)) return true;
  if (ts.isConditionalExpression(node)) return any([node.whenTrue, node.whenFalse]);
  if (ts.isBinaryExpression(node))
    return /^(?:\?\?|\|\||&&)$/.test(node.operatorToken.getText()) && any([node.left, node.right]);
  if (ts.isElementAccessExpression(node)) return nameOf(node) === '0' && any([node.expression]);
  if (ts.isPropertyAccessExpression(node))
    return /^(?:sid|(?:mcp)?session_?id)$/i.test(node.name.text) || /\bsession\??\.id$/i.test(node.getText());
  if (ts.isCallExpression(node)) {
    if (calledName(node) === 'String') return any([node.arguments[0]]);
    if (/^(?:toString|trim)$/.test(calledName(node) ?? '')) return any([receiverOf(node)]);
    return any(model.flow.callees(node).flatMap((fn) => model.flow.returned(fn)));
  }
  const binding = bindingOf(node);
  if (!binding) return false;
  const { declaration } = binding;
  if (ts.isBindingElement(declaration)) return /^(?:sid|(?:mcp-?)?session[-_]?id)$/i.test(nameOf(declaration) ?? '');
  if (ts.isParameter(declaration) && isFunction(declaration.parent)) {
    const index = parametersOf(declaration.parent).indexOf(declaration);
    return any(model.flow.callersOf(declaration.parent).map((call) => argumentsOf(call)[index]));
  }
  return any([
    (declaration as ts.VariableDeclaration).initializer,
    ...assignmentsTo(binding).map(({ right }) => right),
  ]);
}

/** `container` and `key` in `container.get(key)` or `container[key]`. */
export function lookUpAt(model: Model, node: ts.Node): { container: ts.Node; key: ts.Node } | undefined {
  if (ts.isElementAccessExpression(node)) return { container: node.expression, key: node.argumentExpression };
  if (!ts.isCallExpression(node) || !KEYED.test(calledName(node) ?? '') || model.flow.callees(node).length > 0)
    return undefined;
  const [container, key] = [receiverOf(node), node.arguments[0]];
  return container && key && { container, key };
}

function siteOf(value: Value): ts.Node | undefined {
  if (value.kind === 'object') return value.node;
  return value.kind === 'external' && value.module === 'global' && /^(?:Map|Set|Object\.create)\(\)$/.test(value.path)
    ? value.site
    : undefined;
}

export function sessionsOf(model: Model, endpoint: Endpoint): Sessions | undefined {
  return model.memo(`sessionsOf:${endpoint.id}`, () => {
    const code = [...endpoint.code];
    const reads = endpoint.isHttp ? code.filter((node) => readsSessionHeader(model, node)) : [];
    if (reads.length === 0) return undefined;
    const lookUps = new Map<ts.Node, Value[]>();
    for (const node of code) {
      const found = lookUpAt(model, node);
      if (found && isSessionId(model, found.key)) lookUps.set(node, model.flow.values(found.container).filter(siteOf));
    }
    const owners = new Set([...lookUps.values()].flat());
    const values = new Set([...owners].flatMap((owner) => model.flow.memberOf(owner, undefined)));
    // A service that the session only refers to was made at start-up, and is not the session's.
    const isOwn = (value: Value): boolean => {
      const site = value.kind === 'external' ? value.site : 'node' in value ? value.node : undefined;
      return (
        value.kind === 'instance' ||
        (site !== undefined && value.kind !== 'string' && endpoint.code.has(site)) ||
        (site !== undefined && ts.isPropertyDeclaration(site.parent))
      );
    };
    for (const value of values) {
      if (!isOwn(value)) values.delete(value);
      else for (const member of membersOf(model, value)) if (isOwn(member)) values.add(member);
    }
    const containers = [...owners].map((owner) => siteOf(owner)!);
    return { reads, containers, values, lookUps };
  });
}

function membersOf(model: Model, value: Value): Value[] {
  const named =
    value.kind === 'instance'
      ? [...codeOf(model, [value.node])].flatMap((node) =>
          ts.isPropertyAccessExpression(node) ? [node.name.text] : [],
        )
      : [];
  return [undefined, ...new Set(named)].flatMap((name) => model.flow.memberOf(value, name));
}
