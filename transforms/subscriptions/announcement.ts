// Where to tell `listeners` of a change: beside the user's own call, but outside whatever picks its recipients.
import { mayWrite } from '../../src/model/writes.js';
import { audienceTest, testsSubscription } from '../../src/model/notifications/audience.js';
import { type Chain, iterationOf } from '../../src/model/servers/chains.js';
import { type Gate, gatesAround } from '../../src/model/notifications/gates.js';
import type { Model } from '../../src/model/model.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import { type Send, resourceOf, sendsOf } from '../../src/model/notifications/sends.js';
import {
  calledName,
  contains,
  enclosingFunction,
  findAll,
  isAwait,
  isFunction,
  isInvocation,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { RUNS_ONCE } from '../../src/model/notifications/origin.js';
import { transplant } from './transplant.js';

export interface Announcement {
  /** The statement, or the body of an arrow function, that the new line goes before. */
  host: ts.Node;
  /** The new line, given the name under which `listeners` is imported. */
  text: (listeners: string) => string;
  /** Whether it runs through the URIs that streams subscribe to, which only this process's streams can give. */
  listsUris: boolean;
}

type Placed = Gate & { level: number; isAudience: boolean };

/** `heard` holds the functions that also run in ways that a stand-in hears. Undefined if no line can be written. */
export function announcementFor(model: Model, send: Send, chain: Chain, heard: Set<unknown>): Announcement | undefined {
  const resource = send.change === 'resourceUpdated' ? resourceOf(send) : undefined;
  const uriName = resource && bindingOf(resource.node)?.declaration;
  const isAudience = audienceTest(model, chain, uriName);
  const gates = chain.steps.flatMap((step, level): Placed[] => {
    const own = gatesAround(step).map((gate) => ({
      ...gate,
      level,
      isAudience: gate.test !== undefined && isAudience(gate.test),
    }));
    const isLater = isFunction(step) && !iterationOf(step);
    return isLater ? [{ kind: 'statement', node: step, level, isAudience: false }, ...own] : own;
  });
  const lowest = chain.steps.findIndex((step) => !heard.has(enclosingFunction(step)));
  if (lowest < 0) return undefined;
  const outermost = outermostGate(model, gates, lowest);
  const level = outermost?.level ?? lowest;
  const host = hostOf(outermost?.node ?? chain.steps[level]!);
  const passed = gates.filter(
    (gate) =>
      gate.level < level ||
      (gate.level === level &&
        gate.node.pos >= host.pos &&
        gate.node.end <= (enclosingFunction(host) ?? host.getSourceFile()).end),
  );

  if (passed.some(({ node }) => mayRepeat(node))) return undefined;

  const locals = new Set<ts.Node>();
  const move = (node: ts.Node): string | undefined =>
    transplant(model, node, { host, calls: chain.steps.slice(1, level + 1), locals });
  const heads: ((listeners: string) => string)[] = [];
  let listsUris = false;
  for (const gate of passed.toReversed()) {
    if (gate.kind === 'statement') continue;
    if (gate.isAudience) {
      if (gate.kind !== 'loop' || !gate.item || !uriName || !contains(gate.item, uriName.name!)) continue;
      locals.add(uriName);
      listsUris = true;
      heads.push((listeners) => `for (const ${uriName.name!.getText()} of ${listeners}.uris()) `);
      continue;
    }
    const test = gate.kind === 'other' ? undefined : move(gate.test);
    if (test === undefined) return undefined;
    if (gate.kind === 'condition')
      heads.push(() => `if (${gate.wanted ? test : /^[\w.$]+$/.test(test) ? `!${test}` : `!(${test})`}) `);
    else if (gate.kind === 'loop') {
      for (const name of gate.item ? findAll(gate.item, ts.isIdentifier) : [])
        locals.add(bindingOf(name)?.declaration ?? name);
      heads.push(() => `for (const ${gate.item?.getText() ?? '_'} of ${test}) `);
    }
  }
  const uri = resource && move(resource.node)?.concat(resource.path);
  if (send.change === 'resourceUpdated' && uri === undefined) return undefined;
  const argument = uri === undefined ? '' : uri === 'uri' ? '{ uri }' : `{ uri: ${uri} }`;
  return {
    host,
    text: (listeners) => `${heads.map((head) => head(listeners)).join('')}${listeners}.${send.change}(${argument})`,
    listsUris,
  };
}

/**
 * Every loop over recipients and every test of a subscription is left behind. So is any other guard on the recipient,
 * unless that would tell of the change before it is made.
 */
function outermostGate(model: Model, gates: Placed[], lowest: number): Placed | undefined {
  const shutsOut = (gate: Placed): boolean =>
    gate.isAudience && (gate.kind !== 'condition' || testsSubscription(model, gate.test));
  let found = gates.findLast((gate) => gate.level >= lowest && shutsOut(gate));
  for (const gate of gates.slice(found ? gates.indexOf(found) + 1 : 0).filter(({ level }) => level >= lowest)) {
    if (gate.kind === 'statement' && mayBeTheChange(model, gate.node)) break;
    if (gate.isAudience) found = gate;
  }
  return found;
}

/** A callback of an interval or an emitter, for which one line outside it cannot stand. */
function mayRepeat(node: ts.Node): boolean {
  return isFunction(node) && isInvocation(node.parent) && !RUNS_ONCE.test(calledName(node.parent) ?? '');
}

function mayBeTheChange(model: Model, node: ts.Node): boolean {
  if (isFunction(node)) return true;
  if (sendsOf(model).some(({ call }) => contains(node, call))) return false;
  return findAll(node, isAwait).length > 0 || mayWrite(model, node);
}

function hostOf(node: ts.Node): ts.Node {
  return ts.findAncestor(
    node,
    (each) =>
      (ts.isStatement(each) && !ts.isBlock(each)) || (ts.isArrowFunction(each.parent) && each.parent.body === each),
  )!;
}
