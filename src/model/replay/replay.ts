// Follows a handler to its asks, and finds what must be done so that running it again changes nothing.
import { asyncBodyOf } from '../evaluate-call.js';
import { entry } from '../flow.js';
import { argumentsOf, parametersOf } from '../link.js';
import type { Model } from '../model.js';
import { mutationAt } from '../places.js';
import { calledParameter, isReached, reachOf, wrappersOf } from '../reach.js';
import { bindingOf } from '../scope.js';
import { supportCallee } from '../sdk.js';
import type { Handler } from '../servers.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  findAll,
  findOwn,
  isAssignment,
  isInvocation,
  outermost,
  unwrap,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { type Ahead, NOTHING_AHEAD, either, withAsks } from './ahead.js';
import { walkBackwards } from './control.js';
import { HOLDS_WHILE, releases } from './live.js';
import { CHAINS, floatingStatement, isCombinator, promisesIn } from './promises.js';
import { type Problem, StepJudge } from './steps.js';

/** The functions that each parameter holds on the way that we came. */
type Callbacks = ReadonlyMap<ts.Node, FunctionNode[]>;
type Back = (node: ts.Node, after: Ahead) => Ahead;

const ITERATES = /^(?:map|flatMap|forEach|filter|find|findIndex|some|every|reduce|from)$/;
const ONLY_CALLS = /^(?:run|with|startActiveSpan|(?:p|with|async)?[Rr]etry|backOff|try)$/;
const DEFERS =
  /^(?:setTimeout|setInterval|setImmediate|nextTick|queueMicrotask|on|once|addListener|addEventListener|subscribe|schedule|watch|set|push|add)$/;
const ALREADY_KEPT = /^(?:once|remember|untilPause)$/;

export class Replay {
  /** The asks that the handler reaches while its request is open. */
  readonly asks = new Set<ts.Node>();
  /** Effects and values to keep to one run. */
  readonly steps = new Set<ts.Node>();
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
  private readonly sites: readonly ts.Node[];
  private readonly judge: StepJudge;
  private readonly stack: FunctionNode[] = [];
  private readonly asksByFunction: Map<ts.Node, ts.Node[]>;
  private stepsMet = 0;

  /** `reach` holds the functions that run for one request, where that is more than the handler's own. */
  constructor(model: Model, from: Handler | FunctionNode[], sites: readonly ts.Node[], reach?: Set<FunctionNode>) {
    this.model = model;
    this.sites = sites;
    this.asksByFunction = model.memo(sites, () => new Map());
    this.judge = new StepJudge(model, reach ?? reachOf(model, from));
    const wrappers = Array.isArray(from) ? [] : wrappersOf(from.callback);
    const callbacks = wrappers.reduce<Callbacks>(
      (known, call) => model.flow.callees(call).reduce((each, fn) => this.bind(fn, call, each), known),
      new Map(),
    );
    for (const fn of Array.isArray(from) ? from : from.functions) this.walk(fn, NOTHING_AHEAD, callbacks);
  }

  private walk(fn: FunctionNode, after: Ahead, callbacks: Callbacks): Ahead {
    // A function that calls itself is a loop: all its asks lie ahead.
    if (this.stack.includes(fn)) return withAsks(after, this.asksOf(fn));
    this.stack.push(fn);
    const before = walkBackwards(fn.body, after, { leave: after, jump: NOTHING_AHEAD }, (node, ahead, back) =>
      this.visit(node, ahead, back, callbacks),
    );
    this.stack.pop();
    return before;
  }

  private visit(node: ts.Node, after: Ahead, back: Back, callbacks: Callbacks): Ahead | undefined {
    if (ts.isIdentifier(node)) {
      const held = this.asksHeldBy(node, callbacks);
      if (held.length > 0) return withAsks(after, held);
    }
    if (isInvocation(node)) {
      if (ALREADY_KEPT.test(supportCallee(this.model.flow, node) ?? '')) return after;
      const before = this.visitAsking(node, after, back, callbacks);
      if (before) return before;
    }
    if (after.asks.length === 0) return undefined;

    const ahead = isInvocation(node) && releases(node) ? { ...after, unreleased: [] } : after;
    const verdict = this.judge.judge(node, ahead);
    if (verdict.kind === 'problem') this.problems.push({ node, ...verdict });
    if (verdict.kind === 'timer') this.timers.add(node);
    if (verdict.kind === 'problem' || verdict.kind === 'timer') return ahead;
    if (verdict.kind === 'keep') {
      this.steps.add(verdict.part ?? node);
      this.stepsMet++;
      const before = {
        ...ahead,
        hasEffect: ahead.hasEffect || verdict.isEffect,
        writes: [...new Set([...ahead.writes, ...verdict.writes])],
      };
      // What is inside runs once with it, unless an ask is in there too.
      return this.asksWithin(node, callbacks).length > 0 ? this.operands(node, before, back) : before;
    }
    if (!isInvocation(node))
      return isAssignment(node) || mutationAt(this.model, node) ? this.operands(node, ahead, back) : undefined;
    if (verdict.kind === 'repeat' && verdict.isRead) this.rereads.add(node);
    const runs = verdict.kind === 'descend' ? this.calleesOf(node, callbacks) : [];
    const isLibrary = this.calleesOf(node, callbacks).length === 0;
    const inside = [
      ...runs.map((fn) => this.walk(fn, ahead, this.bind(fn, node, callbacks))),
      ...(isLibrary ? [this.walkCallbacks(node, ahead, callbacks)] : []),
    ];
    return this.operands(node, either(ahead, ...inside), back);
  }

  /** Undefined unless the call is an ask, runs one or waits for one. */
  private visitAsking(call: Invocation, after: Ahead, back: Back, callbacks: Callbacks): Ahead | undefined {
    const callees = this.calleesOf(call, callbacks);
    const given = this.givenFunctions(call, callbacks);
    const asks = this.asksRunBy(call, callbacks);
    const awaited = (call.arguments ?? []).flatMap((argument) => this.pendingAsks(argument, callbacks));
    if (awaited.length > 0 && (isCombinator(call) || callees.length > 0)) {
      this.races.add(call);
      if (isCombinator(call)) return this.visitGroup(call, withAsks(after, awaited), back);
    }
    if (asks.length === 0) return undefined;

    const name = calledName(call) ?? '';
    const inPromise = ts.findAncestor(call.parent, (node) => this.races.has(node) && ts.isNewExpression(node));
    if (floatingStatement(call) && !inPromise && (callees.length > 0 || !DEFERS.test(name)))
      this.floating.set(call, asks);
    this.path.add(call);
    if (this.sites.includes(call)) {
      this.asks.add(call);
      return this.operands(call, withAsks(after, [call]), back);
    }
    if (HOLDS_WHILE.test(name) && given.some((fn) => this.asksOf(fn).length > 0))
      this.problems.push({ node: call.expression, problem: 'lock', asks });
    if (callees.length > 0)
      return this.operands(
        call,
        either(...callees.map((fn) => this.walk(fn, after, this.bind(fn, call, callbacks)))),
        back,
      );

    if (name === 'Promise') this.races.add(call);
    else if (
      !CHAINS.test(name) &&
      !ITERATES.test(name) &&
      !ONLY_CALLS.test(name) &&
      !HOLDS_WHILE.test(name) &&
      !supportCallee(this.model.flow, call)
    ) {
      this.problems.push({
        node: call.expression,
        problem: DEFERS.test(name) ? 'outside-request' : 'unknown-callback',
        asks,
      });
      return after;
    }
    return this.operands(
      call,
      this.walkCallbacks(call, ITERATES.test(name) ? withAsks(after, asks) : after, callbacks),
      back,
    );
  }

  private visitGroup(group: Invocation, during: Ahead, back: Back): Ahead {
    const list = unwrap(group.arguments![0]!);
    if (!ts.isArrayLiteralExpression(list)) return back(list, during);
    const walked = list.elements.map((element) => {
      const met = this.stepsMet;
      const before = back(element, during);
      return {
        element,
        before,
        sharesSteps: this.stepsMet - met > [...this.steps].filter((step) => contains(element, step)).length,
      };
    });
    const sharing = walked.filter(
      ({ element, sharesSteps }) =>
        sharesSteps && !ts.isSpreadElement(element) && findAll(element, ts.isAwaitExpression).length === 0,
    );
    if (sharing.length > 1) sharing.forEach(({ element }) => this.branches.add(element));
    return either(...walked.map(({ before }) => before));
  }

  /** The callbacks of a library's function, which we take to be run at once. */
  private walkCallbacks(call: Invocation, after: Ahead, callbacks: Callbacks): Ahead {
    const name = calledName(call) ?? '';
    if (DEFERS.test(name)) return after;
    return either(
      after,
      ...(call.arguments ?? []).flatMap((argument) =>
        this.functionsIn(argument, callbacks).map((fn) => {
          const met = this.stepsMet;
          const before = this.walk(fn, after, callbacks);
          const isConcurrent =
            /^(?:map|flatMap)$/.test(name) &&
            (this.asksOf(fn).length > 0 || findOwn(fn, ts.isAwaitExpression).length > 0);
          if (isConcurrent && this.stepsMet > met && !supportCallee(this.model.flow, argument))
            this.branches.add(argument);
          return ITERATES.test(name) ? this.walk(fn, either(after, before), callbacks) : before;
        }),
      ),
    );
  }

  private operands(node: ts.Node, after: Ahead, back: Back): Ahead {
    const parts = isInvocation(node)
      ? [node.expression, ...(node.arguments ?? [])]
      : isAssignment(node)
        ? [node.right]
        : [];
    return parts.reduceRight((ahead, part) => back(part, ahead), after);
  }

  private calleesOf(call: Invocation, callbacks: Callbacks): FunctionNode[] {
    return callbacks.get(calledParameter(call)!) ?? this.model.flow.callees(call);
  }

  private functionsIn(argument: ts.Node, callbacks: Callbacks): FunctionNode[] {
    const passed = callbacks.get(bindingOf(unwrap(argument))?.declaration as ts.Node);
    return (
      passed ?? this.model.flow.values(argument).flatMap((value) => (value.kind === 'function' ? [value.node] : []))
    );
  }

  private givenFunctions(call: Invocation, callbacks: Callbacks): FunctionNode[] {
    const body = asyncBodyOf(call);
    // A closure that calls one of its function's parameters asks if that parameter does.
    const given = body ? [body] : (call.arguments ?? []).flatMap((argument) => this.functionsIn(argument, callbacks));
    return [
      ...given,
      ...given.flatMap((fn) =>
        findAll(fn, isInvocation).flatMap((inner) => callbacks.get(calledParameter(inner)!) ?? []),
      ),
    ];
  }

  private bind(fn: FunctionNode, call: Invocation, callbacks: Callbacks): Callbacks {
    const args = argumentsOf(call);
    if (args.some(ts.isSpreadElement)) return callbacks;
    const passed = parametersOf(fn).flatMap((parameter, index): [ts.Node, FunctionNode[]][] => {
      const functions = args[index] ? this.functionsIn(args[index], callbacks) : [];
      return functions.length > 0 ? [[parameter, functions]] : [];
    });
    return new Map([...callbacks, ...passed]);
  }

  private asksOf(fn: FunctionNode): ts.Node[] {
    return entry(this.asksByFunction, fn, () => {
      const reach = reachOf(this.model, [fn]);
      return this.sites.filter((site) => isReached(reach, site));
    });
  }

  private asksWithin(node: ts.Node, callbacks: Callbacks): ts.Node[] {
    return findOwn(node, isInvocation).flatMap((call) => this.asksRunBy(call, callbacks));
  }

  private asksRunBy(call: Invocation, callbacks: Callbacks): ts.Node[] {
    if (this.sites.includes(call)) return [call];
    return [...this.calleesOf(call, callbacks), ...this.givenFunctions(call, callbacks)].flatMap((fn) =>
      this.asksOf(fn),
    );
  }

  private asksHeldBy(identifier: ts.Node, callbacks: Callbacks): ts.Node[] {
    const isPush = /^\.push\b/.test(identifier.getSourceFile().text.slice(identifier.end, identifier.end + 6));
    return isPush ? [] : promisesIn(this.model, identifier).flatMap((source) => this.pendingAsks(source, callbacks));
  }

  /** The asks behind the promises in an expression, leaving out those that it has already waited for. */
  private pendingAsks(expression: ts.Node, callbacks: Callbacks): ts.Node[] {
    const node = unwrap(ts.isSpreadElement(expression) ? expression.expression : expression);
    if (ts.isIdentifier(node)) return this.asksHeldBy(node, callbacks);
    if (ts.isArrayLiteralExpression(node))
      return node.elements.flatMap((element) => this.pendingAsks(element, callbacks));
    if (!isInvocation(node)) return [];
    const isSettled = (ask: ts.Node): boolean =>
      ts.findAncestor(ask, (each) => (each === node ? 'quit' : ts.isAwaitExpression(outermost(each).parent))) !==
      undefined;
    const calls = findOwn(node, isInvocation).filter((call) => call === node || !isSettled(call));
    return calls.flatMap((call) => this.asksRunBy(call, callbacks));
  }
}
