// State that outlives a request, and the code that changes it.
import { declarationsOf } from '../flow/declarations.js';
import { assignmentsThroughThis, fieldsOf } from '../flow/evaluate-member.js';
import { argumentsOf, parametersOf } from '../flow/link.js';
import type { Model } from '../../model/model.js';
import { isReached } from './reach.js';
import { assignmentsTo, bindingOf } from '../syntax/scope.js';
import {
  type FunctionNode,
  calledName,
  enclosingFunction,
  isAccess,
  isAssignment,
  isAwait,
  isFunction,
  nameOf,
  outermost,
  receiverOf,
  unwrapAwait,
  valueOfProperty,
} from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';
import { isExternal } from '../flow/values.js';

/** The declaration of a variable or a field. A field that is never declared is its first assignment's left side. */
export type Place = ts.Node;

export interface Mutation {
  node: ts.Expression;
  /** The variable or property that is set, or the collection that is changed. */
  target: ts.Expression;
  kind: 'assigns' | 'stores' | 'appends' | 'removes';
}

const COLLECTION_METHODS: Record<string, Mutation['kind']> = {
  set: 'stores',
  add: 'appends',
  push: 'appends',
  unshift: 'appends',
  sort: 'stores',
  reverse: 'stores',
  fill: 'stores',
  delete: 'removes',
  clear: 'removes',
  pop: 'removes',
  shift: 'removes',
  splice: 'removes',
};
const CHANGES_FIRST_ARGUMENT = /^(?:Object\.(?:assign|definePropert\w+)|Reflect\.(?:set|de\w+Property))$/;
const HAS_APPEND = /(?:URLSearchParams|Headers|FormData)\(\)$|\.searchParams$/;
const TAKES_ITEMS = /^(?:get|find|findLast|at|values|entries|filter|slice|sort|pop|shift)$/;

export function mutationAt(model: Model, node: ts.Node): Mutation | undefined {
  const Kind = ts.SyntaxKind;
  if (isAssignment(node))
    return { node, target: node.left, kind: ts.isElementAccessExpression(node.left) ? 'stores' : 'assigns' };
  if (ts.isDeleteExpression(node)) return { node, target: node.expression, kind: 'removes' };
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    return node.operator === Kind.PlusPlusToken || node.operator === Kind.MinusMinusToken
      ? { node, target: node.operand, kind: 'assigns' }
      : undefined;
  }
  if (!ts.isCallExpression(node)) return undefined;
  const [name, receiver] = [calledName(node) ?? '', receiverOf(node)];
  if (
    ts.isIdentifier(receiver ?? node) &&
    CHANGES_FIRST_ARGUMENT.test(`${receiver!.getText()}.${name}`) &&
    node.arguments[0]
  )
    return { node, target: node.arguments[0], kind: 'stores' };
  if (
    name === 'append' &&
    receiver &&
    model.flow.values(receiver).some((each) => isExternal(each, 'global', HAS_APPEND))
  )
    return { node, target: receiver, kind: 'appends' };
  const kind = Object.hasOwn(COLLECTION_METHODS, name)
    ? COLLECTION_METHODS[name]
    : /^set(?:Time|Date|Hours|Minutes)$/.test(name)
      ? 'stores'
      : undefined;
  return kind && receiver && isBuiltInMethod(model, node) ? { node, target: receiver, kind } : undefined;
}

/** Whether a method belongs to an array, a Map or the like, and not to the project or a package. */
function isBuiltInMethod(model: Model, call: ts.CallExpression): boolean {
  const values = model.flow.values(call.expression);
  const isPackage = values.some((value) => value.kind === 'external' && !/^(?:global|sdk)$/.test(value.module));
  const isCollection = model.flow
    .values(receiverOf(call)!)
    .some((value) => value.kind === 'array' || (value.kind === 'external' && value.module === 'global'));
  return (
    !values.some((value) => value.kind === 'function') &&
    (isCollection || (!isPackage && !isAwait(outermost(call).parent)))
  );
}

export interface Origin {
  places: Set<Place>;
  /** The fields that were passed on the way, of objects that a place holds. */
  fields: Set<Place>;
  /** Every expression and declaration on the way. */
  through: Set<ts.Node>;
}

/** The lasting places whose contents a mutation changes. `reach` holds the functions that run for a request. */
export function mutatedBy(model: Model, mutation: Mutation, reach: ReadonlySet<FunctionNode>): Origin {
  const setsLocal = (target: ts.Node): boolean => {
    const declaration = bindingOf(unwrapAwait(target))?.declaration;
    return declaration !== undefined && !ts.isCallExpression(mutation.node) && isReached(reach, declaration.name!);
  };
  const origins = targetsOf(mutation)
    .filter((target) => !setsLocal(target))
    .map((target) => originOf(model, target, reach));
  const all = (part: keyof Origin): Set<ts.Node> => new Set(origins.flatMap((origin) => [...origin[part]]));
  return origins.length === 1 ? origins[0]! : { places: all('places'), fields: all('fields'), through: all('through') };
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

/** The lasting places from which an expression takes its object. None for an object that the request made. */
export function originOf(model: Model, start: ts.Node, reach: ReadonlySet<FunctionNode>): Origin {
  const origin: Origin = { places: new Set(), fields: new Set(), through: new Set() };
  const { flow } = model;
  const callersOf = (fn: FunctionNode): ReturnType<typeof flow.callersOf> =>
    flow.callersOf(fn).filter((call) => isReached(reach, call));

  function trace(expression: ts.Node | undefined): void {
    const node = expression && unwrapAwait(expression);
    if (!node || origin.through.has(node)) return;
    origin.through.add(node);
    if (ts.isIdentifier(node)) traceName(node);
    else if (isAccess(node)) traceAccess(node);
    else if (ts.isConditionalExpression(node)) [node.whenTrue, node.whenFalse].forEach(trace);
    else if (ts.isBinaryExpression(node) && /^(?:\?\?|\|\||&&)=?$|^=$/.test(node.operatorToken.getText()))
      [node.left, node.right].forEach(trace);
    else if (ts.isCallExpression(node)) {
      const callees = flow.callees(node);
      for (const fn of callees) flow.returned(fn).forEach(trace);
      if (callees.length > 0) return;
      const isOfObject = receiverOf(node)?.getText() === 'Object';
      // A copy of a list holds the same objects, but reordering it changes nothing that lasts.
      const isCopy = node === unwrapAwait(start) && /^(?:values|entries|filter|slice)$/.test(calledName(node) ?? '');
      if (TAKES_ITEMS.test(calledName(node) ?? '') && !isCopy) trace(isOfObject ? node.arguments[0] : receiverOf(node));
    }
  }

  function traceAccess(node: ts.PropertyAccessExpression | ts.ElementAccessExpression): void {
    if (node.expression.kind === ts.SyntaxKind.ThisKeyword) traceField(fieldAt(node), node, new Set());
    else if (flow.values(node.expression).some((value) => value.kind === 'module'))
      declarationsOf(model, node).forEach((each) => origin.places.add(each));
    else trace(node.expression);
  }

  /** A method's `this` is whatever its callers in this request call it on. */
  function traceField(field: Place | undefined, at: ts.Node, seen: Set<ts.Node>): void {
    const method = ts.findAncestor(at, (each): each is FunctionNode => isFunction(each) && !ts.isArrowFunction(each));
    if (!field || (method && seen.has(method))) return;
    origin.fields.add(field);
    if (method && ts.isConstructorDeclaration(method) && reach.has(method)) return;
    const receivers = method && reach.has(method) ? callersOf(method).flatMap((call) => receiverOf(call) ?? []) : [];
    if (receivers.length === 0) origin.places.add(field);
    for (const receiver of receivers) {
      if (receiver.kind === ts.SyntaxKind.ThisKeyword) traceField(field, receiver, seen.add(method!));
      else trace(receiver);
    }
  }

  function traceName(identifier: ts.Identifier): void {
    const binding = bindingOf(identifier);
    if (!binding)
      return void (
        /^(?:globalThis|global|process)$/.test(identifier.text) && origin.places.add(identifier.getSourceFile())
      );
    const { declaration } = binding;
    const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    const isLocal = isReached(reach, declaration.name!);
    origin.through.add(declaration);
    if (ts.isParameter(root)) traceParameter(root, isLocal);
    else if (!isLocal) declarationsOf(model, identifier).forEach((each) => origin.places.add(each));
    else if (ts.isVariableDeclaration(root))
      trace(ts.isForOfStatement(root.parent.parent) ? root.parent.parent.expression : root.initializer);
    if (isLocal) assignmentsTo(binding).forEach(({ right }) => trace(right));
    else if (ts.isParameter(root) && assignmentsTo(binding).length > 0) origin.places.add(declaration);
  }

  function traceParameter(parameter: ts.ParameterDeclaration, isLocal: boolean): void {
    const fn = parameter.parent as FunctionNode;
    const holder = outermost(fn).parent;
    if (ts.isCallExpression(holder) && /^(?:forEach|map|filter|find|some|every)$/.test(calledName(holder) ?? ''))
      return trace(receiverOf(holder));
    const passed = (isLocal ? callersOf(fn) : flow.callersOf(fn)).flatMap(
      (call) => argumentsOf(call)[parametersOf(fn).indexOf(parameter)] ?? [],
    );
    for (const argument of passed) {
      const node = unwrapAwait(argument);
      // `setUp(server, { cart })` hands on the variables in it.
      if (ts.isObjectLiteralExpression(node) && node.properties.some(ts.isShorthandPropertyAssignment)) {
        const names = new Set(
          [...origin.through].map((each) => nameOf(each) ?? (ts.isIdentifier(each) ? each.text : undefined)),
        );
        for (const property of node.properties.filter((each) => names.has(nameOf(each))))
          trace(ts.isPropertyAssignment(property) ? property.initializer : property.name);
      } else if (
        !isLocal &&
        (ts.isNewExpression(node) || ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node))
      )
        origin.places.add(node);
      else trace(node);
    }
    if (!isLocal && passed.length === 0 && enclosingFunction(parameter)) origin.places.add(parameter);
  }

  trace(start);
  return origin;
}

/** The field that `this.name` means. */
export function fieldAt(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): Place | undefined {
  const owner = ts.findAncestor(
    access,
    (node) =>
      ts.isClassLike(node) || (ts.isObjectLiteralExpression(node) && node.properties.some(ts.isMethodDeclaration)),
  );
  if (!owner || !ts.isClassLike(owner)) return owner;
  return fieldIn(owner, nameOf(access)) ?? owner;
}

export function fieldIn(owner: ts.ClassLikeDeclaration, name: string | undefined): Place | undefined {
  const assignments = assignmentsThroughThis(owner).get(name) ?? [];
  const first = assignments.find((each) => ts.findAncestor(each, ts.isConstructorDeclaration)) ?? assignments[0];
  return fieldsOf(owner).find((member) => nameOf(member) === name) ?? first?.left;
}
