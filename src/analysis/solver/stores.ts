// What is put into an object after it is made. Far fewer places write than read, so the search starts from those.
import { type Value, isContainer, siteOf } from '../flow/values.js';
import { assignmentsThroughThis } from '../syntax/classes.js';
import { isInvocation, nameOf } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';
import { CHANGES_ITEMS, CHANGES_PROPERTIES } from './built-ins.js';
import type { Cell } from './cell.js';
import { declaredIn, isOfClass } from './classes.js';
import { addWritten } from './expressions.js';
import type { Graph, Values } from './graph.js';
import { type Key, isItem, overlaps } from './keys.js';
import { type Write, isScratch } from './moves.js';
import { fillNearWrites } from './near-writes.js';
import { addFrom } from './places.js';

/** Writes are sorted to their owners in groups: those to one name, and these three. */
const ALL_NAMES = '.';
const ANY_PROPERTY = '*';
const ITEMS = '[]';

/** `seen` has the writes that the cell already takes for other owners. */
export function fillStored(graph: Graph, out: Values, owner: Value, key: Key, seen?: Set<Write>): void {
  const add = (write: Write): void => {
    if (seen?.has(write)) return;
    seen?.add(write);
    if (!('to' in write)) return void (overlaps(nameOf(write), key) && addWritten(graph, out, write));
    const { from, to } = write;
    if (to.step === 'sameKey' || (to.step === 'member' && overlaps(to.key, key))) addFrom(graph, out, from, key);
  };
  const addShared = (): void => groupsFor(graph, owner, key).forEach((group) => graph.writes(owner, group).each(add));
  const site = siteOf(owner);
  if (!site || !(isContainer(owner) || /^(?:object|array|derived|cell)$/.test(owner.kind))) return addShared();
  const maker = isScratch(site) ? site.parent : site;
  if (isInvocation(maker)) graph.moves(maker).each((move) => move.to.node === site && add(move));
  if (isScratch(site)) return;
  out.from(graph.once('near writes', site, site, fillNearWrites), (write) => (write ? add(write) : addShared()));
}

function groupsFor({ program }: Graph, owner: Value, key: Key): string[] {
  const isForeign = owner.kind === 'external' && !isContainer(owner);
  if (key === undefined) return isForeign ? [ITEMS] : [ANY_PROPERTY, ITEMS, ALL_NAMES];
  const named = program.targetsNamed(key).length > 0 ? [key] : [];
  if (isItem(key) || key.startsWith('@')) return isForeign ? [ITEMS] : [ANY_PROPERTY, ITEMS];
  // What a class declares, and a package's or a caller's own names, are taken to be replaced only by name.
  const isDeclared =
    isOfClass(owner) && (declaredIn(owner, key).length > 0 || assignmentsThroughThis(owner.node).has(key));
  return isDeclared || isForeign || owner.kind === 'data' || owner.kind === 'module' ? named : [ANY_PROPERTY, ...named];
}

/** Hands each write of a group to whatever it may write to. */
export function sortWrites(graph: Graph, _: Cell<never>, group: string): void {
  const { program } = graph;
  const sort = (write: Write, owners: ts.Node): void =>
    graph.values(owners).each((owner) => {
      if (owner.kind !== 'primitive' && owner.kind !== 'string') graph.writes(owner, group).add(write);
    });
  const targets =
    group === ALL_NAMES ? program.namedTargets() : program.targetsNamed(group === ANY_PROPERTY ? undefined : group);
  for (const target of targets) sort(target, target.expression);
  if (group !== ANY_PROPERTY && group !== ITEMS) return;
  for (const call of program.callsNamed(group === ITEMS ? CHANGES_ITEMS : CHANGES_PROPERTIES)) {
    graph.moves(call).each((move) => {
      const { node, step } = move.to;
      if ((step === 'member' || step === 'sameKey') && node !== call && !isScratch(node)) sort(move, node);
    });
  }
}
