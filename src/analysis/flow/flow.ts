// Which values reach which places. Each question is worked out when it is asked, from the place that asks.
import type { Cell } from '../solver/cell.js';
import { type OfClass, basesOf } from '../solver/classes.js';
import { Graph, subjectOf } from '../solver/graph.js';
import { ITERATED } from '../solver/keys.js';
import { MANY_OWNERS, addMember } from '../solver/members.js';
import { moduleAt } from '../solver/modules.js';
import { isScratch } from '../solver/moves.js';
import type { Program } from '../solver/program.js';
import type { Budget } from '../solver/budget.js';
import { Solver } from '../solver/solver.js';
import { ValueCell } from '../solver/value-cell.js';
import { passingsOf } from '../syntax/calls.js';
import {
  type FunctionNode,
  type Invocation,
  compareNodes,
  isInvocation,
  returnedExpressions,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Answer, compareUnknowns, unknownAt } from './answer.js';
import type { Plugin } from './plugin.js';
import { type View, viewOf } from './view.js';
import { type Value, valueOf } from './values.js';

/**
 * The `trace` methods say where they could not see, and are the ones for a proof. The others give only the objects,
 * functions and literal strings that were found.
 */
export class Flow {
  readonly program: Program;
  readonly budget: Budget;
  private readonly plugin: Plugin<Flow>;
  private readonly callers = new Map<FunctionNode, { count: number; calls: readonly Invocation[] }>();
  private readonly supplying = new Set<Invocation>();
  /** Goes up whenever a finished cell may grow. */
  private version = 0;
  private current: Graph | undefined;

  constructor(program: Program, plugin: Plugin<Flow>, budget: Budget) {
    this.program = program;
    this.plugin = plugin;
    this.budget = budget;
  }

  /** The files that the flow starts from, and all that they import. */
  get files(): ReadonlySet<ts.SourceFile> {
    return this.program.files;
  }

  /** What an expression, a variable or a parameter may be. */
  trace(node: ts.Node): Answer<Value> {
    return this.view(this.graph.values(node)).answer;
  }

  /** A property by name. Without a name, any property or item. */
  traceMember(owner: Value, name: string | undefined): Answer<Value> {
    return this.view(this.memberCell(owner, name)).answer;
  }

  /** The texts that an expression may be. Anything but a literal string is an unknown. */
  traceStrings(node: ts.Node): Answer<string> {
    const { values, unknowns } = this.trace(node);
    const isComputed = values.some(({ kind }) => kind !== 'string');
    return { values: this.strings(node), unknowns: isComputed ? [...unknowns, unknownAt(node, 'computed')] : unknowns };
  }

  /** What a call runs: `function` values for the project's own code, and `external` ones for the rest. */
  traceCallees(call: Invocation): Answer<Value> {
    const [direct, indirect] = passingsOf(call)
      .filter(({ onlyBinds }) => !onlyBinds)
      .map(({ callee }) => this.view(this.graph.functions(callee)).answer);
    if (!direct) return this.trace(call.expression);
    const own = indirect?.values.filter(({ kind }) => kind === 'function') ?? [];
    return own.length > 0 ? { values: [...own, ...direct.values], unknowns: direct.unknowns } : direct;
  }

  /** The calls that run a function. Each place where it is handed to a package or a built-in is an unknown. */
  traceCallers(fn: FunctionNode): Answer<Invocation> {
    const uses = this.traceUses(valueOf('function', fn));
    const handed = uses.values.filter((use) => this.isRunByBuiltIn(use)).map((use) => unknownAt(use, 'escapes'));
    return { values: this.callersOf(fn), unknowns: [...new Set([...uses.unknowns, ...handed])] };
  }

  /** The expressions that a value reaches. Each place where it is handed to other code is an unknown. */
  traceUses(value: Value): Answer<ts.Node> {
    const { items, unknowns } = this.solved(this.graph.uses(value));
    const isShown = (node: ts.Node): boolean =>
      ts.isExpression(node) && !isScratch(node) && !isDeclaredName(node) && !ts.isTypeNode(node.parent);
    return { values: items.filter(isShown).sort(compareNodes), unknowns: unknowns.toSorted(compareUnknowns) };
  }

  /** A quick test for a value that goes to few places. It follows the value forwards, and not the node backwards. */
  mayReach(value: Value, node: ts.Node): boolean {
    const uses = this.solved(this.graph.uses(value));
    return uses.has(node) || uses.has(subjectOf(node));
  }

  values(node: ts.Node): Value[] {
    return this.view(this.graph.values(node)).found;
  }

  memberOf(owner: Value, name: string | undefined): Value[] {
    return this.view(this.memberCell(owner, name)).found;
  }

  members(node: ts.Node, name: string | undefined): Value[] {
    const owners = this.trace(node).values;
    if (owners.length === 1) return this.memberOf(owners[0]!, name);
    if (owners.length > MANY_OWNERS) {
      const { graph } = this;
      const fill = (_: Graph, out: Cell<Value>): void => graph.addMembers(out, graph.values(node), name);
      return this.view(graph.keyed('asked members', node, name, node, fill)).found;
    }
    return [...new Set(owners.flatMap((owner) => this.memberOf(owner, name)))];
  }

  /** What `for…of` takes from a collection. */
  iterate(node: ts.Node): Value[] {
    return this.members(node, ITERATED);
  }

  /** What an argument or an array's element supplies, which may be spread. */
  items(node: ts.Node): Value[] {
    return this.values(node);
  }

  functions(node: ts.Node): FunctionNode[] {
    return functionsIn(this.view(this.graph.functions(node)).found);
  }

  strings(node: ts.Node): string[] {
    return [...new Set(this.values(node).flatMap((value) => (value.kind === 'string' ? [value.node.text] : [])))];
  }

  /** The project's functions that a call may run directly. */
  callees(call: Invocation): FunctionNode[] {
    return functionsIn(this.traceCallees(call).values);
  }

  callersOf(fn: FunctionNode): readonly Invocation[] {
    const { items } = this.solved(this.graph.callers(fn));
    const known = this.callers.get(fn);
    if (known?.count === items.length) return known.calls;
    const calls = [...new Set(items.flatMap(({ call, onlyBinds }) => (onlyBinds ? [] : [call])))].sort(compareNodes);
    this.callers.set(fn, { count: items.length, calls });
    return calls;
  }

  /** The classes that a class extends, or instances of them. */
  basesOf(node: ts.ClassLikeDeclaration, isStatic: boolean): Value[] {
    return this.view(basesOf(this.graph, valueOf(isStatic ? 'class' : 'instance', node) as OfClass)).found;
  }

  /** The classes that extend a class, however indirectly. */
  subclassesOf(node: ts.ClassLikeDeclaration): ts.ClassLikeDeclaration[] {
    return this.view(this.graph.descendants(valueOf('class', node))).found.map((each) => (each as OfClass).node);
  }

  returned(fn: FunctionNode): ts.Expression[] {
    return returnedExpressions(fn);
  }

  /** What the functions that a node may be return. */
  resultsOf(callback: ts.Node): Value[] {
    return this.functions(callback).flatMap((fn) => this.returned(fn).flatMap((result) => this.values(result)));
  }

  module(specifier: ts.StringLiteralLike): Value[] {
    return this.view(moduleAt(this.graph, specifier)).found;
  }

  /** Adds what a transform knows of some nodes on other evidence, and follows it through the code. */
  assume(facts: [ts.Node, Value][]): void {
    for (const [node, value] of facts) {
      this.graph.values(node).add(value);
      this.graph.assumed(value).add(subjectOf(node));
      this.version++;
    }
    if (facts.length > 0) this.addSupplies(this.graph);
  }

  /** The plug-in names its supplies first, so that no answer depends on whether they were known yet. */
  private get graph(): Graph {
    if (this.current) return this.current;
    const graph = (this.current = new Graph(this.program, this.plugin, new Solver(this.budget)));
    this.addSupplies(graph);
    graph.supplies.complete();
    return graph;
  }

  private addSupplies({ supplies }: Graph): void {
    for (const { calls, suppliesOf } of this.plugin.suppliers) {
      const open = this.program.callsNamed(calls).filter((call) => !this.supplying.has(call));
      for (const [call, found] of open.map((each) => [each, suppliesOf(this, each)] as const)) {
        if (found.length > 0) this.supplying.add(call);
        for (const supply of found) supplies.add(supply, call);
      }
      this.version++;
    }
  }

  private memberCell(owner: Value, name: string | undefined): Cell<Value> {
    const { graph } = this;
    return graph.keyed('asked member', owner, name, graph.placeOf(owner), addMember, ValueCell);
  }

  private isRunByBuiltIn(use: ts.Node): boolean {
    if (!isInvocation(use.parent) || use.parent.expression === use) return false;
    return this.solved(this.graph.moves(use.parent)).items.some(
      ({ from, to }) => (from.node === use && from.step === 'returned') || (to.node === use && to.step === 'parameter'),
    );
  }

  private solved<T>(cell: Cell<T>): Cell<T> {
    this.graph.solver.solve();
    return cell;
  }

  private view(cell: Cell<Value>): View {
    const kept = cell.view as View | undefined;
    return kept?.version === this.version ? kept : (cell.view = viewOf(this.solved(cell), this.version));
  }
}

function functionsIn(values: readonly Value[]): FunctionNode[] {
  return values.flatMap((value) => (value.kind === 'function' ? [value.node] : []));
}

function isDeclaredName(node: ts.Node): boolean {
  return (node.parent as ts.NamedDeclaration).name === node && !ts.isShorthandPropertyAssignment(node.parent);
}
