// What calls return, and which functions they run.
import { basesOf, memberOf } from './evaluate-member.js';
import { imported, valuesOfType } from './evaluate.js';
import { exportsOf } from '../syntax/exports.js';
import type { Flow } from './flow.js';
import { bindingOf } from '../syntax/scope.js';
import { type FunctionNode, type Invocation, calledName, isFunction, receiverOf, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { SESSION_ID, type Value, entryName, externalResult, isAsyncStorage, valueOf } from './values.js';

const ONE_ITEM = /^(?:find|findLast|at|pop|shift)$/;
const SAME_ITEMS = /^(?:values|filter|slice|sort|toSorted|reverse|concat|flat)$/;
const INTEROP = /^(?:__importDefault|__importStar|__toESM|_interopRequire\w+)$/;
const PASSES_THROUGH = /^(?:Object\.(?:freeze|assign)|Promise\.(?:resolve|all)|Array\.from)$/;

/** The support functions that return one of their arguments, or what it returns. */
const SUPPORT_RESULTS: Record<string, { index: number; called?: boolean; member?: string }> = {
  enableReplay: { index: 0 },
  replayWhereAllowed: { index: 0 },
  holdAsks: { index: 0 },
  newConnection: { index: 0 },
  beforeConnect: { index: 0 },
  withSessionData: { index: 0 },
  withExtra: { index: 0 },
  untilPause: { index: 0 },
  enableHandles: { index: 0 },
  enableIdempotency: { index: 0 },
  trackRequests: { index: 0 },
  routeMessages: { index: 0 },
  shareChanges: { index: 0 },
  keepErrorCodes: { index: 0 },
  unlessPaused: { index: 0 },
  inBranch: { index: 0 },
  clientKey: { index: 0 },
  handleOr: { index: 0 },
  keepingHooks: { index: 0 },
  perClientObject: { index: 1, called: true },
  onceOn: { index: 1 },
  rememberOn: { index: 1 },
  keyedByClient: { index: 1 },
  sessionTable: { index: 1 },
  perConnection: { index: 0, called: true },
  remember: { index: 1, called: true },
  enableTasks: { index: 0 },
  withTasks: { index: 0 },
  taskTool: { index: 0, member: 'createTask' },
};

export function resultOf(flow: Flow, call: Invocation): Value[] {
  const first: ts.Expression | undefined = call.arguments?.[0];
  if (isImportCall(call)) return imported(flow, first);
  const name = calledName(call) ?? '';
  const receiver = receiverOf(call);
  if (first && INTEROP.test(name)) return flow.values(first);
  const body = asyncBodyOf(call);
  if (body) return returnsOf(flow, body);
  if (receiver && /^(?:bind|catch|finally)$/.test(name)) return flow.values(receiver);

  const results = flow.values(call.expression).flatMap((callee) => invoke(flow, callee, call));
  if (!receiver || results.some((value) => value.kind !== 'external')) return results;
  if (name === 'getStore' && flow.values(receiver).some(isAsyncStorage)) return flow.members(receiver, undefined);
  if (name === 'get') return [...results, ...flow.values(receiver).flatMap((owner) => entryOf(flow, owner, first))];
  if (ONE_ITEM.test(name)) return [...results, ...flow.members(receiver, undefined)];
  if (SAME_ITEMS.test(name)) return [...results, flow.derived(call, () => flow.members(receiver, undefined))];
  if (name === 'entries') return [...results, entriesOf(flow, call, receiver)];
  const returned = (): Value[] => (first ? flow.functions(first).flatMap((fn) => returnsOf(flow, fn)) : []);
  if (name === 'then') return returned();
  if (name === 'map') return [flow.derived(call, returned)];
  if (name === 'flatMap')
    return [flow.derived(call, () => returned().flatMap((list) => memberOf(flow, list, undefined)))];
  return results;
}

function invoke(flow: Flow, callee: Value, call: Invocation): Value[] {
  const [first] = call.arguments ?? [];
  if (callee.kind === 'function') return returnsOf(flow, callee.node, call);
  if (callee.kind === 'class') return [valueOf('instance', callee.node)];
  if (callee.kind === 'module') return wholeExports(flow, callee.node).flatMap((value) => invoke(flow, value, call));
  if (callee.kind !== 'external') return [];
  if (callee.module === 'global' && first) {
    if (PASSES_THROUGH.test(callee.path)) return flow.values(first);
    if (callee.path === 'Object.values') return [flow.derived(call, () => flow.members(first, undefined))];
    if (callee.path === 'Object.entries') return [entriesOf(flow, call, first)];
  }
  if (callee.module === 'module' && callee.path === 'createRequire()') return imported(flow, first);
  if (callee.module === 'support' && callee.path === 'sessionKey') return [SESSION_ID];
  if (callee.module === 'support' && callee.path === 'perClient') return [valueOf('cell', call)];
  const passed = callee.module === 'support' ? SUPPORT_RESULTS[callee.path] : undefined;
  const argument = passed && call.arguments?.[passed.index];
  if (!argument) return [externalResult(callee, call)];
  if (passed.member) return flow.members(argument, passed.member);
  return passed.called ? resultsOfCalling(flow, argument) : flow.values(argument);
}

export function resultsOfCalling(flow: Flow, callback: ts.Node): Value[] {
  return flow.functions(callback).flatMap((fn) => returnsOf(flow, fn));
}

function entryOf(flow: Flow, owner: Value, key: ts.Node | undefined): Value[] {
  const name = entryName(owner, key);
  return name ? flow.storedIn(owner, name) : memberOf(flow, owner, undefined);
}

function entriesOf(flow: Flow, call: Invocation, collection: ts.Node): Value {
  const pair = flow.derived(call.expression, () => flow.members(collection, undefined));
  return flow.derived(call, () => [pair]);
}

function returnsOf(flow: Flow, fn: FunctionNode, call?: Invocation): Value[] {
  const values = flow.returned(fn).flatMap((expression) => {
    // A function that returns its argument gives each caller its own, not everyone's.
    const index = fn.parameters.findIndex((parameter) => parameter === bindingOf(unwrap(expression))?.declaration);
    return flow.values(call?.arguments?.[index] ?? expression);
  });
  return values.length === 0 && fn.type ? valuesOfType(flow, fn.type) : values;
}

function wholeExports(flow: Flow, file: ts.SourceFile): Value[] {
  return exportsOf(file)
    .whole.flatMap((node) => flow.values(node))
    .filter((value) => value.kind !== 'module');
}

/** The project's functions that run when a value is called. */
export function functionsOf(flow: Flow, callee: Value, depth = 0): FunctionNode[] {
  if (callee.kind === 'function') return [callee.node];
  if (callee.kind === 'module') return wholeExports(flow, callee.node).flatMap((value) => functionsOf(flow, value));
  if (callee.kind !== 'class' || depth > 10) return [];
  const own = callee.node.members.filter(ts.isConstructorDeclaration).filter(isFunction);
  return own.length > 0 ? own : basesOf(flow, callee.node, true).flatMap((base) => functionsOf(flow, base, depth + 1));
}

/** `require('x')` or `import('x')`. */
export function isImportCall(node: ts.Node): boolean {
  if (!ts.isCallExpression(node)) return false;
  const callee = node.expression;
  return callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === 'require');
}

/** The generator in tsc's `__awaiter(this, arguments, Promise, function* () {})`, or in esbuild's `__async`. */
export function asyncBodyOf(call: Invocation): FunctionNode | undefined {
  const body = call.arguments?.at(-1);
  return body && /^__(?:awaiter|async)$/.test(calledName(call) ?? '') && isFunction(body) ? body : undefined;
}
