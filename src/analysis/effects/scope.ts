// The code in which a trace follows variables and calls. Whatever lies outside it outlives one run of that code.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Value } from '../flow/values.js';
import type { Call } from '../library/call-row.js';
import { type FunctionNode, contains, isFunction } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Body, type Store, isInstanceField } from './bodies.js';

/** The function or the field whose own code a node is, or else its file. */
export function ownerOf(node: ts.Node): ts.Node {
  return ts.findAncestor(node.parent, (each) => isFunction(each) || isInstanceField(each)) ?? node.getSourceFile();
}

export class Scope {
  /** Functions, fields, files, and any statements or expressions that the scope starts from. */
  readonly parts: ReadonlySet<ts.Node>;
  /** Those that code outside the scope runs. */
  readonly roots: ReadonlySet<ts.Node>;
  private readonly pieces: ts.Node[];
  private readonly bodyOf: (part: ts.Node) => Body;
  private stores: Map<Value, Store[]> | undefined;
  private callbacks: Map<FunctionNode, Call[]> | undefined;

  constructor(parts: ReadonlySet<ts.Node>, roots: Iterable<ts.Node>, bodyOf: (part: ts.Node) => Body) {
    this.parts = parts;
    this.roots = new Set(roots);
    this.pieces = [...this.roots].filter((part) => !isFunction(part));
    this.bodyOf = bodyOf;
  }

  has(node: ts.Node): boolean {
    return (
      this.parts.has(ownerOf(node)) ||
      this.pieces.some((piece) => contains(piece, node) && ownerOf(piece) === ownerOf(node))
    );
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
