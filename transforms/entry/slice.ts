// Works out what a route does for a new client, without its session code. That is the body of the 2026 branch.
import { code } from '../../src/edit/code.js';
import { effectOf } from '../../src/analysis/effects/effects.js';
import type { Connection } from '../../src/model/entries/entries.js';
import type { Model } from '../../src/model/model.js';
import {
  buildsServer,
  closesServer,
  dispatchesIn,
  hooksTransport,
  runs,
  truthForPost,
} from '../../src/model/entries/routes.js';
import { type Binding, bindingOf, declaredBindings, freeBindings } from '../../src/analysis/syntax/scope.js';
import { ANY_SERVER, isSdk, supportCallee } from '../../src/model/sdk.js';
import { concernsSession, isLogging, usesTransports } from '../../src/model/state/sessions.js';
import {
  type Invocation,
  calledName,
  contains,
  findOwn,
  isAssignment,
  isFunction,
  isInvocation,
  unwrapAwait,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { clientChecksIn, mayRefuse } from './checks.js';
import type { Copier } from './copier.js';
import { type Line, compound } from './lines.js';
import { NotConverted } from './rules.js';

const STREAM_SET_UP = /text\/event-stream|\bres\.write\(|flushHeaders|keep-alive|X-Accel-Buffering/i;

/** A statement, or the body of an arrow function that has none. */
export type Step = ts.Statement | ts.Expression;

export class Slice {
  /** The statements that build the server and set it up, which go into the factory. */
  readonly building: ts.Statement[] = [];
  /** The statements that hook into the transport's messages. */
  readonly hooking: ts.Statement[] = [];
  /** The transports that a new client would have been given. */
  readonly transports: ts.NewExpression[] = [];
  /** The call that connects a new client's server. */
  connect: ts.CallExpression | undefined;
  /** An SSE route has no call that hands the request on. This serves it where the stream was connected. */
  atConnect: (() => string) | undefined;
  hasDispatched = false;
  hasReturned = false;
  private readonly serverBound = new Set<Binding>();
  /** How many helpers deep the current statement is. */
  private depth = 0;

  constructor(
    private readonly model: Model,
    private readonly copier: Copier,
    private readonly connections: Connection[],
    private readonly serve: (dispatch: ts.CallExpression) => string,
  ) {}

  lines(statements: readonly Step[]): Line[] {
    return statements.flatMap((statement, index) =>
      this.hasReturned ? [] : this.linesOf(statement, statements.slice(index + 1)),
    );
  }

  private linesOf(statement: Step, later: readonly Step[]): Line[] {
    const { model } = this;
    if (ts.isBlock(statement)) return this.lines(statement.statements);
    const isInvolved =
      this.opens(statement) ||
      concernsSession(model, statement) ||
      buildsServer(model, statement) ||
      this.usesServer(statement) ||
      declaresCell(model, statement);
    if (ts.isIfStatement(statement) && (isInvolved || truthForPost(statement.expression) !== undefined))
      return this.branch(statement, later);
    if (ts.isTryStatement(statement) && isInvolved) return this.attempt(statement);
    const setsUpStream =
      this.connections[0]!.kind === 'sse' &&
      !isInvolved &&
      !ts.isIfStatement(statement) &&
      STREAM_SET_UP.test(statement.getText());
    if (
      isLogging(statement) ||
      setsUpStream ||
      (!isInvolved && closesServer(model, statement)) ||
      ts.isBreakStatement(statement)
    )
      return [];

    const isReturn = ts.isReturnStatement(statement);
    if (
      this.depth > 0 &&
      !isReturn &&
      !isInvolved &&
      !isFunction(statement) &&
      findOwn(statement, ts.isReturnStatement).length > 0
    ) {
      throw new NotConverted(
        statement,
        'a helper that builds the session can refuse the client here',
        'Move this check into the route, before the session code.',
      );
    }
    const lines = isInvolved ? this.leaf(statement) : isReturn && this.depth > 0 ? [] : [this.copy(statement)];
    this.hasReturned = isReturn && (this.depth > 0 || lines.length > 0 || this.hasDispatched);
    return lines;
  }

  private branch(statement: ts.IfStatement, later: readonly Step[]): Line[] {
    const { expression, thenStatement, elseStatement } = statement;
    const take = (chosen: Step | undefined): Line[] => (chosen ? this.linesOf(chosen, later) : []);
    const known = truthForPost(expression);
    if (known !== undefined) return take(known ? thenStatement : elseStatement);

    if (concernsSession(this.model, expression) || (this.usesServer(expression) && this.opens(statement))) {
      const isLastChance = !this.opens(elseStatement) && !later.some((each) => this.opens(each));
      if (this.opens(thenStatement) && !this.connect && (/init/i.test(expression.getText()) || isLastChance))
        return take(thenStatement);
      if (this.opens(elseStatement)) return take(elseStatement);
      const dispatching =
        this.connect && !this.hasDispatched
          ? [thenStatement, elseStatement].find((each) => each && dispatchesIn(this.model, each).length > 0)
          : undefined;
      return dispatching ? take(dispatching) : this.lines(clientChecksIn(this.model, statement));
    }
    if (this.usesServer(statement) && !this.opens(statement) && dispatchesIn(this.model, statement).length === 0)
      return this.leaf(statement);

    const [yes, no] = [thenStatement, elseStatement].map((each) => {
      const lines = take(each);
      this.hasReturned = false;
      return lines;
    }) as [Line[], Line[]];
    if (this.building.some((each) => contains(statement, each))) {
      throw new NotConverted(
        expression,
        'the server is built in different ways, depending on this test',
        'Move the choice into one function that returns the server.',
      );
    }
    const clauses = [
      { head: (): string => `if (${this.copier.copy(expression)})`, lines: yes },
      ...(no.length > 0 ? [{ head: (): string => 'else', lines: no }] : []),
    ];
    return yes.length + no.length === 0 ? [] : [compound(statement, [expression], clauses)];
  }

  private attempt(statement: ts.TryStatement): Line[] {
    const { tryBlock, catchClause, finallyBlock } = statement;
    const body = this.lines(tryBlock.statements);
    this.hasReturned &&= !catchClause || this.depth > 0;
    // What the block declares must be visible to the factory, so one with nothing else in it is opened up.
    if (dispatchesIn(this.model, statement).length === 0 && body.every(({ isRemovable }) => isRemovable)) return body;
    const own = (block: ts.Block | undefined): Line[] =>
      (block?.statements ?? [])
        .filter(
          (each) =>
            !concernsSession(this.model, each) &&
            !this.usesServer(each) &&
            !(this.depth > 0 && ts.isReturnStatement(each)),
        )
        .map((each) => this.copy(each));
    const variable = catchClause?.variableDeclaration;
    if (variable) this.copier.declare(declaredBindings(variable));
    const clauses = [
      { head: (): string => 'try', lines: body },
      ...(catchClause
        ? [
            {
              head: (): string => (variable ? `catch (${variable.getText()})` : 'catch'),
              lines: own(catchClause.block),
            },
          ]
        : []),
      ...(own(finallyBlock).length > 0 ? [{ head: (): string => 'finally', lines: own(finallyBlock) }] : []),
    ];
    return clauses.length === 1 ? body : [compound(statement, [], clauses)];
  }

  private leaf(statement: Step): Line[] {
    const { model } = this;
    const [dispatch] = dispatchesIn(model, statement);
    const connect = this.connections.find(({ call }) => contains(statement, call))?.call;
    this.transports.push(
      ...this.connections.flatMap(({ transports }) => transports).filter((each) => contains(statement, each)),
    );
    const helper = findOwn(statement, isInvocation).find(
      (call) => call !== connect && model.flow.callees(call).some((fn) => this.opens(fn)),
    );
    const inlined = helper ? this.inline(helper) : [];
    for (const binding of helper ? declaredBindings(statement) : [])
      if (isSdk(model.flow, binding.declaration.name!, ANY_SERVER)) this.serverBound.add(binding);
    this.connect = connect ?? this.connect;
    if (dispatch) {
      this.hasDispatched = true;
      const text = (): string => this.copier.copy(statement, new Map([[dispatch, this.serve(dispatch)]]));
      const nodes = partsBesides(statement, dispatch.expression);
      return [...inlined, { text, declares: declaredBindings(statement), nodes, isRemovable: false }];
    }
    if (connect && this.atConnect)
      return [...inlined, { text: this.atConnect, declares: [], nodes: [], isRemovable: false }];
    if (connect || helper || !ts.isStatement(statement)) return inlined;

    const call =
      ts.isExpressionStatement(statement) && ts.isCallExpression(statement.expression)
        ? statement.expression
        : undefined;
    if (hooksTransport(model, statement)) {
      if (this.connect)
        throw new NotConverted(
          statement,
          "the transport's messages are intercepted after it is connected",
          'Intercept them with server.use(method, middleware).',
        );
      this.hooking.push(statement);
    } else if (call && /^(?:on|once)$/.test(calledName(call) ?? '')) return this.listener(statement, call);
    else if (usesTransports(model, statement, (node) => supportCallee(model.flow, node) === 'sessionKey')) return [];
    else if (this.isRefusalByFactory(statement)) return this.buildAtOnce(statement);
    else if (buildsServer(model, statement) || this.usesServer(statement) || declaresCell(model, statement))
      this.build(statement);
    else if (mayRefuse(model, statement) && !(this.depth > 0 && ts.isReturnStatement(statement)))
      return [this.copy(statement)];
    else if (ts.isVariableStatement(statement)) return [{ ...this.copy(statement), isRemovable: true }];
    return [];
  }

  /** `if (!server) return`, after a factory that may answer the request itself. */
  private isRefusalByFactory(statement: ts.Statement): boolean {
    return (
      ts.isIfStatement(statement) &&
      this.depth === 0 &&
      this.usesServer(statement.expression) &&
      findOwn(statement, ts.isReturnStatement).length > 0 &&
      !buildsServer(this.model, statement) &&
      this.building.every(ts.isVariableStatement)
    );
  }

  /** The route must see the server before it serves the request, so the server is built in the route. */
  private buildAtOnce(guard: ts.Statement): Line[] {
    return [...this.building.splice(0), guard].map((each) => ({ ...this.copy(each), isRemovable: false }));
  }

  private build(statement: ts.Statement): void {
    const expression = ts.isExpressionStatement(statement) ? unwrapAwait(statement.expression) : undefined;
    const isBookkeeping =
      expression &&
      (ts.isCallExpression(expression)
        ? /^(?:add|push|set|close)$/.test(calledName(expression) ?? '')
        : isAssignment(expression) && ts.isElementAccessExpression(expression.left));
    if ((isBookkeeping && !buildsServer(this.model, statement)) || ts.isReturnStatement(statement)) return;
    if (!isFunction(statement) && findOwn(statement, ts.isReturnStatement).length > 0)
      throw new NotConverted(statement, 'the route may return while it sets the server up');
    const assigned = expression && isAssignment(expression) ? bindingOf(expression.left) : undefined;
    for (const binding of [...declaredBindings(statement), ...(assigned ? [assigned] : [])])
      this.serverBound.add(binding);
    this.building.push(statement);
  }

  /** `res.on('close', …)` keeps whatever it does besides closing the transport and the server. */
  private listener(statement: Step, call: ts.CallExpression): Line[] {
    const body = (call.arguments[1] as ts.ArrowFunction | undefined)?.body;
    const isPerRequest = this.connections.every(({ hasSessions }) => !hasSessions);
    const own =
      isPerRequest && body && ts.isBlock(body)
        ? body.statements.filter(
            (each) => !isLogging(each) && !concernsSession(this.model, each) && !this.usesServer(each),
          )
        : [];
    const text = (): string =>
      this.copier.copy(
        statement,
        new Map([[body!, code(statement)`{\n  ${own.map((each) => this.copier.copy(each))}\n}`]]),
      );
    return own.length === 0 ? [] : [{ text, declares: [], nodes: own, isRemovable: false }];
  }

  private inline(call: Invocation): Line[] {
    const [fn, other] = this.model.flow.callees(call);
    if (other || this.depth > 3 || !fn?.body || !ts.isBlock(fn.body))
      throw new NotConverted(call, 'the helper that builds the session could not be followed');
    this.copier.enter(fn, call);
    this.depth++;
    const lines = this.lines(fn.body.statements);
    this.depth--;
    this.hasReturned = false;
    return lines;
  }

  private opens(node: ts.Node | undefined): boolean {
    return (
      node !== undefined &&
      this.connections.some(({ call, transports }) =>
        [call, ...transports].some((each) => runs(this.model, node, each)),
      )
    );
  }

  private usesServer(node: ts.Node): boolean {
    const declaresOne =
      ts.isVariableStatement(node) &&
      node.declarationList.declarations.some(
        ({ initializer, name }) => !initializer && isSdk(this.model.flow, name, ANY_SERVER),
      );
    return declaresOne || [...freeBindings(node)].some((binding) => this.serverBound.has(binding));
  }

  private copy(statement: Step): Line {
    // A call of the project's own may throw to refuse the client, so it stays even if its result is not used.
    const isRemovable =
      ts.isVariableStatement(statement) &&
      /^(?:pure|read|fresh)$/.test(effectOf(this.model, statement)) &&
      findOwn(statement, isInvocation).every((call) => this.model.flow.callees(call).length === 0);
    return {
      text: () => this.copier.copy(statement),
      declares: declaredBindings(statement),
      nodes: [statement],
      isRemovable,
    };
  }
}

/** State of one client, declared in the route, belongs with the server that uses it. */
function declaresCell(model: Model, statement: Step): boolean {
  return (
    ts.isVariableStatement(statement) &&
    findOwn(statement, (node) => supportCallee(model.flow, node)?.startsWith('perClient') ?? false).length > 0
  );
}

/** All of some code but one piece of it. */
function partsBesides(root: ts.Node, piece: ts.Node): ts.Node[] {
  if (root === piece) return [];
  if (!contains(root, piece)) return [root];
  const parts: ts.Node[] = [];
  ts.forEachChild(root, (child) => void parts.push(...partsBesides(child, piece)));
  return parts;
}
