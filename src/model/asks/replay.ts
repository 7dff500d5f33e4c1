// Proves that a handler may run again from the top after each answer, and finds what must be kept to one run.
// Whatever is not understood stops the proof, and the handler's asks are then held.
import type { Unknown } from '../../analysis/effects/calls.js';
import type { Effects } from '../../analysis/effects/summaries.js';
import { asyncBodyOf, isChained } from '../../analysis/syntax/calls.js';
import { calleeOf, isCall } from '../../analysis/library/call-row.js';
import {
  type FunctionNode,
  calledName,
  contains,
  enclosingFunction,
  findOwn,
  hasModifier,
  isFunction,
  outermost,
  outermostAwait,
  receiverOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { isSdk, supportCallee } from '../sdk.js';
import { changesOf } from './changes.js';
import { type CleanUp, CleanUps } from './clean-ups.js';
import { onlySetsUp, relianceOn } from './first-use.js';
import { type Hazard, Hazards, ownExpressions } from './hazards.js';
import { mayPrecede } from './order.js';
import type { AskPaths, Link } from './paths.js';
import { chainEnd, waitFor } from './promises.js';
import { type Obstacle, type Step, type Surroundings, stepAround } from './steps.js';

export type Cause =
  | Obstacle
  | 'unknown'
  | 'locks'
  | 'defers'
  | 'callback'
  | 'concurrent'
  | 'unsupported'
  | 'clean-up'
  | 'first-use'
  | 'signal'
  | 'intercepted'
  | 'shared-ask';

/** What stopped a proof. */
export interface Stop {
  cause: Cause;
  node: ts.Node;
  /** The calls that lead to it from the handler, outermost first. */
  chain: ts.Node[];
  unknown?: Unknown | undefined;
}

export type Proof = { stop: Stop } | { steps: Step[]; cleanUps: CleanUp[] };

interface Frame {
  chain: ts.Node[];
  /** Whether an ask may follow once this function has returned. */
  asksAfter: boolean;
  /** Whether other calls run beside it, in an order that may differ between rounds. */
  isConcurrent: boolean;
  /** Whether the handler ends when this function does. */
  isTail: boolean;
}

/** `isPerRequest` picks out the code that serves a request and not a call, and that each round should run. */
export function proveReplay(
  model: Model,
  roots: readonly FunctionNode[],
  paths: AskPaths,
  isPerRequest: (node: ts.Node) => boolean = () => false,
): Proof {
  const prover = new Prover(model, paths, isPerRequest);
  for (const root of roots.filter((each) => paths.functions.has(each))) {
    const stop = prover.visit(root, { chain: [], asksAfter: false, isConcurrent: false, isTail: true });
    if (stop) return { stop };
  }
  const all = [...prover.steps.values()];
  const covers = ({ node, isCallOnly }: Step, inner: ts.Node): boolean =>
    node !== inner && contains(isCallOnly ? (node as ts.CallExpression).expression : node, inner);
  const steps = all.filter(({ node }) => !all.some((outer) => covers(outer, node)));
  const missed = relianceOn(effectsOf(model), paths, steps);
  if (missed) return { stop: { cause: 'first-use', node: missed, chain: [] } };
  const late = prover.cleanUps.obstacleTo(steps);
  return late
    ? { stop: { cause: 'clean-up', node: late.node, chain: late.chain } }
    : { steps, cleanUps: prover.cleanUps.withEffects() };
}

class Prover {
  readonly steps = new Map<ts.Node, Step>();
  readonly cleanUps: CleanUps;
  private readonly model: Model;
  private readonly effects: Effects;
  private readonly paths: AskPaths;
  private readonly hazards: Hazards;
  private readonly isPerRequest: (node: ts.Node) => boolean;
  private readonly visited = new Map<ts.Node, Set<string>>();

  constructor(model: Model, paths: AskPaths, isPerRequest: (node: ts.Node) => boolean) {
    this.isPerRequest = isPerRequest;
    this.model = model;
    this.effects = effectsOf(model);
    this.paths = paths;
    this.hazards = new Hazards(model, paths.summary);
    this.cleanUps = new CleanUps(this.effects, paths, this.hazards);
  }

  visit(part: ts.Node, frame: Frame): Stop | undefined {
    const key = [frame.asksAfter, frame.isConcurrent, frame.isTail].join();
    const keys = this.visited.get(part) ?? new Set();
    if (keys.has(key)) return undefined;
    this.visited.set(part, keys.add(key));

    const links = this.paths.linksIn(part);
    const ends = links.map(({ node }) => groupOf(node));
    const isBefore = (node: ts.Node): boolean => frame.asksAfter || ends.some((end) => mayPrecede(node, end));
    const [odd] = findOwn(part, (node) => isUnsupported(node) && (node === part || links.length > 0));
    if (odd) return { cause: 'unsupported', node: odd, chain: frame.chain };
    for (const node of ownExpressions(part)) {
      const link = links.find((each) => each.node === node);
      const stop = link
        ? this.follow(link, frame, isBefore(node))
        : isBefore(node)
          ? this.settle(part, node, links, frame)
          : undefined;
      if (stop) return stop;
    }
    return undefined;
  }

  /** Goes down a call that leads to an ask. */
  private follow(link: Link, frame: Frame, asksAfter: boolean): Stop | undefined {
    const { node, callees, callbacks } = link;
    const stop = (cause: Cause, unknown?: Unknown): Stop => ({ cause, node, chain: frame.chain, unknown });
    if (!ts.isCallExpression(node)) return stop('unsupported');
    const wait = waitFor(node);
    const { row, unknown } = this.effects.callAt(node);
    const isAsk = this.paths.asks.has(node);
    const isMap = calledName(node) === 'map' && wait === 'together';
    const runsInTurn = row?.callbacks === 'now' && row.returns === 'result' && row.gives !== 'total';
    if (!isAsk && row && (unknown || !(isMap || runsInTurn)))
      return callbacks.some((each) => this.paths.functions.has(each))
        ? stop('callback')
        : stop('unknown', unknown ?? { node, reason: 'no-row' });
    if (!wait) return stop('not-awaited');
    this.cleanUps.note(node, frame.chain, frame.isTail);
    if (isAsk) return this.hasOwnSignal(node) ? stop('signal') : undefined;

    const { parent } = outermostAwait(chainEnd(node));
    const isConcurrent = frame.isConcurrent || wait === 'together';
    const isTail = frame.isTail && (ts.isReturnStatement(parent) || isFunction(parent));
    const inner = { chain: [...frame.chain, node], asksAfter: asksAfter || isConcurrent, isConcurrent, isTail };
    for (const target of [...callees, ...callbacks].filter(
      (each) => inner.asksAfter || this.paths.functions.has(each),
    )) {
      const found = this.visit(target, inner);
      if (found) return found;
    }
    return undefined;
  }

  /** Only the request's own signal is the same thing in each round. */
  private hasOwnSignal(ask: ts.CallExpression): boolean {
    const { flow } = this.model;
    const signals = ask.arguments
      .slice(1)
      .filter((each) => !isSdk(flow, each, /./))
      .flatMap((each) => flow.members(each, 'signal'));
    return signals.some((each) => each.kind === 'external' && each.module !== 'sdk' && /Abort/.test(each.path));
  }

  /** Makes one expression safe to run again: as it is, as a step, or by steps inside the functions that it runs. */
  private settle(part: ts.Node, node: ts.Node, links: Link[], frame: Frame): Stop | undefined {
    if (this.isPerRequest(node) || this.isWrapped(node)) return undefined;
    if (onlySetsUp(this.effects, this.paths.summary, node)) return undefined;
    const { callees, callbacks } = this.paths.linkAt(part, node);
    const own = this.hazards.at(node);
    const all = [...own, ...this.hazards.within([...callees, ...callbacks])];
    if (all.length === 0 || this.isInLog(node, all)) return undefined;
    const stop = (cause: Cause, { node: at, chain, unknown }: Hazard = { ...all[0]!, node, chain: [] }): Stop => ({
      cause,
      node: at,
      chain: at === node ? frame.chain : [...frame.chain, node, ...chain],
      unknown,
    });
    const fatal = own.find(isFatal) ?? own.find(({ kind }) => kind === 'defers');
    if (fatal) return stop(fatal.kind as Cause, fatal);
    const inside = all.find(isFatal);
    const step = inside ? 'tangled' : stepAround(this.surroundings(part, links), node);
    if (typeof step !== 'string') return frame.isConcurrent ? stop('concurrent') : void this.steps.set(step.node, step);

    const { row } = isCall(node) ? this.effects.callAt(node) : {};
    const isInTurn = (target: ts.Node): boolean =>
      !isFunction(target) ||
      !hasModifier(target, ts.SyntaxKind.AsyncKeyword) ||
      (waitFor(node) === 'alone' && (!row || isChained(node)));
    const targets = [...callees, ...callbacks];
    // A step for each comparison would be right, but nobody would want to read it.
    const isSort = ts.isCallExpression(node) && /^(?:sort|toSorted)$/.test(calledName(node) ?? '');
    const mayEnter = own.length === 0 && row?.returns !== 'resolved' && !isSort && targets.every(isInTurn);
    if (!mayEnter) return inside ? stop(inside.kind as Cause, inside) : stop(step);
    for (const target of targets) {
      const found = this.visit(target, { ...frame, chain: [...frame.chain, node], asksAfter: true, isTail: false });
      if (found) return found;
    }
    return undefined;
  }

  /** The author has already kept it to one run. */
  private isWrapped(node: ts.Node): boolean {
    const name = (call: ts.Node | undefined): string => (call && supportCallee(this.model.flow, call)) ?? '';
    if (!ts.isCallExpression(node)) return false;
    return (
      /^(?:once|remember)$/.test(name(node)) ||
      [node.expression, receiverOf(node)].some((each) => /^(?:once|remember)On$/.test(name(each)))
    );
  }

  /** A line in the server's own log may be written again, with the time and the numbers of that round. */
  private isInLog(node: ts.Node, hazards: Hazard[]): boolean {
    const statement = ts.findAncestor(node, (each) => ts.isStatement(each) || isFunction(each));
    const isLog = statement && ts.isExpressionStatement(statement) && this.effects.onlyLogs(statement);
    const changesLocals = (): boolean => this.effects.summaryOf(statement!).writes.length > 0;
    return Boolean(isLog) && hazards.every(({ kind }) => kind === 'varies') && !changesLocals();
  }

  private surroundings(part: ts.Node, links: Link[]): Surroundings {
    const { effects, hazards, paths } = this;
    const nodes = links.map(({ node }) => node);
    const isLate = (use: ts.Node): boolean =>
      enclosingFunction(use) !== part || nodes.some((link) => mayPrecede(link, use));
    const isSent = (node: ts.Node): boolean => {
      const { parent } = outermost(node);
      if (isCall(parent)) return paths.asks.has(parent) && calleeOf(parent) !== node;
      return (
        (ts.isObjectLiteralElement(parent) ||
          ts.isObjectLiteralExpression(parent) ||
          ts.isArrayLiteralExpression(parent)) &&
        isSent(parent)
      );
    };
    const isQuiet = ({ statement }: ts.ForOfStatement): boolean =>
      !nodes.some((link) => contains(statement, link)) &&
      hazards.within([statement]).every(({ kind }) => kind === 'varies' || kind === 'acts');
    const changes = changesOf(this.model);
    return { effects, hazards, changes, call: paths.summary, links: nodes, isLate, isQuiet, isSent };
  }
}

function isFatal({ kind }: Hazard): boolean {
  return kind === 'unknown' || kind === 'locks';
}

/** All of a `Promise.all` has started by the time that one of its asks pauses. */
function groupOf(link: ts.Node): ts.Node {
  return waitFor(link) === 'together'
    ? ts.findAncestor(chainEnd(link).parent, (each) => ts.isCallExpression(each))!
    : link;
}

/** A generator, `for await` and `using` run code at places where none is written. */
function isUnsupported(node: ts.Node): boolean {
  if (ts.isVariableDeclarationList(node)) return (node.flags & ts.NodeFlags.Using) !== 0;
  if (ts.isForOfStatement(node)) return node.awaitModifier !== undefined;
  const { parent } = outermost(node);
  return (
    isFunction(node) &&
    node.asteriskToken !== undefined &&
    !(ts.isCallExpression(parent) && asyncBodyOf(parent) === node)
  );
}
