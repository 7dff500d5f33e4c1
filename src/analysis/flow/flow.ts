// Which values reach which names. Calls and stores are linked until nothing new is learnt; the rest is on demand.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Tree } from '../../workspace/tree.js';
import { asyncBodyOf, functionsOf } from './evaluate-call.js';
import { memberOf } from './evaluate-member.js';
import { evaluate } from './evaluate.js';
import type { Answer } from './answer.js';
import { calleesOf, escapesOf, traceOf } from './gaps.js';
import { linkCall, linkClass, linkStore } from './link.js';
import { type Sources, isTestFile, supportModuleOf } from '../sources.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  findAll,
  isAssignment,
  isInvocation,
  pathOf,
  receiverOf,
  returnedExpressions,
  walk,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Value, external, isExternal, moduleName, valueOf, widened } from './values.js';

/** Values that are worked out only when someone asks, keyed by the code that supplies them. */
type Supply = Map<object, () => Value[]>;

export interface FileIndex {
  calls: Invocation[];
  assignments: ts.BinaryExpression[];
  classes: ts.ClassLikeDeclaration[];
}

const MAX_PASSES = 12;
const MAX_DEPTH = 150;
/** Values worked out. The largest servers need a fifth of this; an inlined library, where anything may be anything, more. */
const MAX_WORK = 20_000_000;
const indexes = new WeakMap<ts.SourceFile, FileIndex>();
const returns = new WeakMap<FunctionNode, ts.Expression[]>();

export function indexOf(file: ts.SourceFile): FileIndex {
  if (!indexes.has(file)) {
    const index: FileIndex = { calls: [], assignments: [], classes: [] };
    walk(file, (node) => {
      if (isInvocation(node)) index.calls.push(node);
      else if (isAssignment(node)) index.assignments.push(node);
      else if (ts.isClassLike(node)) index.classes.push(node);
    });
    indexes.set(file, index);
  }
  return indexes.get(file)!;
}

/** Tracing gave up, in the file that the message names. */
export class TooTangled extends Error {}

export class Flow {
  /** The files whose calls and stores are linked. */
  readonly files = new Set<ts.SourceFile>();
  private readonly tree: Tree;
  private readonly sources: Sources;
  private readonly parameters = new Map<ts.Node, Supply>();
  private readonly stores = new Map<Value, Map<string | undefined, Supply>>();
  private readonly callers = new Map<FunctionNode, Set<Invocation>>();
  private readonly subclasses = new Map<ts.Node, Set<ts.ClassLikeDeclaration>>();
  private readonly lists = new Map<ts.Node, Value>();
  private readonly memberKeys = new Map<Value, Map<string | undefined, object>>();
  private readonly assumed = new Map<ts.Node, Value[]>();
  private memo = new Map<object, Value[]>();
  /** The last pass's answers, which stand in when a question leads back to itself. */
  private earlier = new Map<object, Value[]>();
  private depth = 0;
  private work = 0;
  private learnt = false;
  /** Whether every called file is linked, and not only those that are handed MCP objects. */
  isDeep = false;

  constructor(tree: Tree, sources: Sources, files: ts.SourceFile[]) {
    this.tree = tree;
    this.sources = sources;
    files.forEach((file) => this.files.add(file));
    this.settle();
  }

  /** Links everything that the MCP code calls. Questions about effects and state need it; renames do not. */
  deepen(): void {
    if (this.isDeep) return;
    this.isDeep = true;
    this.settle();
  }

  /** Adds what a transform knows of some nodes on other evidence, and follows it through the code. */
  assume(facts: [ts.Node, Value][]): void {
    if (facts.length === 0) return;
    for (const [node, value] of facts) getOrCreate(this.assumed, node, () => []).push(value);
    [this.earlier, this.memo] = [this.memo, new Map()];
    this.settle();
  }

  values(node: ts.Node): Value[] {
    if (this.work > MAX_WORK) throw new TooTangled(pathOf(node));
    return this.memo.get(node) ?? this.cached(node, () => evaluate(this, node).concat(this.assumed.get(node) ?? []));
  }

  /** What an expression, a variable or a parameter may be. */
  trace(node: ts.Node): Answer<Value> {
    this.deepen();
    return traceOf(this, node);
  }

  /** The texts that an expression may be. Anything but a literal string is an unknown. */
  traceStrings(node: ts.Node): Answer<string> {
    const { values, unknowns } = this.trace(node);
    const isComputed = values.some(({ kind }) => kind !== 'string');
    return {
      values: this.strings(node),
      unknowns: isComputed ? [...unknowns, { node, reason: 'computed' }] : unknowns,
    };
  }

  /** What a call runs: `function` values for the project's own code, and `external` ones for the rest. */
  traceCallees(call: Invocation): Answer<Value> {
    return calleesOf(this, call);
  }

  /** The calls that run a function. Each place where it is handed to other code is an unknown. */
  traceCallers(fn: FunctionNode): Answer<Invocation> {
    this.deepen();
    return { values: this.callersOf(fn), unknowns: escapesOf(this, valueOf('function', fn)) };
  }

  /** The expressions that a value reaches. Each place where it is handed to other code is an unknown. */
  traceUses(value: Value): Answer<ts.Node> {
    this.deepen();
    const uses = [...this.files].flatMap((file) =>
      findAll(file, (node) => ts.isExpression(node) && this.values(node).includes(value)),
    );
    return { values: uses, unknowns: escapesOf(this, value) };
  }

  members(node: ts.Node, name: string | undefined): Value[] {
    const owners = this.values(node);
    if (owners.length === 1) return memberOf(this, owners[0]!, name);
    const found = new Set<Value>();
    for (const members of owners.map((owner) => memberOf(this, owner, name))) {
      this.work += members.length;
      members.forEach((member) => found.add(member));
    }
    return [...found];
  }

  /** What `for…of` takes from a collection. */
  iterate(node: ts.Node): Value[] {
    const isMap = this.values(node).some((value) => isExternal(value, 'global', /^Map\(\)$/));
    return isMap ? [this.derived(node.parent, () => this.members(node, undefined))] : this.members(node, undefined);
  }

  /** What an argument or an array's element supplies, which may be spread. */
  items(node: ts.Node): Value[] {
    return ts.isSpreadElement(node) ? this.iterate(node.expression) : this.values(node);
  }

  functions(node: ts.Node): FunctionNode[] {
    return this.values(node).flatMap((value) => functionsOf(this, value));
  }

  strings(node: ts.Node): string[] {
    return [...new Set(this.values(node).flatMap((value) => (value.kind === 'string' ? [value.node.text] : [])))];
  }

  /** The project's functions that a call may run directly. */
  callees(call: Invocation): FunctionNode[] {
    const body = asyncBodyOf(call);
    if (body) return [body];
    const direct = this.functions(call.expression);
    const receiver = receiverOf(call);
    return direct.length === 0 && receiver && /^(?:call|apply)$/.test(calledName(call) ?? '')
      ? this.functions(receiver)
      : direct;
  }

  callersOf(fn: FunctionNode): Invocation[] {
    return [...(this.callers.get(fn) ?? [])];
  }

  subclassesOf(node: ts.Node): ts.ClassLikeDeclaration[] {
    return [...(this.subclasses.get(node) ?? [])];
  }

  returned(fn: FunctionNode): ts.Expression[] {
    if (!returns.has(fn)) returns.set(fn, returnedExpressions(fn));
    return returns.get(fn)!;
  }

  module(specifier: ts.StringLiteralLike): Value[] {
    // The stdio transport of the support folder is the SDK's own class, in all that the analysis asks.
    const support = supportModuleOf(specifier.text);
    if (support) return [external(support === 'stdio-transport' ? 'sdk' : 'support', '')];
    const path = this.sources.resolve(pathOf(specifier), specifier.text);
    const file = path === undefined ? undefined : this.sources.file(this.tree, path);
    return [file ? valueOf('module', file) : external(moduleName(specifier.text), '')];
  }

  derived(node: ts.Node, items: () => Value[]): Value {
    return getOrCreate(this.lists, node, () => ({ kind: 'derived', items }));
  }

  passedTo(parameter: ts.ParameterDeclaration): Value[] {
    return draw(this.parameters.get(parameter));
  }

  storedIn(owner: Value, name: string | undefined): Value[] {
    const byName = this.stores.get(owner);
    if (!byName) return [];
    if (name === undefined) return [...byName.values()].flatMap(draw);
    const hasAnyKey = owner.kind === 'object' || /^(?:\d+$|\[)/.test(name);
    return [...draw(byName.get(name)), ...(hasAnyKey ? draw(byName.get(undefined)) : [])];
  }

  cached(key: object, compute: () => Value[]): Value[] {
    const known = this.memo.get(key);
    if (known) return known;
    if (this.depth > MAX_DEPTH) return [];
    this.memo.set(key, this.earlier.get(key) ?? []);
    this.depth++;
    const values = compute();
    this.depth--;
    this.work += values.length;
    const distinct = values.length > 1 ? widened([...new Set(values)]) : values;
    this.memo.set(key, distinct);
    return distinct;
  }

  cachedMember(owner: Value, name: string | undefined, compute: () => Value[]): Value[] {
    if (owner.kind === 'external' && !this.stores.has(owner)) return compute();
    const keys = getOrCreate(this.memberKeys, owner, () => new Map());
    return this.cached(
      getOrCreate(keys, name, () => ({})),
      compute,
    );
  }

  pass(parameter: ts.ParameterDeclaration, source: object, values: () => Value[]): void {
    this.supply(
      getOrCreate(this.parameters, parameter, () => new Map()),
      source,
      values,
    );
  }

  store(owner: Value, name: string | undefined, source: ts.Node, values: () => Value[]): void {
    const byName = getOrCreate(this.stores, owner, () => new Map());
    this.supply(
      getOrCreate(byName, name, () => new Map()),
      source,
      values,
    );
  }

  noteCall(call: Invocation, fn: FunctionNode): void {
    getOrCreate(this.callers, fn, () => new Set()).add(call);
  }

  noteSubclass(base: ts.Node, subclass: ts.ClassLikeDeclaration): void {
    const known = getOrCreate(this.subclasses, base, () => new Set());
    this.learnt ||= !known.has(subclass);
    known.add(subclass);
  }

  include(file: ts.SourceFile): void {
    if (!isTestFile(file.fileName)) this.files.add(file);
  }

  private supply(supply: Supply, source: object, values: () => Value[]): void {
    if (supply.has(source)) return;
    supply.set(source, values);
    this.learnt = true;
  }

  private settle(): void {
    for (let pass = 0; pass === 0 || (this.learnt && pass < MAX_PASSES); pass++) {
      this.learnt = false;
      for (const file of this.files) {
        const { calls, assignments, classes } = indexOf(file);
        classes.forEach((node) => linkClass(this, node));
        assignments.forEach((assignment) => linkStore(this, assignment));
        calls.forEach((call) => linkCall(this, call));
      }
      if (this.learnt) [this.earlier, this.memo] = [this.memo, new Map()];
    }
  }
}

function draw(supply: Supply | undefined): Value[] {
  // A helper with hundreds of callers is handed the same values by most of them.
  const drawn = new Set<Value>();
  supply?.forEach((values) => values().forEach((value) => drawn.add(value)));
  return [...drawn];
}
