// What one call or assignment does by itself.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { type Answer, type Unknown as FlowUnknown, describeUnknown as describeInFlow } from '../flow/answer.js';
import type { Flow } from '../flow/flow.js';
import type { External, Value } from '../flow/values.js';
import { type Call, calleeOf, declaredRow, isCall, operandsOf, rowAt } from '../library/call-row.js';
import { Table, builtInRow } from '../library/library.js';
import { type Library, type Row, WORST, joinRows, parseRow } from '../library/row.js';
import {
  type FunctionNode,
  isAccess,
  isAssignment,
  nameOf,
  outermost,
  unwrap,
  valueOfProperty,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

export type Unknown = FlowUnknown | { node: ts.Node; reason: 'no-row' };

export interface Callee {
  /** The project's own functions that it may run. */
  functions: FunctionNode[];
  /** What it does if it may run a library's function. With an `unknown`, that is the worst. */
  row?: Row;
  unknown?: Unknown;
}

export interface Mutation {
  node: ts.Expression;
  /** The variable or property that is set, or the object that a call changes. */
  target: ts.Expression;
  kind: 'assigns' | 'stores' | 'appends' | 'removes';
}

const PURE = parseRow('pure returns(new)')!;
const SETTLES = parseRow('pure returns(primitive)')!;
const KINDS = { changes: 'stores', merges: 'stores', appends: 'appends', removes: 'removes' } as const;

export function describeUnknown(unknown: Unknown): string {
  if (unknown.reason !== 'no-row') return describeInFlow(unknown);
  const callee = isCall(unknown.node) ? calleeOf(unknown.node) : unknown.node;
  return `what \`${callee.getText().replace(/\s+/g, '').slice(-40)}\` does is not known`;
}

export class Calls {
  readonly flow: Flow;
  private readonly table: Table;
  private readonly callees = new Map<Call, Callee>();

  constructor(flow: Flow, libraries: Library[] = []) {
    this.flow = flow;
    this.table = new Table(libraries);
  }

  callAt(call: Call): Callee {
    return getOrCreate(this.callees, call, () => this.resolve(call));
  }

  /** The change that a node is known to make. A call with no row may make others. */
  mutationAt(node: ts.Node): Mutation | undefined {
    if (isAssignment(node))
      return { node, target: node.left, kind: ts.isElementAccessExpression(node.left) ? 'stores' : 'assigns' };
    if (ts.isDeleteExpression(node)) return { node, target: node.expression, kind: 'removes' };
    if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
      const counts = node.operator === ts.SyntaxKind.PlusPlusToken || node.operator === ts.SyntaxKind.MinusMinusToken;
      return counts ? { node, target: node.operand, kind: 'assigns' } : undefined;
    }
    if (!ts.isCallExpression(node)) return undefined;
    const { row, unknown } = this.callAt(node);
    // On a receiver that was not traced, `push` may well be an array's.
    const known = unknown && unknown.reason !== 'no-row' ? builtInRow(methodName(node)) : unknown ? undefined : row;
    const [target] = known ? operandsOf(node, known.changes) : [];
    return target && { node, target, kind: KINDS[known!.how] };
  }

  private resolve(call: Call): Callee {
    if (calleeOf(call).kind === ts.SyntaxKind.ImportKeyword) return { functions: [], row: PURE };
    const { values, unknowns }: Answer<Value> = ts.isTaggedTemplateExpression(call)
      ? this.flow.trace(call.tag)
      : this.flow.traceCallees(call);
    const functions = values.flatMap((value) => (value.kind === 'function' ? [value.node] : []));
    const externals = values.filter((value) => value.kind === 'external');
    const rows = externals.flatMap((value) => this.rowsOf(call, value, functions.length > 0));
    const lost = unknowns.find((each) => !settlesPromise(each));
    if (unknowns.some(settlesPromise)) rows.push(SETTLES);
    // A class needs no constructor, and an optional callback need not be given.
    const mayRunNothing =
      ts.isNewExpression(call) || ts.isOptionalChain(call) || calleeOf(call).kind === ts.SyntaxKind.SuperKeyword;
    if (functions.length + rows.length === 0 && !lost && !mayRunNothing) rows.push(builtInRow(methodName(call)));
    if (rows.length === 0 && !lost) return { functions };

    const declared = declaredRow(call);
    if (declared) return { functions, row: rowAt(this.flow, call, declared, '') };
    if (lost || rows.includes(undefined))
      return { functions, row: WORST, unknown: lost ?? { node: call, reason: 'no-row' } };
    return { functions, row: (rows as Row[]).reduce(joinRows) };
  }

  /** Undefined stands for a function with no row. */
  private rowsOf(call: Call, { module, path }: External, runsOwnCode: boolean): (Row | undefined)[] {
    const row = module === 'builtin' ? 'built-in' : this.table.rowOf(module, path);
    if (row !== 'built-in') return [row && rowAt(this.flow, call, row, path)];
    // What `Map().get()` returns is known by that path too, whatever was put there.
    const isStandIn = runsOwnCode && module !== 'builtin';
    return isStandIn ? [] : [builtInRow(methodName(call))];
  }
}

function methodName(call: Call): string | undefined {
  const callee = unwrap(calleeOf(call));
  return isAccess(callee) ? nameOf(callee) : undefined;
}

/** `resolve` and `reject` in `new Promise((resolve, reject) => …)`. */
function settlesPromise({ node, reason }: FlowUnknown): boolean {
  const maker = reason === 'outside-caller' && ts.isParameter(node) ? outermost(node.parent).parent : undefined;
  return maker !== undefined && ts.isNewExpression(maker) && maker.expression.getText() === 'Promise';
}

/** The target, or each one in `[a, b] = …` and `({ a } = …)`. */
export function targetsOf({ node, target }: Mutation): ts.Node[] {
  const within = (part: ts.Node): ts.Node[] => {
    if (ts.isArrayLiteralExpression(part)) return part.elements.flatMap(within);
    if (ts.isObjectLiteralExpression(part)) return part.properties.flatMap(within);
    if (ts.isSpreadElement(part) || ts.isSpreadAssignment(part)) return within(part.expression);
    if (ts.isObjectLiteralElement(part)) return within(valueOfProperty(part as ts.ObjectLiteralElementLike));
    return isAssignment(part) ? within(part.left) : [part];
  };
  return isAssignment(node) ? within(target) : [target];
}
