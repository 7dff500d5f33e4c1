// Proves that code is session plumbing, which a 2026 request may skip. Each form is on a closed list.
import { indexOf } from '../../analysis/syntax/file-index.js';
import { isExternal } from '../../analysis/flow/values.js';
import { continuation, leaves } from '../../analysis/syntax/control.js';
import { bindingOf, declaredBindings } from '../../analysis/syntax/scope.js';
import {
  type FunctionNode,
  type Invocation,
  calledName,
  contains,
  enclosingFunction,
  findAll,
  findOwn,
  isAccess,
  isAssignment,
  isFunction,
  isInvocation,
  nameOf,
  receiverOf,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isSessionCount, isTransport } from '../state/sessions.js';
import { missingAt, missingValues } from './missing-values.js';
import { truthForPost } from './paths.js';
import { type Form, callForm, storeForm } from './plumbing.js';
import { isLog, isQuiet } from './quiet.js';
import { type Arguments, isForMessages, withArguments } from './session-parts.js';
import { comesFromId, isFreshId, isSessionTest, makesId } from './session-tests.js';
import { connectionsOf } from './entries.js';
import { hangsOnSessions, truthForNewClient } from './new-client.js';
import { isServing, runs } from './routes.js';
import { type Stop, type StopReason, hasVoucher } from './stops.js';

/** A call, with what the helpers around it were given. */
export interface Reached<T extends ts.Node = ts.CallExpression> {
  node: T;
  given: Arguments;
}

interface Context {
  given: Arguments;
  /** Whether the request gets no further than this, so that an answer to it is a refusal for want of a session. */
  mayAnswer: boolean;
  isHook: boolean;
  /** Whether a client that opens a session does not come this way. */
  hasSession?: boolean;
}

export class SessionCode {
  readonly stops: Stop[] = [];
  readonly connects: Reached[] = [];
  readonly dispatches: Reached[] = [];
  readonly transports: Reached<ts.NewExpression>[] = [];
  /** The values that the code fails without, and that a request may lack. */
  readonly missing: ts.Node[] = [];
  /** The statements and expressions that were read. */
  readonly read = new Set<ts.Node>();
  /** Where the code files things of a session's. */
  readonly tables: ts.Node[] = [];
  private readonly startedTimers = new Set<ts.Node | undefined>();
  private readonly timerUses: { node: ts.Node; timer: ts.Node }[] = [];
  private readonly entered = new Set<FunctionNode>();

  constructor(private readonly model: Model) {}

  prove(code: readonly ts.Node[]): this {
    this.steps(code, { given: new Map(), mayAnswer: false, isHook: false });
    return this;
  }

  /** Adds what is done to these transports anywhere else: at start-up, or in code that both eras run. */
  proveTransports(transports: ts.NewExpression[]): this {
    const { model } = this;
    const isOne = (node: ts.Node): boolean =>
      model.flow
        .values(node)
        .some(
          (value) =>
            value.kind === 'external' &&
            value.path.endsWith('Transport()') &&
            transports.some((each) => each === value.site),
        );
    const isForeign = ({ expression }: Invocation): boolean =>
      model.flow
        .values(expression)
        .some((each) => each.kind === 'external' && !/^(?:global|sdk|support)$/.test(each.module));
    const files = [...model.flow.files].filter(({ text }) => /transport/i.test(text)).map(indexOf);
    const others = [
      ...transports,
      ...files.flatMap(({ assignments }) => assignments).filter(({ left }) => isAccess(left) && isOne(left.expression)),
      ...files.flatMap(({ calls }) => calls).filter((call) => call.arguments?.some(isOne) && isForeign(call)),
    ];
    const read = [...this.read];
    return this.prove(others.filter((node) => !read.some((each) => contains(each, node))));
  }

  /**
   * The calls that stop or put off a timer which other code has started, such as one that ends an idle process,
   * and those that lift a request's deadline. Neither timer is the session's.
   */
  foreignTimers(): ts.Node[] {
    const isOwn = (timer: ts.Node): boolean => {
      const made = this.model.flow.values(timer).filter((each) => each.kind === 'external');
      return made.length > 0 && made.every(({ site }) => this.startedTimers.has(site));
    };
    return this.timerUses
      .filter(({ node, timer }) => !isOwn(timer) || liftsDeadline(node, timer))
      .map(({ node }) => node);
  }

  usesTransport(code: ts.Node): boolean {
    return findAll(code, (node) => isTransport(this.model, node)).length > 0;
  }

  /** Below branches that each serve and return, one of which opens a session, a request is left that has none. */
  private steps(code: readonly ts.Node[], context: Context): void {
    const opened = this.connects.length;
    let serving: ts.Node[] | undefined;
    const isBranch = (node: ts.Node): boolean =>
      ts.isIfStatement(node) &&
      !node.elseStatement &&
      leaves(node.thenStatement) &&
      !isServing(this.model, node.expression);
    for (const node of code) {
      if (this.connects.length > opened) serving ??= code.filter((each) => isServing(this.model, each));
      const isLeftOver = serving?.every(
        (each) => each.parent === node.parent && each.end <= node.pos && isBranch(each),
      );
      this.step(node, isLeftOver ? { ...context, mayAnswer: true } : context);
    }
  }

  private step(node: ts.Node | undefined, context: Context): void {
    if (!node) return;
    if (isQuiet(this.model, node)) return void this.missing.push(...missingValues(this.model, node, context.given));
    this.read.add(node);
    if (ts.isBlock(node)) this.steps(node.statements, context);
    else if (ts.isIfStatement(node)) this.choice(node.expression, [node.thenStatement, node.elseStatement], context);
    else if (ts.isTryStatement(node)) {
      this.step(node.tryBlock, context);
      this.step(node.catchClause?.block, { ...context, mayAnswer: true });
      this.step(node.finallyBlock, context);
    } else if (ts.isSwitchStatement(node)) {
      const clauses = node.caseBlock.clauses.flatMap((clause) => [...clause.statements]);
      if (comesFromId(this.model, node.expression, context.given, 'some')) this.stop(node, context, 'skippedCheck');
      this.choice(node.expression, clauses, context);
    } else if (ts.isVariableStatement(node)) {
      for (const { name, initializer } of isEventStore(node) ? [] : node.declarationList.declarations)
        [initializer, name].forEach((each) => this.value(each, context));
    } else if (ts.isExpressionStatement(node) || ts.isReturnStatement(node)) this.value(node.expression, context);
    else if (ts.isThrowStatement(node) && context.mayAnswer) return;
    else if (!ts.isStatement(node)) this.value(node, context);
    else if (!ts.isBreakStatement(node) && !ts.isEmptyStatement(node) && !ts.isFunctionDeclaration(node))
      this.stop(node, context);
  }

  private choice(test: ts.Expression, arms: (ts.Node | undefined)[], context: Context): void {
    const truth = arms.length === 2 && ts.isIfStatement(test.parent) ? truthForPost(test) : undefined;
    if (truth !== undefined) return this.step(arms[truth ? 0 : 1], context);
    const whole = ts.isStatement(test.parent) ? test.parent : test;
    const comparison = unwrap(test);
    if (
      ts.isBinaryExpression(comparison) &&
      /^[<>!=]=*$/.test(comparison.operatorToken.getText()) &&
      isSessionCount(this.model, comparison.left)
    ) {
      // The route of SSE messages may ask whether there is any stream. A client that has one is not refused for that.
      const findsNoStream = comparison.right.getText() === '0' && isForMessages(this.model, test);
      if (!hasVoucher(whole) && !findsNoStream) this.stop(whole, context, 'sessionCap');
    } else if (isSessionTest(this.model, test, context.given) && !this.shutsOutNewClients(test, context))
      this.value(test, context);
    else this.stop(whole, context, 'skippedCheck');
    const serves = (arm: ts.Node): boolean => isServing(this.model, arm);
    const servesHere = arms.some((arm) => arm && serves(arm));
    // Past a check that is not plumbing, only the way to the transport is still of interest.
    const forNew = ts.isIfStatement(test.parent) ? truthForNewClient(this.model, test, context.given) : undefined;
    for (const [index, arm] of arms.entries()) {
      const hasSession = context.hasSession || forNew === index > 0;
      if (arm && (servesHere || this.stops.at(-1)?.node !== test.parent))
        this.step(arm, { ...context, hasSession, mayAnswer: !serves(arm) });
    }
  }

  /** Then the session id is a credential that some other route gives out, or the server has room for few clients. */
  private shutsOutNewClients(test: ts.Expression, { given, isHook, mayAnswer, hasSession }: Context): boolean {
    const { model } = this;
    const choice = test.parent;
    if (!ts.isIfStatement(choice) || isHook || mayAnswer || hasSession || this.connects.length > 0) return false;
    const opens = (arm: ts.Node | undefined): boolean =>
      arm !== undefined && connectionsOf(model).some(({ call }) => runs(model, arm, call));
    const refuses = (taken: ts.Node | undefined, other: ts.Node | undefined): boolean => {
      const ends = taken && (given.size === 0 ? leaves(taken) : findOwn(taken, ts.isThrowStatement).length > 0);
      return (
        (Boolean(ends) && !isServing(model, taken!)) ||
        (opens(other) && !opens(taken) && !continuation(choice).some(opens))
      );
    };
    const [first, second] = [choice.thenStatement, choice.elseStatement];
    const truth = truthForNewClient(model, test, given);
    if (truth !== undefined) return truth ? refuses(first, second) : refuses(second, first);
    const mayRefuse = (arm: ts.Node | undefined, other: ts.Node | undefined): boolean =>
      arm !== undefined && !isServing(model, arm) && refuses(arm, other);
    return hangsOnSessions(model, test, given) && (mayRefuse(first, second) || mayRefuse(second, first));
  }

  private value(expression: ts.Node | undefined, context: Context): void {
    const node = expression && unwrap(expression);
    if (!node || ts.isTypeNode(node)) return;
    if (isLog(this.model, node)) return void this.missing.push(...missingValues(this.model, node, context.given));
    for (const each of isInvocation(node) ? [node, node.expression] : [node])
      this.missing.push(...missingAt(this.model, each, context.given));
    if (isFunction(node)) return this.hook(node, context);
    if (isInvocation(node)) return this.call(node, context);
    if (isAssignment(node) || ts.isDeleteExpression(node) || isStep(node))
      return this.apply(storeForm(this.model, node, context.given), node, context);
    const hasWork = (part: ts.Node): boolean =>
      findOwn(part, (each) => isInvocation(each) || isAssignment(each)).length > 0;
    if (ts.isConditionalExpression(node) && (hasWork(node.whenTrue) || hasWork(node.whenFalse)))
      return this.choice(node.condition, [node.whenTrue, node.whenFalse], context);
    if (ts.isBinaryExpression(node) && /^(?:&&|\|\||\?\?)$/.test(node.operatorToken.getText()) && hasWork(node.right))
      return this.choice(node.left, [node.right], context);
    if (ts.isTaggedTemplateExpression(node) || ts.isClassExpression(node)) return this.stop(node, context);
    if (ts.isObjectLiteralElement(node)) return this.property(node, context);
    ts.forEachChild(node, (child) => this.value(child, context));
  }

  private property(property: ts.ObjectLiteralElement, context: Context): void {
    const name = nameOf(property) ?? '';
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isSpreadAssignment(property)
        ? property.expression
        : property.name;
    // The Host and Origin lists go to the 2026 branch as well, and streams are not resumed there.
    if (!/^(?:eventStore|allowedHosts|allowedOrigins)$/.test(name)) this.value(value, context);
  }

  private call(call: Invocation, context: Context): void {
    const { model } = this;
    if (ts.isNewExpression(call) && isTransport(model, call)) return this.transport(call, context);
    const helpers = model.flow.callees(call);
    if (helpers.length === 0) return this.apply(callForm(model, call, context.given), call, context);
    for (const part of [receiverOf(call), ...(call.arguments ?? [])]) this.value(part, context);
    const before = this.stops.length;
    for (const fn of helpers) this.enter(fn, { ...context, given: withArguments(context.given, fn, call) });
    // A helper with no part in the serving is one step, and its caller is the place to show.
    if (this.stops.length === before || helpers.some((fn) => isServing(model, fn))) return;
    const [first] = this.stops.splice(before);
    this.stop(call, context, first!.reason === 'interceptsTransport' ? first!.reason : undefined);
  }

  private apply(form: Form | undefined, node: ts.Node, context: Context): void {
    if (!form || (form.answers && !context.mayAnswer)) return this.stop(node, context);
    if (form.intercepts) return void this.stops.push({ node, reason: 'interceptsTransport' });
    if (form.role) this[form.role].push({ node: node as ts.CallExpression, given: context.given });
    if (form.table) this.tables.push(form.table);
    if (form.startsTimer) this.startedTimers.add(node);
    if (form.timer) this.timerUses.push({ node, timer: form.timer });
    for (const part of form.parts ?? []) this.value(part, context);
    for (const hook of form.hooks ?? []) this.hook(hook, context);
    for (const next of form.next ?? []) this.callback(next, context);
    for (const failure of form.failures ?? []) this.callback(failure, { ...context, mayAnswer: true });
  }

  private transport(node: ts.NewExpression, context: Context): void {
    const { model } = this;
    this.transports.push({ node, given: context.given });
    if (model.flow.callees(node).length > 0 || model.flow.values(node).some(({ kind }) => kind === 'instance'))
      return void this.stops.push({ node, reason: 'interceptsTransport' });
    for (const argument of node.arguments ?? []) this.value(argument, context);
    const options = node.arguments?.at(-1);
    // An id that the client chooses may be a name or a key.
    const generators = options ? model.flow.members(options, 'sessionIdGenerator') : [];
    const ids = generators.flatMap((each) => (each.kind === 'function' ? model.flow.returned(each.node) : []));
    for (const id of ids) if (!isFreshId(id, context.given)) this.stop(id, context, 'skippedCheck');
    const hooks = ['onsessioninitialized', 'onsessionclosed', 'sessionIdGenerator'];
    for (const value of options ? hooks.flatMap((name) => model.flow.members(options, name)) : []) {
      if (value.kind === 'function') this.enter(value.node, { ...context, isHook: true, mayAnswer: false });
      else if (value.kind !== 'external' || !/^(?:crypto|uuid|nanoid|global)$/.test(value.module))
        this.stop(options!, context, 'sessionHook');
    }
  }

  private hook(callback: ts.Node, context: Context): void {
    this.callback(callback, { ...context, isHook: true, mayAnswer: false });
  }

  private callback(callback: ts.Node, context: Context): void {
    const { model } = this;
    const functions = model.flow.functions(callback);
    const isPlain =
      makesId(model, callback) ||
      model.flow.values(callback).some((each) => isExternal(each, 'global', /^console\./)) ||
      (context.mayAnswer && bindingOf(callback)?.declaration.kind === ts.SyntaxKind.Parameter);
    if (functions.length === 0 && !isPlain) this.stop(callback, context);
    for (const fn of functions) this.enter(fn, context);
  }

  private enter(fn: FunctionNode, context: Context): void {
    if (this.entered.has(fn) || (context.isHook && this.read.has(fn.body!))) return;
    this.entered.add(fn);
    this.step(fn.body, context);
    this.entered.delete(fn);
  }

  private stop(node: ts.Node, { isHook }: Context, reason: StopReason = 'skippedWork'): void {
    this.stops.push({ node, reason: isHook && enclosingFunction(node) ? 'sessionHook' : reason });
  }
}

function isStep(node: ts.Node): node is ts.PrefixUnaryExpression | ts.PostfixUnaryExpression {
  const steps: ts.SyntaxKind[] = [ts.SyntaxKind.PlusPlusToken, ts.SyntaxKind.MinusMinusToken];
  return (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) && steps.includes(node.operator);
}

function isEventStore(statement: ts.VariableStatement): boolean {
  return declaredBindings(statement).every(
    ({ references }) => references.length > 0 && references.every(({ parent }) => nameOf(parent) === 'eventStore'),
  );
}

/** A timeout in a variable beside `handleRequest`, which is cleared when the reply has gone. */
function liftsDeadline(use: ts.Node, timer: ts.Node): boolean {
  const declaration = bindingOf(timer)?.declaration;
  const route = declaration && enclosingFunction(declaration);
  if (!route || calledName(use as Invocation) !== 'clearTimeout') return false;
  const dispatch = findOwn(route, isInvocation).find((call) => calledName(call) === 'handleRequest');
  if (!dispatch) return false;
  if (enclosingFunction(use) === route) return use.pos >= dispatch.end;
  const listener = ts.findAncestor(use.parent, isInvocation);
  return listener !== undefined && /^(?:on|once|then|finally)$/.test(calledName(listener) ?? '');
}
