// Where something is taken out of the object, list or module that holds it.
import { type Value, derived, isContainer, isMap, valueOf } from '../flow/values.js';
import { callAround, passingsOf } from '../syntax/calls.js';
import { writerOf } from '../syntax/file-index.js';
import { hasModifier, isAccess, isAssignment, isInvocation, nameOf } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type OfClass, declaredIn, isOfClass } from './classes.js';
import { GIVES_EITHER, keyOfElement } from '../syntax/operators.js';
import type { Graph, Nodes } from './graph.js';
import { ITEM, ITERATED, type Key, isItem, overlaps } from './keys.js';
import { importedBy } from './modules.js';
import { isScratch, mayHaveRow } from './moves.js';
import { eachMoveAt } from './places.js';
import { arriveAt, intoCallees } from './destinations.js';

export function fillReads(graph: Graph, out: Nodes, holder: Value, key: Key): void {
  if (holder.kind === 'external' && !isContainer(holder) && !isItem(key)) {
    for (const access of graph.program.accessesNamed(key!))
      graph.values(access.expression).when(holder, () => addRead(out, access));
    return;
  }
  const isHidden = isOfClass(holder) && isPrivate(holder, key);
  const addFrom = (each: Value, isAncestor = false): void => {
    if (!isHidden) out.follow(graph.uses(each));
    addOwnReads(graph, out, each, key, isAncestor);
  };
  addFrom(holder);
  if (!isOfClass(holder) || isHidden) return;
  graph.descendants(holder).each(addFrom);
  if (holder.kind === 'instance') graph.ancestors(holder).each((base) => isOfClass(base) && addFrom(base, true));
}

function isPrivate(holder: OfClass, key: Key): boolean {
  if (key === undefined) return false;
  return key.startsWith('#') || declaredIn(holder, key).some((each) => hasModifier(each, ts.SyntaxKind.PrivateKeyword));
}

function addOwnReads(graph: Graph, out: Nodes, holder: Value, key: Key, isAncestor: boolean): void {
  const addNamed = (node: ts.Node): void => {
    if (!(isAncestor && isAccess(node) && node.expression.kind === ts.SyntaxKind.SuperKeyword)) addRead(out, node);
  };
  if (!isItem(key)) graph.touches(holder, key).each(addNamed);
  else {
    graph.uses(holder).each((use) => {
      for (const [name, node] of namesTakenFrom(use)) if (name !== undefined && overlaps(name, key)) addNamed(node);
    });
  }
  graph.touches(holder, undefined).each((use) => addUnnamedReads(graph, out, holder, key, use));
}

function addRead(out: Nodes, node: ts.Node): void {
  const writer = isAccess(node) ? writerOf(node) : undefined;
  if (!writer || (isAssignment(writer) && GIVES_EITHER.has(writer.operatorToken.kind))) out.add(node);
}

/** The properties that the code around a use takes from it, each with the node that then has the property's value. */
function namesTakenFrom(use: ts.Node): [string | undefined, ts.Node][] {
  const { parent } = use;
  if (ts.isImportDeclaration(use) || ts.isExportDeclaration(use)) return importedBy(use);
  if (ts.isVariableDeclaration(use) || ts.isParameter(use) || ts.isBindingElement(use)) {
    const elements: readonly ts.Node[] = ts.isIdentifier(use.name) ? [] : use.name.elements;
    const named = elements.filter(ts.isBindingElement).filter(({ dotDotDotToken }) => !dotDotDotToken);
    return named.map((element) => [keyOfElement(element), element]);
  }
  if (isAccess(parent) && parent.expression === use) return [[nameOf(parent), parent]];
  return ts.isQualifiedName(parent) && parent.left === use ? [[parent.right.text, parent]] : [];
}

/** Sorts a value's uses once, so that a question about one name need not look at them all. */
export function sortUses(graph: Graph, _: Nodes, value: Value): void {
  graph.uses(value).each((use) => {
    const taken = namesTakenFrom(use);
    for (const [name, node] of taken) if (name !== undefined) graph.touches(value, name).add(node);
    if (taken.some(([name]) => name === undefined) || mayReachInside(use)) graph.touches(value, undefined).add(use);
  });
}

function mayReachInside(use: ts.Node): boolean {
  const { parent } = use;
  const call = callAround(use);
  return (
    isScratch(use) ||
    isInvocation(use) ||
    (call !== undefined && (call === parent ? call.expression !== use : mayHaveRow(call))) ||
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isForOfStatement(parent) ||
    restOf(use) !== undefined
  );
}

function restOf(use: ts.Node): ts.Node | undefined {
  const { name } = use as ts.VariableDeclaration;
  if (!name || !ts.isArrayBindingPattern(name)) return undefined;
  return name.elements.find((each) => ts.isBindingElement(each) && each.dotDotDotToken);
}

function addUnnamedReads(graph: Graph, out: Nodes, holder: Value, key: Key, use: ts.Node): void {
  const { parent } = use;
  const isProperty = !key?.startsWith('@');
  const isTaken = (wanted: Key): boolean => {
    const actual = wanted === ITERATED && !isMap(holder) ? ITEM : wanted;
    return overlaps(actual, key) && !(actual?.startsWith('[') && holder.kind === 'object');
  };
  for (const [name, node] of namesTakenFrom(use)) if (name === undefined && isProperty) addRead(out, node);
  eachMoveAt(graph, use, ({ from, to }) => {
    if (from.node === use && (from.step === 'member' ? isTaken(from.key) : from.step === 'sameKey' && isProperty))
      arriveAt(graph, out, to, key);
  });
  if (ts.isSpreadAssignment(parent) && isProperty) out.include(graph.reads(valueOf('object', parent.parent), key));
  if (!isTaken(ITERATED)) return;

  const rest = restOf(use);
  if (rest) out.include(graph.reads(derived(rest), ITEM));
  if (ts.isForOfStatement(parent) && parent.expression === use) {
    const { initializer } = parent;
    if (ts.isVariableDeclarationList(initializer)) out.add(initializer.declarations[0]!);
    else out.addUnknown(initializer, 'unsupported');
  }
  if (ts.isSpreadElement(parent)) out.add(parent);
  const argument = ts.isSpreadElement(parent) ? parent : use;
  for (const passing of isInvocation(argument.parent) ? passingsOf(argument.parent) : []) {
    const { args, list } = passing;
    const start = list === use ? 0 : argument === use ? -1 : args.indexOf(argument as ts.Expression);
    const isExact = /^\d/.test(key ?? '') && args.findIndex(ts.isSpreadElement) === args.length - 1;
    if (start >= 0) intoCallees(graph, out, passing, isExact ? start + Number(key) : undefined);
  }
}
