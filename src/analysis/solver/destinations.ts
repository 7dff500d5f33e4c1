// Where a value goes on to from a holder, a field, a result or a call.
import { type External, type Value, derived, isContainer, valueOf } from '../flow/values.js';
import { type Passing, callAround, isAsyncBody, isInterop, parametersOf, passingsOf } from '../syntax/calls.js';
import { indexOf } from '../syntax/file-index.js';
import { type FunctionNode, hasModifier, nameOf } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { ONLY_READS } from './built-ins.js';
import { returnedParameters, rowFor } from './calls.js';
import type { Graph, Nodes } from './graph.js';
import { ITEM, type Key } from './keys.js';
import { followExport } from './modules.js';
import type { Place } from './moves.js';
import { eachMoveAt } from './places.js';

/** Adds the uses of a value that has arrived at a place. `key` is the one that it was held under. */
export function arriveAt(graph: Graph, out: Nodes, to: Place, key: Key): void {
  if (to.step === 'self') out.add(to.node);
  else if (to.step === 'member' || to.step === 'sameKey')
    intoHolder(graph, out, to.node, to.step === 'member' ? to.key : key);
  else if (to.step === 'parameter') {
    const callbacks = graph.functions(to.node);
    callbacks.eachUnknown(() => escapeInto(graph, out, to.node, undefined));
    callbacks.each((callee) => {
      if (callee.kind === 'function') intoParameter(graph, out, callee.node, to.index);
      else if (callee.kind === 'external') escapeInto(graph, out, to.node, callee);
    });
  }
}

/** The value is stored in whatever a node may be. */
export function intoHolder(graph: Graph, out: Nodes, node: ts.Node, key: Key): void {
  const holders = graph.values(node);
  holders.eachUnknown(({ reason }) => reason !== 'changed-outside' && out.addUnknown(node, 'escapes'));
  holders.each((holder) => {
    if (holder.kind === 'external' && !isContainer(holder)) out.addUnknown(node, 'escapes');
    if (holder.kind !== 'primitive' && holder.kind !== 'string') out.include(graph.reads(holder, key));
  });
}

export function intoField(graph: Graph, out: Nodes, field: ts.Node): void {
  const owner = ts.findAncestor(field.parent, ts.isClassLike)!;
  out.include(
    graph.reads(valueOf(hasModifier(field, ts.SyntaxKind.StaticKeyword) ? 'class' : 'instance', owner), nameOf(field)),
  );
}

/** A returned parameter has already gone to its own call, and goes on only to the built-ins that run the function. */
export function intoReturn(graph: Graph, out: Nodes, fn: FunctionNode, isParameter = false): void {
  if (!isParameter) graph.callers(fn).each(({ call, onlyBinds }) => !onlyBinds && out.add(call));
  out.include(graph.once('takers of results', fn, fn, fillTakers));
}

function fillTakers(graph: Graph, out: Nodes, fn: FunctionNode): void {
  if (ts.isGetAccessor(fn) && ts.isClassLike(fn.parent)) return intoField(graph, out, fn);
  if (ts.isGetAccessor(fn)) return out.include(graph.reads(valueOf('object', fn.parent), nameOf(fn)));
  if (fn.asteriskToken && !isAsyncBody(fn)) out.addUnknown(fn, 'unsupported');
  out.from(graph.uses(valueOf('function', fn)), (use) =>
    eachMoveAt(graph, use, ({ from, to }) => {
      if (from.node === use && from.step === 'returned') arriveAt(graph, out, to, undefined);
    }),
  );
}

export function intoCall(graph: Graph, out: Nodes, value: Value, argument: ts.Node): void {
  const call = callAround(argument)!;
  if (isInterop(call)) {
    followExport(graph, out, argument);
    return out.add(call);
  }
  for (const passing of passingsOf(call)) {
    const position = passing.args.indexOf(argument as ts.Expression);
    const spread = passing.args.findIndex(ts.isSpreadElement);
    if (position >= 0 && !ts.isSpreadElement(argument))
      intoCallees(graph, out, passing, spread >= 0 && spread < position ? undefined : position);
  }
  if (passingsOf(call)[0]?.callee !== call.expression) return;
  const callees = graph.functions(call.expression);
  const escape = (callee: External | undefined): void => {
    const row = rowFor(graph, callee, call);
    const isVisitor = value.kind === 'function' && callee && row?.moves.some((move) => move.endsWith('0(0)'));
    if (!row?.isComplete && !isVisitor) escapeInto(graph, out, argument, callee);
  };
  callees.eachUnknown(({ reason }) => reason !== 'changed-outside' && escape(undefined));
  callees.each((callee) => callee.kind === 'external' && escape(callee));
}

export function treatmentOf({ plugin }: Graph, callee: External): 'reads' | 'keeps' | undefined {
  return callee.module === 'global' && ONLY_READS.test(callee.path) ? 'reads' : plugin.treatmentOf(callee);
}

function escapeInto(graph: Graph, out: Nodes, node: ts.Node, callee: External | undefined): void {
  if (!callee || treatmentOf(graph, callee) !== 'reads') out.addUnknown(node, 'escapes');
}

/** An undefined position may be any. */
export function intoCallees(graph: Graph, out: Nodes, passing: Passing, position: number | undefined): void {
  graph.functions(passing.callee).each((callee) => {
    if (callee.kind !== 'function') return;
    const fn = callee.node;
    const pass = (shift: number): void => {
      const index = position === undefined ? undefined : position + shift;
      intoParameter(graph, out, fn, index);
      if (!returnedParameters(fn).some((each) => index === undefined || each === index)) return;
      if (passing.onlyBinds) intoReturn(graph, out, fn);
      else out.add(passing.call);
    };
    if (passing.onlyBinds) pass(0);
    else graph.shifts(fn).each(pass);
  });
}

export function intoParameter(graph: Graph, out: Nodes, fn: FunctionNode, index: number | undefined): void {
  parametersOf(fn).forEach((parameter, position) => {
    if (!parameter.dotDotDotToken) {
      if (index === undefined || index === position) out.add(parameter);
    } else if (index === undefined || index >= position)
      out.include(graph.reads(derived(parameter), index === undefined ? ITEM : String(index - position)));
  });
  if (indexOf(fn.getSourceFile()).keywords.get(fn)?.some(ts.isIdentifier))
    out.include(graph.reads(derived(fn), index === undefined ? ITEM : String(index)));
}
