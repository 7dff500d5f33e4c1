// What a call hands to the function that it runs.
import {
  type FunctionNode,
  type Invocation,
  calledName,
  isAccess,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  receiverOf,
} from './syntax.js';
import { ts } from './typescript.js';

/** One reading of a call. `a.call(b, c)` has two: `call` may be a method of `a`, or `a` may be the function. */
export interface Passing {
  call: Invocation;
  callee: ts.Node;
  /** What becomes `this`. */
  self: ts.Node | undefined;
  args: readonly ts.Expression[];
  /** The array that `apply` spreads. */
  list?: ts.Node | undefined;
  /** `bind` hands over arguments and runs nothing. */
  onlyBinds?: boolean;
}

const INTEROP = /^(?:__importDefault|__importStar|__exportStar|__toESM|_interopRequire\w+)$/;
const passings = new WeakMap<Invocation, Passing[]>();

export function passingsOf(call: Invocation): Passing[] {
  let found = passings.get(call);
  if (!found) passings.set(call, (found = readingsOf(call)));
  return found;
}

function readingsOf(call: Invocation): Passing[] {
  const args = call.arguments ?? [];
  const body = asyncBodyOf(call);
  if (body) return [{ call, callee: body, self: args[0], args: [], list: args[1] }];
  if (isInterop(call) || isImportCall(call)) return [];
  const receiver = receiverOf(call);
  const direct = { call, callee: call.expression, self: receiver, args };
  const name = calledName(call);
  if (!receiver || (name !== 'call' && name !== 'apply' && name !== 'bind')) return [direct];
  const rest = name === 'apply' ? { args: [], list: args[1] } : { args: args.slice(1), onlyBinds: name === 'bind' };
  return [direct, { call, callee: receiver, self: args[0], ...rest }];
}

/** The call of which a node is the callee, the receiver or an argument. */
export function callAround(node: ts.Node): Invocation | undefined {
  const { parent } = node;
  if (!parent || isInvocation(parent)) return parent;
  return isAccess(parent) && parent.expression === node ? callOf(parent) : undefined;
}

/** The call of which a node is the callee. */
export function callOf(node: ts.Node): Invocation | undefined {
  const callee = outermost(node);
  return isInvocation(callee.parent) && callee.parent.expression === callee ? callee.parent : undefined;
}

/** Parameters without TypeScript's `this`. */
export function parametersOf(fn: FunctionNode): readonly ts.ParameterDeclaration[] {
  return fn.parameters[0] && nameOf(fn.parameters[0]) === 'this' ? fn.parameters.slice(1) : fn.parameters;
}

/** `require('x')` or `import('x')`. */
export function isImportCall(node: ts.Node): boolean {
  if (!ts.isCallExpression(node)) return false;
  const callee = node.expression;
  return callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === 'require');
}

/** A compiler's helper around `require`, which stands for the module itself. */
export function isInterop(call: Invocation): boolean {
  return call.arguments?.[0] !== undefined && INTEROP.test(calledName(call) ?? '');
}

/** The generator in tsc's `__awaiter(this, arguments, Promise, function* () {})`, or in esbuild's `__async`. */
export function asyncBodyOf(call: Invocation): FunctionNode | undefined {
  const body = call.arguments?.at(-1);
  return body && ts.isFunctionExpression(body) && /^__(?:awaiter|async)$/.test(calledName(call) ?? '')
    ? body
    : undefined;
}

export function isAsyncBody(fn: ts.Node): boolean {
  return ts.isCallExpression(fn.parent) && asyncBodyOf(fn.parent) === fn;
}

/** The function or class member that gives `this`, `super` or `arguments` its meaning. */
export function thisScopeOf(node: ts.Node): ts.Node | undefined {
  const scope = ts.findAncestor(
    node.parent,
    (each) => ts.isClassElement(each) || (isFunction(each) && !ts.isArrowFunction(each)),
  );
  return scope && node.kind !== ts.SyntaxKind.Identifier && isAsyncBody(scope) ? thisScopeOf(scope) : scope;
}

/** Whether a call is `then`, `catch` or `finally`. */
export function isChained(node: ts.Node): boolean {
  return (
    ts.isCallExpression(node) && isAccess(node.expression) && /^(?:then|catch|finally)$/.test(calledName(node) ?? '')
  );
}
