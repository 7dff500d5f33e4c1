// What a call runs, and what it gives.
import { type External, type Value, externalResult, valueOf } from '../flow/values.js';
import { type Passing, isAsyncBody, isImportCall, isInterop, parametersOf, passingsOf } from '../syntax/calls.js';
import { exportsOf } from '../syntax/exports.js';
import { writerOf } from '../syntax/file-index.js';
import { bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  isFunction,
  returnedExpressions,
  unwrapAwait,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Cell } from './cell.js';
import { basesOf } from './classes.js';
import type { Graph, Values } from './graph.js';
import { addWellKnown } from './members.js';
import { addModule } from './modules.js';
import { type Move, type Row, givesResult, movesAt, rowOf } from './moves.js';
import { addMovedInto } from './places.js';
import { addTypeIfUntraced } from './types.js';
import { ValueCell } from './value-cell.js';

export function addResult(graph: Graph, out: Values, call: Invocation | ts.TaggedTemplateExpression): void {
  if (ts.isTaggedTemplateExpression(call)) {
    return out.from(graph.functions(call.tag), (tag) => {
      if (tag.kind === 'external') out.add(externalResult(tag, call));
      else if (tag.kind === 'function') out.include(graph.returned(tag.node));
    });
  }
  const [first, second] = call.arguments ?? [];
  if (isImportCall(call)) return addModule(graph, out, first);
  if (isInterop(call)) return out.include(graph.values(first!));
  const isGetter = first && !second && /^(?:get|header|getHeader)$/.test(calledName(call) ?? '');
  if (isGetter && addWellKnown(graph, out, first)) return;

  if (ts.isNewExpression(call)) addInstances(graph, out, graph.values(call.expression));
  for (const passing of passingsOf(call).filter(({ onlyBinds }) => !onlyBinds)) {
    out.from(graph.functions(passing.callee), (callee) => {
      if (callee.kind === 'function') addReturn(graph, out, callee.node, passing);
      else if (callee.kind === 'external' && passing.callee === call.expression) addExternal(graph, out, callee, call);
    });
  }
  addMovedInto(graph, out, call, call);
}

function addInstances(graph: Graph, out: Values, types: Values): void {
  types.each((type) => {
    if (type.kind === 'class') out.add(valueOf('instance', type.node));
    else if (type.kind === 'function') out.addUnknown(out.at, 'unsupported');
    else if (type.kind === 'module') addInstances(graph, out, wholeExports(graph, type.node));
  });
}

function addExternal(graph: Graph, out: Values, callee: External, call: Invocation): void {
  if (callee.module === 'module' && callee.path === 'createRequire()')
    return addModule(graph, out, call.arguments?.[0]);
  const special = graph.plugin.resultOf(callee, call);
  const row = rowFor(graph, callee, call);
  if (special) out.add(special);
  else if (callee.module === 'builtin') {
    if (!row) out.addUnknown(call, 'unsupported');
  } else if (!row || !givesResult(row) || (!row.isComplete && calledName(call) === 'get'))
    out.add(externalResult(callee, call));
}

function addReturn(graph: Graph, out: Values, fn: FunctionNode, passing: Passing): void {
  out.include(ownResultsOf(graph, fn));
  for (const index of returnedParameters(fn)) {
    const { args, list } = passing;
    if (list || args.some(ts.isSpreadElement)) out.include(graph.argument(fn, index));
    else if (args[index]) out.include(graph.values(args[index]));
  }
}

export function fillReturned(graph: Graph, out: Values, fn: FunctionNode): void {
  out.include(ownResultsOf(graph, fn));
  for (const index of returnedParameters(fn)) out.include(graph.values(parametersOf(fn)[index]!));
}

function ownResultsOf(graph: Graph, fn: FunctionNode): Values {
  return graph.keyed('own results', fn, 0, fn, fillOwnResults, ValueCell);
}

function fillOwnResults(graph: Graph, out: Values, fn: FunctionNode): void {
  addTypeIfUntraced(graph, out, fn.type);
  if (fn.asteriskToken && !isAsyncBody(fn)) return out.addUnknown(fn, 'unsupported');
  for (const expression of returnedExpressions(fn))
    if (parameterAt(fn, expression) < 0) out.include(graph.values(expression));
}

const returnedByFunction = new WeakMap<FunctionNode, number[]>();

/** A function that returns its argument gives each caller its own, not everyone's. */
export function returnedParameters(fn: FunctionNode): number[] {
  let indexes = returnedByFunction.get(fn);
  if (!indexes) {
    const all = fn.parameters.length > 0 ? returnedExpressions(fn).map((each) => parameterAt(fn, each)) : [];
    returnedByFunction.set(fn, (indexes = [...new Set(all)].filter((index) => index >= 0)));
  }
  return indexes;
}

/** The position of the parameter that an expression is, if that always holds its argument. Otherwise -1. */
export function parameterAt(fn: FunctionNode, expression: ts.Node): number {
  const binding = bindingOf(unwrapAwait(expression));
  const index = parametersOf(fn).findIndex(
    (each) => each === binding?.declaration && !each.initializer && !each.dotDotDotToken,
  );
  return index >= 0 && !binding!.references.some(writerOf) ? index : -1;
}

export function fillFunctions(graph: Graph, out: Values, callee: ts.Node): void {
  const seen = new Set<Value>();
  const add = (value: Value, isBase = false): void => {
    if (value.kind === 'function' || (value.kind === 'external' && !isBase)) return out.add(value);
    if (seen.has(value)) return;
    seen.add(value);
    if (value.kind === 'module') out.from(wholeExports(graph, value.node), add);
    if (value.kind !== 'class') return;
    const own = value.node.members.find((member) => ts.isConstructorDeclaration(member) && isFunction(member));
    if (own) out.add(valueOf('function', own));
    else out.from(basesOf(graph, value), (base) => add(base, true));
  };
  out.from(graph.values(callee), add);
}

/** What `module.exports =` assigns. */
function wholeExports(graph: Graph, file: ts.SourceFile): Values {
  return graph.once('whole exports', file, file, (_, out: Values) => {
    for (const node of exportsOf(file).whole)
      out.from(graph.values(node), (value) => value.kind !== 'module' && out.add(value));
  });
}

export function rowFor(graph: Graph, callee: External | undefined, call: Invocation): Row | undefined {
  const moves = callee && graph.plugin.movesOf(callee);
  return moves ? { moves, isComplete: false } : rowOf(callee, call);
}

export function fillMoves(graph: Graph, out: Cell<Move>, call: Invocation): void {
  if (passingsOf(call)[0]?.callee !== call.expression) return;
  const applied = new Set<string>();
  const apply = (callee: External | undefined): void => {
    for (const notation of rowFor(graph, callee, call)?.moves ?? []) {
      if (!applied.has(notation)) movesAt(call, notation).forEach((move) => out.add(move));
      applied.add(notation);
    }
  };
  const callees = graph.functions(call.expression);
  callees.each((callee) => callee.kind === 'external' && apply(callee));
  callees.eachUnknown(({ reason }) => reason !== 'changed-outside' && apply(undefined));
}
