// Which functions and which asks lie behind a call, given the callbacks that were passed on the way to it.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { asyncBodyOf } from '../../analysis/flow/evaluate-call.js';
import { argumentsOf, parametersOf } from '../../analysis/flow/link.js';
import type { Model } from '../model.js';
import { calledParameter, isReached, reachOf } from '../../analysis/effects/reach.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  findAll,
  findOwn,
  isInvocation,
  outermost,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { promisesIn } from './promises.js';

export class Trail {
  private readonly model: Model;
  private readonly sites: readonly ts.Node[];
  /** The functions that each parameter holds on the way that we came. */
  private readonly callbacks: ReadonlyMap<ts.Node, FunctionNode[]>;

  constructor(model: Model, sites: readonly ts.Node[], callbacks = new Map<ts.Node, FunctionNode[]>()) {
    this.model = model;
    this.sites = sites;
    this.callbacks = callbacks;
  }

  isAsk(node: ts.Node): boolean {
    return this.sites.includes(node);
  }

  calleesOf(call: Invocation): FunctionNode[] {
    return this.callbacks.get(calledParameter(call)!) ?? this.model.flow.callees(call);
  }

  functionsIn(argument: ts.Node): FunctionNode[] {
    const passed = this.callbacks.get(bindingOf(unwrap(argument))?.declaration as ts.Node);
    return (
      passed ?? this.model.flow.values(argument).flatMap((value) => (value.kind === 'function' ? [value.node] : []))
    );
  }

  givenFunctions(call: Invocation): FunctionNode[] {
    const body = asyncBodyOf(call);
    // A closure that calls one of its function's parameters asks if that parameter does.
    const given = body ? [body] : (call.arguments ?? []).flatMap((argument) => this.functionsIn(argument));
    return [
      ...given,
      ...given.flatMap((fn) =>
        findAll(fn, isInvocation).flatMap((inner) => this.callbacks.get(calledParameter(inner)!) ?? []),
      ),
    ];
  }

  into(fn: FunctionNode, call: Invocation): Trail {
    const args = argumentsOf(call);
    if (args.some(ts.isSpreadElement)) return this;
    const passed = parametersOf(fn).flatMap((parameter, index): [ts.Node, FunctionNode[]][] => {
      const functions = args[index] ? this.functionsIn(args[index]) : [];
      return functions.length > 0 ? [[parameter, functions]] : [];
    });
    return new Trail(this.model, this.sites, new Map([...this.callbacks, ...passed]));
  }

  asksOf(fn: FunctionNode): ts.Node[] {
    return getOrCreate(
      this.model.memo(this.sites, () => new Map<ts.Node, ts.Node[]>()),
      fn,
      () => {
        const reach = reachOf(this.model, [fn]);
        return this.sites.filter((site) => isReached(reach, site));
      },
    );
  }

  asksWithin(node: ts.Node): ts.Node[] {
    return findOwn(node, isInvocation).flatMap((call) => this.asksRunBy(call));
  }

  asksRunBy(call: Invocation): ts.Node[] {
    if (this.isAsk(call)) return [call];
    return [...this.calleesOf(call), ...this.givenFunctions(call)].flatMap((fn) => this.asksOf(fn));
  }

  asksHeldBy(identifier: ts.Node): ts.Node[] {
    const isPush = /^\.push\b/.test(identifier.getSourceFile().text.slice(identifier.end, identifier.end + 6));
    return isPush ? [] : promisesIn(this.model, identifier).flatMap((source) => this.pendingAsks(source));
  }

  /** The asks behind the promises in an expression, leaving out those that it has already waited for. */
  pendingAsks(expression: ts.Node): ts.Node[] {
    const node = unwrap(ts.isSpreadElement(expression) ? expression.expression : expression);
    if (ts.isIdentifier(node)) return this.asksHeldBy(node);
    if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap((element) => this.pendingAsks(element));
    if (!isInvocation(node)) return [];
    const isSettled = (ask: ts.Node): boolean =>
      ts.findAncestor(ask, (each) => (each === node ? 'quit' : ts.isAwaitExpression(outermost(each).parent))) !==
      undefined;
    const calls = findOwn(node, isInvocation).filter((call) => call === node || !isSettled(call));
    return calls.flatMap((call) => this.asksRunBy(call));
  }
}
