// Code that may stand between the SDK and a handler, or that may ask, where no registration shows it.
import { type Value, isExternal, valueOf } from '../../analysis/flow/values.js';
import { bindingOf, declaredBindings } from '../../analysis/syntax/scope.js';
import {
  type Access,
  type Invocation,
  calledName,
  contains,
  findAll,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { type Handler, handlersOf, serversAt, serversOf } from '../servers/servers.js';
import { MENTIONS_ASK, asksOf } from './asks.js';

interface Handed {
  node: ts.Node;
  server: ts.Node;
}

const DISPATCHES =
  /^(?:register(?:Tool|Prompt|Resource)|tool|prompt|resource|setRequestHandler|executeToolHandler|_wrapHandler)$/;
const HOLDS_HANDLERS = /^(?:use|_requestHandlers|_registered\w+)$/;
const REFLECTS = /^(?:Proxy|assign|definePropert(?:y|ies))$/;
const CAN_ASK = /^Context(?:\.mcpReq(?:\.(?:send|elicitInput|requestSampling))?)?$/;

/** The place where a server's way of running its handlers is, or may be, replaced. */
export function interceptionOf(model: Model, { servers, registration }: Handler): ts.Node | undefined {
  if (model.flow.callees(registration).length > 0) return model.flow.callees(registration)[0];
  const found = model.memo(interceptionOf, () => interceptions(model));
  return found.find(({ server }) => {
    const own = serversAt(model, server);
    return own.length === 0 || own.some((each) => servers.includes(each));
  })?.node;
}

function interceptions(model: Model): Handed[] {
  const { flow } = model;
  const isServer = (node: ts.Node | undefined): boolean => isSdk(flow, node, ANY_SERVER);
  const mayReplace = (target: Access): boolean =>
    DISPATCHES.test(nameOf(target) ?? '')
      ? isSdk(flow, target.expression, /^(?:Mcp)?Server/) || flow.trace(target.expression).unknowns.length > 0
      : /^(?:handler|callback|executor)$/.test(nameOf(target) ?? '') && isSdk(flow, target.expression, /^McpServer/);
  const onServer = usesOfAskers(model)
    .filter(isServer)
    .flatMap((server): Handed[] => {
      const { parent } = outermost(server);
      const isOwner = isAccess(parent) && parent.expression === outermost(server);
      const name = isOwner ? nameOf(parent) : isInvocation(parent) ? calledName(parent) : '';
      const isOpened = isOwner ? name === undefined || HOLDS_HANDLERS.test(name) : REFLECTS.test(name ?? '');
      return isOpened ? [{ node: parent, server }] : [];
    });
  const overridden = serversOf(model).flatMap(({ site }) =>
    ts.isClassLike(site) ? site.members.filter((member) => DISPATCHES.test(nameOf(member) ?? '')) : [],
  );
  return [
    ...flow.program
      .namedTargets()
      .filter(mayReplace)
      .map((node) => ({ node, server: node.expression })),
    ...onServer,
    ...overridden.map((node) => ({ node, server: node })),
    ...handedToLibraries(model).filter(({ server }) => isServer(server)),
  ];
}

/** Each expression that is a server, a request's context, or a part of one that can ask. */
function usesOfAskers(model: Model): ts.Node[] {
  return model.memo(usesOfAskers, () => {
    const { flow } = model;
    const made = serversOf(model).flatMap(({ site }) =>
      ts.isClassLike(site) ? [valueOf('instance', site)] : flow.values(site),
    );
    const waiting = new Set<Value>(made);
    const uses = new Set(usesOfContexts(model));
    for (const value of waiting) {
      for (const use of flow.traceUses(value).values) uses.add(use);
      for (const member of flow.memberOf(value, 'server'))
        if (isExternal(member, 'sdk', ANY_SERVER)) waiting.add(member);
    }
    return [...uses];
  });
}

/** A context is made by no code of the project, so it is followed from the parameters of the handlers. */
function usesOfContexts(model: Model): ts.Node[] {
  const { flow } = model;
  const uses = new Set<ts.Node>();
  const holders = new Set<ts.Node>(
    handlersOf(model).flatMap(({ functions }) => functions.flatMap(({ parameters }) => [...parameters])),
  );
  for (const holder of holders) {
    const names = declaredBindings(holder).filter(({ declaration }) => isSdk(flow, declaration, CAN_ASK));
    for (let use of names.flatMap(({ references }): ts.Node[] => references)) {
      while (isAccess(use.parent) && isSdk(flow, use.parent, CAN_ASK)) use = use.parent;
      uses.add(use);
      const { parent } = outermost(use);
      if (ts.isVariableDeclaration(parent)) holders.add(parent);
      if (isInvocation(parent))
        for (const { parameters } of flow.callees(parent)) parameters.forEach((each) => holders.add(each));
    }
  }
  return [...uses];
}

/** Each server or request context that is given to a package of which nothing is known. */
export function handedToLibraries(model: Model): Handed[] {
  const holds = (node: ts.Node): boolean =>
    ts.isArrayLiteralExpression(node) ||
    ts.isObjectLiteralExpression(node) ||
    ts.isObjectLiteralElement(node) ||
    ts.isSpreadElement(node);
  const callsGiven = (value: ts.Node, seen: Set<ts.Node>): ts.Node[] => {
    const outer = outermost(value);
    const { parent } = outer;
    if (seen.has(outer) || !seen.add(outer) || isFunction(parent)) return [];
    if (isInvocation(parent)) return parent.expression === outer ? [] : [parent];
    const variable = ts.isVariableDeclaration(parent) && holds(unwrap(outer)) ? bindingOf(parent.name) : undefined;
    return (variable?.references ?? (holds(parent) ? [parent] : [])).flatMap((each) => callsGiven(each, seen));
  };
  return model.memo(handedToLibraries, () =>
    usesOfAskers(model).flatMap((server) =>
      callsGiven(server, new Set())
        .filter((node) => {
          const { values } = model.flow.traceCallees(node as Invocation);
          const isForeign = values.some(
            (each) => each.kind === 'external' && !/^(?:sdk|support|global|builtin)$/.test(each.module),
          );
          return isForeign && effectsOf(model).callAt(node as Invocation).unknown;
        })
        .map((node) => ({ node, server })),
    ),
  );
}

/** The SDK's names for asking, and the protocol's, where no ask was traced and no other owner is known. */
export function mentionsOfAsks(model: Model): ts.Node[] {
  const { flow } = model;
  const isName = (node: ts.Node): boolean => {
    if (ts.isStringLiteralLike(node))
      return /^(?:elicitInput|elicitation\/create|sampling\/createMessage|roots\/list)$/.test(node.text);
    if (
      (!isAccess(node) && !ts.isBindingElement(node)) ||
      !/^(?:elicitInput|createMessage|requestSampling|listRoots)$/.test(nameOf(node) ?? '')
    )
      return false;
    const { values, unknowns } = flow.trace(node);
    return values.length === 0 || unknowns.length > 0 || isSdk(flow, node, /^(?:Context|(?:Mcp)?Server)/);
  };
  return [...flow.files]
    .filter(({ text }) => MENTIONS_ASK.test(text))
    .flatMap((file) => findAll(file, isName))
    .filter((node) => !asksOf(model).some(({ call }) => contains(call, node)));
}
