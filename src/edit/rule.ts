// A rule is declared once, with a closed list of reasons. `explain`, SARIF and the tests read the registry.
import { pathOf } from '../analysis/syntax/syntax.js';
import type { ts } from '../analysis/syntax/typescript.js';
import type { Report } from './report.js';

const SPECIFICATION = 'https://modelcontextprotocol.io/specification/2026-07-28/';

/** What the user is told for one reason. */
export interface Wording {
  message: string;
  fix: string;
  /** Where this reason weighs more or less than the rule's others. */
  severity?: Report['severity'];
  /** Where the bridge gets round this reason, and not the rule's others. */
  rewriteOnly?: boolean;
}

export type Reason = Wording | ((...details: never[]) => Wording);
export type Details<R extends Reason> = R extends (...details: infer Given) => Wording ? Given : [];

export interface RuleFacts {
  id: string;
  severity: Report['severity'];
  /** One sentence on what the rule finds. */
  summary: string;
  /** A page of the specification, such as `basic/patterns/mrtr`. */
  page?: string;
  /**
   * It concerns only the stateless rewrite. As a blocker it gets its package bridged instead, and it is not reported
   * for a package that is bridged.
   */
  rewriteOnly?: boolean;
  /** A warning that the result needs one process, which `--stateless` makes a blocker. */
  needsOneProcess?: boolean;
}

export interface DeclaredRule<Reasons extends Record<string, Reason>> extends RuleFacts {
  reasons: Reasons;
  at<Name extends keyof Reasons>(node: ts.Node, reason: Name, ...details: Details<Reasons[Name]>): Report;
  /** For a place in a file that is not code, or that does not parse. */
  in<Name extends keyof Reasons>(
    place: { path: string; start?: number; end?: number },
    reason: Name,
    ...details: Details<Reasons[Name]>
  ): Report;
}

const registry = new Map<string, RuleFacts>();

/** By id, the rules of the modules that are loaded. */
export const RULES: ReadonlyMap<string, RuleFacts> = registry;

export function defineRule<Reasons extends Record<string, Reason>>(
  declaration: RuleFacts & { reasons: Reasons },
): DeclaredRule<Reasons> {
  const { id, severity, page, reasons } = declaration;
  if (registry.has(id)) throw new Error(`The rule ${id} is declared twice`);
  registry.set(id, declaration);
  const inFile: DeclaredRule<Reasons>['in'] = ({ path, start = 0, end = start }, name, ...details) => {
    const reason: Reason = reasons[name]!;
    const wording = typeof reason === 'function' ? reason(...(details as never[])) : reason;
    return {
      rule: id,
      severity,
      ...wording,
      path,
      start,
      end,
      ...(page !== undefined && { link: SPECIFICATION + page }),
    };
  };
  return {
    ...declaration,
    in: inFile,
    at: (node, name, ...details) =>
      inFile({ path: pathOf(node), start: node.getStart(), end: node.end }, name, ...details),
  };
}
