// The forward half of the flow: arguments reach parameters, and stored values reach their containers.
import { asyncBodyOf } from './evaluate-call.js';
import { basesOf, memberOf } from './evaluate-member.js';
import type { Flow } from './flow.js';
import { contextSlotsOf } from '../../model/sdk.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  isAccess,
  nameOf,
  receiverOf,
  unwrap,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { SESSION_ID, type Value, entryName, external, isAsyncStorage } from './values.js';

const ITERATES = /^(?:forEach|map|flatMap|filter|find|some|every)$/;

export function linkCall(flow: Flow, call: Invocation): void {
  const callees = flow.callees(call);
  const args = argumentsOf(call);
  for (const fn of callees) {
    flow.noteCall(call, fn);
    passArguments(flow, call, fn, args);
    const file = fn.getSourceFile();
    if (flow.files.has(file)) continue;
    if (flow.isDeep || args.some((arg) => flow.items(arg).some((value) => concernsMcp(flow, value))))
      flow.include(file);
  }
  for (const { fn, index } of contextSlotsOf(flow, call)) {
    const parameter = parametersOf(fn)[index];
    if (parameter)
      flow.pass(parameter, call, () => [parameter.dotDotDotToken ? flow.derived(parameter, contexts) : contexts()[0]!]);
    const request = calledName(call) === 'setRequestHandler' ? parametersOf(fn)[0] : undefined;
    if (request) flow.pass(request, call, () => [external('sdk', 'Request')]);
    if (flow.isDeep || parameter) flow.include(fn.getSourceFile());
  }
  if (callees.length === 0) linkBuiltIn(flow, call, args);
  if (args[0] && calledName(call)?.endsWith('HTTPServerTransport')) {
    for (const hook of ['onsessioninitialized', 'onsessionclosed'].flatMap((name) => flow.members(args[0]!, name))) {
      if (hook.kind === 'function' && hook.node.parameters[0])
        flow.pass(hook.node.parameters[0], call, () => [SESSION_ID]);
    }
  }
}

function contexts(): Value[] {
  return [external('sdk', 'Context')];
}

/** Parameters without TypeScript's `this`. */
export function parametersOf(fn: FunctionNode): readonly ts.ParameterDeclaration[] {
  return fn.parameters[0] && nameOf(fn.parameters[0]) === 'this' ? fn.parameters.slice(1) : fn.parameters;
}

/** The arguments that a call gives to the function that it runs. */
export function argumentsOf(call: Invocation): readonly ts.Expression[] {
  const args = call.arguments ?? [];
  if (asyncBodyOf(call)) return ts.isArrayLiteralExpression(args[1]!) ? args[1].elements : [];
  return calledName(call) === 'call' && args[0]?.kind === ts.SyntaxKind.ThisKeyword ? args.slice(1) : args;
}

/** What each caller gives for a parameter. Undefined stands for one that leaves it out. */
export function argumentsGivenFor(flow: Flow, parameter: ts.ParameterDeclaration): (ts.Expression | undefined)[] {
  const fn = parameter.parent as FunctionNode;
  return flow.callersOf(fn).map((call) => argumentsOf(call)[parametersOf(fn).indexOf(parameter)]);
}

function passArguments(flow: Flow, call: Invocation, fn: FunctionNode, args: readonly ts.Expression[]): void {
  const spread = args.findIndex(ts.isSpreadElement);
  parametersOf(fn).forEach((parameter, index) => {
    const argument = spread >= 0 && index >= spread ? args[spread] : args[index];
    if (!argument) return;
    const rest = (): Value[] => args.slice(args.indexOf(argument)).flatMap((each) => flow.items(each));
    flow.pass(parameter, call, () =>
      parameter.dotDotDotToken ? [flow.derived(argument, rest)] : flow.items(argument),
    );
  });
}

function concernsMcp(flow: Flow, value: Value): boolean {
  const isSdk = (each: Value): boolean => each.kind === 'external' && each.module === 'sdk';
  if (value.kind === 'object') return memberOf(flow, value, undefined).some(isSdk);
  return (
    isSdk(value) ||
    value.kind === 'function' ||
    (value.kind === 'instance' && flow.files.has(value.node.getSourceFile()))
  );
}

function linkBuiltIn(flow: Flow, call: Invocation, args: readonly ts.Expression[]): void {
  const receiver = receiverOf(call);
  const name = calledName(call) ?? '';
  const [first] = args;
  if (!first) return;
  if (receiver && /^(?:set|push|add|unshift)$/.test(name)) {
    const stored = (): Value[] => args.slice(name === 'set' ? 1 : 0).flatMap((each) => flow.items(each));
    for (const owner of flow.values(receiver))
      flow.store(owner, name === 'set' ? entryName(owner, first) : undefined, call, stored);
  } else if (receiver && /^(?:run|enterWith)$/.test(name)) {
    for (const owner of flow.values(receiver).filter(isAsyncStorage))
      flow.store(owner, undefined, call, () => flow.values(first));
  } else if (receiver && (name === 'then' || ITERATES.test(name))) {
    for (const fn of flow.functions(first)) {
      if (fn.parameters[0])
        flow.pass(fn.parameters[0], call, () =>
          name === 'then' ? flow.values(receiver) : flow.members(receiver, undefined),
        );
    }
  } else if (receiver && name === 'bind') {
    for (const fn of flow.functions(receiver)) passArguments(flow, call, fn, args.slice(1));
  } else if (receiver && /^reduce(?:Right)?$/.test(name)) {
    for (const fn of flow.functions(first))
      if (fn.parameters[1]) flow.pass(fn.parameters[1], call, () => flow.members(receiver, undefined));
  } else if (ts.isNewExpression(call) && /^(?:Map|Set)$/.test(name)) {
    const items = (): Value[] =>
      flow.members(first, undefined).flatMap((item) => (name === 'Map' ? memberOf(flow, item, '1') : [item]));
    for (const owner of flow.values(call)) flow.store(owner, undefined, call, items);
  }
}

export function linkStore(flow: Flow, { left, right }: ts.BinaryExpression): void {
  const target = unwrap(left);
  if (!isAccess(target)) return;
  for (const owner of flow.values(target.expression))
    flow.store(owner, nameOf(target), right, () => flow.values(right));
}

export function linkClass(flow: Flow, node: ts.ClassLikeDeclaration): void {
  for (const base of basesOf(flow, node, true))
    if (base.kind === 'class' && base.node !== node) flow.noteSubclass(base.node, node);
}
