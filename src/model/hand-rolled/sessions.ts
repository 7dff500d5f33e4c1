// What a hand-rolled HTTP server keeps for each session, and which of its code depends on that.
import { memberOf } from '../evaluate-member.js';
import { argumentsOf, parametersOf } from '../link.js';
import type { Model } from '../model.js';
import { mutationAt } from '../places.js';
import { assignmentsTo, bindingOf, isUse } from '../scope.js';
import {
  calledName,
  enclosingFunction,
  isAccess,
  isFunction,
  nameOf,
  outermost,
  receiverOf,
  unwrap,
  unwrapAwait,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Value } from '../values.js';
import { codeOf, constantOf } from './branches.js';
import { questionsOf } from './messages.js';
import { type Endpoint, bodyOf, otherRoute } from './servers.js';

export interface Sessions {
  /** Where the session id is read from the request. */
  reads: ts.Node[];
  /** The `new Map()`, `new Set()` and `{}` that have an entry for each session. */
  containers: ts.Node[];
  /** The objects in those entries. */
  values: Set<Value>;
  /** The code that reads or changes what a session holds beyond its handshake. */
  uses: Set<ts.Node>;
}

/** Branches whose changes to a session are made again for each 2026 request, or for each stream. */
const SET_UP = /^(?:initialize|server\/discover|notifications\/.*|logging\/setLevel|resources\/(?:un)?subscribe)$/;
const KEYED = /^(?:get|set|has|add|delete)$/;
const HARMLESS = /^(?:console\.\w+|log(?:ger)?(?:\.\w+)?|debug|Boolean)$/;

export function isSessionHeader(model: Model, node: ts.Node): boolean {
  return ts.isExpression(node) && /^mcp-session-id$/i.test(constantOf(model, node) ?? '');
}

/** `headers['mcp-session-id']`, `req.get('Mcp-Session-Id')` and the like. */
export function readsSessionHeader(model: Model, node: ts.Node): boolean {
  if (ts.isElementAccessExpression(node))
    return isSessionHeader(model, node.argumentExpression) && !(mutationAt(model, node.parent)?.target === node);
  if (ts.isBindingElement(node)) return /^mcp-session-id$/i.test(nameOf(node) ?? '');
  if (!ts.isCallExpression(node) || !node.arguments.at(-1)) return false;
  return (
    isSessionHeader(model, node.arguments.at(-1)!) &&
    !/^(?:set|append)/.test(calledName(node) ?? '') &&
    !/^(?:res|reply)\b/.test(node.getText())
  );
}

function isSessionId(model: Model, start: ts.Node, seen = new Set<ts.Node>()): boolean {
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
function lookUpAt(model: Model, node: ts.Node): { container: ts.Node; key: ts.Node } | undefined {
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
    const values = new Set([...owners].flatMap((owner) => memberOf(model.flow, owner, undefined)));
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
    return { reads, containers, values, uses: usesOf(model, endpoint, lookUps, owners, values) };
  });
}

function membersOf(model: Model, value: Value): Value[] {
  const named =
    value.kind === 'instance'
      ? [...codeOf(model, [value.node])].flatMap((node) =>
          ts.isPropertyAccessExpression(node) ? [node.name.text] : [],
        )
      : [];
  return [undefined, ...new Set(named)].flatMap((name) => memberOf(model.flow, value, name));
}

function usesOf(
  model: Model,
  endpoint: Endpoint,
  lookUps: Map<ts.Node, Value[]>,
  owners: Set<Value>,
  values: Set<Value>,
): Set<ts.Node> {
  const { flow } = model;
  const senders = questionsOf(model, endpoint).flatMap(({ promise }): ts.Node[] =>
    promise && ts.isCallExpression(promise) ? flow.callees(promise) : [promise ?? []].flat(),
  );
  const routes = (['GET', 'DELETE'] as const).flatMap((verb) => otherRoute(model, endpoint, verb).body);
  const work = codeOf(model, bodyOf(endpoint, /^(?:tools|prompts|completion)\/|^resources\/(?!(?:un)?subscribe)/));
  const [setUp, asking] = [codeOf(model, [...bodyOf(endpoint, SET_UP), ...routes]), codeOf(model, senders)];
  const code = [...endpoint.code].filter((node) => !asking.has(node) && (work.has(node) || !setUp.has(node)));
  const isHeld = (node: ts.Node): boolean =>
    flow.values(node).some((value) => values.has(value)) || lookUps.has(unwrap(node));

  // What changes: a field of the session by its name, a variable of its factory, or a container's whole entry.
  const changed = new Set<unknown>();
  for (const node of code) {
    const mutation = mutationAt(model, node);
    if (!mutation) continue;
    if (mutation.kind !== 'removes' || work.has(node))
      for (const owner of lookUps.get(node) ?? lookUps.get(mutation.target) ?? [])
        if (work.has(node)) changed.add(owner);
    for (
      let part = unwrap(mutation.target);
      ;
      part = unwrap(isAccess(part) ? part.expression : (receiverOf(part as ts.CallExpression) ?? part))
    ) {
      if (isAccess(part) && isHeld(part.expression)) changed.add(nameOf(part) ?? 'any');
      if (part !== mutation.target || mutation.kind !== 'assigns')
        for (const value of flow.values(part))
          if (values.has(value) && part === unwrap(mutation.target)) changed.add(value);
      if (!isAccess(part) && !(ts.isCallExpression(part) && receiverOf(part))) {
        const declaration = bindingOf(part)?.declaration;
        const factory = declaration && enclosingFunction(declaration);
        if (factory && factory !== enclosingFunction(node) && setUp.has(declaration)) changed.add(declaration);
        break;
      }
    }
  }

  const isKey = (node: ts.Node): boolean =>
    lookUpAt(model, outermost(node).parent)?.key === outermost(node) &&
    lookUps.get(outermost(node).parent)?.length !== 0;
  const escapes = (node: ts.Node): boolean => {
    const { parent } = outermost(node);
    if (ts.isCallExpression(parent) && parent.expression !== node)
      return (
        flow.callees(parent).length === 0 &&
        !HARMLESS.test(parent.expression.getText()) &&
        !isSessionHeader(model, parent.arguments[0]!)
      );
    return (
      ts.isTemplateSpan(parent) ||
      ts.isSpreadAssignment(parent) ||
      ts.isSpreadElement(parent) ||
      (ts.isBinaryExpression(parent) && parent.operatorToken.getText() === '+')
    );
  };
  const isUsed = (node: ts.Node): boolean => {
    if (!ts.isExpression(node) || (ts.isIdentifier(node) && !isUse(node))) return false;
    if (isAccess(node) && isHeld(node.expression) && (changed.has(nameOf(node)) || changed.has('any'))) return true;
    if (changed.has(bindingOf(node)?.declaration) || flow.values(node).some((value) => changed.has(value))) return true;
    // A method of a live object, such as a browser's page, may change it.
    const receiver = ts.isCallExpression(node) ? receiverOf(node) : undefined;
    if (
      receiver &&
      flow.values(receiver).some((value) => values.has(value) && value.kind === 'external' && value.module !== 'global')
    )
      return true;
    if (isHeld(node) && changed.size > 0 && escapes(node)) return true;
    const isField = ts.isShorthandPropertyAssignment(node.parent) || ts.isPropertyAssignment(node.parent);
    const isSentOn =
      isField && escapes(node.parent.parent) && !isSessionHeader(model, (node.parent as ts.PropertyAssignment).name);
    return work.has(node) && (escapes(node) || isSentOn) && !isKey(node) && isSessionId(model, node) && !isInLog(node);
  };
  return new Set(
    code.filter((node) => work.has(node) && isUsed(node) && !(owners.size === 0 && readsSessionHeader(model, node))),
  );
}

function isInLog(node: ts.Node): boolean {
  return (
    ts.findAncestor(node, (each) => ts.isCallExpression(each) && HARMLESS.test(each.expression.getText())) !== undefined
  );
}
