// The session code of an HTTP server that already has its 2026 branch.
import { directReachOf } from '../../src/model/reach.js';
import { type Draft, copyWithComments } from '../../src/edit/draft.js';
import { quoted } from '../../src/edit/style.js';
import type { Model } from '../../src/model/model.js';
import { connectionsOf } from '../../src/model/entries/entries.js';
import { mountsOf } from '../../src/model/entries/mounts.js';
import { truthForPost } from '../../src/model/entries/paths.js';
import { isAboutSession } from '../../src/model/entries/session-parts.js';
import { folderOf } from '../../src/model/packages.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { isSessionId, isTransport, isTransportTable } from '../../src/model/state/sessions.js';
import {
  type Invocation,
  calledName,
  contains,
  enclosingFunction,
  enclosingStatement,
  findAll,
  findOwn,
  isAccess,
  isFunction,
  isStatementList,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export interface Retirement {
  draft: Draft;
  /** Statements to remove. */
  removed: ts.Node[];
  /** Code that an edit has already taken out. */
  gone: ts.Node[];
}

/** The body of `if (isModernRequest(…))` takes the place of the test and of its `else` or all that follows it. */
export function keepOnlyModern(model: Model, { draft, removed, gone }: Retirement, test: Invocation): void {
  const { parent } = test;
  const guard = ts.isPrefixUnaryExpression(parent) && ts.isBinaryExpression(parent.parent) && parent.parent;
  if (guard && guard.operatorToken.getText() === '&&' && ts.isIfStatement(guard.parent) && !guard.parent.elseStatement)
    return void removed.push(guard.parent);
  if (ts.isPrefixUnaryExpression(parent) && ts.isIfStatement(parent.parent) && !parent.parent.elseStatement)
    return void removed.push(parent.parent);
  if (ts.isConditionalExpression(parent)) {
    gone.push(test, parent.whenFalse);
    return draft.replace(
      ts.isParenthesizedExpression(parent.parent) ? parent.parent : parent,
      parent.whenTrue.getText(),
    );
  }
  if (!ts.isIfStatement(parent) || !ts.isBlock(parent.thenStatement) || !isStatementList(parent.parent)) return;
  const siblings = parent.parent.statements;
  const kept = [...parent.thenStatement.statements];
  if (/^return;?$/.test(kept.at(-1)?.getText() ?? '') && endsFunction(parent.parent)) kept.pop();
  draft.replace(parent, kept.map((statement) => copyWithComments(statement)).join('\n'));
  gone.push(test);
  if (parent.elseStatement) gone.push(parent.elseStatement);
  else removed.push(...siblings.slice(siblings.indexOf(parent) + 1));

  // The handler answers GET and DELETE with 405, as the protocol asks, once their own routes are gone.
  const route = enclosingFunction(parent);
  for (const { call: mount } of route ? mountsOf(model, route).mounts : []) {
    const others = model
      .callsNamed(/^(?:get|delete)$/)
      .filter(
        (call) => call.arguments?.[0]?.getText() === mount.arguments[0]!.getText() && (call.arguments?.length ?? 0) > 1,
      );
    if (calledName(mount) === 'post' && others.some((call) => servesSessions(model, call)))
      draft.replace((mount.expression as ts.PropertyAccessExpression).name, 'all');
  }
}

function endsFunction({ parent }: ts.Node): boolean {
  return (
    isFunction(parent) ||
    (ts.isTryStatement(parent) &&
      isStatementList(parent.parent) &&
      parent.parent.statements.at(-1) === parent &&
      endsFunction(parent.parent))
  );
}

function servesSessions(model: Model, code: ts.Node): boolean {
  const handlers = ts.isCallExpression(code) ? model.flow.functions(code.arguments.at(-1)!) : [];
  const parts = [code, ...directReachOf(model, [code, ...handlers])];
  const isSessionWork = (node: ts.Node): boolean =>
    ts.isCallExpression(node) && /^handle(?:Request|PostMessage)$/.test(calledName(node) ?? '')
      ? isTransport(model, receiverOf(node)!)
      : (ts.isNewExpression(node) && isTransport(model, node)) ||
        (/mcp-session-id/i.test(node.getText()) && isSessionId(model, node));
  return (
    !parts.some((part) => part.getText().includes('serveModern')) &&
    parts.some((part) => findAll(part, isSessionWork).length > 0)
  );
}

/** The GET, DELETE and SSE routes and branches, and the loops that close every transport. */
export function sessionLeftovers(model: Model, removed: ts.Node[]): ts.Node[] {
  const routes = model
    .callsNamed(/^(?:get|post|delete|all)$/)
    .filter(
      (call) =>
        (call.arguments?.length ?? 0) > 1 &&
        ts.isExpressionStatement(call.parent) &&
        model.flow.functions(call.arguments!.at(-1)!).length > 0 &&
        servesSessions(model, call),
    )
    .map(enclosingStatement);
  const served = new Set(model.callsNamed(/^serveModern/).flatMap((call) => enclosingFunction(call) ?? []));
  const isForOthers = (test: ts.Expression): boolean =>
    truthForPost(test) === false ||
    (findAll(test, (node) => isAboutSession(model, node)).length === 0 && /['"]\//.test(test.getText()));
  const branches = [...served]
    .flatMap((fn) => findOwn(fn, ts.isIfStatement))
    .filter(({ expression, thenStatement }) => isForOthers(expression) && servesSessions(model, thenStatement));
  const closesAll = (node: ts.Node): boolean =>
    (ts.isForOfStatement(node) || ts.isForInStatement(node)) &&
    node.getText().includes('.close(') &&
    findAll(node.expression, (each) => isTransportTable(model, each)).length > 0;
  const loops = [...model.flow.files]
    .filter((file) => file.text.includes('Transport'))
    .flatMap((file) => findAll(file, closesAll));
  const all = [...routes, ...branches, ...loops];
  return all.filter(
    (node) =>
      !removed.some((other) => contains(other, node)) &&
      !all.some((other) => other !== node && contains(ts.isIfStatement(other) ? other.thenStatement : other, node)),
  );
}

/** Both eras made the transport of a route without sessions. What only closed it, or hooked it, goes with it. */
export function idleTransportUses(model: Model, folder: string, removed: ts.Node[]): ts.Node[] {
  const isRemoved = (node: ts.Node): boolean => removed.some((each) => contains(each, node));
  return connectionsOf(model)
    .filter(({ call }) => folderOf(model, call) === folder && isRemoved(call))
    .flatMap(({ call }) => {
      const uses = bindingOf(call.arguments[0]!)?.references.filter((use) => !isRemoved(use)) ?? [];
      const statements = uses.map(enclosingStatement);
      const isIdle = (use: ts.Node, index: number): boolean =>
        isAccess(use.parent) &&
        ts.isExpressionStatement(statements[index]!) &&
        findAll(statements[index]!, ts.isStatement).length === 1;
      return uses.every(isIdle) ? statements.map(withEmptiedListener) : [];
    });
}

/** `res.on('close', () => { … })` goes with the last statement in it. */
function withEmptiedListener(statement: ts.Statement): ts.Node {
  const { parent } = statement;
  const isAlone = ts.isBlock(parent) && parent.statements.length === 1 && isFunction(parent.parent);
  const call = isAlone ? parent.parent.parent : undefined;
  return call && ts.isCallExpression(call) && /^(?:on|once)$/.test(calledName(call) ?? '')
    ? enclosingStatement(call)
    : statement;
}

/** CORS lists need no longer name the session header. */
export function dropSessionHeader(draft: Draft, file: ts.SourceFile, removed: ts.Node[]): void {
  const isHeader = (name: string): boolean => name.trim().toLowerCase() === 'mcp-session-id';
  for (const literal of findAll(file, ts.isStringLiteral).filter(({ text }) => text.split(',').some(isHeader))) {
    if (
      removed.some((node) => contains(node, literal)) ||
      !/(?:allow|expose)\w*-?headers/i.test(enclosingStatement(literal).getText())
    )
      continue;
    const others = literal.text
      .split(',')
      .filter((name) => !isHeader(name))
      .join(',')
      .trim();
    if (others) draft.replace(literal, quoted(literal, others));
    else if (ts.isArrayLiteralExpression(literal.parent)) draft.removeItems(literal.parent.elements, [literal]);
    else if (ts.isCallExpression(literal.parent) && literal.parent.arguments[1] === literal)
      draft.remove(enclosingStatement(literal));
  }
}
