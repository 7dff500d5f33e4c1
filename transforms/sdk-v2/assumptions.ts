// Servers and contexts that the flow of values alone does not find.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { parametersOf } from '../../src/analysis/syntax/calls.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import {
  type Access,
  type FunctionNode,
  calledName,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  receiverOf,
  unwrap,
  walk,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { type Value, external } from '../../src/analysis/flow/values.js';
import { declaredType, resolveType, sdkTypeName } from './declared-types.js';

type Fact = [ts.Node, Value];

const SERVER_METHOD = /^(?:tool|prompt|resource|register(?:Tool|Prompt|Resource)|setRequestHandler)$/;
const CONTEXT = external('sdk', 'Context');

/** The position of the context in each of SDK 1's callback types, when it has arguments before it. */
const CALLBACK_TYPES = new Map([
  ['ToolCallback', 1],
  ['PromptCallback', 1],
  ['ReadResourceCallback', 1],
  ['ReadResourceTemplateCallback', 2],
  ['ListResourcesCallback', 0],
]);

export function assumeSdkObjects(flow: Flow): void {
  const files = [...flow.files];
  const calls = files.flatMap((file) => indexOf(file).calls).filter(ts.isCallExpression);
  flow.assume(calls.flatMap((call) => serverFacts(flow, call)));
  const contexts = [
    ...files.flatMap((file) => typedContexts(flow, file)),
    ...calls.flatMap((call) => contextsOfCall(flow, call)),
  ];
  flow.assume(contexts.filter((node) => !isSdk(flow, node, /^Context$/)).map((node) => [node, CONTEXT]));
}

/** In ext-apps 2, the handlers of a view and of its host get the context of SDK 2. */
export function assumeAppContexts(flow: Flow): void {
  const handlers = [...flow.files]
    .filter(({ text }) => text.includes('@modelcontextprotocol/ext-apps'))
    .flatMap((file) => indexOf(file).assignments)
    .filter(({ left }) => isAccess(left) && isAppHook(flow, left))
    .flatMap(({ right }) => flow.functions(right));
  flow.assume(parameterAt(handlers, 1).map((node) => [node, CONTEXT]));
}

/** A React hook hands its app to a callback, where only the handler's name shows what it is. */
function isAppHook(flow: Flow, hook: Access): boolean {
  const name = nameOf(hook) ?? '';
  const isApp = (value: Value): boolean => value.kind === 'external' && value.module.includes('/ext-apps');
  return (
    /^on(?:teardown|calltool|listtools)$/.test(name) ||
    (/^on[a-z]+$/.test(name) && flow.values(hook.expression).some(isApp))
  );
}

/** A test double hides a declared type from the flow, and a plug-in that is loaded by path has no caller at all. */
function serverFacts(flow: Flow, call: ts.CallExpression): Fact[] {
  const method = calledName(call) ?? '';
  const receiver = SERVER_METHOD.test(method) ? receiverOf(call) : undefined;
  if (!receiver || isSdk(flow, receiver, /./)) return [];
  const inner = unwrap(receiver);
  const type = declaredType(flow, receiver);
  const declared = sdkTypeName(flow, type);
  if (declared) return [[receiver, external('sdk', `${declared}()`)]];

  const isUnknown = flow
    .values(receiver)
    .every((value) => 'node' in value && flow.program.sources.isTest(value.node.getSourceFile().fileName));
  const isNamedServer = /(?:server|mcp)$/i.test(isAccess(inner) ? (nameOf(inner) ?? '') : inner.getText());
  const hasOtherType = type && !/^(?:any|unknown)$/.test(type.getText());
  if (
    !isUnknown ||
    !isNamedServer ||
    hasOtherType ||
    call.arguments.length < 2 ||
    flow.program.sources.isTest(call.getSourceFile().fileName)
  )
    return [];
  const isMcpServer = method !== 'setRequestHandler';
  if (isMcpServer && !flow.functions(call.arguments.at(-1)!).length && !ts.isCallExpression(call.arguments.at(-1)!))
    return [];
  return [[bindingOf(inner)?.declaration.name ?? receiver, external('sdk', isMcpServer ? 'McpServer()' : 'Server()')]];
}

function typedContexts(flow: Flow, file: ts.SourceFile): ts.Node[] {
  const found: (ts.Node | undefined)[] = [];
  walk(file, (node) => {
    if (ts.isParameter(node) && sdkTypeName(flow, node.type) === 'RequestHandlerExtra') found.push(node);
    if (isAssignment(node) && nameOf(node.left) === 'fallbackRequestHandler')
      found.push(...parameterAt(flow.functions(node.right), 1));
    const slot = isFunction(node) ? node.parent : undefined;
    if (!slot || !ts.isVariableDeclaration(slot) || !slot.type) return;
    const type = resolveType(flow, slot.type);
    const name = sdkTypeName(flow, type) ?? '';
    const hasNoArguments = /^(?:Tool|Prompt)Callback$/.test(name) && !(type as ts.TypeReferenceNode).typeArguments;
    const declared = ts.isFunctionTypeNode(type)
      ? type.parameters.findIndex((each) => sdkTypeName(flow, each.type) === 'RequestHandlerExtra')
      : -1;
    found.push(...parameterAt([node as FunctionNode], hasNoArguments ? 0 : (CALLBACK_TYPES.get(name) ?? declared)));
  });
  return found.filter((node) => node !== undefined);
}

/** Nothing calls a task's other handlers, but they must still compile. Each takes what `createTask` takes. */
function taskContexts(flow: Flow, handlers: ts.Node): ts.Node[] {
  const named = (name: string): FunctionNode[] =>
    flow.members(handlers, name).flatMap((value) => (value.kind === 'function' ? [value.node] : []));
  const index = named('createTask')[0]?.parameters.findIndex((each) => isSdk(flow, each, /^Context$/)) ?? -1;
  return parameterAt([...named('getTask'), ...named('getTaskResult')], index);
}

function contextsOfCall(flow: Flow, call: ts.CallExpression): ts.Node[] {
  const name = calledName(call);
  const last = call.arguments.at(-1);
  if (last && (name === 'registerAppTool' || name === 'registerAppResource'))
    return parameterAt(flow.functions(last), 1);
  if (name === 'taskTool' && call.arguments[0]) return taskContexts(flow, call.arguments[0]);
  if (!last || name !== 'update' || !isSdk(flow, receiverOf(call), REGISTERED)) return [];
  const callbacks = flow.members(last, 'callback').flatMap((value) => (value.kind === 'function' ? [value.node] : []));
  return callbacks.flatMap(({ parameters }) =>
    parameters.filter(
      (each, index) =>
        nameOf(each) === 'extra' ||
        (index > 0 && index === parameters.length - 1 && !isSdk(flow, receiverOf(call), /esource/)),
    ),
  );
}

/** What a registration returns. */
export const REGISTERED =
  /^(?:McpServer\(\)\.(?:register)?|Registered)(?:[Tt]ool|[Pp]rompt|[Rr]esource(?:Template)?)\(\)$/;

function parameterAt(functions: FunctionNode[], index: number): ts.Node[] {
  return functions.flatMap((fn) => parametersOf(fn)[index] ?? []);
}
