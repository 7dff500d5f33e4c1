// What the analysis found, and where it could not see.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { pathOf } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';

/** Each completes a sentence whose subject is the code at the unknown's place. */
const REASONS = {
  'outside-caller': 'is supplied by code outside the project',
  escapes: 'is handed to code that cannot be seen',
  exported: 'is exported for code outside the project',
  'changed-outside': 'is handed to code that cannot be seen, which may change it',
  'unread-import': 'names a module that cannot be read',
  thrown: 'may be anything that is thrown',
  computed: 'is worked out as the program runs',
  unsupported: 'is a form of JavaScript that is not followed',
  mixed: 'takes too many kinds of data to follow them all',
  budget: 'costs too much to trace',
  more: 'is one of many more places that cannot be followed',
} as const;

export type UnknownReason = keyof typeof REASONS;

export interface Unknown {
  node: ts.Node;
  reason: UnknownReason;
}

/** The list of `values` is complete if there are no `unknowns`, and only then. */
export interface Answer<T> {
  values: readonly T[];
  unknowns: readonly Unknown[];
}

/** Words for a finding, such as "`plugin` is supplied by code outside the project". */
export function describeUnknown({ node, reason }: Unknown): string {
  const [line = ''] = node.getText().split(/\r?\n/, 1);
  return `\`${line.length > 40 ? `${line.slice(0, 40)}…` : line}\` ${REASONS[reason]}`;
}

interface Placed extends Unknown {
  path: string;
}

const interned = new WeakMap<ts.Node, Partial<Record<UnknownReason, Placed>>>();

export function unknownAt(node: ts.Node, reason: UnknownReason): Unknown {
  return (getOrCreate(interned, node, () => ({}))[reason] ??= { node, reason, path: pathOf(node) });
}

/** In source order. Both come from `unknownAt`. */
export function compareUnknowns(a: Unknown, b: Unknown): number {
  const first = (a as Placed).path;
  const second = (b as Placed).path;
  if (first !== second) return first < second ? -1 : 1;
  return a.node.pos - b.node.pos || b.node.end - a.node.end || (a.reason < b.reason ? -1 : 1);
}
