// The ways from a handler to its asks.
import type { Edge } from '../../analysis/effects/bodies.js';
import { ownerOf } from '../../analysis/effects/scope.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import type { Summary } from '../../analysis/effects/summary.js';
import { isCall } from '../../analysis/library/call-row.js';
import { findOwn, isFunction } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';

/** An ask, or a call that leads to one. */
export interface Link {
  node: ts.Node;
  /** The project's functions that it calls, whether or not they ask. */
  callees: ts.Node[];
  /** Those that it hands to a library. */
  callbacks: ts.Node[];
}

export class AskPaths {
  /** All that the handler may run. */
  readonly summary: Summary;
  /** The asks among that. */
  readonly asks = new Set<ts.Node>();
  /** The functions that ask, or that run one that does. */
  readonly functions = new Set<ts.Node>();
  private readonly effects: Effects;
  private readonly edges = new Map<ts.Node, Edge[]>();

  constructor(effects: Effects, summary: Summary, sites: Iterable<ts.Node>) {
    this.effects = effects;
    this.summary = summary;
    const reached = [...sites].filter((site) => summary.scope.has(site));
    if (reached.length === 0) return;
    const asking = new Set(reached.map(ownerOf));
    const callers = new Map<ts.Node, ts.Node[]>();
    for (const part of summary.scope.parts)
      for (const target of this.edgesFrom(part).flatMap(({ targets }) => targets))
        getOrCreate(callers, target, () => []).push(part);
    for (const fn of asking) for (const from of callers.get(fn) ?? []) asking.add(from);

    // A function that is only defined, or that the handler has no call of, does not count.
    for (const root of summary.scope.roots) if (asking.has(root)) this.functions.add(root);
    for (const fn of this.functions)
      for (const { targets } of this.edgesFrom(fn))
        for (const each of targets) if (asking.has(each)) this.functions.add(each);
    for (const site of reached) if (this.functions.has(ownerOf(site))) this.asks.add(site);
  }

  get links(): Link[] {
    return [...this.functions].flatMap((fn) => this.linksIn(fn));
  }

  /** In the order in which they are written. */
  linksIn(part: ts.Node): Link[] {
    const leading = this.edgesFrom(part).filter(({ targets }) => targets.some((each) => this.functions.has(each)));
    const nodes = new Set(leading.map(({ node }) => node));
    return findOwn(part, (node) => this.asks.has(node) || nodes.has(node)).map((node) => this.linkAt(part, node));
  }

  linkAt(part: ts.Node, node: ts.Node): Link {
    const targets = this.edgesFrom(part).flatMap((edge) => (edge.node === node ? edge.targets : []));
    const own: readonly ts.Node[] = isCall(node) ? this.effects.callAt(node).functions : [];
    const isCallback = (target: ts.Node): boolean => isCall(node) && isFunction(target) && !own.includes(target);
    return { node, callees: targets.filter((each) => !isCallback(each)), callbacks: targets.filter(isCallback) };
  }

  /** The asks that a link leads to. */
  asksFrom(link: Link, seen = new Set<ts.Node>()): ts.Node[] {
    if (this.asks.has(link.node)) return [link.node];
    return [...link.callees, ...link.callbacks]
      .filter((fn) => this.functions.has(fn) && !seen.has(fn) && seen.add(fn))
      .flatMap((fn) => this.linksIn(fn).flatMap((each) => this.asksFrom(each, seen)));
  }

  /** A function that is handed to the project's own code runs where that code calls it, so only that call counts. */
  private edgesFrom(part: ts.Node): Edge[] {
    return getOrCreate(this.edges, part, () => this.findEdges(part));
  }

  private findEdges(part: ts.Node): Edge[] {
    const { effects, summary } = this;
    return effects.bodyOf(part).edges.flatMap((edge) => {
      const { node } = edge;
      if (isFunction(node)) return [];
      const callee = isCall(node) ? effects.callAt(node) : undefined;
      const runs = (target: ts.Node): boolean =>
        !callee || callee.row !== undefined || !isFunction(target) || callee.functions.includes(target);
      return [{ ...edge, targets: edge.targets.filter((each) => summary.scope.parts.has(each) && runs(each)) }];
    });
  }
}
