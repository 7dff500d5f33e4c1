// Adds the 2026 branch to a Streamable HTTP route.
import { code, copyOf } from '../../src/edit/code.js';
import type { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import { type Route, dispatchesIn, runs, sessionPart } from '../../src/model/routes.js';
import { freeBindings, isVisibleAt } from '../../src/model/scope.js';
import { isSdk } from '../../src/model/sdk.js';
import { concernsSession } from '../../src/model/sessions.js';
import { findAll, isAwait, isInvocation, receiverOf } from '../../src/model/syntax.js';
import { ts } from '../../src/model/typescript.js';
import { Branch } from './branch.js';
import type { Factories } from './factories.js';
import { NotConverted } from './rules.js';
import { passSessionGuards } from './session-guards.js';

export function openRoute(model: Model, draft: Draft, route: Route, factories: Factories): void {
  const { fn, connections } = route;
  const dispatches = dispatchesIn(model, fn);
  const [dispatch] = dispatches as [ts.CallExpression];
  const body = fn.body!;
  if (!ts.isBlock(body)) {
    const serve = new Branch(model, draft, body, connections, factories).serveInPlaceOf(dispatch);
    return draft.wrap(dispatch, `(${eraTest(model, draft, dispatches, body)} ? ${serve} : `, ')');
  }

  const connects = connections.map(({ call }) => call).filter((call) => runs(model, fn, call));
  const opens = (node: ts.Node): boolean =>
    (connects.length > 0 ? connects : dispatches).some((call) => runs(model, node, call));
  const statements = sessionPart(model, body.statements, [...dispatches, ...connects], opens);
  if (!statements) throw new NotConverted(dispatch, 'the start of the session code could not be found');
  const branch = new Branch(model, draft, statements[0]!, connections, factories);
  const lines = branch.lines(statements);
  if (!branch.slice.hasDispatched)
    throw new NotConverted(dispatch, 'no way was found from the route to this call for a new client');

  const at = aboveSessionVariables(model, statements[0]!, lines.join('\n'));
  const write = code(at);
  const text = write`
    if (${eraTest(model, draft, dispatches, at)}) {
      ${lines}
      ${lines.at(-1)!.startsWith('return') ? '' : write`return;`}
    }
  `;
  draft.addBefore(at, `${text}\n`);
  passSessionGuards(model, draft, route, dispatch.arguments[0]!, at);
}

/** `const sessionId = …` just above the session code belongs to it, unless the branch uses that variable. */
function aboveSessionVariables(model: Model, first: ts.Statement, branch: string): ts.Statement {
  const siblings = (first.parent as ts.Block).statements;
  const previous = siblings[siblings.indexOf(first) - 1];
  if (!previous || !ts.isVariableStatement(previous)) return first;
  const names = previous.declarationList.declarations.map(({ name }) => name);
  const isForSessions =
    concernsSession(model, previous) || names.some((name) => isSdk(model.flow, name, /Transport\(\)$/));
  const isUsed = names.some((name) => !ts.isIdentifier(name) || branch.split(/[^\w$]+/).includes(name.text));
  return isForSessions && !isUsed ? aboveSessionVariables(model, previous, branch) : first;
}

function eraTest(model: Model, draft: Draft, dispatches: ts.CallExpression[], at: ts.Node): string {
  const isVisible = (node: ts.Node): boolean => [...freeBindings(node)].every((binding) => isVisibleAt(binding, at));
  const dispatch = dispatches.find(({ arguments: given }) => given.length > 2) ?? dispatches[0]!;
  const [request, , body] = dispatch.arguments;
  if (!request || !isVisible(request))
    throw new NotConverted(dispatch, 'the request is made after the session code starts');
  const hasBody =
    body &&
    !isSdk(model.flow, receiverOf(dispatch), /^WebStandard/) &&
    isVisible(body) &&
    findAll(body, (each) => isInvocation(each) || isAwait(each)).length === 0;
  return `${draft.support(at, 'modern', 'isModernRequest')}(${copyOf(request)}${hasBody ? `, ${copyOf(body)}` : ''})`;
}
