// Decides, for code that runs again in each round, whether it must be kept to one run.
import { effectOf, effectOfCallee, isLazySetUp, ownEffect } from '../../analysis/effects/effects.js';
import { type Effect, gravest } from '../../analysis/effects/library-effects.js';
import type { Model } from '../model.js';
import { type Mutation, mutationAt, targetsOf } from '../../analysis/effects/places.js';
import { callbacksOf, gettersAt, reachOf } from '../../analysis/effects/reach.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import {
  type Invocation,
  calledName,
  findOwn,
  isAccess,
  isInvocation,
  outermost,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Ahead, Write } from './ahead.js';
import { fillInAround } from './fill-ins.js';
import { acquires, isLiveResult, isUsedAsLive, releases } from './live.js';
import { isNullTested } from './narrowing.js';
import { isAwaited, isDiscarded, variableHolding } from './promises.js';
import type { SharedState } from './shared-state.js';

export type Problem =
  'lock' | 'live-value' | 'shared-object' | 'tangled-effect' | 'outside-request' | 'unknown-callback';

export type Verdict =
  /** It may run again as it is. Its parts are judged one by one. */
  | { kind: 'repeat'; isRead?: boolean; writes?: Write[] }
  /** It cannot be kept whole, so the code that it runs is judged instead. */
  | { kind: 'descend' }
  /** `part` is kept in place of the whole, as a collection is for its iterator. */
  | { kind: 'keep'; isEffect: boolean; writes: Write[]; part?: ts.Node }
  | { kind: 'timer' }
  | { kind: 'problem'; problem: Problem };

const REPEAT: Verdict = { kind: 'repeat' };
const DESCEND: Verdict = { kind: 'descend' };
const RUNS_SOON = /^(?:setImmediate|queueMicrotask|process\.nextTick)$/;
const TIMERS = /^set(?:Timeout|Interval)$/;

export class StepJudge {
  private readonly model: Model;
  private readonly state: SharedState;
  private readonly asksIn: (node: ts.Node) => boolean;

  constructor(model: Model, state: SharedState, asksIn: (node: ts.Node) => boolean) {
    this.model = model;
    this.state = state;
    this.asksIn = asksIn;
  }

  judge(node: ts.Node, ahead: Ahead): Verdict {
    const mutation = mutationAt(this.model, node);
    if (this.isHarmlessFillIn(node, ahead))
      return { kind: 'repeat', writes: mutation && this.state.writesOf(mutation) };
    if (mutation) return this.judgeMutation(mutation);
    if (isInvocation(node)) return this.judgeCall(node, ahead);
    const isHiddenCall =
      ts.isTaggedTemplateExpression(node) || (isAccess(node) && gettersAt(this.model, node).length > 0);
    const hidden = isHiddenCall ? this.judgeHiddenCall(node, ahead) : undefined;
    if (hidden) return hidden;
    return isRead(node) ? this.judgeRead(node, ahead) : REPEAT;
  }

  /** A tagged template or a getter. Undefined if it has no effect. */
  private judgeHiddenCall(node: ts.Node, ahead: Ahead): Verdict | undefined {
    const { model, state } = this;
    const parts = isAccess(node) ? gettersAt(model, node).filter(ts.isGetAccessor) : [node];
    const effect = gravest(parts.map((part) => effectOf(model, part)));
    if (effect === 'pure' || (isAccess(node) && (effect === 'read' || isUsedAsLive(node)))) return undefined;
    if (effect === 'read' && !ahead.hasEffect) return { kind: 'repeat', isRead: true };
    return {
      kind: 'keep',
      isEffect: /^(?:io|write)$/.test(effect),
      writes: parts.flatMap((part) => state.writesIn(part)),
    };
  }

  /** `if (!carts.has(id)) carts.set(id, [])` does nothing the second time, unless the entry is taken away in between. */
  private isHarmlessFillIn(node: ts.Node, ahead: Ahead): boolean {
    const fill = fillInAround(this.model, node);
    if (!fill) return false;
    const places = new Set(this.state.writesOf(fill).map(({ place }) => place));
    const undoes = (write: Write): boolean =>
      write.node !== fill.node &&
      places.has(write.place) &&
      (write.removes || mutationAt(this.model, write.node)?.target.getText() === fill.target.getText());
    return !ahead.writes.some(undoes);
  }

  private isLazySetUp(node: ts.Node): boolean {
    const guard = ts.findAncestor(node, ts.isIfStatement);
    return isLazySetUp(this.model, node) && !(guard && this.asksIn(guard.thenStatement));
  }

  private judgeMutation(mutation: Mutation): Verdict {
    const { node } = mutation;
    const writes = this.state.writesOf(mutation);
    if (writes.length === 0 || this.isLazySetUp(node)) return REPEAT;
    if (targetsOf(mutation).some((target) => this.state.isLocal(target)) && targetsOf(mutation).length > 1)
      return problem('tangled-effect');
    if (ts.isBinaryExpression(node) && /^(?:\?\?|\|\|)=$/.test(node.operatorToken.getText()))
      return { kind: 'repeat', writes };
    const given = ts.isCallExpression(node) ? node.arguments : ts.isBinaryExpression(node) ? [node.right] : [];
    if (!given.some((value) => this.state.isHandlersOwn(value, node))) return { kind: 'keep', isEffect: true, writes };
    // Each round makes that object anew. Storing it again under its key is harmless; adding it again is not.
    return mutation.kind === 'appends' ? problem('shared-object') : { kind: 'repeat', writes };
  }

  private judgeCall(call: Invocation, ahead: Ahead): Verdict {
    const { model, state } = this;
    if (acquires(call) && ahead.unreleased.length > 0) return problem('lock');
    if (this.isLazySetUp(call)) return REPEAT;
    if (ts.isIdentifier(call.expression) && TIMERS.test(call.expression.text) && !bindingOf(call.expression))
      return judgeTimer(call);
    const deferred = RUNS_SOON.test(call.expression.getText()) ? callbacksOf(model, call) : [];
    if (deferred.length > 0 && /^(?:io|write)$/.test(effectOfCallee(model, call, deferred)))
      return { kind: 'keep', isEffect: true, writes: state.writesIn(call) };
    const isOwn = model.flow.callees(call).length > 0;
    const functions = [...model.flow.callees(call), ...callbacksOf(model, call)];
    const wrapsCallbacks = isPromiseConstruction(call) && !functions.some(this.asksIn) && !isDeadline(call);
    const own = isOwn || wrapsCallbacks ? effectOfCallee(model, call, functions) : ownEffect(model, call);
    // Skipping the effect inside a promise would leave it unsettled, so the promise is kept whole.
    const settlesLater = variableHolding(call) !== undefined && !isAwaited(call);
    if (
      isPromiseConstruction(call) &&
      (state.handsOutResolver(call) || (wrapsCallbacks && settlesLater && /^(?:io|write)$/.test(own)))
    )
      return problem('live-value');
    // A wrapper may be given, by another handler, a callback that asks. No ask can run inside a step.
    if (isOwn && functions.some(this.asksIn)) return DESCEND;
    if (own === 'pure') return isOwn ? this.judgePureCall(call, functions, ahead) : this.judgeBuiltIn(call, ahead);
    if (releases(call) && state.isOnRepeatedValue(call)) return REPEAT;

    const effect = gravest([own, ...findOwn(call.expression, isInvocation).map((each) => effectOf(model, each))]);
    const isEffect = effect === 'io' || effect === 'write';
    if (effect === 'read' && !ahead.hasEffect) return { kind: 'repeat', isRead: true };
    if (state.changesLocals(call, functions)) return isOwn || !isEffect ? DESCEND : problem('tangled-effect');
    if (!isDiscarded(call) && isLiveResult(model, call)) return isOwn ? DESCEND : judgeOpening(call, effect, ahead);
    if (isOwn && state.aliases.has(call) && state.storesItsResult(call)) return DESCEND;
    return { kind: 'keep', isEffect, writes: state.writesIn(call) };
  }

  private judgeBuiltIn(call: Invocation, ahead: Ahead): Verdict {
    return receiverOf(call) ? this.judgeRead(call, ahead) : REPEAT;
  }

  private judgePureCall(call: Invocation, functions: ts.Node[], ahead: Ahead): Verdict {
    const { model, state } = this;
    if (ahead.writes.length === 0) return REPEAT;
    if (state.aliases.has(call) || isLiveResult(model, call) || state.changesLocals(call, functions)) return DESCEND;
    const uses = [call.expression, ...reachOf(model, functions)].flatMap((part) => findOwn(part, isRead));
    const isStale = uses.some((use) => state.overwrites(use, ahead).length > 0);
    return isStale ? { kind: 'keep', isEffect: false, writes: [] } : REPEAT;
  }

  /** A read of lasting state, ahead of an effect that changes it, must give what it gave the first time. */
  private judgeRead(node: ts.Node, ahead: Ahead): Verdict {
    const { model, state } = this;
    const outer = outermost(node);
    const isOwner = (isAccess(outer.parent) || ts.isCallExpression(outer.parent)) && outer.parent.expression === outer;
    const goesOn = isOwner && !(ts.isCallExpression(node) && !/^(?:get|at|find)$/.test(calledName(node) ?? ''));
    const writes = goesOn ? [] : state.overwrites(node, ahead);
    if (writes.length === 0 || (isNullTested(node) && state.isLocal(node))) return REPEAT;
    const isRemoved = writes.some(({ removes }) => removes);
    if (state.aliases.has(node)) return isRemoved ? problem('shared-object') : DESCEND;
    if (isUsedAsLive(node)) return isRemoved ? problem('live-value') : REPEAT;
    if (model.flow.values(node).some((value) => value.kind === 'function')) return REPEAT;
    return { kind: 'keep', isEffect: false, writes: [], part: this.collectionOf(node) };
  }

  /** The collection behind a read that cannot be kept itself: an iterator, or one that runs the handler's code. */
  private collectionOf(read: ts.Node): ts.Node | undefined {
    if (ts.isElementAccessExpression(read)) return this.asksIn(read.argumentExpression) ? read.expression : undefined;
    if (!ts.isCallExpression(read)) return undefined;
    const isIterator = /^(?:keys|values|entries|forEach)$/.test(calledName(read) ?? '');
    const callbacks = callbacksOf(this.model, read);
    const acts =
      this.state.changesLocals(read, callbacks) || callbacks.some((fn) => effectOf(this.model, fn) !== 'pure');
    return isIterator || acts ? unwrap(receiverOf(read)!) : undefined;
  }
}

/** `db.collection('users')` only names something. What is awaited has been opened, and must be closed again. */
function judgeOpening(call: Invocation, effect: Effect, ahead: Ahead): Verdict {
  const staysOpen = isAwaited(call)
    ? effect !== 'read' && ahead.unreleased.length > 0
    : effect === 'write' && !/^create\w*Client$/.test(calledName(call) ?? '');
  return staysOpen ? problem('live-value') : REPEAT;
}

function judgeTimer(call: Invocation): Verdict {
  if (ts.findAncestor(call, isPromiseConstruction)) return REPEAT;
  return variableHolding(call) ? { kind: 'timer' } : { kind: 'keep', isEffect: true, writes: [] };
}

function isPromiseConstruction(node: ts.Node): boolean {
  return ts.isNewExpression(node) && calledName(node) === 'Promise';
}

/** A timer's promise that the code does not wait for here, as one that races an ask. */
function isDeadline(promise: Invocation): boolean {
  return !isAwaited(promise) && /\bsetTimeout\(/.test(promise.getText());
}

function isRead(node: ts.Node): boolean {
  return isAccess(node) || (ts.isIdentifier(node) && isUse(node));
}

function problem(kind: Problem): Verdict {
  return { kind: 'problem', problem: kind };
}
