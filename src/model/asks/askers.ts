// The handlers that ask, each with its verdict: replayed, or held and why.
import { type FunctionNode, findOwn, isFunction } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';
import { supportCallee } from '../sdk.js';
import { type Handler, handlersOf } from '../servers/servers.js';
import { MAY_ASK, asksOf } from './asks.js';
import { impureCallbackIn } from './hidden.js';
import { interceptionOf } from './interception.js';
import { AskPaths } from './paths.js';
import { type Proof, type Stop, proveReplay } from './replay.js';
import type { Stray } from './strays.js';

export interface Asker {
  handler: Handler;
  paths: AskPaths;
}

export function askersOf(model: Model): Asker[] {
  return model.memo(askersOf, () => {
    const sites = asksOf(model).map(({ call }) => call);
    const effects = effectsOf(model);
    return (sites.length > 0 ? handlersOf(model) : [])
      .filter(({ method }) => MAY_ASK.test(method))
      .map((handler) => ({ handler, paths: new AskPaths(effects, effects.summaryOf(handler), sites) }))
      .filter(({ paths }) => paths.asks.size > 0);
  });
}

/** The proof for all that runs in a round: the server's own dispatch, the schema's callbacks, and the handler. */
export function proofFor(model: Model, { handler, paths }: Asker, strays: Stray[]): Proof {
  const { values, unknowns } = model.flow.trace(handler.callback);
  const intercepted = interceptionOf(model, handler) ?? impureSchemaOf(model, handler);
  const handedOn = strays.find(({ node }) => paths.summary.scope.has(node));
  const stop = (cause: Stop['cause'], node: ts.Node): Proof => ({ stop: { cause, node, chain: [] } });
  if (
    unknowns.length > 0 ||
    values.some(({ kind }) => kind === 'external') ||
    !handler.functions.some((fn) => paths.functions.has(fn))
  )
    return stop('callback', handler.callback);
  if (intercepted) return stop('intercepted', intercepted);
  return handedOn ? stop('callback', handedOn.node) : proveReplay(model, handler.functions, paths);
}

/** The SDK parses the arguments in each round, so a `default` or a `transform` runs again. */
function impureSchemaOf(model: Model, { registration, isDispatcher }: Handler): ts.Node | undefined {
  return impureCallbackIn(model, isDispatcher ? [] : registration.arguments.slice(1, -1));
}

/** Whether an earlier run, or the author, has said that this handler may be replayed. */
export function allowsReplay(model: Model, { paths }: Asker): boolean {
  if ([...paths.asks].every((ask) => supportCallee(model.flow, ask) === 'elicitOrPause')) return true;
  return [...paths.functions].some(
    (fn) => findOwn(fn, (node) => supportCallee(model.flow, node) === 'allowReplay').length > 0,
  );
}

/**
 * The outermost functions on the way to the asks that only replayed handlers run, where `allowReplay` can go.
 * Undefined if some way to an ask has none.
 */
export function ownFunctionsOf(
  { handler, paths }: Asker,
  isShared: (fn: ts.Node) => boolean,
): FunctionNode[] | undefined {
  const found: FunctionNode[] = [];
  const waiting = new Set<ts.Node>(handler.functions.filter((fn) => paths.functions.has(fn)));
  for (const fn of waiting) {
    if (!isShared(fn) && isFunction(fn)) found.push(fn);
    else
      for (const { node, callees, callbacks } of paths.linksIn(fn)) {
        if (paths.asks.has(node)) return undefined;
        for (const each of [...callees, ...callbacks]) if (paths.functions.has(each)) waiting.add(each);
      }
  }
  return found;
}
