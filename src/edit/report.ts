import { pathOf } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';

const SPECIFICATION = 'https://modelcontextprotocol.io/specification/2026-07-28/';

export interface Rule {
  rule: string;
  severity: 'blocker' | 'warning' | 'note';
  message: string;
  fix: string;
  /** A page of the specification, such as `basic/patterns/mrtr`. */
  page?: string;
}

/** A finding as a transform gives it: at offsets in the tree that the transform saw. */
export interface Report extends Omit<Rule, 'page'> {
  path: string;
  start: number;
  end: number;
  link?: string;
  diff?: string;
}

export function reportAt(node: ts.Node, rule: Rule): Report {
  return reportIn(pathOf(node), node.getStart(), node.end, rule);
}

export function reportIn(path: string, start: number, end: number, { page, ...rule }: Rule): Report {
  return { ...rule, path, start, end, ...(page !== undefined && { link: SPECIFICATION + page }) };
}
