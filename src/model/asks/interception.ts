// Code that may stand between the SDK and a handler, or that may ask, where no registration shows it.
import { indexOf } from '../../analysis/flow/flow.js';
import { argumentsIn } from '../../analysis/library/call-row.js';
import {
  calledName,
  findAll,
  isAccess,
  nameOf,
  receiverOf,
  unwrap,
  valueOfProperty,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { type Handler, serversAt } from '../servers/servers.js';
import { MENTIONS_ASK } from './asks.js';

const DISPATCHES =
  /^(?:register(?:Tool|Prompt|Resource)|tool|prompt|resource|setRequestHandler|executeToolHandler|_wrapHandler)$/;
const HOLDS_HANDLERS = /^_(?:requestHandlers|registered\w+)$/;
/** What has a way to ask. */
const CAN_ASK =
  /^(?:Server\(\)|McpServer\(\)(?:\.server)?|Context(?:\.mcpReq(?:\.send)?)?)(?:\.(?:elicitInput|createMessage|requestSampling|listRoots|request))?$/;

/** The place where a server's way of running its handlers is, or may be, replaced. */
export function interceptionOf(model: Model, { servers, registration }: Handler): ts.Node | undefined {
  if (model.flow.callees(registration).length > 0) return model.flow.callees(registration)[0];
  const found = model.memo(interceptionOf, () => interceptions(model));
  return found.find(({ server }) => {
    const own = serversAt(model, server);
    return own.length === 0 || own.some((each) => servers.includes(each));
  })?.node;
}

function interceptions(model: Model): { node: ts.Node; server: ts.Node }[] {
  const { flow } = model;
  const mayBeServer = (node: ts.Node): boolean =>
    isSdk(flow, node, /^(?:Mcp)?Server/) || flow.trace(node).unknowns.length > 0;
  const own = [...flow.files].flatMap((file) => {
    const { assignments, calls, classes } = indexOf(file);
    const targets = assignments.map(({ left }) => unwrap(left)).filter(isAccess);
    const replaced = targets.filter((each) =>
      DISPATCHES.test(nameOf(each) ?? '')
        ? mayBeServer(each.expression)
        : nameOf(each) === undefined && isSdk(flow, each.expression, ANY_SERVER),
    );
    const rewired = targets.filter(
      (each) =>
        /^(?:handler|callback|executor)$/.test(nameOf(each) ?? '') && isSdk(flow, each.expression, /^McpServer/),
    );
    const opened = /_re(?:quest|gistered)/.test(file.text)
      ? findAll(file, isAccess).filter((each) => HOLDS_HANDLERS.test(nameOf(each) ?? ''))
      : [];
    const patched = calls.flatMap((call) => {
      const isMiddleware = calledName(call) === 'use' && isSdk(flow, receiverOf(call), ANY_SERVER);
      const isReflective =
        /^(?:Proxy|assign|definePropert(?:y|ies))$/.test(calledName(call) ?? '') &&
        isSdk(flow, call.arguments?.[0], ANY_SERVER);
      return isMiddleware
        ? [{ node: call, server: receiverOf(call)! }]
        : isReflective
          ? [{ node: call, server: call.arguments![0]! }]
          : [];
    });
    const overridden = classes
      .filter(({ heritageClauses }) =>
        heritageClauses?.some(({ types }) => types.some((each) => isSdk(flow, each.expression, /^(?:Mcp)?Server$/))),
      )
      .flatMap(({ members }) => members.filter((member) => DISPATCHES.test(nameOf(member) ?? '')));
    return [
      ...[...replaced, ...rewired, ...opened].map((each) => ({ node: each, server: each.expression })),
      ...patched,
      ...overridden.map((node) => ({ node, server: node })),
    ];
  });
  return [...own, ...handedToLibraries(model).filter(({ server }) => isSdk(flow, server, ANY_SERVER))];
}

/** Each server or request context that is given to a package of which nothing is known. */
export function handedToLibraries(model: Model): { node: ts.Node; server: ts.Node }[] {
  const { flow } = model;
  const partsOf = (argument: ts.Node): ts.Node[] => {
    const node = unwrap(argument);
    if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap(partsOf);
    if (ts.isSpreadElement(node) || ts.isSpreadAssignment(node)) return [node.expression];
    if (ts.isObjectLiteralExpression(node)) return node.properties.flatMap((each) => partsOf(valueOfProperty(each)));
    return ts.isIdentifier(node) ||
      isAccess(node) ||
      ts.isCallOrNewExpression(node) ||
      node.kind === ts.SyntaxKind.ThisKeyword
      ? [node]
      : [];
  };
  const isForeign = (call: ts.CallExpression | ts.NewExpression): boolean =>
    flow
      .values(call.expression)
      .some((each) => each.kind === 'external' && !/^(?:sdk|support|global)$/.test(each.module));
  return model.memo(handedToLibraries, () =>
    model.files
      .filter((file) => flow.files.has(file))
      .flatMap((file) => indexOf(file).calls)
      .filter((call) => argumentsIn(call).length > 0 && isForeign(call))
      .flatMap((call) => {
        const server = argumentsIn(call)
          .flatMap(partsOf)
          .find((each) => isSdk(flow, each, CAN_ASK));
        return server && effectsOf(model).callAt(call).unknown ? [{ node: call, server }] : [];
      }),
  );
}

/** Names that may stand for an ask, although none was traced there. */
export function mentionsOfAsks(model: Model): ts.Node[] {
  const isName = (node: ts.Node): boolean =>
    ((isAccess(node) || ts.isBindingElement(node)) &&
      /^(?:elicitInput|createMessage|requestSampling|listRoots)$/.test(nameOf(node) ?? '')) ||
    (ts.isStringLiteralLike(node) &&
      /^(?:elicitInput|elicitation\/create|sampling\/createMessage|roots\/list)$/.test(node.text));
  return [...model.flow.files].filter(({ text }) => MENTIONS_ASK.test(text)).flatMap((file) => findAll(file, isName));
}
