// What one function, or any other piece of code, does without the functions that it runs.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Value } from '../flow/values.js';
import { type Call, argumentsIn, calleeOf, isCall, operandsOf } from '../library/call-row.js';
import { builtInRow } from '../library/library.js';
import type { Row } from '../library/row.js';
import { bindingOf, isUse } from '../syntax/scope.js';
import {
  type Access,
  type FunctionNode,
  calledName,
  hasModifier,
  isAccess,
  isAssignment,
  isFunction,
  nameOf,
  unwrap,
  valueOfProperty,
  walk,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { type Calls, type Mutation, classesOf, isCounting, targetsOf } from './calls.js';

/** A way from one piece of code to others that it may run. */
export interface Edge {
  /** The call, the property with a getter, or the nested function itself. */
  node: ts.Node;
  targets: readonly ts.Node[];
  /** False if the targets are only defined or handed on here. */
  isNow: boolean;
  /** Whether they are handed to a call with no row, which only may run them now. */
  isGuess?: boolean;
  /** For a parameter that is called or handed on, its function, whose own caller knows better what was passed. */
  parameterOf?: ts.Node;
  /** Whether a library gives the targets their arguments, from a list or a promise, so that no call shows them. */
  fillsParameters?: boolean;
}

/** A value that is put into an object. */
export interface Store {
  node: ts.Node;
  /** Undefined for an item or a computed key. */
  key: string | undefined;
  /** Whether a read by any name may find it. An item of a collection has none. */
  isProperty: boolean;
  value: ts.Node;
  /** Whether it is the members of the value that are stored, as by `Object.assign`. */
  merges: boolean;
}

export class Body {
  readonly calls: Call[] = [];
  /** Each variable that is used, and each `this`. */
  readonly names: ts.Node[] = [];
  private readonly nested: FunctionNode[] = [];
  private readonly accesses: Access[] = [];
  private readonly operations: ts.Node[] = [];
  private readonly known: Calls;
  private readonly answers = new Map<string, unknown>();

  constructor(known: Calls, root: ts.Node) {
    this.known = known;
    walk(root, (node) => {
      if (node !== root && isFunction(node)) return !this.nested.push(node);
      if ((ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)) || ts.isImportDeclaration(node))
        return false;
      if (node !== root && isInstanceField(node)) return false;
      if (isCall(node)) this.calls.push(node);
      if (isAccess(node)) this.accesses.push(node);
      else if (node.kind === ts.SyntaxKind.ThisKeyword || (ts.isIdentifier(node) && isUse(node))) this.names.push(node);
      else if (ts.isExpression(node) && !ts.isIdentifier(node) && !ts.isLiteralExpression(node))
        this.operations.push(node);
      return true;
    });
  }

  get mutations(): Mutation[] {
    return this.once('mutations', () => this.operations.flatMap((node) => this.known.mutationAt(node) ?? []));
  }

  /** Those of the mutations that assign, or change a built-in collection. They cost little to find. */
  get plainMutations(): Mutation[] {
    const isPlain = (node: ts.Node): boolean =>
      !ts.isCallExpression(node) ||
      Boolean(builtInRow(calledName(node))?.changes.length) ||
      /^(?:Object|Reflect)\./.test(node.expression.getText());
    return this.once('plainMutations', () =>
      this.operations.filter(isPlain).flatMap((node) => this.known.mutationAt(node) ?? []),
    );
  }

  get edges(): Edge[] {
    return this.once('edges', () =>
      [
        ...this.nested.map((node) => ({ node, targets: [node], isNow: false })),
        ...this.accesses.map((node) => ({ node, targets: accessorsAt(this.known, node), isNow: true })),
        ...this.calls.flatMap((call) => this.edgesAt(call)),
      ].filter(({ targets }) => targets.length > 0),
    );
  }

  /** Each function that is handed to a library here, with the call. */
  get callbacks(): [FunctionNode, Call][] {
    return this.once('callbacks', () =>
      this.calls.flatMap((call) =>
        argumentsIn(call)
          .flatMap((argument) => this.known.functionsAt(argument))
          .flatMap((fn): [FunctionNode, Call][] => (this.known.callAt(call).row ? [[fn, call]] : [])),
      ),
    );
  }

  /** Each store, with the objects that it may be into. */
  get stores(): [readonly Value[], Store][] {
    const { flow } = this.known;
    const assigned = (mutation: Mutation, value: ts.Node): [Value[], Store][] =>
      targetsOf(mutation)
        .map(unwrap)
        .filter(isAccess)
        .map((target) => [
          flow.values(target.expression),
          {
            node: mutation.node,
            key: nameOf(target),
            isProperty: true,
            value,
            merges: target !== unwrap(mutation.target),
          },
        ]);
    const kept = (node: Call, { changes, keeps, how }: Row): [Value[], Store][] =>
      operandsOf(node, changes.length > 0 ? changes : ['this']).flatMap((owner) =>
        operandsOf(node, keeps).map((value): [Value[], Store] => [
          flow.values(owner),
          { node, key: undefined, isProperty: changes.includes(0), value, merges: how === 'merges' },
        ]),
      );
    return this.once('stores', () => [
      ...this.mutations.flatMap((each) =>
        isCounting(each.node)
          ? assigned(each, each.node)
          : isAssignment(each.node)
            ? assigned(each, each.node.right)
            : [],
      ),
      ...this.calls.flatMap((call) => {
        const { row, unknown } = this.known.callAt(call);
        if (!unknown) return row ? kept(call, row) : [];
        return kept(call, { ...row!, changes: [], keeps: ['arguments'] });
      }),
    ]);
  }

  private edgesAt(call: Call): Edge[] {
    const { functions, row, unknown } = this.known.callAt(call);
    const isNow = row?.callbacks === 'now';
    const handedOn = argumentsIn(call).map((argument) => ({
      node: call,
      targets: [...this.known.functionsAt(argument), ...(row ? this.optionsAt(argument) : [])],
      isNow,
      isGuess: unknown !== undefined,
      parameterOf: parameterAt(argument)?.parent,
      fillsParameters: row !== undefined && row.gives !== 'data',
    }));
    return [
      { node: call, targets: functions, isNow: true, parameterOf: calledParameter(call)?.parent },
      { node: call, targets: this.fieldsAt(call), isNow: true },
      ...handedOn,
    ];
  }

  /** The callbacks in `library({ onDone })`. */
  private optionsAt(argument: ts.Node): FunctionNode[] {
    const node = unwrap(argument);
    if (!ts.isObjectLiteralExpression(node)) return [];
    return node.properties.flatMap((each) =>
      ts.isSpreadAssignment(each) ? [] : this.known.functionsAt(valueOfProperty(each)),
    );
  }

  /** What `new` runs besides a constructor. */
  private fieldsAt(call: Call): ts.Node[] {
    if (!ts.isNewExpression(call)) return [];
    return classesOf(this.known, this.known.flow.values(call.expression)).flatMap(({ members }) =>
      members.filter(isInstanceField),
    );
  }

  private once<T>(key: string, compute: () => T): T {
    return getOrCreate(this.answers, key, compute) as T;
  }
}

export function accessorsAt(known: Calls, access: Access): FunctionNode[] {
  const name = nameOf(access);
  if (!known.hasAccessor(name)) return [];
  const owners = known.flow.values(access.expression);
  const members: ts.Node[] = [
    ...classesOf(known, owners).flatMap((node) => [...node.members]),
    ...owners.flatMap((owner) => (owner.kind === 'object' ? [...owner.node.properties] : [])),
  ];
  return members.filter(ts.isAccessor).filter((member) => name === undefined || nameOf(member) === name);
}

export function isInstanceField(node: ts.Node): node is ts.PropertyDeclaration {
  return ts.isPropertyDeclaration(node) && !hasModifier(node, ts.SyntaxKind.StaticKeyword);
}

function parameterAt(node: ts.Node): ts.ParameterDeclaration | undefined {
  const declaration = bindingOf(unwrap(node))?.declaration;
  return declaration && ts.isParameter(declaration) ? declaration : undefined;
}

/** The parameter that a call invokes, if it invokes one directly. */
export function calledParameter(call: Call): ts.ParameterDeclaration | undefined {
  return parameterAt(calleeOf(call));
}
