// The way in to what code does. It keeps each function's body and summary.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { isCall } from '../library/call-row.js';
import { bindingOf } from '../syntax/scope.js';
import { type FunctionNode, enclosingFunction, isFunction, unwrap } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { Body } from './bodies.js';
import { Calls } from './calls.js';
import type { Scope } from './scope.js';
import { Summary, type When, isTaken, traceIn } from './summary.js';
import type { Origin, Path } from './trace.js';

/** A callback as it is handed over, perhaps wrapped, and the functions that it then is. */
export interface Callback {
  callback: ts.Node;
  functions: readonly FunctionNode[];
}

const MAX_LOGGER_PARTS = 60;

export class Effects extends Calls {
  private readonly bodies = new Map<ts.Node, Body>();
  private readonly loggers = new Map<FunctionNode, boolean>();
  private readonly summaries = new Map<When, Map<unknown, Summary>>();
  private readonly numbers = new Map<ts.Node, number>();

  readonly bodyOf = (part: ts.Node): Body => getOrCreate(this.bodies, part, () => new Body(this, part));

  /** Of functions, or of any statements or expressions. */
  summaryOf(code: ts.Node | readonly ts.Node[] | Callback, when: When = 'ever'): Summary {
    const key = Array.isArray(code) ? this.keyOf(code) : code;
    return getOrCreate(
      getOrCreate(this.summaries, when, () => new Map()),
      key,
      () => {
        if (!('callback' in code)) return new Summary(this, this.bodyOf, [code].flat(), when);
        const bound = wrappersOf(code.callback).flatMap((call) => this.flow.callees(call));
        return new Summary(this, this.bodyOf, this.rootsOf(code), when, bound);
      },
    );
  }

  /** Those of some functions, and of all that they surely run, that surely run one of the nodes. */
  leadingTo(nodes: readonly ts.Node[], functions: readonly ts.Node[]): Set<ts.Node> {
    const callers = new Map<ts.Node, ts.Node[]>();
    for (const part of this.summaryOf(functions, 'surely').scope.parts)
      for (const { targets } of this.bodyOf(part).edges.filter((edge) => isTaken(edge, 'surely')))
        for (const target of targets) getOrCreate(callers, target, () => []).push(part);
    const found = new Set<ts.Node>(nodes.flatMap((node) => enclosingFunction(node) ?? []));
    for (const part of found) callers.get(part)?.forEach((caller) => found.add(caller));
    return found;
  }

  /** The functions that a callback is, and those that it wraps. */
  rootsOf({ callback, functions }: Callback): FunctionNode[] {
    return [
      ...functions,
      ...wrappersOf(callback).flatMap((call) => call.arguments.flatMap((each) => this.flow.functions(each))),
    ];
  }

  /** As a summary's `originOf`, with all that the value is worked out from: the parts of a text, a key, a library's arguments. */
  sourcesOf(node: ts.Node, scope: Scope, path: Path = [], endsAt?: (node: ts.Node) => boolean): Origin {
    return traceIn(this, scope, [node], path, true, endsAt);
  }

  /** Whether a call, or the statement that it is, writes to a log and does nothing else. Its arguments do not count. */
  onlyLogs(node: ts.Node): boolean {
    const call = ts.isExpressionStatement(node) ? unwrap(node.expression) : node;
    if (!isCall(call)) return false;
    const { functions, row } = this.callAt(call);
    if (row && row.outside !== 'logs') return false;
    if (functions.length === 0) return row !== undefined;
    const isUsed = !ts.isExpressionStatement(call.parent) && functions.some((fn) => this.returnsValue(fn));
    return !isUsed && functions.every((fn) => getOrCreate(this.loggers, fn, () => this.isLogger(fn)));
  }

  /** Whether a value is a part of what such a call is given. */
  isLogged(node: ts.Node): boolean {
    return (
      ts.findAncestor(node.parent, (each) =>
        isFunction(each) || ts.isStatement(each) ? 'quit' : this.onlyLogs(each),
      ) !== undefined
    );
  }

  /** Lists of the same code share a summary. */
  private keyOf(code: readonly ts.Node[]): ts.Node | string {
    const numberOf = (node: ts.Node): number => getOrCreate(this.numbers, node, () => this.numbers.size);
    return code.length === 1 ? code[0]! : code.map(numberOf).join();
  }

  /** A time stamp is fresh, but can leave the function only in its result. */
  private isLogger(fn: FunctionNode): boolean {
    // Most functions soon show that they do more, and get no summary.
    const parts = new Set<ts.Node>([fn]);
    for (const part of parts) {
      const { calls, edges } = this.bodyOf(part);
      const acts = calls.some((call) => /^(?:reads|writes)$/.test(this.callAt(call).row?.outside ?? ''));
      if (acts || parts.size > MAX_LOGGER_PARTS) return false;
      for (const { targets } of edges) targets.forEach((target) => parts.add(target));
    }
    const summary = this.summaryOf(fn);
    return (
      summary.calls.some(({ row }) => row.outside === 'logs') && summary.writes.length + summary.unknowns.length === 0
    );
  }

  private returnsValue(fn: FunctionNode): boolean {
    return this.flow.returned(fn).some((each) => !isCall(each) || this.callAt(each).row?.outside !== 'logs');
  }
}

/** The calls in `withLogging(withAuth(handler))`. */
export function wrappersOf(callback: ts.Node): ts.CallExpression[] {
  const node = unwrap(callback);
  const declaration = bindingOf(node)?.declaration;
  if (declaration && ts.isVariableDeclaration(declaration) && declaration.initializer)
    return wrappersOf(declaration.initializer);
  return ts.isCallExpression(node) ? [node, ...node.arguments.flatMap((argument) => wrappersOf(argument))] : [];
}
