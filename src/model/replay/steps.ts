// Decides, for code that runs again in each round, whether it must be kept to one run.
import { effectOf, isLazySetUp, mutationsIn, ownEffect } from '../effects.js';
import { entry } from '../flow.js';
import { gravest } from '../library-effects.js';
import type { Model } from '../model.js';
import { type Mutation, mutatedBy, mutationAt, originOf } from '../places.js';
import { isReached, reachOf } from '../reach.js';
import { bindingOf, isUse } from '../scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  findAll,
  findOwn,
  isAccess,
  isAwait,
  isInvocation,
  nameOf,
  outermost,
  receiverOf,
  rootOf,
  unwrapAwait,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Ahead, Write } from './ahead.js';
import { acquires, isLiveResult, releases } from './live.js';
import { isAwaited, isDiscarded, variableHolding } from './promises.js';

export type Problem = 'lock' | 'live-value' | 'shared-object' | 'outside-request' | 'unknown-callback';

export type Verdict =
  /** It may run again as it is. Its parts are judged one by one. */
  | { kind: 'repeat'; isRead?: boolean }
  /** It cannot be kept whole, so the code that it runs is judged instead. */
  | { kind: 'descend' }
  /** `part` is kept in place of the whole, as a collection is for its iterator. */
  | { kind: 'keep'; isEffect: boolean; writes: Write[]; part?: ts.Node }
  | { kind: 'timer' }
  | { kind: 'problem'; problem: Problem; asks: readonly ts.Node[] };

const REPEAT: Verdict = { kind: 'repeat' };

export class StepJudge {
  private readonly model: Model;
  private readonly reach: ReadonlySet<FunctionNode>;
  private readonly writes = new Map<ts.Node, Write[]>();
  /** The expressions and variables through which the handler changes some object. */
  private readonly aliases: Set<ts.Node>;

  constructor(model: Model, reach: ReadonlySet<FunctionNode>) {
    this.model = model;
    this.reach = reach;
    this.aliases = new Set(
      mutationsIn(model, reach).flatMap((mutation) => [...mutatedBy(model, mutation, reach).through]),
    );
  }

  judge(node: ts.Node, ahead: Ahead): Verdict {
    const mutation = mutationAt(this.model, node);
    if (mutation) return this.judgeMutation(mutation, ahead);
    if (isInvocation(node)) return this.judgeCall(node, ahead);
    return isAccess(node) || (ts.isIdentifier(node) && isUse(node)) ? this.judgeRead(node, ahead) : REPEAT;
  }

  private judgeMutation(mutation: Mutation, ahead: Ahead): Verdict {
    const writes = this.writesOf(mutation);
    if (
      writes.length === 0 ||
      isLazySetUp(this.model, mutation.node) ||
      /^(?:\?\?|\|\|)=$/.test(operatorOf(mutation.node))
    )
      return REPEAT;
    const given = ts.isCallExpression(mutation.node)
      ? mutation.node.arguments
      : [(mutation.node as ts.BinaryExpression).right ?? []].flat();
    const values = given.flatMap((value) => findOwn(value, isInvocation));
    if (values.some((call) => /^(?:setTimeout|setInterval)$/.test(calledName(call) ?? '')))
      return { kind: 'keep', isEffect: true, writes };
    if (given.some((value) => this.isHandlersOwn(value, mutation.node))) {
      // Each round makes that object anew. Storing it again under its key is harmless; adding it again is not.
      return mutation.kind === 'appends' ? problem('shared-object', ahead) : REPEAT;
    }
    return { kind: 'keep', isEffect: true, writes };
  }

  /** Whether a value is an object or a callback that this run of the handler made and still relies on. */
  private isHandlersOwn(value: ts.Node, store: ts.Node): boolean {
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

  private judgeCall(call: Invocation, ahead: Ahead): Verdict {
    const { model } = this;
    if (acquires(call) && ahead.unreleased.length > 0) return problem('lock', ahead);
    if (isLazySetUp(model, call)) return REPEAT;
    if (
      /^set(?:Timeout|Interval)$/.test(calledName(call) ?? '') &&
      ts.isIdentifier(call.expression) &&
      !bindingOf(call.expression)
    )
      return this.judgeTimer(call);
    const isOwn = model.flow.callees(call).length > 0;
    const own = isOwn ? effectOf(model, call) : ownEffect(model, call);
    if (own === 'pure') {
      if (ts.isNewExpression(call) && calledName(call) === 'Promise' && this.handsOutResolver(call))
        return problem('live-value', ahead);
      return isOwn ? this.judgePureCall(call, ahead) : receiverOf(call) ? this.judgeRead(call, ahead) : REPEAT;
    }
    if (releases(call) && this.isOnRepeatedValue(call)) return REPEAT;
    const chained = findOwn(call.expression, isInvocation).map((each) => effectOf(model, each));
    const effect = gravest([own, ...chained]);
    if (effect === 'read' && !ahead.hasEffect) return { kind: 'repeat', isRead: true };
    if (this.changesLocals(call)) return { kind: 'descend' };

    if (!isDiscarded(call) && isLiveResult(model, call)) {
      if (isOwn) return { kind: 'descend' };
      // `db.collection('users')` only names something. What is awaited has been opened, and must be closed again.
      const isOpened = isAwaited(call)
        ? effect !== 'read'
        : effect === 'write' && !/^create\w*Client$/.test(calledName(call) ?? '');
      return isOpened && (ahead.unreleased.length > 0 || !isAwaited(call)) ? problem('live-value', ahead) : REPEAT;
    }
    if (isOwn && this.aliases.has(call) && this.storesItsResult(call)) return { kind: 'descend' };
    const writes = mutationsIn(model, [call, ...reachOf(model, [call])]).flatMap((mutation) => this.writesOf(mutation));
    return { kind: 'keep', isEffect: effect !== 'read' && effect !== 'fresh', writes };
  }

  private judgeTimer(call: Invocation): Verdict {
    const inPromise = ts.findAncestor(call, (node) => ts.isNewExpression(node) && calledName(node) === 'Promise');
    if (inPromise) return REPEAT;
    return isDiscarded(call) || !variableHolding(call)
      ? { kind: 'keep', isEffect: true, writes: [] }
      : { kind: 'timer' };
  }

  /** `new Promise((resolve) => waiting.set(id, resolve))`: whoever resolves it would wake a round that is gone. */
  private handsOutResolver(promise: Invocation): boolean {
    const executors = promise.arguments?.flatMap((each) => this.model.flow.functions(each)) ?? [];
    return mutationsIn(this.model, executors).some((mutation) => this.writesOf(mutation).length > 0);
  }

  private judgePureCall(call: Invocation, ahead: Ahead): Verdict {
    if (ahead.writes.length === 0 || isDiscarded(call)) return REPEAT;
    if (this.aliases.has(call) || isLiveResult(this.model, call) || this.changesLocals(call))
      return { kind: 'descend' };
    const uses = [call.expression, ...reachOf(this.model, [call])].flatMap((part) =>
      findOwn(part, (node) => isAccess(node) || (ts.isIdentifier(node) && isUse(node))),
    );
    return uses.some((use) => this.overwrites(use, ahead).length > 0)
      ? { kind: 'keep', isEffect: false, writes: [] }
      : REPEAT;
  }

  /** A read of lasting state, ahead of an effect that changes it, must give what it gave the first time. */
  private judgeRead(node: ts.Node, ahead: Ahead): Verdict {
    const writes = this.overwrites(node, ahead);
    const { parent } = outermost(node);
    if (writes.length === 0 || (isAccess(parent) && parent.expression === outermost(node))) return REPEAT;
    if (ts.isCallExpression(parent) && parent.expression === outermost(node)) return REPEAT;
    if (this.aliases.has(node))
      return writes.some(({ removes }) => removes) ? problem('shared-object', ahead) : { kind: 'descend' };
    const isIterator =
      ts.isCallExpression(node) &&
      /^(?:keys|values|entries|forEach)$/.test(calledName(node) ?? '') &&
      receiverOf(node)?.getText() !== 'Object';
    if (this.model.flow.values(node).some((value) => value.kind === 'function')) return REPEAT;
    return { kind: 'keep', isEffect: false, writes: [], part: isIterator ? receiverOf(node) : undefined };
  }

  private overwrites(read: ts.Node, { writes }: Ahead): Write[] {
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

  private writesOf(mutation: Mutation): Write[] {
    return entry(this.writes, mutation.node, () => {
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

  /** Whether a call changes variables or objects of the handler's, which a skipped call would leave unchanged. */
  private changesLocals(call: Invocation): boolean {
    const inside = reachOf(this.model, [call]);
    const isOutside = (node: ts.Node): boolean => !contains(call, node) && !isReached(inside, node);
    return mutationsIn(this.model, [call, ...inside]).some((mutation) => {
      if (this.writesOf(mutation).length > 0) return false;
      const declaration = bindingOf(mutation.target)?.declaration;
      const through = [...mutatedBy(this.model, mutation, this.reach).through, ...(declaration ? [declaration] : [])];
      return through.some(
        (node) =>
          (ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node)) && isOutside(node.name),
      );
    });
  }

  private storesItsResult(call: Invocation): boolean {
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
  private isOnRepeatedValue(call: Invocation): boolean {
    const declaration = bindingOf(rootOf(call.expression))?.declaration;
    const source = declaration && ts.isVariableDeclaration(declaration) && declaration.initializer;
    return Boolean(source && isAwait(source) && isReached(this.reach, declaration));
  }
}

function problem(kind: Problem, ahead: Ahead): Verdict {
  return { kind: 'problem', problem: kind, asks: ahead.unreleased.length > 0 ? ahead.unreleased : ahead.asks };
}

function operatorOf(node: ts.Node): string {
  return ts.isBinaryExpression(node) ? node.operatorToken.getText() : '';
}
