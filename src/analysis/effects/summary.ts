// What some code reads, writes and calls, with everything that it runs. Each part is worked out when it is asked for.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { type Call, operandsOf } from '../library/call-row.js';
import { type Outside, type Row, joinOutside } from '../library/row.js';
import { declarationsOf } from '../flow/declarations.js';
import { bindingOf } from '../syntax/scope.js';
import { type FunctionNode, isAccess, isFunction, nameOf, outermost, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import type { Body, Edge } from './bodies.js';
import { type Calls, type Mutation, type Unknown, targetsOf } from './calls.js';
import { Scope } from './scope.js';
import { step } from './trace-steps.js';
import { ANY, DEEP, type Origin, type Path, type Place, Trace } from './trace.js';

interface Effect {
  node: ts.Node;
  /** The calls that lead to it, outermost first. A nested function stands for a callback. */
  chain: ts.Node[];
}

export interface LibraryCall extends Effect {
  node: Call;
  row: Row;
  unknown?: Unknown;
}

export interface Use extends Effect {
  /** What outlives the code, or a parameter of a function that the summary starts from. */
  place: Place;
}

export type Write = Use & Mutation & { path: Path };

/** `now` leaves out the functions that the code only defines, or hands over to be run later. `surely` also leaves out those that it gives to a call with no row. */
export type When = 'surely' | 'now' | 'ever';

export class Summary {
  readonly scope: Scope;
  readonly functions: Set<FunctionNode>;
  private readonly known: Calls;
  private readonly bodyOf: (part: ts.Node) => Body;
  private readonly reachedBy = new Map<ts.Node, { from: ts.Node; node: ts.Node } | undefined>();
  private readonly answers = new Map<unknown, unknown>();

  /** The parameters of the `bound` functions are known to hold none but the roots. */
  constructor(
    known: Calls,
    bodyOf: (part: ts.Node) => Body,
    roots: readonly ts.Node[],
    when: When,
    bound: readonly ts.Node[] = [],
  ) {
    this.known = known;
    this.bodyOf = bodyOf;
    const { reachedBy } = this;
    const waiting = new Map<Edge, ts.Node>();
    const filled = new Set<ts.Node>();
    const queue = new Set(roots);
    const open = [...queue];
    const take = (from: ts.Node, { node, targets }: Edge): void => {
      for (const target of targets) {
        if (queue.has(target)) continue;
        queue.add(target);
        open.push(target);
        reachedBy.set(target, { from, node });
      }
    };
    while (open.length > 0) {
      for (const part of open) {
        for (const edge of bodyOf(part).edges) {
          if (edge.fillsParameters) for (const target of edge.targets) filled.add(target);
          if (edge.parameterOf && when === 'ever') waiting.set(edge, part);
          else if (isTaken(edge, when)) take(part, edge);
        }
      }
      open.length = 0;
      for (const [edge, from] of waiting) {
        const owner = edge.parameterOf!;
        const hasOwnCaller = (queue.has(owner) && !roots.includes(owner)) || bound.includes(owner);
        if (hasOwnCaller && !filled.has(owner)) continue;
        waiting.delete(edge);
        take(from, edge);
      }
    }
    this.scope = new Scope(queue, roots, bodyOf);
    this.functions = new Set([...queue].filter(isFunction));
  }

  /** The calls of library functions, and those whose function is not known. */
  get calls(): LibraryCall[] {
    return this.collect('calls', ({ calls }) =>
      calls.flatMap((node) => {
        const { row, unknown } = this.known.callAt(node);
        return row ? [{ node, row, unknown }] : [];
      }),
    );
  }

  get outside(): Outside {
    return joinOutside(this.calls.map(({ row }) => row.outside));
  }

  /** Every change, to the code's own objects too. */
  get mutations(): (Mutation & Effect)[] {
    return this.collect('mutations', ({ mutations }) => mutations);
  }

  /** The changes to what the code did not make. An unknown may stand for more. */
  get writes(): Write[] {
    return this.once('writes', () =>
      this.mutations.flatMap((mutation) =>
        placesIn(this.changedBy(mutation)).map(([place, path]) => ({ ...mutation, place, path })),
      ),
    );
  }

  /** What the code did not make, and hands to a library that keeps it. */
  get keeps(): Use[] {
    return this.once('keeps', () =>
      this.calls.flatMap(({ node, row, chain }) =>
        placesIn(this.originOf(operandsOf(node, row.keeps), [DEEP])).map(([place]) => ({ node, place, chain })),
      ),
    );
  }

  /** The variables and fields from outside that it uses, each at the whole of `name.a.b`. */
  get reads(): (Use & { name: ts.Node })[] {
    return this.collect('reads', ({ names }) =>
      names.flatMap((name) => {
        let node = outermost(name);
        while (isAccess(node.parent) && node.parent.expression === node) node = outermost(node.parent);
        return this.placesNamed(name).map((place) => ({ node, name, place }));
      }),
    );
  }

  get unknowns(): (Unknown & Effect)[] {
    return this.once('unknowns', () => {
      const all = [
        ...this.calls.flatMap(({ unknown, chain }) => (unknown ? [{ ...unknown, chain }] : [])),
        ...this.mutations.flatMap((each) =>
          this.changedBy(each).unknowns.map((unknown) => ({ ...unknown, chain: each.chain })),
        ),
      ];
      return [...new Map(all.toReversed().map((each) => [each.node, each])).values()].toReversed();
    });
  }

  /** The objects that some expressions may be, or that a path leads to from them. */
  originOf(nodes: ts.Node | readonly ts.Node[], path: Path = []): Origin {
    return traceIn(this.known, this.scope, [nodes].flat(), path);
  }

  /** The variable that a mutation sets, or the object that it changes. */
  changedBy(mutation: Mutation): Origin {
    return this.once(mutation.node, () => changedIn(this.known, this.scope, mutation));
  }

  chainTo(part: ts.Node): ts.Node[] {
    const chain: ts.Node[] = [];
    for (let edge = this.reachedBy.get(part); edge; edge = this.reachedBy.get(edge.from)) chain.push(edge.node);
    return chain.reverse();
  }

  private placesNamed(name: ts.Node): Place[] {
    if (!ts.isIdentifier(name)) {
      const { parent } = outermost(name);
      return [...this.originOf(isAccess(parent) ? parent : name).places.keys()];
    }
    const slot = ts.findAncestor(bindingOf(name)?.declaration, (node) =>
      ts.isFunctionLike(node) ? 'quit' : ts.isParameter(node),
    );
    const isBound =
      slot &&
      this.scope.has(slot) &&
      this.known.bindsOf(slot.parent as FunctionNode).some((bind) => bind.arguments.length > 1);
    if (isBound) return [...traceIn(this.known, this.scope, [name], [DEEP], true).places.keys()];
    const { parent } = name;
    const exported =
      isAccess(parent) && parent.expression === name && this.known.isOfModule(parent)
        ? declarationsOf(this.known, parent)
        : [];
    const isVariable = (node: ts.Node): boolean => !isFunction(node) && !ts.findAncestor(node, ts.isImportDeclaration);
    const declarations = exported.length > 0 || !bindingOf(name) ? exported : declarationsOf(this.known, name);
    return declarations.filter((each) => isVariable(each) && !this.scope.declares(this.known.flow, each));
  }

  private collect<T>(key: string, own: (body: Body) => T[]): (T & { chain: ts.Node[] })[] {
    return this.once(key, () =>
      [...this.scope.parts].flatMap((part) => {
        const found = own(this.bodyOf(part));
        const chain = found.length > 0 ? this.chainTo(part) : [];
        return found.map((each) => ({ ...each, chain }));
      }),
    );
  }

  private once<T>(key: unknown, compute: () => T): T {
    return getOrCreate(this.answers, key, compute) as T;
  }
}

export function isTaken({ isNow, isGuess }: Edge, when: When): boolean {
  return when === 'ever' || (isNow && !(isGuess && when === 'surely'));
}

/** Whether running the code again, or not at all, could make no difference but to a log. It may read variables. */
export function isPure(summary: Summary): boolean {
  return /^(?:none|logs)$/.test(summary.outside) && summary.writes.length + summary.unknowns.length === 0;
}

export function traceIn(
  calls: Calls,
  scope: Scope,
  nodes: readonly ts.Node[],
  path: Path,
  followsValues = false,
  endsAt?: (node: ts.Node) => boolean,
): Origin {
  const trace = traceOf(calls, scope, followsValues);
  return trace.search(() => nodes.forEach((node) => trace.follow(node, path, [])), endsAt);
}

function changedIn(calls: Calls, scope: Scope, mutation: Mutation): Origin {
  const trace = traceOf(calls, scope, false);
  const start = (target: ts.Node): void => {
    if (ts.isCallExpression(mutation.node)) return trace.follow(target, [], []);
    if (isAccess(target) && !calls.isOfModule(target))
      return trace.follow(target.expression, [`=${nameOf(target) ?? ANY}`], []);
    for (const each of declarationsOf(calls, target)) if (!scope.declares(calls.flow, each)) trace.reaches(each, []);
  };
  return trace.search(() => targetsOf(mutation).map(unwrap).forEach(start));
}

const traces = new WeakMap<Scope, Trace[]>();

function traceOf(calls: Calls, scope: Scope, followsValues: boolean): Trace {
  if (!traces.has(scope))
    traces.set(
      scope,
      [false, true].map((each) => new Trace(calls, scope, each, step)),
    );
  return traces.get(scope)![Number(followsValues)]!;
}

function placesIn({ places, given }: Origin): [Place, Path][] {
  return [
    ...[...places].map(([place, paths]): [Place, Path] => [place, paths.length === 1 ? paths[0]! : [DEEP]]),
    ...[...given].map((place): [Place, Path] => [place, [DEEP]]),
  ];
}
