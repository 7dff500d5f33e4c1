// The questions that the analysis can ask itself. Each has one cell, which is opened when it is first asked.
import type { Plugin } from '../flow/plugin.js';
import { type Value, siteOf } from '../flow/values.js';
import type { Passing } from '../syntax/calls.js';
import { bindingOf } from '../syntax/scope.js';
import { type FunctionNode, type Invocation } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { fillArgument, fillCallers, fillShifts } from './arguments.js';
import { fillFunctions, fillMoves, fillReturned } from './calls.js';
import { Cell } from './cell.js';
import { fillAncestors, fillDescendants, fillInherited } from './classes.js';
import { fillValues } from './expressions.js';
import type { Key } from './keys.js';
import { fillMember, memberAdder } from './members.js';
import type { Move, Write } from './moves.js';
import type { Program } from './program.js';
import { fillReads, sortUses } from './reads.js';
import type { Solver } from './solver.js';
import { fillStored, sortWrites } from './stores.js';
import { Supplies } from './supplies.js';
import { fillUses } from './uses.js';
import { ValueCell } from './value-cell.js';

export type Values = Cell<Value> & { isPrimitive?: boolean };
export type Nodes = Cell<ts.Node>;

type Fill<T> = (out: Cell<T>) => void;
type CellType<T> = new (solver: Solver, at: ts.Node, fill: Fill<T>) => Cell<T>;

export class Graph {
  readonly program: Program;
  readonly plugin: Plugin<never>;
  readonly solver: Solver;
  readonly supplies: Supplies;
  private readonly valueCells = new Map<ts.Node, Values>();
  private readonly cells = new Map<string, Map<unknown, Cell<unknown>>>();
  private readonly keyedCells = new Map<string, Map<unknown, Map<unknown, Cell<unknown>>>>();

  constructor(program: Program, plugin: Plugin<never>, solver: Solver) {
    this.program = program;
    this.plugin = plugin;
    this.solver = solver;
    this.supplies = new Supplies(plugin);
  }

  // Backwards: what may this be?

  /** Of an expression, a variable or a parameter. */
  values(node: ts.Node): Values {
    const key = subjectOf(node);
    let cell = this.valueCells.get(key);
    if (!cell) this.valueCells.set(key, (cell = this.open(ValueCell, key, fillValues, key, undefined)));
    return cell;
  }

  /** Adds a property or the items of whatever the owner may be. */
  addMembers(out: Values, owners: Values, key: Key): void {
    out.from(owners, memberAdder(this, out, owners, key));
  }

  member(owner: Value, key: Key): Values {
    return this.keyed('member', owner, key, this.placeOf(owner), fillMember, ValueCell);
  }

  /** What a class declares or inherits, without what its subclasses put in its place. */
  inherited(owner: Value, key: Key): Values {
    return this.keyed('inherited', owner, key, this.placeOf(owner), fillInherited, ValueCell);
  }

  /** What is put into an object after it is made. */
  stored(owner: Value, key: Key): Values {
    return this.keyed('stored', owner, key, this.placeOf(owner), fillStored, ValueCell);
  }

  /** The same, where only one cell needs it. */
  addStored(out: Values, owner: Value, key: Key, seen?: Set<Write>): void {
    fillStored(this, out, owner, key, seen);
  }

  /** What runs when a node is called: the project's functions, and external values. */
  functions(callee: ts.Node): Values {
    return this.cell('functions', callee, callee, fillFunctions);
  }

  returned(fn: FunctionNode): Values {
    return this.cell('returned', fn, fn, fillReturned, ValueCell);
  }

  /** What a function is given at a position. */
  argument(fn: FunctionNode, index: number): Values {
    return this.keyed('argument', fn, index, fn, fillArgument, ValueCell);
  }

  /** What a built-in or a package's function does with the values around its call. */
  moves(call: Invocation): Cell<Move> {
    return this.cell('moves', call, call, fillMoves);
  }

  /** The classes that a class extends, however indirectly, or their instances for an instance. */
  ancestors(value: Value): Values {
    return this.cell('ancestors', value, this.placeOf(value), fillAncestors);
  }

  descendants(value: Value): Values {
    return this.cell('descendants', value, this.placeOf(value), fillDescendants);
  }

  // Forwards: where may this go?

  /** The expressions and declarations that may have the value. */
  uses(value: Value): Nodes {
    return this.cell('uses', value, this.placeOf(value), fillUses);
  }

  /** The uses of whatever a holder has under a key, one step on. */
  reads(holder: Value, key: Key): Nodes {
    return this.keyed('reads', holder, key, this.placeOf(holder), fillReads);
  }

  /** The places that name a property of a value. Under no name are its other uses that may reach inside it. */
  touches(value: Value, name: string | undefined): Nodes {
    const at = this.placeOf(value);
    this.cell('sorted', value, at, sortUses);
    return this.keyed('touches', value, name, at, () => {});
  }

  /** Those of a group of writes that may go to the owner. */
  writes(owner: Value, group: string): Cell<Write> {
    const at = this.placeOf(owner);
    this.cell('sorted', group, at, sortWrites);
    return this.keyed('writes', group, owner, at, () => {});
  }

  callers(fn: FunctionNode): Cell<Passing> {
    return this.cell('callers', fn, fn, fillCallers);
  }

  /** By how many places `bind` may have moved a function's arguments. */
  shifts(fn: FunctionNode): Cell<number> {
    return this.keyed('shifts', fn, 0, fn, fillShifts);
  }

  /** Work that the whole program shares, and that is started once. */
  once<K, T>(name: string, key: K, at: ts.Node, fill: (graph: Graph, out: Cell<T>, key: K) => void): Cell<T> {
    return this.cell(name, key, at, fill);
  }

  /** The nodes that a caller of the analysis says have a value. */
  assumed(value: Value): Nodes {
    return this.cell('assumed', value, this.placeOf(value), () => {});
  }

  placeOf(value: Value): ts.Node {
    return siteOf(value) ?? this.program.files.values().next().value!;
  }

  private cell<K, T>(
    question: string,
    subject: K,
    at: ts.Node,
    fill: (graph: Graph, out: Cell<T>, subject: K) => void,
    Type: CellType<T> = Cell,
  ): Cell<T> {
    let table = this.cells.get(question);
    if (!table) this.cells.set(question, (table = new Map()));
    let cell = table.get(subject) as Cell<T> | undefined;
    if (!cell) table.set(subject, (cell = this.open(Type, at, fill, subject, undefined)));
    return cell;
  }

  keyed<K, L, T>(
    question: string,
    subject: K,
    key: L,
    at: ts.Node,
    fill: (graph: Graph, out: Cell<T>, subject: K, key: L) => void,
    Type: CellType<T> = Cell,
  ): Cell<T> {
    let tables = this.keyedCells.get(question);
    if (!tables) this.keyedCells.set(question, (tables = new Map()));
    let table = tables.get(subject);
    if (!table) tables.set(subject, (table = new Map()));
    let cell = table.get(key) as Cell<T> | undefined;
    if (!cell) table.set(key, (cell = this.open(Type, at, fill, subject, key)));
    return cell;
  }

  private open<K, L, T>(
    Type: CellType<T>,
    at: ts.Node,
    fill: (graph: Graph, out: Cell<T>, subject: K, key: L) => void,
    subject: K,
    key: L,
  ): Cell<T> {
    return this.solver.open(new Type(this.solver, at, (out) => fill(this, out, subject, key)));
  }
}

/** A variable's declaration and all its uses share one cell. */
export function subjectOf(node: ts.Node): ts.Node {
  switch (node.kind) {
    case ts.SyntaxKind.Identifier:
      return bindingOf(node)?.declaration.name ?? node;
    case ts.SyntaxKind.VariableDeclaration:
    case ts.SyntaxKind.Parameter:
    case ts.SyntaxKind.BindingElement:
      return bindingOf((node as ts.BindingElement).name)?.declaration.name ?? node;
    case ts.SyntaxKind.ParenthesizedExpression:
    case ts.SyntaxKind.NonNullExpression:
    case ts.SyntaxKind.SatisfiesExpression:
      return subjectOf((node as ts.ParenthesizedExpression).expression);
    default:
      return node;
  }
}
