// Who calls a function, and so what its parameters and its `this` may be.
import { type Value, derived, valueOf } from '../flow/values.js';
import { type Passing, callAround, isAsyncBody, parametersOf, passingsOf, thisScopeOf } from '../syntax/calls.js';
import { type FunctionNode, hasModifier, isFunction } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Cell } from './cell.js';
import { type OfClass, basesOf } from './classes.js';
import type { Graph, Values } from './graph.js';
import { ITEM, type Key } from './keys.js';
import { addFrom, eachMoveAt } from './places.js';
import { addType } from './types.js';

const CUT_SHORT = new Set(['mixed', 'budget', 'more']);

/** The forward search finds the candidates, and each is checked backwards, so that callers and callees agree. */
export function fillCallers(graph: Graph, out: Cell<Passing>, fn: FunctionNode): void {
  const value = valueOf('function', fn);
  graph.uses(value).each((use) => {
    const call = callAround(use);
    const passing = call && passingsOf(call).find(({ callee }) => callee === use);
    if (!passing) return;
    graph.functions(use).when(value, () => out.add(passing));
    graph.functions(use).eachUnknown(({ reason }) => CUT_SHORT.has(reason) && out.add(passing));
  });
}

export function addParameter(graph: Graph, out: Values, parameter: ts.ParameterDeclaration): void {
  const fn = parameter.parent;
  if (!isFunction(fn)) return;
  const index = parametersOf(fn).indexOf(parameter);
  if (parameter.dotDotDotToken) return out.add(derived(parameter));
  if (index < 0) return;
  out.include(graph.argument(fn, index));
  const { type } = parameter;
  if (!type) return;
  // Code that nothing runs must still compile. Only a package's types stand in: they cannot give anything a caller.
  const callers = graph.callers(fn);
  graph.solver.atLast(() => {
    if (callers.items.length === 0 && !graph.uses(valueOf('function', fn)).items.some(isArgument))
      addType(graph, out, type, ({ kind }) => kind === 'external');
  });
}

function isArgument(node: ts.Node): boolean {
  return ts.isCallOrNewExpression(node.parent) && node.parent.expression !== node;
}

export function fillArgument(graph: Graph, out: Values, fn: FunctionNode, index: number): void {
  const { supplies } = graph;
  supplies.each(fn, ({ values }) => values[index] && out.add(values[index]));
  const pass = (passing: Passing): void => {
    if (passing.onlyBinds) addPassed(graph, out, passing, index);
    else graph.shifts(fn).each((shift) => addPassed(graph, out, passing, index - shift));
  };
  graph.callers(fn).each((passing) => {
    const handsOn = !isAsyncBody(fn) && (passing.list || passing.args.some(ts.isSpreadElement));
    // A supply says what arrives through a wrapper that hands on `...args`.
    if (handsOn) supplies.whenComplete(() => supplies.has(fn) || pass(passing));
    else pass(passing);
  });
  const uses = graph.uses(valueOf('function', fn));
  uses.each((use) => {
    if (!isArgument(use)) return;
    eachMoveAt(graph, use, ({ from, to }) => {
      if (to.node === use && to.step === 'parameter' && to.index === index) addFrom(graph, out, from, undefined);
    });
  });
  const parameter = parametersOf(fn)[index] ?? parametersOf(fn).at(-1) ?? fn;
  uses.eachUnknown(({ node, reason }) =>
    supplies.unlessExplained(fn, node, () =>
      out.addUnknown(parameter, reason === 'budget' ? reason : 'outside-caller'),
    ),
  );
}

function addPassed(graph: Graph, out: Values, { args, list }: Passing, position: number): void {
  if (position < 0) return;
  if (list) return graph.addMembers(out, graph.values(list), String(position));
  const spread = args.findIndex(ts.isSpreadElement);
  if (spread >= 0 && spread === args.length - 1 && position >= spread) {
    const { expression } = args[spread] as ts.SpreadElement;
    return graph.addMembers(out, graph.values(expression), String(position - spread));
  }
  const candidates = spread >= 0 && position >= spread ? args.slice(spread) : args.slice(position, position + 1);
  for (const argument of candidates) out.include(graph.values(argument));
}

/** The items of a rest parameter, of the rest of an array pattern, or of a function's `arguments`. */
export function addRestItems(graph: Graph, out: Values, from: ts.Node, key: Key): void {
  if (ts.isBindingElement(from)) return graph.addMembers(out, graph.values(from.parent.parent), ITEM);
  const fn = ts.isParameter(from) ? from.parent : from;
  if (!isFunction(fn)) return;
  const start = ts.isParameter(from) ? parametersOf(fn).indexOf(from) : 0;
  if (/^\d/.test(key ?? '')) return out.include(graph.argument(fn, start + Number(key)));
  const includeUpTo = (count: number): void => {
    for (let index = start; index < count; index++) out.include(graph.argument(fn, index));
  };
  // A library's supplies and a built-in's callbacks have at most three.
  includeUpTo(Math.max(start + 1, 3));
  graph.callers(fn).each(({ args, list }) => {
    for (const argument of args.filter((each, index) => index >= start || ts.isSpreadElement(each)))
      out.include(graph.values(argument));
    if (list) graph.addMembers(out, graph.values(list), ITEM);
  });
}

export function fillShifts(graph: Graph, out: Cell<number>, fn: FunctionNode): void {
  out.add(0);
  graph.once('bindings', undefined, fn, () => {
    for (const { callee, args } of graph.program.callsNamed(/^bind$/).flatMap((call) => passingsOf(call).slice(1))) {
      if (args.length > 0)
        graph.functions(callee).each((bound) => bound.kind === 'function' && graph.shifts(bound.node).add(args.length));
    }
  });
}

/** The value of `this` or `super`. */
export function addThis(graph: Graph, out: Values, keyword: ts.Node): void {
  const scope = thisScopeOf(keyword);
  if (!scope) return;
  if (!ts.isClassLike(scope.parent)) return out.include(graph.once('this', scope as FunctionNode, scope, fillThis));
  const isStatic = hasModifier(scope, ts.SyntaxKind.StaticKeyword) || ts.isClassStaticBlockDeclaration(scope);
  const isSuper = keyword.kind === ts.SyntaxKind.SuperKeyword;
  const self = valueOf(
    isStatic || (isSuper && ts.isCallExpression(keyword.parent)) ? 'class' : 'instance',
    scope.parent,
  );
  if (isSuper) out.include(basesOf(graph, self as OfClass));
  else out.add(self);
}

function fillThis(graph: Graph, out: Values, fn: FunctionNode): void {
  const holder = objectWith(fn);
  if (holder) out.add(holder);
  graph.callers(fn).each(({ call, self, callee }) => {
    if (ts.isNewExpression(call)) out.addUnknown(call, 'unsupported');
    // `a.method()` tells nothing new of an object's own method, unless the method was copied to `a`.
    else if (self && callee === call.expression) out.from(graph.values(self), (owner) => addIfHolder(owner));
    else if (self) out.include(graph.values(self));
  });
  const addIfHolder = (owner: Value): void => {
    if (owner.kind !== 'object' || owner === holder || !holder) return out.add(owner);
    graph.member(owner, undefined).when(valueOf('function', fn), () => out.add(owner));
  };
  if (!holder) graph.uses(valueOf('function', fn)).eachUnknown(() => out.addUnknown(fn, 'outside-caller'));
}

/** The object literal in which a function is written as a method or a property. */
function objectWith(fn: ts.Node): Value | undefined {
  const owner = ts.isPropertyAssignment(fn.parent) ? fn.parent.parent : fn.parent;
  return ts.isObjectLiteralExpression(owner) ? valueOf('object', owner) : undefined;
}
