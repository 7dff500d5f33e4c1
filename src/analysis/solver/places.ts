// Finds the moves of built-ins, and follows them backwards from where they lead.
import { PRIMITIVE, derived, externalResult, valueOf } from '../flow/values.js';
import { callAround } from '../syntax/calls.js';
import { type Invocation, isInvocation } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';
import type { Graph, Values } from './graph.js';
import type { Key } from './keys.js';
import { type Move, isScratch, mayHaveRow } from './moves.js';

/** The moves of the calls in which a node takes part: as an operand, or as the result. */
export function eachMoveAt(graph: Graph, node: ts.Node, read: (move: Move) => void): void {
  const around = isScratch(node) ? (node.parent as Invocation) : callAround(node);
  if (around && (around === node.parent || mayHaveRow(around))) graph.moves(around).each(read);
  if (isInvocation(node)) graph.moves(node).each(read);
}

/** What a call moves into its result, or into one of its scratch values. */
export function addMovedInto(graph: Graph, out: Values, call: Invocation, node: ts.Node): void {
  graph.moves(call).each(({ from, to }) => {
    if (to.node !== node || to.step !== 'self') return;
    if (from.step === 'new') out.add(derived(node));
    else addFrom(graph, out, from, undefined);
  });
}

/** `wanted` is the key that is asked for, where a move keeps keys. */
export function addFrom(graph: Graph, out: Values, from: Move['from'], wanted: Key): void {
  switch (from.step) {
    case 'primitive':
      return out.add(PRIMITIVE);
    case 'data':
      return out.add(valueOf('data', out.at));
    case 'thrown':
      return out.addUnknown(out.at, 'thrown');
    case 'self':
      return out.include(graph.values(from.node));
    case 'member':
    case 'sameKey':
      return graph.addMembers(out, graph.values(from.node), from.step === 'member' ? from.key : wanted);
    case 'returned':
      return out.from(graph.functions(from.node), (callee) => {
        if (callee.kind === 'function') out.include(graph.returned(callee.node));
        else if (callee.kind === 'external') out.add(externalResult(callee, from.node));
      });
  }
}
