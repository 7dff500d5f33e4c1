// The part of the session code that builds the server, which a 2026 request needs too.
import type { Write } from '../../analysis/effects/summary.js';
import { type Binding, bindingOf, declaredBindings, freeBindings } from '../../analysis/syntax/scope.js';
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
  isInvocation,
  isTypeScript,
  nameOf,
  receiverOf,
  rootOf,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { requestCloseHooks, supportHooks } from '../servers/hooks.js';
import { containerSites, isKeyedByClient } from '../state/stashes.js';
import { type Relocated, definitionsOf, meansTheSameAt, relocate } from './relocation.js';
import type { Reached, SessionCode } from './session-code.js';
import type { Stop } from './stops.js';

const STARTS = /^(?:on|once|addListener|addEventListener|setInterval|watch)$/;

export interface Build {
  /** The expression that gives the server. */
  server: Relocated;
  /** Where one expression is not enough: the statements that move into a function, which returns this variable. */
  moved?: { variable: Binding; statements: ts.Statement[]; isLocal: boolean };
  /** All the code that runs to build it. */
  code: ts.Node[];
}

/** `at` is the place of the 2026 branch. */
export function buildOf(connect: Reached, session: SessionCode, at: ts.Node): Build | Stop {
  const receiver = receiverOf(connect.node)!;
  const server = relocate(receiver, { at, skipped: session.read, given: connect.given });
  const variable = bindingOf(rootOf(receiver));
  const statements = variable ? statementsFor(variable, connect.node, session) : [];
  const isOneExpression = !server.lost && statements.every((each) => server.definitions.has(each));
  if (isOneExpression) return { server, code: [receiver, ...server.swaps.values()] };
  const stop: Stop = { node: server.lost ?? receiver, reason: 'buildOutOfReach' };
  if (!variable || statements.length === 0) return stop;

  const isInside = (node: ts.Node): boolean => statements.some((statement) => contains(statement, node));
  const needed = statements
    .flatMap((each) => [...freeBindings(each)])
    .filter(({ declaration }) => !isInside(declaration));
  const usesThis = statements.some((each) => /\bthis\b/.test(each.getText()) && ts.findAncestor(each, ts.isClassLike));
  const isLocal = usesThis || needed.some(({ declaration }) => enclosingFunction(declaration.name!));
  const canMove =
    !isNarrowed(statements) &&
    isInside(variable.declaration) &&
    statements[0]!.getSourceFile() === at.getSourceFile() &&
    statements.every((each) => each.parent === statements[0]!.parent) &&
    statements.flatMap(declaredBindings).every((each) => each === variable || each.references.every(isInside)) &&
    needed.every((each) => meansTheSameAt(each, at) && definitionsOf(each, session.read).length === 0) &&
    (!usesThis || enclosingFunction(statements[0]!) === enclosingFunction(at));
  const plain: Relocated = {
    node: receiver,
    swaps: new Map(),
    imports: new Map(),
    blanks: new Set(),
    definitions: new Set(),
  };
  return canMove ? { server: plain, moved: { variable, statements, isLocal }, code: statements } : stop;
}

/** The statement that defines the server, those beside it that set it up, and the definitions that they need. */
function statementsFor(variable: Binding, connect: ts.Node, session: SessionCode): ts.Statement[] {
  const [definition] = definitionsOf(variable, session.read);
  if (!definition || !ts.isBlock(definition.statement.parent)) return [];
  const siblings = definition.statement.parent.statements.filter(
    (each) => each.end <= connect.pos || each === definition.statement,
  );
  const isPlumbing = (statement: ts.Node): boolean => !session.stops.some(({ node }) => contains(statement, node));
  const jumps = (node: ts.Node): boolean => ts.isReturnStatement(node) || ts.isThrowStatement(node);
  const found = new Set([definition.statement]);
  const owned = new Set([variable]);
  for (const statement of siblings) {
    const setsUp = [...freeBindings(statement)].some((each) => owned.has(each));
    if (!setsUp || isPlumbing(statement) || findOwn(statement, jumps).length > 0 || session.usesTransport(statement))
      continue;
    found.add(statement);
    declaredBindings(statement).forEach((each) => owned.add(each));
  }
  for (const statement of found)
    for (const binding of freeBindings(statement))
      siblings.filter((each) => declaredBindings(each).includes(binding)).forEach((each) => found.add(each));
  return siblings.filter((each) => found.has(each));
}

/** Whether code uses a property that a check above it has narrowed. TypeScript forgets that inside a function. */
export function isNarrowed(code: ts.Node[]): boolean {
  const properties = (root: ts.Node): string[] =>
    findOwn(root, isAccess)
      .filter((each) => !ts.isCallExpression(each.parent) || each.parent.expression !== each)
      .map((each) => each.getText().replaceAll('?.', '.'));
  return code.filter(isTypeScript).some((part) => {
    const checks = findOwn(enclosingFunction(part) ?? part, ts.isIfStatement).filter(
      ({ expression }) => expression.end <= part.pos,
    );
    const checked = new Set(checks.flatMap(({ expression }) => properties(expression)));
    return properties(part).some((each) => checked.has(each));
  });
}

/** What would go wrong if code that ran once for a session ran for every request. */
export function repeatStops(model: Model, code: ts.Node[]): Stop[] {
  const summary = effectsOf(model).summaryOf(code, 'now');
  const isOwn = ({ place }: Write): boolean => code.some((part) => contains(part, place));
  const isOfServer = (node: ts.Node): boolean =>
    isInvocation(node) &&
    (isSdk(model.flow, node.expression, /Server\(\)/) || supportCallee(model.flow, node) !== undefined);
  // The rule `piles-up-per-request` holds a server to stopping, when it closes, what it has started.
  const hooks = [...requestCloseHooks(model), ...supportHooks(model, /^onSessionEnd$/)];
  const isStopped = (node: ts.Node): boolean =>
    isInvocation(node) &&
    hooks.length > 0 &&
    (STARTS.test(calledName(node) ?? '') ||
      isTakenOut(
        model,
        node,
        hooks.flatMap(({ functions }) => functions),
      ));
  const calls = summary.calls.filter(
    ({ node, row, unknown }) => row.outside === 'writes' && unknown?.reason !== 'outside-caller' && !isOfServer(node),
  );
  const writes = summary.writes.filter(
    (write) =>
      !isOwn(write) &&
      !summary.calls.some(({ node, unknown }) => node === write.node && unknown) &&
      !containerSites(model, write.target).some((site) => isKeyedByClient(model, site)),
  );
  return [...calls, ...writes]
    .filter(({ node, chain }) => !isStopped(node) && ![node, ...chain].some(fillsInOnce))
    .slice(0, 1)
    .map(({ node }) => ({ node, reason: 'buildHasEffects' }));
}

/** Whether a call puts the server into a collection, or puts something into one that the closing hooks use. */
function isTakenOut(model: Model, call: Invocation, hooks: FunctionNode[]): boolean {
  const receiver = receiverOf(call);
  if (!receiver || !/^(?:add|push)$/.test(calledName(call) ?? '')) return false;
  const name = nameOf(receiver) ?? rootOf(receiver).getText();
  return (
    (call.arguments ?? []).some((each) => isSdk(model.flow, each, ANY_SERVER)) ||
    [...effectsOf(model).summaryOf(hooks, 'now').functions].some((fn) =>
      findAll(fn, ts.isIdentifier).some(({ text }) => text === name),
    )
  );
}

/** Whether code is in `x ??= …` or `if (!x) x = …` for an `x` of the module, and so runs once for the process. */
function fillsInOnce(node: ts.Node): boolean {
  const isLasting = (target: ts.Node): boolean => {
    const name = bindingOf(rootOf(target))?.declaration.name;
    return name !== undefined && !enclosingFunction(name);
  };
  const fills = (each: ts.Node): boolean => {
    if (isAssignment(each)) return /^(?:\?\?|\|\|)=$/.test(each.operatorToken.getText()) && isLasting(each.left);
    if (!ts.isIfStatement(each) || !contains(each.thenStatement, node)) return false;
    const sets = findOwn(each.thenStatement, isAssignment).map(({ left }) => left);
    return sets.some((target) => isLasting(target) && each.expression.getText() === `!${target.getText()}`);
  };
  return ts.findAncestor(node, (each) => (ts.isFunctionLike(each) ? 'quit' : fills(each))) !== undefined;
}

export function isBuilt(build: Build, node: ts.Node): boolean {
  return build.code.some((part) => contains(part, node));
}
