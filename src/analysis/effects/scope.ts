// The code in which a trace follows variables and calls. Whatever lies outside it outlives one run of that code.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Flow } from '../flow/flow.js';
import type { Value } from '../flow/values.js';
import type { Call } from '../library/call-row.js';
import { bindingOf } from '../syntax/scope.js';
import { type Access, type FunctionNode, contains, isAccess, isFunction } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Body, type Edge, type Store, isInstanceField } from './bodies.js';

/** The function or the field whose own code a node is, or else its file. */
export function ownerOf(node: ts.Node): ts.Node {
  for (let each = node.parent; each; each = each.parent) if (isFunction(each) || isInstanceField(each)) return each;
  return node.getSourceFile();
}

export class Scope {
  /** Functions, fields, files, and any statements or expressions that the scope starts from. */
  readonly parts: ReadonlySet<ts.Node>;
  /** Those that code outside the scope runs. */
  readonly roots: ReadonlySet<ts.Node>;
  private readonly covers: (owner: ts.Node) => boolean;
  private readonly pieces: ts.Node[];
  private readonly bodyOf: (part: ts.Node) => Body;
  private stores: Map<Value, Store[]> | undefined;
  private accesses: Edge[] | undefined;
  private callbacks: Map<FunctionNode, Call[]> | undefined;

  /** With `covers`, a trace goes through other functions than the parts, but sees only what the parts store. */
  constructor(
    parts: ReadonlySet<ts.Node>,
    roots: Iterable<ts.Node>,
    bodyOf: (part: ts.Node) => Body,
    covers = (owner: ts.Node): boolean => parts.has(owner),
  ) {
    this.parts = parts;
    this.roots = new Set(roots);
    this.pieces = [...this.roots].filter((part) => !isFunction(part));
    this.bodyOf = bodyOf;
    this.covers = covers;
  }

  runs(fn: ts.Node): boolean {
    return this.covers(fn);
  }

  has(node: ts.Node): boolean {
    const owner = ownerOf(node);
    return this.covers(owner) || this.pieces.some((piece) => contains(piece, node) && ownerOf(piece) === owner);
  }

  /** Whether a variable is the scope's own. One that a returned closure keeps may be from a call outside it. */
  declares(flow: Flow, declaration: ts.Node): boolean {
    if (!this.has(declaration)) return false;
    const owner = ownerOf(declaration);
    if (!isFunction(owner) || this.roots.size === 0 || !isKeptByClosure(flow, declaration, owner)) return true;
    return flow.callersOf(owner).every((call) => this.has(call));
  }

  storesInto(owner: Value): Store[] {
    if (!this.stores) {
      this.stores = new Map();
      for (const part of this.parts)
        for (const [owners, store] of this.bodyOf(part).stores)
          for (const each of owners) getOrCreate(this.stores, each, () => []).push(store);
    }
    return this.stores.get(owner) ?? [];
  }

  /** The properties whose use runs a getter or a setter. */
  accessesTo(accessor: ts.Node): Access[] {
    this.accesses ??= [...this.parts].flatMap((part) => this.bodyOf(part).edges.filter(({ node }) => isAccess(node)));
    return this.accesses.filter(({ targets }) => targets.includes(accessor)).map(({ node }) => node as Access);
  }

  /** The library calls that are given a function. */
  callsGiven(fn: FunctionNode): Call[] {
    if (!this.callbacks) {
      this.callbacks = new Map();
      for (const part of this.parts)
        for (const [callback, call] of this.bodyOf(part).callbacks)
          getOrCreate(this.callbacks, callback, () => []).push(call);
    }
    return this.callbacks.get(fn) ?? [];
  }
}

const kept = new WeakMap<Flow, Map<ts.Node, boolean>>();

function isKeptByClosure(flow: Flow, declaration: ts.Node, owner: FunctionNode): boolean {
  if (!kept.has(flow)) kept.set(flow, new Map());
  return getOrCreate(kept.get(flow)!, declaration, () => {
    const { name } = declaration as ts.NamedDeclaration;
    const closures = ((name && bindingOf(name)?.references) ?? []).map(ownerOf).filter((user) => user !== owner);
    return (closures.length > 0 ? flow.returned(owner) : [])
      .flatMap((result) => [...flow.values(result), ...flow.members(result, undefined)])
      .some(
        (value) =>
          value.kind === 'function' &&
          contains(owner, value.node) &&
          closures.some((closure) => contains(value.node, closure)),
      );
  });
}
