// The ways to an ask that do not start in a registered handler, or that outlast its call.
import { asyncBodyOf } from '../../analysis/syntax/calls.js';
import {
  calledName,
  contains,
  enclosingFunction,
  findOwn,
  isAwait,
  isInvocation,
} from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk, supportCallee } from '../sdk.js';
import { handlersOf } from '../servers/servers.js';
import { MAY_ASK } from './asks.js';
import type { AskPaths, Link } from './paths.js';
import { floatingStatement } from './promises.js';

export interface Stray {
  ask: ts.Node;
  /** Where the way to it starts. */
  node: ts.Node;
  /** True if no call is waiting then. False if that cannot be told, because code that is not seen runs it. */
  isOutside: boolean;
}

/** `accounted` are the calls that set the hooks whose asks are dealt with, and `known` the calls on a handler's paths. */
export function straysTo(model: Model, ask: ts.Node, accounted: ts.Node[], known: ReadonlySet<ts.Node>): Stray[] {
  const { flow } = model;
  const effects = effectsOf(model);
  const strays: Stray[] = [];
  const waiting = new Set<ts.Node>([ask]);
  // A wrapper has callers of all kinds, so each start is checked from the top.
  const leads = (start: ts.Node): boolean =>
    effects.summaryOf({ callback: start, functions: flow.functions(start) }).scope.has(ask);
  for (const node of waiting) {
    const fn = enclosingFunction(node);
    if (!fn) {
      if (node === ask || effects.summaryOf(node, 'now').scope.has(ask)) strays.push({ ask, node, isOutside: true });
      continue;
    }
    const { values, unknowns } = flow.traceCallers(fn);
    for (const caller of values) if (known.has(caller) || effects.summaryOf(caller).scope.has(ask)) waiting.add(caller);
    for (const { node: given, reason } of unknowns) {
      const call = reason === 'escapes' ? ts.findAncestor(given.parent, isInvocation) : undefined;
      const handler = handlersOf(model).find(({ registration }) => registration === call);
      const { row, unknown } = call ? effects.callAt(call) : {};
      if (call && (accounted.includes(call) || MAY_ASK.test(handler?.method ?? '') || (row && !row.callbacks)))
        continue;
      // Our modules call none of the methods that the project adds to its own kind of server.
      if (call && supportCallee(flow, call) && isSdk(flow, given, ANY_SERVER)) continue;
      if (call && flow.functions(given).length > 0 && !leads(given)) continue;
      const isRegistration =
        !handler &&
        call !== undefined &&
        (isSdk(flow, call.expression, /\.(?:register\w+|setRequestHandler)\b/) ||
          calledName(call)?.startsWith('registerApp') === true);
      const isLater = row?.callbacks === 'later' && !isRegistration && !isInExecutor(call!);
      if (isLater || !call || (!known.has(call) && (unknown || isRegistration)))
        strays.push({ ask, node: call ?? given, isOutside: isLater });
      else waiting.add(call);
    }
  }
  return strays;
}

/** The handler may well be waiting for a promise that such a callback settles. */
function isInExecutor(node: ts.Node): boolean {
  return (
    ts.findAncestor(node, (each) => ts.isNewExpression(each) && each.expression.getText() === 'Promise') !== undefined
  );
}

/** A question that nobody waits for still goes out with its call, provided that it is put before the call can end. */
export function outlastsCall(paths: AskPaths, link: Link): boolean {
  const isPrompt = ({ node, callees, callbacks }: Link, depth: number): boolean =>
    paths.asks.has(node) ||
    (depth < 10 &&
      [...callees, ...callbacks]
        .filter((fn) => paths.functions.has(fn))
        .every((fn) => {
          const [first] = paths.linksIn(fn);
          const waitsFirst = findOwn(fn, isAwait).some(
            (each) => each.end <= first!.node.end && !contains(each, first!.node),
          );
          const isDelayed =
            callbacks.includes(fn) &&
            !asyncBodyOf(node as ts.CallExpression) &&
            /\.(?:then|catch|finally)$/.test((node as ts.CallExpression).expression.getText());
          return (
            !waitsFirst &&
            (!isDelayed ||
              paths.links.some(
                (each) => each.node !== node && contains((node as ts.CallExpression).expression, each.node),
              )) &&
            isPrompt(first!, depth + 1)
          );
        }));
  return floatingStatement(link.node) !== undefined && ts.isCallExpression(link.node) && !isPrompt(link, 0);
}
