// What is put into an object after it is made.
import { type Value, isContainer } from '../flow/values.js';
import { writerOf } from '../syntax/file-index.js';
import { assignmentsThroughThis } from '../syntax/classes.js';
import { isAccess, nameOf } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';
import { declaredIn, isOfClass } from './classes.js';
import { addWritten } from './expressions.js';
import type { Graph, Nodes, Values } from './graph.js';
import { type Key, isItem, overlaps } from './keys.js';
import { addFrom, eachMoveAt } from './places.js';

export function fillStored(graph: Graph, out: Values, owner: Value, key: Key): void {
  if (!needsUses(owner, key)) {
    if (key !== undefined && graph.program.targetsNamed(key).length > 0)
      graph.targets(owner, key).each((target) => addWritten(graph, out, target));
    return;
  }
  const uses = graph.uses(owner);
  const addTarget = (node: ts.Node): void => {
    if (isAccess(node) && writerOf(node) && overlaps(nameOf(node), key)) addWritten(graph, out, node);
  };
  if (isItem(key)) uses.each((use) => isAccess(use.parent ?? use) && isOwnerIn(use) && addTarget(use.parent));
  else graph.touches(owner, key).each(addTarget);
  graph.touches(owner, undefined).each((use) => {
    if (!key?.startsWith('@') && isOwnerIn(use) && nameOf(use.parent) === undefined) addTarget(use.parent);
    eachMoveAt(graph, use, ({ from, to }) => {
      if (to.node === use && (to.step === 'sameKey' || (to.step === 'member' && overlaps(to.key, key))))
        addFrom(graph, out, from, key);
    });
  });
  if (owner.kind === 'object' || owner.kind === 'array' || owner.kind === 'derived' || isContainer(owner))
    uses.eachUnknown(({ node, reason }) => reason === 'changed-outside' && out.addUnknown(node, reason));
}

function isOwnerIn(use: ts.Node): boolean {
  return use.parent !== undefined && isAccess(use.parent) && use.parent.expression === use;
}

/**
 * Following a value to all its uses is costly for those that go everywhere. A name that a class declares, or one of a
 * package's object, is taken to be written only as `x.name = …`.
 */
function needsUses(owner: Value, key: Key): boolean {
  if (isOfClass(owner))
    return key === undefined || (declaredIn(owner, key).length === 0 && !assignmentsThroughThis(owner.node).has(key));
  if (owner.kind === 'external') return isContainer(owner) || (key?.startsWith('[') === true && isMade(owner.path));
  return owner.kind !== 'data' || isItem(key);
}

function isMade(path: string): boolean {
  return path.indexOf('()') === path.length - 2;
}

/** Hands each `x.name = …` of the program to whatever its `x` may be. */
export function sortTargets(graph: Graph, _: Nodes, name: string): void {
  for (const target of graph.program.targetsNamed(name))
    graph.values(target.expression).each((owner) => graph.targets(owner, name).add(target));
}
