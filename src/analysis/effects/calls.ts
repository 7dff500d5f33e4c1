// What one call or assignment does by itself.
import { getOrCreate } from '../../workspace/get-or-create.js';
import { type Answer, type Unknown as FlowUnknown, describeUnknown as describeInFlow } from '../flow/answer.js';
import type { Flow } from '../flow/flow.js';
import { indexOf } from '../syntax/file-index.js';
import type { External, Value } from '../flow/values.js';
import { type Call, calleeOf, declaredRow, isCall, operandsOf, rowAt } from '../library/call-row.js';
import { Table, builtInRow } from '../library/library.js';
import { type Library, type Row, WORST, joinRows, parseRow } from '../library/row.js';
import {
  type Access,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  outermost,
  receiverOf,
  returnedExpressions,
  unwrap,
  valueOfProperty,
} from '../syntax/syntax.js';
import { bindingOf } from '../syntax/scope.js';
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
const ACCESSOR = /\b[gs]et\s+['"]?(#?[\w$]+)['"]?\s*\(/g;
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
  private binds: Map<FunctionNode, ts.CallExpression[]> | undefined;
  private accessors: Set<string> | undefined;
  private readonly results = new Map<FunctionNode, ts.Expression[]>();
  private makers: Map<ts.Node, ts.NewExpression[]> | undefined;

  constructor(flow: Flow, libraries: Library[] = []) {
    this.flow = flow;
    this.table = new Table(libraries);
  }

  callAt(call: Call): Callee {
    return getOrCreate(this.callees, call, () => this.resolve(call));
  }

  /** The rows of the library functions that a value may be, such as `existsSync` in `paths.filter(existsSync)`. */
  rowsOfFunction(node: ts.Node): (Row | undefined)[] {
    return this.flow
      .values(node)
      .flatMap((each) =>
        each.kind === 'external' && each.module !== 'builtin' ? [this.table.rowOf(each.module, each.path)] : [],
      )
      .filter((row) => row !== 'built-in');
  }

  /** The change that a node is known to make. A call with no row may make others. */
  mutationAt(node: ts.Node): Mutation | undefined {
    if (isAssignment(node))
      return { node, target: node.left, kind: ts.isElementAccessExpression(node.left) ? 'stores' : 'assigns' };
    if (ts.isDeleteExpression(node)) return { node, target: node.expression, kind: 'removes' };
    if (isCounting(node))
      return { node: node as ts.Expression, target: (node as ts.PostfixUnaryExpression).operand, kind: 'assigns' };
    if (!ts.isCallExpression(node)) return undefined;
    const { row, unknown } = this.callAt(node);
    // On a receiver that was not traced, `push` may well be an array's.
    const known = unknown && unknown.reason !== 'no-row' ? builtInRow(methodName(node)) : unknown ? undefined : row;
    const [target] = known ? operandsOf(node, known.changes) : [];
    return target && { node, target, kind: KINDS[known!.how] };
  }

  /** The functions that an argument may be. */
  functionsAt(argument: ts.Node): FunctionNode[] {
    const node = unwrap(argument);
    if (isFunction(node)) return [node];
    if (
      ts.isLiteralExpression(node) ||
      ts.isTemplateExpression(node) ||
      ts.isObjectLiteralExpression(node) ||
      ts.isArrayLiteralExpression(node)
    )
      return [];
    return this.flow.items(argument).flatMap((value) => (value.kind === 'function' ? [value.node] : []));
  }

  returnedBy(fn: FunctionNode): ts.Expression[] {
    return getOrCreate(this.results, fn, () => returnedExpressions(fn));
  }

  /** `store.items`, where `store` is a module of the project. */
  isOfModule({ expression }: Access): boolean {
    const declaration = bindingOf(unwrap(expression))?.declaration;
    const isImported =
      declaration &&
      (ts.isVariableDeclaration(declaration)
        ? /\b(?:require|import)\(/.test(declaration.initializer?.getText().slice(0, 40) ?? '')
        : !ts.isParameter(declaration) && !ts.isBindingElement(declaration));
    return (
      (isImported || (nameOf(expression) ?? (ts.isIdentifier(expression) && expression.text)) === 'exports') &&
      this.flow.values(expression).some(({ kind }) => kind === 'module')
    );
  }

  /** Whether the program has a getter or a setter of this name, or of any if there is none. */
  hasAccessor(name: string | undefined): boolean {
    this.accessors ??= new Set(
      [...this.flow.files].flatMap(({ text }) => [...text.matchAll(ACCESSOR)].map(([, each]) => each!)),
    );
    return name === undefined ? this.accessors.size > 0 : this.accessors.has(name);
  }

  /** The `new` expressions of a class and of its subclasses. */
  makersOf(owner: ts.ClassLikeDeclaration): ts.NewExpression[] {
    if (!this.makers) {
      this.makers = new Map();
      for (const call of [...this.flow.files].flatMap((file) => indexOf(file).calls.filter(ts.isNewExpression)))
        for (const each of classesOf(this, this.flow.values(call.expression)))
          getOrCreate(this.makers, each, () => []).push(call);
    }
    return this.makers.get(owner) ?? [];
  }

  /** Each `fn.bind(…)` of a function. */
  bindsOf(fn: FunctionNode): ts.CallExpression[] {
    if (!this.binds) {
      this.binds = new Map();
      const calls = [...this.flow.files].flatMap((file) => (file.text.includes('.bind') ? indexOf(file).calls : []));
      for (const call of calls.filter(ts.isCallExpression).filter((each) => methodName(each) === 'bind'))
        for (const bound of this.flow.functions(receiverOf(call)!)) getOrCreate(this.binds, bound, () => []).push(call);
    }
    return this.binds.get(fn) ?? [];
  }

  private resolve(call: Call): Callee {
    if (calleeOf(call).kind === ts.SyntaxKind.ImportKeyword) return { functions: [], row: PURE };
    const { values, unknowns }: Answer<Value> = ts.isTaggedTemplateExpression(call)
      ? this.flow.trace(call.tag)
      : this.flow.traceCallees(call);
    const functions = values.flatMap((value) => (value.kind === 'function' ? [value.node] : []));
    // `this[name]()` may seem to be any field, but calling a server or a table would only throw.
    const externals = values
      .filter((value) => value.kind === 'external')
      .filter((value) => functions.length === 0 || !isObject(value));
    const hasOthers =
      functions.length > 0 ||
      externals.some(({ module, path }) => module !== 'builtin' && this.table.rowOf(module, path) !== 'built-in');
    const rows = externals.flatMap((value) => this.rowsOf(call, value, functions.length > 0, hasOthers));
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
  private rowsOf(
    call: Call,
    { module, path }: External,
    runsOwnCode: boolean,
    hasOthers: boolean,
  ): (Row | undefined)[] {
    const row = module === 'builtin' ? 'built-in' : this.table.rowOf(module, path);
    if (row !== 'built-in') return [row && rowAt(this.flow, call, row, path)];
    // What `Map().get()` returns is known by that path too, whatever was put there.
    const isStandIn = runsOwnCode && module !== 'builtin';
    const method = builtInRow(methodName(call));
    // A value that may also be `undefined` or a text has the method only when it is the object.
    return isStandIn || (!method && hasOthers) ? [] : [method];
  }
}

/** The classes of some values, and those that they extend. */
export function classesOf({ flow }: Calls, values: readonly Value[]): ts.ClassLikeDeclaration[] {
  const found = new Set(
    values.flatMap((value) => (value.kind === 'class' || value.kind === 'instance' ? [value.node] : [])),
  );
  for (const node of found) {
    const base = node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
    for (const value of base ? flow.values(base.expression) : []) if (value.kind === 'class') found.add(value.node);
  }
  return [...found];
}

/** `n++`, `n += 1` and the like, whose result depends on how often they have run. */
export function isCounting(node: ts.Node): boolean {
  if (isAssignment(node)) return !/^(?:\?\?|\|\||&&)?=$/.test(node.operatorToken.getText());
  const operator = (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) && node.operator;
  return operator === ts.SyntaxKind.PlusPlusToken || operator === ts.SyntaxKind.MinusMinusToken;
}

function isObject({ module, path, site }: External): boolean {
  return (
    /^(?:sdk|global)$/.test(module) &&
    /^(?!Proxy|Function)\w+\(\)$/.test(path) &&
    site !== undefined &&
    ts.isNewExpression(site)
  );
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
