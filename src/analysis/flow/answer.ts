// What the analysis found, and where it could not see.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { compareNodes } from '../syntax/syntax.js';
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

const interned = new WeakMap<ts.Node, Partial<Record<UnknownReason, Unknown>>>();

export function unknownAt(node: ts.Node, reason: UnknownReason): Unknown {
  return (getOrCreate(interned, node, () => ({}))[reason] ??= { node, reason });
}

/** By reason, then in source order. */
export function compareUnknowns(a: Unknown, b: Unknown): number {
  return a.reason === b.reason ? compareNodes(a.node, b.node) : a.reason < b.reason ? -1 : 1;
}
