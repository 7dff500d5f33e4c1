// Follows a handler to its asks, and finds what must be done so that running it again changes nothing.
import { fieldInitializers } from '../../analysis/effects/effects.js';
import type { Model } from '../model.js';
import { reachOf, wrappersOf } from '../../analysis/effects/reach.js';
import { supportCallee } from '../sdk.js';
import type { Handler } from '../servers/servers.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  findAll,
  findOwn,
  isAssignment,
  isInvocation,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { type Ahead, NOTHING_AHEAD, either, withAsks, withWrites } from './ahead.js';
import { DEFERS, ITERATES, callbackProblem } from './callbacks.js';
import { walkBackwards } from './control.js';
import { HOLDS_WHILE, releases } from './live.js';
import { canOpen, operandsOf, whyOpen } from './operands.js';
import { floatingStatement, isCombinator } from './promises.js';
import { SharedState } from './shared-state.js';
import { type Problem, StepJudge } from './steps.js';
import { Trail } from './trail.js';

type Back = (node: ts.Node, after: Ahead) => Ahead;

const ALREADY_KEPT = /^(?:once|remember|untilPause)$/;

export class Replay {
  /** The asks that the handler reaches while its request is open. */
  readonly asks = new Set<ts.Node>();
  /** Effects and values to keep to one run. */
  readonly steps = new Set<ts.Node>();
  /** The steps whose operands each round works out again. */
  readonly opened = new Set<ts.Node>();
  /** Reads of the outside world that each round makes again. */
  readonly rereads = new Set<ts.Node>();
  readonly timers = new Set<ts.Node>();
  /** Races and groups that could carry on after a pause. */
  readonly races = new Set<ts.Node>();
  /** Callbacks and expressions that run side by side and have steps in them. */
  readonly branches = new Set<ts.Node>();
  /** Promises that lead to an ask and that nothing waits for. */
  readonly floating = new Map<ts.Node, readonly ts.Node[]>();
  /** The calls through which asks are reached. */
  readonly path = new Set<ts.Node>();
  readonly problems: { node: ts.Node; problem: Problem; asks: readonly ts.Node[] }[] = [];

  private readonly model: Model;
  private readonly state: SharedState;
  private readonly judge: StepJudge;
  private readonly stack: FunctionNode[] = [];
  private stepsMet = 0;

  /** `reach` holds the functions that run for one request, where that is more than the handler's own. */
  constructor(model: Model, from: Handler | FunctionNode[], sites: readonly ts.Node[], reach?: Set<FunctionNode>) {
    const start = new Trail(model, sites);
    this.model = model;
    this.state = new SharedState(model, reach ?? reachOf(model, from));
    this.judge = new StepJudge(model, this.state, (node) => start.asksWithin(node).length > 0);
    const trail = (Array.isArray(from) ? [] : wrappersOf(from.callback)).reduce(
      (known, call) => model.flow.callees(call).reduce((each, fn) => each.into(fn, call), known),
      start,
    );
    for (const fn of Array.isArray(from) ? from : from.functions) this.walk(fn, NOTHING_AHEAD, trail);
  }

  private walk(fn: FunctionNode, after: Ahead, trail: Trail): Ahead {
    // A function that calls itself is a loop: all its asks lie ahead.
    if (this.stack.includes(fn)) return withAsks(after, trail.asksOf(fn));
    this.stack.push(fn);
    const before = [...fn.parameters.map(({ initializer }) => initializer), fn.body].reduceRight(
      (next: Ahead, part) =>
        walkBackwards(part, next, { leave: after, jump: NOTHING_AHEAD }, (node, ahead, back) =>
          this.visit(node, ahead, back, trail),
        ),
      after,
    );
    this.stack.pop();
    return before;
  }

  private visit(node: ts.Node, after: Ahead, back: Back, trail: Trail): Ahead | undefined {
    const held = ts.isIdentifier(node) ? trail.asksHeldBy(node) : [];
    if (held.length > 0) return withAsks(after, held);
    if (isInvocation(node)) {
      if (ALREADY_KEPT.test(supportCallee(this.model.flow, node) ?? '')) return after;
      const before = this.visitAsking(node, after, back, trail);
      if (before) return isCombinator(node) ? before : inOrder(partsOf(this.model, node), before, back);
    }
    if (after.asks.length === 0) return undefined;

    const ahead = isInvocation(node) && releases(node) ? { ...after, unreleased: [] } : after;
    const verdict = this.judge.judge(node, ahead);
    if (verdict.kind === 'problem') return this.block(node, verdict.problem, ahead);
    if (verdict.kind === 'timer') return (this.timers.add(node), ahead);
    if (verdict.kind === 'keep') {
      const before = withWrites(ahead, verdict.writes, verdict.isEffect);
      if (!verdict.part) return this.keep(node, before, back, trail);
      // The collection is kept, and what the handler does with it is judged as any other code.
      const rest = isInvocation(node)
        ? this.walkCallbacks(node, inOrder(node.arguments ?? [], before, back), trail)
        : back((node as ts.ElementAccessExpression).argumentExpression, before);
      return this.keep(verdict.part, rest, back, trail);
    }

    const before = withWrites(ahead, (verdict.kind === 'repeat' && verdict.writes) || [], false);
    if (!isInvocation(node))
      return isAssignment(node) ? inOrder(operandsOf(this.model, node), before, back) : undefined;
    if (verdict.kind === 'repeat' && verdict.isRead) this.rereads.add(node);
    const callees = trail.calleesOf(node);
    const inside =
      callees.length === 0
        ? this.walkCallbacks(node, before, trail)
        : either(before, ...(verdict.kind === 'descend' ? this.walkCallees(node, before, trail) : []));
    return inOrder(partsOf(this.model, node), inside, back);
  }

  /** What is inside a step runs once with it, unless it must stay outside. */
  private keep(step: ts.Node, ahead: Ahead, back: Back, trail: Trail): Ahead {
    const reason = whyOpen(this.model, step, this.state, trail);
    const isOpened = reason !== undefined && canOpen(step, trail);
    if (reason === 'meaning' && !isOpened)
      return this.block(step, 'tangled-effect', withAsks(ahead, trail.asksWithin(step)));
    this.steps.add(step);
    this.stepsMet++;
    if (!isOpened) return ahead;
    this.opened.add(step);
    return inOrder(operandsOf(this.model, step), ahead, back);
  }

  private block(node: ts.Node, problem: Problem, ahead: Ahead): Ahead {
    this.problems.push({ node, problem, asks: ahead.unreleased.length > 0 ? ahead.unreleased : ahead.asks });
    return ahead;
  }

  /** What lies ahead once the call's arguments are worked out. Undefined unless it asks, or waits for an ask. */
  private visitAsking(call: Invocation, after: Ahead, back: Back, trail: Trail): Ahead | undefined {
    const name = calledName(call) ?? '';
    const isOwn = trail.calleesOf(call).length > 0;
    const asks = trail.asksRunBy(call);
    const awaited = (call.arguments ?? []).flatMap((argument) => trail.pendingAsks(argument));
    if (awaited.length > 0 && (isCombinator(call) || isOwn)) {
      if (name !== 'allSettled') this.races.add(call);
      const during = withAsks(after, awaited);
      if (!isOwn) return this.visitGroup(call, during, back);
      if (asks.length === 0) return either(during, ...this.walkCallees(call, during, trail));
    }
    if (asks.length === 0) return undefined;

    const inPromise = ts.findAncestor(call.parent, (node) => this.races.has(node) && ts.isNewExpression(node));
    if (floatingStatement(call) && !inPromise && (isOwn || !DEFERS.test(name))) this.floating.set(call, asks);
    if (this.state.storesPromiseOf(call)) this.problems.push({ node: call, problem: 'live-value', asks });
    this.path.add(call);
    if (trail.isAsk(call)) return (this.asks.add(call), withAsks(after, [call]));
    if (HOLDS_WHILE.test(name) && trail.givenFunctions(call).some((fn) => trail.asksOf(fn).length > 0))
      this.problems.push({ node: call.expression, problem: 'lock', asks });
    if (isOwn) return either(...this.walkCallees(call, after, trail));

    if (name === 'Promise') this.races.add(call);
    const problem = callbackProblem(this.model, call);
    if (problem) this.problems.push({ node: call.expression, problem, asks });
    return problem ? after : this.walkCallbacks(call, ITERATES.test(name) ? withAsks(after, asks) : after, trail);
  }

  private visitGroup(group: Invocation, during: Ahead, back: Back): Ahead {
    const list = unwrap(group.arguments![0]!);
    if (!ts.isArrayLiteralExpression(list)) return back(list, during);
    // Branches count their steps apart only where they might meet the same one, in a function that they call.
    const sharing: ts.Node[] = [];
    const befores = list.elements.map((element) => {
      const met = this.stepsMet;
      const before = back(element, during);
      const own = [...this.steps].filter((step) => contains(element, step));
      const isWrappable = !ts.isSpreadElement(element) && findAll(element, ts.isAwaitExpression).length === 0;
      if (isWrappable && this.stepsMet - met > own.length) sharing.push(element);
      return before;
    });
    if (sharing.length > 1) sharing.forEach((element) => this.branches.add(element));
    return either(...befores);
  }

  private walkCallees(call: Invocation, after: Ahead, trail: Trail): Ahead[] {
    return trail.calleesOf(call).map((fn) => this.walk(fn, after, trail.into(fn, call)));
  }

  /** The callbacks of a library's function, which we take to be run at once. */
  private walkCallbacks(call: Invocation, after: Ahead, trail: Trail): Ahead {
    const name = calledName(call) ?? '';
    if (DEFERS.test(name)) return after;
    const befores = (call.arguments ?? []).flatMap((argument) =>
      trail.functionsIn(argument).map((fn) => {
        const met = this.stepsMet;
        const before = this.walk(fn, after, trail);
        const waits = trail.asksOf(fn).length > 0 || findOwn(fn, ts.isAwaitExpression).length > 0;
        const isConcurrent = waits && /^(?:map|flatMap)$/.test(name) && !supportCallee(this.model.flow, argument);
        if (isConcurrent && this.stepsMet > met) this.branches.add(argument);
        return ITERATES.test(name) ? this.walk(fn, either(after, before), trail) : before;
      }),
    );
    return either(after, ...befores);
  }
}

function partsOf(model: Model, call: Invocation): ts.Node[] {
  return [call.expression, ...(call.arguments ?? []), ...fieldInitializers(model, call)];
}

function inOrder(parts: readonly ts.Node[], after: Ahead, back: Back): Ahead {
  return parts.reduceRight((ahead, part) => back(part, ahead), after);
}
