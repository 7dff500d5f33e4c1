// Asks that no handler's analysis has accounted for.
import type { Report } from '../../src/edit/report.js';
import { type Ask, asksOf, methodsSentBy } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { calledParameter, isReached, reachOf } from '../../src/analysis/effects/reach.js';
import { isNullTested } from '../../src/model/asks/narrowing.js';
import type { Replay } from '../../src/model/asks/replay.js';
import { LOW_LEVEL_SERVER, isSdk } from '../../src/model/sdk.js';
import {
  calledName,
  contains,
  enclosingFunction,
  findAll,
  isAccess,
  nameOf,
  outermost,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { problemAt, untraced } from './rules.js';

export function leftovers(model: Model, replays: Replay[]): Report[] {
  const asks = asksOf(model);
  const reported = new Set(replays.flatMap(({ problems }) => problems.flatMap((each) => each.asks)));
  const path = new Set(replays.flatMap((replay) => [...replay.path]));
  const unreached = asks.filter(
    ({ call, spelling }) => spelling !== 'converted' && !path.has(call) && !reported.has(call),
  );

  // A helper that a handler awaits may also be called from a timer, a route or start-up code.
  const helpers = new Set([...path].flatMap((call) => enclosingFunction(call) ?? []));
  const blocked = replays.flatMap(({ problems }) => problems.map(({ node }) => node.parent));
  const strays = [...helpers]
    .flatMap((fn) => model.flow.callersOf(fn))
    .filter((call) => !path.has(call) && !calledParameter(call) && model.flow.callees(call).length === 1)
    .filter((call) => !blocked.some((node) => contains(node, call)))
    .filter((call) => asks.some((ask) => isReached(reachOf(model, [call]), ask.call)));
  return [
    ...unreached.map((ask) => (isUncalled(model, ask) ? untraced(ask.call) : problemAt(ask.call, 'outside-request'))),
    ...strays.map((call) => problemAt(call, 'outside-request')),
    ...unrecognised(model, asks).map(untraced),
  ];
}

function isUncalled(model: Model, { call }: Ask): boolean {
  const fn = enclosingFunction(call);
  return fn !== undefined && model.flow.callersOf(fn).length === 0 && !ts.isCallExpression(outermost(fn).parent);
}

/** A sweep by name: a method that is passed around, or a request whose method cannot be told. */
function unrecognised(model: Model, asks: Ask[]): ts.Node[] {
  const { flow } = model;
  const known = new Set<ts.Node>(asks.flatMap(({ call }) => [call, call.expression]));
  const isTest = (node: ts.Node): boolean => ts.isTypeOfExpression(node.parent) || isNullTested(node);
  const aliases = new Set(asks.map(({ alias }) => alias));
  const members = [...flow.files]
    .filter((file) => /elicitInput|createMessage|requestSampling|listRoots/.test(file.text))
    .flatMap((file) => findAll(file, (node) => isAccess(node) || ts.isBindingElement(node)))
    .filter(
      (node) =>
        /^(?:elicitInput|createMessage|requestSampling|listRoots)$/.test(nameOf(node) ?? '') &&
        !known.has(node) &&
        !aliases.has(nameOf(node)) &&
        !isTest(node),
    )
    .filter(
      (node) =>
        isSdk(flow, node, /^(?:Context|(?:Mcp)?Server\(\))/) ||
        (flow.values(node).length === 0 && /server|\bctx\b|extra/i.test(node.getText())),
    );
  const requests = model
    .callsNamed(/^(?:send|request|sendRequest)$/)
    .filter(ts.isCallExpression)
    .filter((call) => {
      if (known.has(call) || flow.callees(call).length > 0) return false;
      const isToClient =
        calledName(call) === 'request'
          ? isSdk(flow, receiverOf(call), LOW_LEVEL_SERVER)
          : isSdk(flow, call.expression, /^Context\.mcpReq\.send$/);
      const methods = methodsSentBy(model, call);
      const namesAsk = methods.some((method) => /^(?:elicitation|sampling|roots)\//.test(method));
      return isToClient
        ? methods.join() !== 'ping'
        : namesAsk && flow.values(call.expression).length === 0 && model.mentions(/@modelcontextprotocol\//);
    });
  return [...members, ...requests];
}
