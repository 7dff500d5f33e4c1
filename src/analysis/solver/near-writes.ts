// Most objects never leave the variable that first holds them. Their writes need no search of the whole program.
import { callAround, passingsOf } from '../syntax/calls.js';
import { writerOf } from '../syntax/file-index.js';
import { bindingOf } from '../syntax/scope.js';
import { hasModifier, isAccess, isInvocation, outermost } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { rowFor } from './calls.js';
import type { Cell } from './cell.js';
import type { Graph } from './graph.js';
import type { Write } from './moves.js';
import { eachMoveAt } from './places.js';
import { treatmentOf } from './destinations.js';

/** The writes to what a site makes, and undefined if it may go where others could write to it. */
export function fillNearWrites(graph: Graph, out: Cell<Write | undefined>, site: ts.Node): void {
  const made = outermost(site);
  const holder = made.parent;
  const binding = ts.isVariableDeclaration(holder) ? bindingOf(holder.name) : undefined;
  const isExported = binding && hasModifier(holder.parent.parent, ts.SyntaxKind.ExportKeyword);
  const hasThis = ts.isObjectLiteralExpression(site) && site.getText().includes('this');
  if (isExported || hasThis || !ts.isExpression(site)) out.add(undefined);
  for (const use of binding ? binding.references.map(outermost) : [made]) addAt(graph, out, use, use !== made);
}

function addAt(graph: Graph, out: Cell<Write | undefined>, use: ts.Node, isNamed: boolean): void {
  const { parent } = use;
  if (ts.isSpreadElement(parent) || ts.isSpreadAssignment(parent) || ts.isForOfStatement(parent)) return;
  const call = callAround(use);
  if (isAccess(parent) && writerOf(parent) && parent.expression === use) out.add(parent);
  else if (!isAccess(parent) && !isInvocation(parent)) out.add(undefined);
  if (!call) return;

  eachMoveAt(graph, use, (move) => {
    const { from, to } = move;
    if (to.node === use && use !== call && (to.step === 'member' || to.step === 'sameKey')) out.add(move);
    const isDropped = to.node === call && ts.isExpressionStatement(call.parent);
    const isSpare = to.step === 'parameter' && to.index > 1;
    if (from.node === use && from.step === 'self' && !isDropped && !isSpare) out.add(undefined);
  });
  if (call !== parent) return;
  graph.functions(call.expression).each((callee) => {
    if (callee.kind !== 'external') out.add(undefined);
    else if (isNamed && !rowFor(graph, callee, call)?.isComplete && !treatmentOf(graph, callee))
      out.addUnknown(use, 'changed-outside');
  });
  if (passingsOf(call).length > 1) out.add(undefined);
}
