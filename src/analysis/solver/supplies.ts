// The arguments with which the plug-in's library runs the project's functions.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Plugin, Supply } from '../flow/plugin.js';
import {
  type Invocation,
  calledName,
  contains,
  enclosingFunction,
  isFunction,
  isInvocation,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

type Given = Supply & { call: Invocation };

/** The plug-in asks questions to work these out. What must wait for all of them goes through `whenComplete`. */
export class Supplies {
  private readonly all: Given[] = [];
  private readonly plugin: Plugin<never>;
  private readonly byFunction = new Map<ts.Node, Given[]>();
  private readonly readers = new Map<ts.Node | undefined, ((supply: Supply) => void)[]>();
  private waiting: (() => void)[] | undefined = [];

  constructor(plugin: Plugin<never>) {
    this.plugin = plugin;
  }

  add(supply: Supply, call: Invocation): void {
    const given = { ...supply, call };
    this.all.push(given);
    getOrCreate(this.byFunction, supply.fn, () => []).push(given);
    for (const key of [supply.fn, undefined]) this.readers.get(key)?.forEach((read) => read(supply));
  }

  complete(): void {
    const { waiting } = this;
    this.waiting = undefined;
    waiting?.forEach((step) => step());
  }

  has(fn: ts.Node): boolean {
    return this.byFunction.has(fn);
  }

  /** Those of one function, or else all, now and later. */
  each(fn: ts.Node | undefined, read: (supply: Supply) => void): void {
    (fn ? this.byFunction.get(fn) : this.all)?.forEach(read);
    getOrCreate(this.readers, fn, () => []).push(read);
  }

  whenComplete(step: () => void): void {
    if (this.waiting) this.waiting.push(step);
    else step();
  }

  /** Runs `then` unless a supply says what happens to a function that escapes at this node. */
  unlessExplained(fn: ts.Node, escape: ts.Node, then: () => void): void {
    const explains = ({ call, isGuess }: Given): boolean =>
      !isGuess && contains(call, escape) && enclosingFunction(escape) === enclosingFunction(call);
    const isSupplying = (node: ts.Node): boolean | 'quit' =>
      isFunction(node)
        ? 'quit'
        : isInvocation(node) && this.plugin.suppliers.some(({ calls }) => calls.test(calledName(node) ?? ''));
    if (ts.findAncestor(escape.parent, isSupplying))
      this.whenComplete(() => this.byFunction.get(fn)?.some(explains) || then());
    else then();
  }
}
