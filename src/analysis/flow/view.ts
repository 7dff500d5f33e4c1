// A finished cell as callers see it: in source order, whatever the order of the work was.
import type { Cell } from '../solver/cell.js';
import { compareNodes } from '../syntax/syntax.js';
import { type Answer, compareUnknowns } from './answer.js';
import { type Value, siteOf } from './values.js';

export interface View {
  version: number;
  answer: Answer<Value>;
  /** Without primitives, JSON, built-in methods and the items of a package's lists. */
  found: Value[];
}

export function viewOf({ items, unknowns }: Cell<Value>, version: number): View {
  const values = items.length > 1 ? withoutStandIns(items).sort(compareValues) : items;
  return {
    version,
    answer: { values, unknowns: unknowns.length > 1 ? unknowns.toSorted(compareUnknowns) : unknowns },
    found: values.filter(isFound),
  };
}

function isFound(value: Value): boolean {
  if (value.kind === 'external') return value.module !== 'builtin' && !value.path.includes('[]');
  return value.kind !== 'primitive' && value.kind !== 'data';
}

/** An object that is known only by its type adds nothing to one of that type whose making was traced. */
function withoutStandIns(values: readonly Value[]): Value[] {
  if (!values.some((value) => value.kind === 'external' && !value.site)) return [...values];
  const traced = new Set(values.map((value) => (value.kind === 'external' && value.site ? nameOf(value) : undefined)));
  return values.filter((value) => value.kind !== 'external' || value.site || !traced.has(nameOf(value)));
}

function nameOf(value: Value): string {
  return value.kind === 'external' ? `${value.module} ${value.path}` : value.kind;
}

function compareValues(a: Value, b: Value): number {
  const first = siteOf(a);
  const second = siteOf(b);
  const bySite = first && second ? compareNodes(first, second) : Number(!first) - Number(!second);
  return bySite || (nameOf(a) < nameOf(b) ? -1 : 1);
}
