// How a choice of changes is closed over their needs and put into flags. The HTML page runs this too.
import type { Change } from '../plan/types.js';
import { groupBy } from './text.js';

type Choice = Pick<Change, 'id' | 'transform' | 'needs'>;

/** What the page needs to build a command from the ticked changes. */
export interface PageData {
  command: string[];
  /** The flags that choose every change on the page. */
  selection: string[];
  changes: Choice[];
  omitted: Pick<Change, 'id' | 'transform'>[];
}

/** The given changes, with all that they need. */
export function withNeeds(changes: readonly Choice[], ids: Iterable<string>): Set<string> {
  const needs = new Map(changes.map((change) => [change.id, change.needs]));
  return closure(ids, (id) => needs.get(id) ?? []);
}

/** The given changes, with all that need them. */
export function withDependants(changes: readonly Choice[], ids: Iterable<string>): Set<string> {
  return closure(ids, (id) => changes.filter(({ needs }) => needs.includes(id)).map((change) => change.id));
}

function closure(start: Iterable<string>, neighbours: (id: string) => readonly string[]): Set<string> {
  const reached = new Set(start);
  for (const id of reached) for (const next of neighbours(id)) reached.add(next);
  return reached;
}

/** The values of `--only` that choose these changes: a transform's name where all its changes are chosen, else ids. */
export function onlyNames(all: readonly Pick<Change, 'id' | 'transform'>[], chosen: ReadonlySet<string>): string[] {
  return [...groupBy(all, ({ transform }) => transform)].flatMap(([transform, changes]) => {
    const ids = changes.map(({ id }) => id).filter((id) => chosen.has(id));
    return ids.length === changes.length ? [transform] : ids;
  });
}

/** A flag that takes a list, with its value. Commas divide the list, so one inside an item is escaped. */
export function listFlag(flag: string, items: readonly string[] = []): string[] {
  return items.length === 0 ? [] : [flag, items.map((item) => item.replaceAll(',', '\\,')).join(',')];
}
