// Recognises the SDK's objects and calls, in either generation, by what they evaluate to.
import type { Flow } from '../analysis/flow/flow.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  nameOf,
  receiverOf,
  unwrap,
} from '../analysis/syntax/syntax.js';
import { ts } from '../analysis/syntax/typescript.js';
import { type External, type Value, external, isExternal } from '../analysis/flow/values.js';
import { getOrCreate } from '../workspace/get-or-create.js';

export const MCP_SERVER = /^McpServer\(\)$/;
export const LOW_LEVEL_SERVER = /^(?:Server\(\)|McpServer\(\)\.server)$/;
export const ANY_SERVER = /^(?:Server\(\)|McpServer\(\)(?:\.server)?)$/;
export const CONTEXT = /^Context$/;
export const CONTEXT_VALUE = external('sdk', 'Context');

/** The source of a pattern such as `^Client$` or `^(?:Client|Server)$`. */
const PLAIN_NAMES = /^\^(?:(\w+)|\(\?:([\w|]+)\))\$$/;
const exportsByPattern = new Map<string, External[] | undefined>();
const ANSWERS_REQUESTS = /^(?:Server\(\)|McpServer\(\)\.server|Client\(\))$/;
const REGISTERS = /^(?:registerTool|registerPrompt|registerResource|tool|prompt|resource)$/;

/** A call on a server. ext-apps' `registerAppTool(server, …)` stands for `server.registerTool(…)`. */
export function asMethodCall(call: Invocation): {
  name: string;
  server: ts.Expression | undefined;
  args: readonly ts.Expression[];
} {
  const [name, args] = [calledName(call) ?? '', call.arguments ?? []];
  if (!/^registerApp(?:Tool|Resource)$/.test(name)) return { name, server: receiverOf(call), args };
  return { name: name.replace('App', ''), server: args[0], args: args.slice(1) };
}

/** The last names of the calls that `contextSlotsOf` knows. */
export const TAKES_HANDLER =
  /^(?:register(?:App)?(?:Tool|Prompt|Resource)|tool|prompt|resource|setRequestHandler|ResourceTemplate|on(?:Subscribe|Unsubscribe|Handshake))$/;

/** The SDK objects that an expression may be. An instance of a subclass counts as its SDK base. */
export function sdkValues(flow: Flow, node: ts.Node, path: RegExp): External[] {
  // Nearly every callee is asked whether it is some export, and every parameter whether it is the context.
  const exports = getOrCreate(exportsByPattern, path.source, () =>
    PLAIN_NAMES.exec(path.source)
      ?.slice(1)
      .join('')
      .split('|')
      .map((name) => external('sdk', name)),
  );
  if (exports && !exports.some((value) => flow.mayReach(value, node))) return [];
  const found: External[] = [];
  const add = (value: Value, depth: number): void => {
    if (value.kind === 'instance' && depth < 10)
      for (const base of flow.basesOf(value.node, false)) add(base, depth + 1);
    else if (isExternal(value, 'sdk', path)) found.push(value as External);
  };
  for (const value of flow.values(node)) add(value, 0);
  return found;
}

export function isSdk(flow: Flow, node: ts.Node | undefined, path: RegExp): boolean {
  return node !== undefined && sdkValues(flow, node, path).length > 0;
}

/** Whether a call is the named method of an SDK object, such as `elicitInput` of a low-level server. */
export function isSdkMethod(flow: Flow, call: Invocation, owner: RegExp, method: RegExp): boolean {
  return method.test(calledName(call) ?? '') && isSdk(flow, receiverOf(call), owner);
}

/** The name of our own support function that a node calls, in code that is already migrated. */
export function supportCallee(flow: Flow, node: ts.Node): string | undefined {
  const values = ts.isCallExpression(node) ? flow.values(node.expression) : [];
  return values.find((value): value is External => isExternal(value, 'support', /^\w+$/))?.path;
}

export interface ContextSlot {
  fn: FunctionNode;
  index: number;
  /** How many arguments `bind` has put first. */
  bound: number;
  /** Whether the handler has arguments before its context could not be traced. */
  isGuess?: boolean;
}

/** The functions that a call hands to the SDK as handlers, each with the position of its context parameter. */
export function contextSlotsOf(flow: Flow, call: Invocation): ContextSlot[] {
  const { name, server, args } = asMethodCall(call);
  const callback = args.at(-1);
  if (!callback) return [];
  const bound = boundArguments(callback);
  const slots = (index: (fn: FunctionNode) => number, fns = handlersIn(flow, callback)): ContextSlot[] =>
    fns.map((fn) => ({ fn, index: index(fn) + bound, bound }));

  if (name === 'ResourceTemplate' && isSdk(flow, call.expression, /^ResourceTemplate$/)) {
    return slots(
      () => 0,
      flow.members(callback, 'list').flatMap((value) => (value.kind === 'function' ? [value.node] : [])),
    );
  }
  if (name === 'setRequestHandler') return isSdk(flow, receiverOf(call), ANSWERS_REQUESTS) ? slots(() => 1) : [];
  if (/^on(?:Subscribe|Unsubscribe|Handshake)$/.test(name)) return supportCallee(flow, call) ? slots(() => 1) : [];
  if (!REGISTERS.test(name) || !isSdk(flow, server, MCP_SERVER)) return [];
  if (/resource/i.test(name)) return slots(() => (args[1] && isSdk(flow, args[1], /^ResourceTemplate\(\)$/) ? 2 : 1));
  const takesArguments = name.startsWith('register')
    ? configHasSchema(flow, args[1])
    : overloadHasSchema(flow, args.slice(1, -1));
  return slots((fn) => ((takesArguments ?? !looksLikeContext(fn)) ? 1 : 0)).map((slot) => ({
    ...slot,
    isGuess: takesArguments === undefined && slot.fn.parameters.length < bound + 2,
  }));
}

/** `handler.bind(null, state)` moves what the SDK passes one place to the right. */
function boundArguments(callback: ts.Node): number {
  const call = unwrap(callback);
  return ts.isCallExpression(call) && calledName(call) === 'bind' ? Math.max(0, call.arguments.length - 1) : 0;
}

/** A wrapper that only hands on `...args`, or that another package made, leaves the context where it was. */
function handlersIn(flow: Flow, callback: ts.Expression): FunctionNode[] {
  const functions = flow.functions(callback);
  const call = unwrap(callback);
  if (!ts.isCallExpression(call) || !functions.every(({ parameters }) => parameters[0]?.dotDotDotToken))
    return functions;
  const wrapped = call.arguments.flatMap((argument) => handlersIn(flow, argument));
  return wrapped.length > 0 ? wrapped : functions;
}

/** Undefined when the configurations that reach the call disagree or cannot be traced. */
function configHasSchema(flow: Flow, config: ts.Node | undefined): boolean | undefined {
  const answers = new Set((config ? flow.values(config) : []).map((value) => declaresSchema(flow, value, 0)));
  return answers.size === 1 ? [...answers][0] : undefined;
}

function declaresSchema(flow: Flow, config: Value, depth: number): boolean | undefined {
  if (config.kind !== 'object' || depth > 5) return undefined;
  const { properties } = config.node;
  if (properties.some((property) => /^(?:input|args)Schema$/.test(nameOf(property) ?? ''))) return true;
  const spread = properties.filter(ts.isSpreadAssignment).map(({ expression }) => flow.values(expression));
  const answers = spread.flatMap((values) =>
    values.length > 0 ? values.map((value) => declaresSchema(flow, value, depth + 1)) : [undefined],
  );
  return answers.includes(true) ? true : answers.includes(undefined) ? undefined : false;
}

/** SDK 1's `tool(name, description?, schema?, annotations?, callback)`. */
function overloadHasSchema(flow: Flow, middle: ts.Expression[]): boolean | undefined {
  const kinds = middle.map((argument) => overloadArgumentKind(flow, argument));
  return kinds.includes('schema') ? true : kinds.includes(undefined) ? undefined : false;
}

/** What an argument between the name and the callback of `tool()` is. Undefined when it cannot be traced. */
export function overloadArgumentKind(
  flow: Flow,
  argument: ts.Expression,
): 'description' | 'schema' | 'annotations' | undefined {
  const isConcatenation = ts.isBinaryExpression(argument) && argument.operatorToken.kind === ts.SyntaxKind.PlusToken;
  if (isConcatenation || ts.isTemplateExpression(argument)) return 'description';
  const values = flow.values(argument);
  if (values.some((value) => value.kind === 'string')) return 'description';
  if (values.some((value) => value.kind === 'external' && value.module.startsWith('zod'))) return 'schema';
  const object = values.find((value) => value.kind === 'object');
  if (!object) return undefined;
  const names = object.node.properties.map((property) => nameOf(property) ?? '');
  const hasSchemas = flow.memberOf(object, undefined).some((value) => value.kind === 'external');
  return names.length > 0 && !hasSchemas && names.every((key) => /^title$|Hint$/.test(key)) ? 'annotations' : 'schema';
}

function looksLikeContext({ parameters }: FunctionNode): boolean {
  return parameters.length === 1 && /^_?(?:extra|ctx|context)\b/.test(parameters[0]!.getText());
}
