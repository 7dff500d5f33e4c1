// Whom a send reaches, and whether the stand-in session of a 2026 client's stream is among them.
import { reachOf, isReached } from '../reach.js';
import type { Mutation } from '../../analysis/effects/calls.js';
import { effectsOf } from '../effects.js';
import { type Chain, type Trigger, chainsTo, triggersOf } from '../servers/chains.js';
import { argumentFor, gatesAround, sourceOf } from './gates.js';
import { collectionsOf, mutationsOf, placesOf } from './influences.js';
import type { Model } from '../model.js';
import { bindingOf } from '../../analysis/syntax/scope.js';
import { isSdk } from '../sdk.js';
import type { Send } from './sends.js';
import { isOpened, servingOf } from '../servers/serving.js';
import {
  type FunctionNode,
  enclosingFunction,
  findAll,
  isAccess,
  isFunction,
  isInvocation,
  unwrap,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Value } from '../../analysis/flow/values.js';

/** A handler may send on the server or context that it has, or look its session up in a table. */
export function recipientOf(model: Model, send: Send, chain: Chain): 'own server' | 'own session' | 'others' {
  if (chain.trigger !== 'request') return 'others';
  const parts = recipientParts(model, chain);
  if (registriesIn(model, parts).length > 0) {
    const isOwnId = parts.some((part) => /^sessionKey$|\b(?:ctx|extra|context)\.sessionId$/.test(part.getText()));
    return isOwnId && !fansOut(model, chain) ? 'own session' : 'others';
  }
  // Once a package serves 2026 clients, a server that all of them share is marked as such.
  const isShared = isOpened(model, send.call)
    ? model.mentions(/\bperConnection\(/)
    : !send.servers.some((server) => servingOf(model).perSession.includes(server));
  return isShared && send.servers.length > 0 ? 'others' : 'own server';
}

export function usesRegistry(model: Model, chain: Chain): boolean {
  return registriesIn(model, recipientParts(model, chain)).length > 0;
}

/** Whether a send to others finds a stream's stand-in session. It does not in a collection that the route fills. */
export function isHeard(model: Model, chain: Chain): boolean {
  const standIn = new Set([
    ...reachFrom(model, 'subscribe'),
    ...reachFrom(model, 'ready'),
    ...servingOf(model).factories,
  ]);
  return registriesIn(model, recipientParts(model, chain)).every((registry) =>
    fillsOf(model, registry).some(({ node }) => isReached(standIn, node)),
  );
}

/** The server of a 2026 call has had no subscriptions, so it never gets past such a guard. */
export function isGuardedBySubscription(model: Model, { steps }: Chain): boolean {
  return steps.flatMap(gatesAround).some(({ test }) => test !== undefined && testsSubscription(model, test));
}

/**
 * Tells the tests and loops that choose who is told from those that decide whether anything changed.
 * A test of the variable `uri` alone is of the second kind, even where it runs through the subscribed URIs.
 */
export function audienceTest(model: Model, chain: Chain, uri: ts.Node | undefined): (node: ts.Node) => boolean {
  const registries = registriesIn(model, recipientParts(model, chain));
  const choosesRecipient = (part: ts.Node): boolean =>
    isSubscriptionState(model, part) ||
    model.flow.values(part).some((value) => registries.includes(value)) ||
    isSdk(model.flow, part, /^(?:(?:Mcp)?Server|\w+Transport)\(\)(?:\.server)?$/);
  return (node) => partsBehind(model, node, uri).some(choosesRecipient);
}

export function testsSubscription(model: Model, test: ts.Node): boolean {
  return partsBehind(model, test).some((part) => isSubscriptionState(model, part));
}

function isName(node: ts.Node): boolean {
  return isAccess(node) || bindingOf(node) !== undefined;
}

/** The names in an expression, in the local variables that it uses, and in what its calls return. */
function partsBehind(model: Model, start: ts.Node, opaque?: ts.Node): ts.Node[] {
  const roots = new Set([start]);
  const parts: ts.Node[] = [];
  for (const root of roots) {
    for (const node of findAll(root, (each) => isName(each) || isInvocation(each))) {
      const declaration = bindingOf(node)?.declaration;
      const source =
        declaration && declaration !== opaque && enclosingFunction(declaration) ? sourceOf(declaration) : undefined;
      if (source && !ts.isNewExpression(source) && !isFunction(source)) roots.add(source);
      if (!isInvocation(node)) parts.push(node);
      else
        for (const fn of model.flow.callees(node))
          if (isOneLiner(fn)) model.flow.returned(fn).forEach((each) => roots.add(each));
    }
  }
  return parts;
}

function isOneLiner({ body }: FunctionNode): boolean {
  return !ts.isBlock(body!) || body.statements.length <= 2;
}

/** The names that the recipient of a send is worked out from, all the way up a chain. */
function recipientParts(model: Model, { steps }: Chain): ts.Node[] {
  const parts = new Set<ts.Node>();
  const roots = new Set<ts.Node>();
  for (const step of steps) {
    if (isInvocation(step)) {
      roots.add(step.expression);
      const callees: ts.Node[] = model.flow.callees(step);
      for (const declaration of [...parts].flatMap((part) => bindingOf(part)?.declaration ?? [])) {
        const argument = callees.includes(enclosingFunction(declaration)!) && argumentFor(declaration, step);
        if (argument) roots.add(argument);
      }
    }
    for (const root of roots) partsBehind(model, root).forEach((part) => parts.add(part));
    roots.clear();
  }
  return [...parts];
}

function registriesIn(model: Model, parts: ts.Node[]): Value[] {
  return [...new Set(parts.flatMap((part) => model.flow.values(part)))].filter(
    (value) => fillsOf(model, value).length > 0,
  );
}

function fillsOf(model: Model, collection: Value): Mutation[] {
  return (mutationsOf(model).get(collection) ?? []).filter(({ kind }) => kind !== 'removes');
}

/** Whether a chain runs its code for every session, by a loop over a collection that they share. */
export function fansOut(model: Model, chain: Chain): boolean {
  const loops = chain.steps.flatMap(gatesAround).flatMap((gate) => (gate.kind === 'loop' ? [gate.test] : []));
  if (loops.length === 0) return false;
  const { factories } = servingOf(model);
  const isShared = (value: Value): boolean => {
    const made = value.kind === 'external' ? value.site : 'node' in value ? value.node : undefined;
    return (
      made !== undefined &&
      !isReached(factories, made) &&
      chainsTo(model, made).every(({ trigger }) => trigger === 'none')
    );
  };
  const registries = registriesIn(model, recipientParts(model, chain)).filter(isShared);
  return loops.some(
    (items) =>
      !/\.get\(|\]$/.test(items.getText().replace(/^\[\.\.\.(.*)\]$/, '$1')) &&
      registriesIn(model, findAll(items, isName)).some((value) => registries.includes(value)),
  );
}

function reachFrom(model: Model, trigger: Trigger): Set<FunctionNode> {
  return model.memo(`reachFrom:${trigger}`, () =>
    reachOf(
      model,
      [...triggersOf(model)].flatMap(([fn, each]) => (each === trigger ? [fn] : [])),
    ),
  );
}

/** A collection, variable or field that the subscribe handlers change. */
export function isSubscriptionState(model: Model, part: ts.Node): boolean {
  const state = model.memo(isSubscriptionState, () => {
    const mutations = [...reachFrom(model, 'subscribe')].flatMap((fn) => effectsOf(model).bodyOf(fn).plainMutations);
    return new Set(
      mutations.flatMap((each): unknown[] =>
        each.kind === 'assigns' ? placesOf(model, unwrap(each.target)) : collectionsOf(model, each),
      ),
    );
  });
  return [...model.flow.values(part), ...placesOf(model, part)].some((each) => state.has(each));
}
