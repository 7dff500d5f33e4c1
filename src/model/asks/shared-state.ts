// The lasting state that one handler reads and changes, and the locals through which it does so.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { mutationsIn } from '../../analysis/effects/effects.js';
import type { Model } from '../model.js';
import { type Mutation, mutatedBy, mutationAt, originOf } from '../../analysis/effects/places.js';
import { isReached, reachOf } from '../../analysis/effects/reach.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  contains,
  findAll,
  isAccess,
  isAwait,
  nameOf,
  receiverOf,
  rootOf,
  unwrapAwait,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Ahead, Write } from './ahead.js';
import { chainEnd } from './promises.js';

export class SharedState {
  /** The expressions and variables through which the handler changes some object. */
  readonly aliases: Set<ts.Node>;
  private readonly model: Model;
  private readonly reach: ReadonlySet<FunctionNode>;
  private readonly writes = new Map<ts.Node, Write[]>();

  constructor(model: Model, reach: ReadonlySet<FunctionNode>) {
    this.model = model;
    this.reach = reach;
    this.aliases = new Set(
      mutationsIn(model, reach).flatMap((mutation) => [...mutatedBy(model, mutation, reach).through]),
    );
  }

  isLocal(node: ts.Node): boolean {
    const declaration = bindingOf(node)?.declaration;
    return declaration !== undefined && isReached(this.reach, declaration.name!);
  }

  /** What some code changes, with all that it runs. */
  writesIn(node: ts.Node): Write[] {
    return mutationsIn(this.model, [node, ...reachOf(this.model, [node])]).flatMap((each) => this.writesOf(each));
  }

  /** Whether `parts` of a step change variables or objects of the handler's, which skipping them would leave as is. */
  changesLocals(step: ts.Node, parts: readonly ts.Node[]): boolean {
    const inside = reachOf(this.model, parts);
    const isOutside = (node: ts.Node): boolean => !contains(step, node) && !isReached(inside, node);
    return mutationsIn(this.model, [...parts, ...inside]).some((mutation) => {
      if (this.writesOf(mutation).length > 0) return false;
      const declaration = bindingOf(mutation.target)?.declaration;
      const through = [...mutatedBy(this.model, mutation, this.reach).through, ...(declaration ? [declaration] : [])];
      return through.some(
        (node) =>
          (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node)) && isOutside(node.name),
      );
    });
  }

  /** Whether a value is an object or a callback that this run of the handler made and still relies on. */
  isHandlersOwn(value: ts.Node, store: ts.Node): boolean {
    const declaration = bindingOf(unwrapAwait(value))?.declaration;
    if (
      !declaration ||
      !isReached(this.reach, declaration.name!) ||
      originOf(this.model, value, this.reach).places.size > 0
    )
      return false;
    const changes = mutationsIn(this.model, this.reach).filter((each) =>
      mutatedBy(this.model, each, this.reach).through.has(declaration),
    );
    return changes.some(({ node }) => !contains(declaration.parent.parent.parent, node) || node.pos > store.pos);
  }

  /** `new Promise((resolve) => waiting.set(id, resolve))`: whoever resolves it would wake a round that is gone. */
  handsOutResolver(promise: Invocation): boolean {
    const executors = promise.arguments?.flatMap((each) => this.model.flow.functions(each)) ?? [];
    return mutationsIn(this.model, executors).some((mutation) => this.writesOf(mutation).length > 0);
  }

  /** `pending ??= ask()`: the next round would wait on the promise of one that has paused. */
  storesPromiseOf(call: Invocation): boolean {
    const mutation = mutationAt(this.model, chainEnd(call).parent);
    return mutation !== undefined && this.writesOf(mutation).length > 0;
  }

  overwrites(read: ts.Node, { writes }: Ahead): Write[] {
    if (writes.length === 0) return [];
    const owner = ts.isCallExpression(read) ? receiverOf(read)! : read;
    const { places } = originOf(this.model, owner, this.reach);
    const names = findAll(owner, isAccess).map(nameOf);
    const isWhole = names.length === 0 || names.at(-1) === undefined || owner !== read;
    // A local that holds a number or a text was copied when it was read, and that read is the one to keep.
    const local = bindingOf(rootOf(owner))?.declaration;
    if (local && isReached(this.reach, local.name!) && !this.aliases.has(local)) return [];
    return writes.filter(
      ({ place, key }) => places.has(place) && (key === undefined || isWhole || names.includes(key)),
    );
  }

  writesOf(mutation: Mutation): Write[] {
    return getOrCreate(this.writes, mutation.node, () => {
      const { node, target, kind } = mutation;
      const key = kind === 'assigns' && isAccess(target) && nameOf(target) !== 'length' ? nameOf(target) : undefined;
      return [...mutatedBy(this.model, mutation, this.reach).places].map((place) => ({
        node,
        place,
        key,
        removes: kind === 'removes',
      }));
    });
  }

  storesItsResult(call: Invocation): boolean {
    const { through, places } = originOf(this.model, call, this.reach);
    const stores = mutationsIn(this.model, reachOf(this.model, [call])).filter(
      (mutation) => this.writesOf(mutation).length > 0,
    );
    return (
      places.size > 0 ||
      stores.some(({ node }) =>
        findAll(node, ts.isIdentifier).some((name) => through.has(bindingOf(name)?.declaration ?? name)),
      )
    );
  }

  /** `connection.release()`, where each round opens the connection again. */
  isOnRepeatedValue(call: Invocation): boolean {
    const declaration = bindingOf(rootOf(call.expression))?.declaration;
    const source = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer;
    return Boolean(source && isAwait(source) && isReached(this.reach, declaration));
  }
}
