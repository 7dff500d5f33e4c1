// The code of a hand-rolled server that depends on what a session holds beyond its handshake.
import type { Mutation } from '../../analysis/effects/calls.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { bindingOf, isUse } from '../../analysis/syntax/scope.js';
import { enclosingFunction, isAccess, nameOf, outermost, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { codeOf } from './branches.js';
import { questionsOf } from './messages.js';
import { type Endpoint, bodyOf, otherRoute } from './servers.js';
import { type Sessions, isSessionHeader, isSessionId, lookUpAt } from './sessions.js';

/** Branches whose changes to a session are made again for each 2026 request, or for each stream. */
const SET_UP = /^(?:initialize|server\/discover|notifications\/.*|logging\/setLevel|resources\/(?:un)?subscribe)$/;
const WORK = /^(?:tools|prompts|completion)\/|^resources\/(?!(?:un)?subscribe)/;
const ANY_FIELD = Symbol('any field');

/** What changes after the handshake: a field by its name, a variable of a session's factory, or a whole value. */
type Changed = Set<unknown>;

export function usesOf(model: Model, endpoint: Endpoint, sessions: Sessions): Set<ts.Node> {
  return model.memo(`usesOf:${endpoint.id}`, () => {
    const senders = questionsOf(model, endpoint).flatMap(({ promise }): ts.Node[] =>
      promise && ts.isCallExpression(promise) ? model.flow.callees(promise) : [promise ?? []].flat(),
    );
    const routes = (['GET', 'DELETE'] as const).flatMap((verb) => otherRoute(model, endpoint, verb).body);
    const setUp = codeOf(model, [...bodyOf(endpoint, SET_UP), ...routes]);
    const [work, asking] = [codeOf(model, bodyOf(endpoint, WORK)), codeOf(model, senders)];
    const code = [...endpoint.code].filter((node) => !asking.has(node) && (work.has(node) || !setUp.has(node)));

    const changed: Changed = new Set();
    for (const mutation of code.flatMap((node) => effectsOf(model).mutationAt(node) ?? [])) {
      const { node, target } = mutation;
      const containers = work.has(node) ? (sessions.lookUps.get(node) ?? sessions.lookUps.get(target) ?? []) : [];
      for (const each of [...containers, ...changedBy(model, sessions, mutation, setUp)]) changed.add(each);
    }
    const isUsed = (node: ts.Node): boolean =>
      readsChanged(model, sessions, changed, node) || givesIdAway(model, sessions, node);
    return new Set(
      code.filter(
        (node) => work.has(node) && ts.isExpression(node) && (!ts.isIdentifier(node) || isUse(node)) && isUsed(node),
      ),
    );
  });
}

function isHeld(model: Model, { values, lookUps }: Sessions, node: ts.Node): boolean {
  return lookUps.has(unwrap(node)) || model.flow.values(node).some((value) => values.has(value));
}

/** `a.b.c`, `a.b` and `a`, for the first of them. */
function chainOf(node: ts.Node): ts.Node[] {
  const part = unwrap(node);
  const owner = isAccess(part) ? part.expression : ts.isCallExpression(part) ? receiverOf(part) : undefined;
  return [part, ...(owner ? chainOf(owner) : [])];
}

function changedBy(model: Model, sessions: Sessions, { node, target, kind }: Mutation, setUp: Set<ts.Node>): unknown[] {
  const chain = chainOf(target);
  const fields = chain.filter((part) => isAccess(part) && isHeld(model, sessions, part.expression));
  const collections = kind === 'assigns' ? [] : model.flow.values(target).filter((value) => sessions.values.has(value));
  const variable = bindingOf(chain.at(-1)!)?.declaration;
  const factory = variable && enclosingFunction(variable);
  const isCaptured = factory && factory !== enclosingFunction(node) && setUp.has(variable);
  return [...fields.map((field) => nameOf(field) ?? ANY_FIELD), ...collections, ...(isCaptured ? [variable] : [])];
}

function readsChanged(model: Model, sessions: Sessions, changed: Changed, node: ts.Node): boolean {
  const { flow } = model;
  if (
    isAccess(node) &&
    isHeld(model, sessions, node.expression) &&
    (changed.has(nameOf(node)) || changed.has(ANY_FIELD))
  )
    return true;
  const declaration = bindingOf(node)?.declaration;
  if (changed.has(declaration) || flow.values(node).some((value) => changed.has(value))) return true;
  if (
    declaration &&
    ts.isBindingElement(declaration) &&
    changed.has(nameOf(declaration)) &&
    isHeld(model, sessions, declaration.parent.parent)
  )
    return true;
  // A method of a live object, such as a browser's page, may change it.
  const receiver = ts.isCallExpression(node) ? receiverOf(node) : undefined;
  const isLive =
    receiver &&
    flow
      .values(receiver)
      .some((value) => sessions.values.has(value) && value.kind === 'external' && value.module !== 'global');
  return isLive || (changed.size > 0 && isHeld(model, sessions, node) && escapes(model, node));
}

/** An id that reaches a database, a key of its own or a result must stay the same from call to call. */
function givesIdAway(model: Model, { lookUps }: Sessions, node: ts.Node): boolean {
  const { parent } = outermost(node);
  const isField = ts.isShorthandPropertyAssignment(parent) || ts.isPropertyAssignment(parent);
  const leaves = isField ? escapes(model, parent.parent) && !isSessionHeader(model, parent.name) : escapes(model, node);
  const isKnownKey = lookUpAt(model, parent)?.key === outermost(node) && lookUps.get(parent)?.length !== 0;
  const isLogged = (each: ts.Node): boolean => isOnlyShown(model, each);
  return leaves && !isKnownKey && isSessionId(model, node) && !ts.findAncestor(node, isLogged);
}

/** Whether a value goes where it cannot be followed. */
function escapes(model: Model, node: ts.Node): boolean {
  const { parent } = outermost(node);
  if (ts.isCallExpression(parent) && parent.expression !== outermost(node)) {
    const isHarmless = isOnlyShown(model, parent) || isSessionHeader(model, parent.arguments[0]!);
    return model.flow.callees(parent).length === 0 && !isHarmless;
  }
  const isJoined =
    ts.isTemplateSpan(parent) || (ts.isBinaryExpression(parent) && parent.operatorToken.getText() === '+');
  return isJoined || ts.isSpreadAssignment(parent) || ts.isSpreadElement(parent);
}

function isOnlyShown(model: Model, node: ts.Node): boolean {
  return ts.isCallExpression(node) && (node.expression.getText() === 'Boolean' || effectsOf(model).onlyLogs(node));
}
