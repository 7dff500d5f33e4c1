// The steps of a trace from a variable, a parameter or `this` to what it is given.
import { declarationsOf } from '../flow/declarations.js';
import { asyncBodyOf } from '../syntax/calls.js';
import { assignmentsThroughThis, fieldsOf } from '../syntax/classes.js';
import { type Call, argumentsIn, operandsOf } from '../library/call-row.js';
import { type Binding, bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  contains,
  hasModifier,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  receiverOf,
  returnedExpressions,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { isCounting } from './calls.js';
import { ownerOf } from './scope.js';
import { ANY, DEEP, type Path, type Place, type Stack, type Trace, isEmpty, past } from './trace.js';

const Kind = ts.SyntaxKind;

export function traceName(trace: Trace, name: ts.Identifier, path: Path, stack: Stack): void {
  const binding = bindingOf(name);
  if (binding)
    for (const each of declarationsOf(trace.calls, name)) trace.follow(each, path, framesAround(trace, each, stack));
  else if (name.text === 'arguments')
    trace.finds(({ unknowns }) => unknowns.push({ node: name, reason: 'unsupported' }));
  else if (/^(?:globalThis|global|process|exports|module)$/.test(name.text))
    trace.reaches(name.getSourceFile(), [name.text, ...path]);
}

/** A closure's variable belongs to an earlier call than the closure's own. */
function framesAround({ calls }: Trace, declaration: ts.Node, stack: Stack): Stack {
  const isAround = (call: Call): boolean => calls.callAt(call).functions.some((fn) => contains(fn, declaration));
  return stack.slice(0, stack.findLastIndex(isAround) + 1);
}

export function traceDeclaration(trace: Trace, node: ts.NamedDeclaration, path: Path, stack: Stack): void {
  const binding = node.name && bindingOf(node.name);
  const slot = ts.isBindingElement(node) ? ts.walkUpBindingElementsAndPatterns(node) : node;
  const { type, initializer } = node as ts.VariableDeclaration;
  if (!trace.followsValues && type && /^(?:(?:string|number|boolean|undefined|null)\s*\|?\s*)+$/.test(type.getText()))
    return;
  const assigned = binding ? assignedTo(binding) : [];
  // A parameter outside the scope is another name for what its callers pass.
  if (!trace.scope.declares(trace.calls.flow, node) && (!ts.isParameter(slot) || assigned.length > 0)) {
    trace.reaches(node, path);
    if (!ts.isParameter(slot)) return;
  }
  for (const [value, isWhole] of assigned)
    trace.follow(value, isWhole ? path : [DEEP], ownerOf(value) === ownerOf(node) ? stack : []);
  trace.follow(initializer, path, stack);
  if (ts.isBindingElement(node)) {
    const key = ts.isArrayBindingPattern(node.parent) ? String(node.parent.elements.indexOf(node)) : nameOf(node);
    if (!node.dotDotDotToken) trace.follow(node.parent.parent, [key ?? ANY, ...path], stack);
    else if (!isEmpty(path))
      trace.follow(
        node.parent.parent,
        ts.isArrayBindingPattern(node.parent) ? [ANY, ...past(path, undefined)!] : path,
        stack,
      );
  } else if (ts.isParameter(node)) traceParameter(trace, node, path, stack);
  else if (ts.isForOfStatement(node.parent.parent)) traceItem(trace, node.parent.parent.expression, path, stack);
  else if (ts.isForInStatement(node.parent.parent) && trace.followsValues)
    trace.follow(node.parent.parent.expression, [], stack);
}

/** What a loop or a spread takes from a collection. From a `Map` that is a pair. */
export function traceItem(trace: Trace, collection: ts.Node, path: Path, stack: Stack): void {
  const isMap = trace.calls.flow.values(collection).some((each) => each.kind === 'external' && each.path === 'Map()');
  trace.follow(collection, [ANY, ...path], stack);
  if (isMap && !isEmpty(path)) trace.follow(collection, [ANY, ...past(path, undefined)!], stack);
}

/** The right side of each assignment to a variable, and whether the variable gets all of it. */
function assignedTo({ references }: Binding): [ts.Node, boolean][] {
  return references.flatMap((reference): [ts.Node, boolean][] => {
    const use = outermost(reference);
    let target = use;
    while (isPattern(target.parent)) target = target.parent;
    const { parent } = target;
    if (ts.isForOfStatement(parent) && parent.initializer === target) return [[parent.expression, false]];
    if (isCounting(parent) && parent.getChildAt(ts.isPrefixUnaryExpression(parent) ? 1 : 0) === use)
      return [[parent, true]];
    return isAssignment(parent) && parent.left === target ? [[parent.right, target === use]] : [];
  });
}

function isPattern(node: ts.Node): boolean {
  return (
    ts.isArrayLiteralExpression(node) ||
    ts.isObjectLiteralExpression(node) ||
    ts.isSpreadElement(node) ||
    (ts.isObjectLiteralElement(node) && !isFunction(node))
  );
}

/** The calls that run a function, each with the stack at that call. */
function callsOf(trace: Trace, fn: FunctionNode, stack: Stack): [Call, Stack][] {
  const top = stack.at(-1);
  if (top && trace.calls.callAt(top).functions.includes(fn)) return [[top, stack.slice(0, -1)]];
  const isInside = trace.scope.runs(fn);
  return trace.calls.flow
    .callersOf(fn)
    .filter((call) => !isInside || trace.scope.has(call))
    .map((call) => [call, []]);
}

function traceParameter(trace: Trace, parameter: ts.ParameterDeclaration, path: Path, stack: Stack): void {
  const fn = parameter.parent as FunctionNode;
  const index = fn.parameters.filter((each) => nameOf(each) !== 'this').indexOf(parameter);
  const inner = parameter.dotDotDotToken ? past(path, undefined) : path;
  if (!inner) return;
  const calls = callsOf(trace, fn, stack);
  for (const [call, frames] of calls) {
    const [args, isExact] = argumentsPassed(trace, call);
    const spread = args.findIndex(ts.isSpreadElement);
    const isLoose = !isExact || parameter.dotDotDotToken || (spread >= 0 && spread <= index);
    const from = !isExact ? 0 : spread >= 0 ? Math.min(spread, index) : index;
    for (const argument of isLoose ? args.slice(from) : args.slice(index, index + 1))
      trace.follow(argument, isExact ? inner : [DEEP], frames);
  }
  if (calls.length === 1 && calls[0]![0] === stack.at(-1)) return;
  const holder = outermost(fn).parent;
  const callbacks = isInvocation(holder) && trace.calls.callAt(holder).row ? [holder] : trace.scope.callsGiven(fn);
  const isGiven = callbacks
    .map((call) => traceCallback(trace, call, fn, index, inner, call === holder ? stack : []))
    .includes(true);
  for (const bind of trace.calls.bindsOf(fn))
    for (const argument of bind.arguments.slice(1)) trace.follow(argument, inner, []);
  if (isGiven || trace.scope.roots.has(fn) || calls.length + callbacks.length === 0) {
    if (trace.scope.runs(fn)) trace.finds(({ given }) => given.add(parameter));
    else trace.reaches(parameter, path);
  }
}

/** False where positions are not known, as in `apply`. */
function argumentsPassed({ calls }: Trace, call: Call): [readonly ts.Expression[], boolean] {
  const args = argumentsIn(call);
  if (!isInvocation(call)) return [args, false];
  if (asyncBodyOf(call)) return ts.isArrayLiteralExpression(args[1]!) ? [args[1].elements, true] : [[], true];
  const isIndirect =
    /^(?:call|apply)$/.test(calledName(call) ?? '') && calls.flow.functions(receiverOf(call) ?? call).length > 0;
  return isIndirect ? [args.slice(1), calledName(call) === 'call'] : [args, true];
}

/** True if the library gives the callback data of its own. */
function traceCallback(trace: Trace, call: Call, fn: FunctionNode, index: number, path: Path, stack: Stack): boolean {
  const { gives, from } = trace.calls.callAt(call).row!;
  const [subject] = operandsOf(call, from[0] === 0 ? from : ['this']);
  const [, start] = argumentsIn(call);
  if (gives === 'any') for (const operand of operandsOf(call, ['all'])) trace.follow(operand, [DEEP], stack);
  else if (gives === 'same') trace.follow(subject, path, stack);
  else if (gives === 'total' && index === 0 && start)
    [start, ...returnedExpressions(fn)].forEach((each) => trace.follow(each, path, stack));
  else if (gives !== 'data') trace.follow(subject, index >= (gives === 'total' ? 3 : 2) ? path : [ANY, ...path], stack);
  return gives === 'any' || gives === 'data';
}

export function traceThis(trace: Trace, keyword: ts.Node, path: Path, stack: Stack): void {
  const member = ts.findAncestor(
    keyword,
    (node) => ts.isClassElement(node) || (isFunction(node) && !ts.isArrowFunction(node)),
  );
  if (!member) return;
  const holder = outermost(member).parent;
  if (ts.isCallExpression(holder) && member === asyncBodyOf(holder)) return traceThis(trace, holder, path, stack);
  if (ts.isClassLike(holder) && hasModifier(member, Kind.StaticKeyword)) return trace.follow(holder, path, []);
  const top = stack.at(-1);
  if (!isFunction(member) && top && ts.isNewExpression(top)) return trace.follow(top, path, stack.slice(0, -1));

  if (ts.isClassLike(holder) && !trace.scope.runs(member)) return traceInstances(trace, holder, path);
  const accesses = ts.isAccessor(member) ? trace.scope.accessesTo(member) : [];
  for (const access of accesses) trace.follow(access.expression, path, []);
  if (accesses.length > 0) return;

  const calls = isFunction(member) ? callsOf(trace, member, stack) : [];
  const binds = isFunction(member) && !ts.isConstructorDeclaration(member) ? trace.calls.bindsOf(member) : [];
  const isMethodCall = ([call]: [Call, Stack]): boolean =>
    ts.isNewExpression(call) || operandsOf(call, ['this']).length > 0 || ts.isConstructorDeclaration(member);
  for (const [call, frames] of calls.filter(isMethodCall)) {
    const [receiver] = operandsOf(call, argumentsPassed(trace, call)[0] === argumentsIn(call) ? ['this'] : [0]);
    if (ts.isNewExpression(call)) trace.follow(call, path, frames);
    else if (!receiver || receiver.kind === Kind.SuperKeyword) traceThis(trace, call, path, frames);
    else trace.follow(receiver, path, frames);
  }
  for (const bind of binds) trace.follow(bind.arguments[0], path, []);
  if (calls.some(isMethodCall) && calls.every(isMethodCall) && !trace.scope.roots.has(member)) return;

  const owner = ts.isPropertyAssignment(holder) ? holder.parent : holder;
  if (ts.isClassLike(owner)) traceInstances(trace, owner, path);
  else if (ts.isObjectLiteralExpression(owner)) trace.follow(owner, path, []);
  else if (isAssignment(owner) && isAccess(owner.left)) trace.follow(owner.left.expression, path, []);
  else if (binds.length === 0)
    trace.finds(({ unknowns }) => unknowns.push({ node: keyword, reason: 'outside-caller' }));
}

/** Any instance of a class: those that the scope makes, and the field itself for the others. */
function traceInstances(trace: Trace, owner: ts.ClassLikeDeclaration, path: Path): void {
  const makers = trace.calls.makersOf(owner);
  for (const maker of makers) if (trace.scope.has(maker)) trace.follow(maker, path, []);
  if (makers.length > 0 && makers.every((maker) => trace.scope.has(maker))) return;
  const field = fieldIn(owner, path[0]?.replace(/^=/, ''));
  trace.reaches(field ?? owner, field ? path.slice(1) : path);
}

/** The declaration of a field, or the left side of its first assignment if it has none. */
export function fieldIn(owner: ts.ClassLikeDeclaration, name: string | undefined): Place | undefined {
  const assignments = assignmentsThroughThis(owner).get(name) ?? [];
  const first = assignments.find((each) => ts.findAncestor(each, ts.isConstructorDeclaration)) ?? assignments[0];
  return name === undefined ? undefined : (fieldsOf(owner).find((member) => nameOf(member) === name) ?? first?.left);
}
