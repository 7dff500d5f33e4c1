// Follows a request through code that both eras run. Each use is one of a closed list, or it stops the proof.
import { calledParameter } from '../../analysis/effects/bodies.js';
import { argumentsOf } from '../../analysis/flow/arguments.js';
import { parametersOf } from '../../analysis/syntax/calls.js';
import type { External } from '../../analysis/flow/values.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  enclosingFunction,
  findOwn,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  outermost,
  outermostAwait,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { missingValues } from './missing-values.js';
import { isLog, isOnlyLogged } from './quiet.js';
import { PRESENCE_COUNTS, type Role, STOP_REASONS, callRole, libraryRole, memberRole } from './request-roles.js';
import type { Stop } from './stops.js';

export interface Scope {
  /** Code that a 2026 request does not run, or that is judged apart. */
  skipped: ts.Node[];
  /** The functions that the route's own wrappers were given. A wrapper has been given others, for other routes. */
  wrapped: FunctionNode[];
  /** For a new route beside an SSE stream: the paths that must not be told apart. */
  paths?: string[];
}

export class RequestUses {
  readonly stops: Stop[] = [];
  /** The assignments that send a request to another path. */
  readonly rewrites: ts.Node[] = [];
  private readonly seen = new Map<ts.Node, Set<Role>>();

  constructor(
    private readonly model: Model,
    private readonly scope: Scope,
  ) {}

  isSkipped(node: ts.Node): boolean {
    return this.scope.skipped.some((each) => contains(each, node));
  }

  calleesOf(call: Invocation): FunctionNode[] {
    const all = this.model.flow.callees(call);
    const own = calledParameter(call) ? all.filter((fn) => this.scope.wrapped.includes(fn)) : [];
    return own.length > 0 ? own : all;
  }

  bind(target: ts.Node | undefined, role: Role): void {
    const name = target && ((target as ts.NamedDeclaration).name ?? target);
    if (!name) return;
    if (ts.isIdentifier(name)) {
      const uses = bindingOf(name)?.references;
      return uses ? uses.forEach((use) => this.follow(use, role)) : this.stop(name, role);
    }
    if (!ts.isObjectBindingPattern(name)) return this.stop(name, role);
    for (const element of name.elements) {
      const inner = element.dotDotDotToken ? role : memberRole(role, nameOf(element), this.scope.paths);
      if (inner === 'stop') this.stop(element, role);
      else if (inner) this.bind(element, inner);
    }
  }

  follow(value: ts.Node, role: Role): void {
    const roles = this.seen.get(value) ?? new Set();
    if (roles.has(role) || this.isSkipped(value) || ts.findAncestor(value, ts.isTypeQueryNode)) return;
    this.seen.set(value, roles.add(role));
    const node = outermostAwait(value);
    const { parent } = node;
    if (PRESENCE_COUNTS.has(role) && decidesOnWork(this.model, node)) return this.stop(node, role);
    // An answer repeats the id of its request.
    if (role === 'id' && ts.isObjectLiteralElement(parent) && nameOf(parent) === 'id') return;
    if (role === 'headers' && ts.isObjectLiteralExpression(parent.parent)) return this.packed(parent.parent);
    if (isAccess(parent) && parent.expression === node) return this.member(parent, role);
    if (isInvocation(parent) && parent.expression !== node) return this.argument(parent, node, role);
    if (ts.isVariableDeclaration(parent) || ts.isParameter(parent)) return this.bind(parent, role);
    if (ts.isBinaryExpression(parent)) return this.operand(parent, node, role);
    if (ts.isConditionalExpression(parent) && (parent.condition !== node || PRESENCE_COUNTS.has(role)))
      return this.follow(parent, role);
    if (ts.isTemplateSpan(parent)) return this.follow(parent.parent, role);
    if (ts.isSpreadElement(parent) && isInvocation(parent.parent)) return this.argument(parent.parent, parent, role);
    if (ts.isReturnStatement(parent) || isFunction(parent)) return this.result(node, role);
    if (ts.isForOfStatement(parent) && ts.isVariableDeclarationList(parent.initializer))
      return this.bind(parent.initializer.declarations[0], role === 'request' ? 'body' : role);
    const made = ts.isPropertyAssignment(parent) && nameOf(parent) === 'body' ? parent.parent.parent : undefined;
    if (made && ts.isNewExpression(made) && made.expression.getText() === 'Request')
      return this.follow(made, 'request');
    if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent)) return;
    const isTest = ts.isPrefixUnaryExpression(parent) || ts.isTypeOfExpression(parent);
    if (isTest && PRESENCE_COUNTS.has(role)) return this.follow(parent, role);
    const isCondition = isTest || ts.isIfStatement(parent) || ts.isConditionalExpression(parent);
    if (!isCondition || PRESENCE_COUNTS.has(role)) this.stop(node, role);
  }

  /** Headers in an object that goes straight to a package, as in `schema.parse({ headers })`. */
  private packed(literal: ts.ObjectLiteralExpression): void {
    const { parent } = outermost(literal);
    if (isInvocation(parent) && this.calleesOf(parent).length === 0) this.follow(literal, 'headers');
  }

  private member(access: ts.PropertyAccessExpression | ts.ElementAccessExpression, role: Role): void {
    const use = outermost(access);
    if (isAssignment(use.parent) && use.parent.left === use && !PRESENCE_COUNTS.has(role) && role !== 'body') {
      if (role === 'request' && /^(?:url|path)$/.test(nameOf(access) ?? '')) this.rewrites.push(use.parent);
      return;
    }
    const call = ts.isCallExpression(use.parent) && use.parent.expression === use ? use.parent : undefined;
    const { result, callback } = call
      ? callRole(this.model, role, call)
      : { result: memberRole(role, nameOf(access), this.scope.paths), callback: undefined };
    if (result === 'stop') return this.stop(access, role);
    if (result) this.follow(call ?? access, result);
    if (!callback) return;
    for (const fn of call!.arguments.flatMap((each) => this.model.flow.functions(each)))
      this.bind(fn.parameters[0], callback);
  }

  private operand(binary: ts.BinaryExpression, node: ts.Node, role: Role): void {
    const operator = binary.operatorToken.getText();
    if (isAssignment(binary)) {
      const target = unwrap(binary.left);
      if (binary.left === node || (role === 'body' && /^(?:body|rawBody)$/.test(nameOf(target) ?? ''))) return;
      return ts.isIdentifier(target) ? this.bind(target, role) : this.stop(node, role);
    }
    if (role === 'path' && /^[!=]==?$/.test(operator)) {
      const other = this.model.flow.traceStrings(binary.left === node ? binary.right : binary.left);
      const isApart = other.values.every((text) => ![...this.scope.paths!, 'GET', 'POST'].includes(text));
      return other.unknowns.length === 0 && isApart ? undefined : this.stop(node, role);
    }
    if (PRESENCE_COUNTS.has(role) || /^(?:\|\||\?\?|\+)$/.test(operator)) return this.follow(binary, role);
    if (operator === '&&') return binary.right === node ? this.follow(binary, role) : undefined;
    const other = binary.left === node ? binary.right : binary.left;
    if (role === 'body' && !/^(?:null|undefined|''|"")$/.test(other.getText())) this.stop(node, role);
  }

  private argument(call: Invocation, node: ts.Node, role: Role): void {
    if (isOnlyLogged(this.model, node)) return;
    const own = this.calleesOf(call);
    const index = argumentsOf(call).indexOf(node as ts.Expression);
    for (const fn of own) {
      const parameters = parametersOf(fn);
      const parameter = parameters[index] ?? parameters.find((each) => each.dotDotDotToken);
      if (parameter?.dotDotDotToken || ts.isSpreadElement(node)) parameters.forEach((each) => this.bind(each, role));
      else this.bind(parameter, role);
    }
    const externals = this.model.flow
      .values(call.expression)
      .filter((each): each is External => each.kind === 'external');
    if (own.length > 0 && externals.length === 0) return;
    const executor = calledParameter(call)?.parent.parent;
    if (executor && ts.isNewExpression(executor) && calledName(executor) === 'Promise')
      return this.follow(executor, role);
    if (role === 'body' && calledName(call) === 'set' && /^.parsedBody.$/.test(call.arguments![0]!.getText())) return;
    if (role === 'body' && calledName(call) === 'push') return this.bind(unwrap(receiverOf(call)!), role);
    const result = libraryRole(role, externals, index, this.scope.paths);
    // A validator that is given all headers may ask for the session's.
    if (result === 'stop') this.stop(call, role === 'headers' ? 'request' : role);
    else if (result) this.follow(call, result);
  }

  private result(node: ts.Node, role: Role): void {
    const fn = enclosingFunction(node)!;
    const holder = outermost(fn).parent;
    const isCallback = ts.isCallExpression(holder) && holder.expression !== outermost(fn);
    // What a decorator returns goes to those who call it on a request, not to `app.decorateRequest(…)`.
    const uses = isCallback && !calledName(holder)?.startsWith('decorate') ? [holder] : [];
    const callers = [...uses, ...this.model.flow.callersOf(fn)];
    // A package that is given the function, such as a rate limiter, acts on what it returns.
    if (callers.length === 0 && (PRESENCE_COUNTS.has(role) || role === 'body')) this.stop(node, role);
    for (const call of callers) this.follow(call, role);
  }

  private stop(node: ts.Node, role: Role): void {
    const reason = STOP_REASONS[role];
    if (reason && !isOnlyLogged(this.model, node)) this.stops.push({ node, reason });
  }
}

/** Whether a value is the test in `test && work()` or `test ? work() : …`. */
function decidesOnWork(model: Model, test: ts.Node): boolean {
  const { parent } = test;
  const isLogical = ts.isBinaryExpression(parent) && /^(?:&&|\|\||\?\?)=?$/.test(parent.operatorToken.getText());
  const arms =
    isLogical && parent.left === test
      ? [parent.right]
      : ts.isConditionalExpression(parent) && parent.condition === test
        ? [parent.whenTrue, parent.whenFalse]
        : [];
  const isWork = (node: ts.Node): boolean =>
    isAssignment(node) ||
    (isInvocation(node) &&
      !isLog(model, node) &&
      !/^(?:slice|substring|toString|String)$/.test(calledName(node) ?? ''));
  return arms.some((arm) => findOwn(arm, isWork).length + missingValues(model, arm).length > 0);
}
