// `app.use(path?, ...handlers)` and `app.post(path, ...handlers)`, which Express, Hono and Koa write alike.
import { calledName, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import type { Mount } from './framework.js';

export const ROUTER_METHODS = 'use|all|get|post|put|patch|delete|options';

export function routerMount(model: Model, call: ts.CallExpression): Mount | undefined {
  const [name, app] = [calledName(call)!, receiverOf(call)!];
  const [first, ...rest] = call.arguments;
  if (!first) return undefined;
  if (name === 'use')
    return rest.length > 0 && isPath(model, first)
      ? { app, path: first, isPrefix: true, handlers: rest }
      : { app, isPrefix: true, handlers: call.arguments };
  const verbs = name === 'all' ? undefined : [name.toUpperCase()];
  const chained = chainedPath(app);
  if (chained && !isPath(model, first)) return { app, path: chained, isPrefix: false, verbs, handlers: call.arguments };
  return rest.length > 0 ? { app, path: first, isPrefix: false, verbs, handlers: rest } : undefined;
}

/** The path in `app.route(path).get(…).post(…)`. */
function chainedPath(receiver: ts.Node): ts.Node | undefined {
  const call = unwrap(receiver);
  if (!ts.isCallExpression(call) || !receiverOf(call)) return undefined;
  return calledName(call) === 'route' ? call.arguments[0] : chainedPath(receiverOf(call)!);
}

/** What cannot be told is taken for a handler, which then has to be accounted for. */
function isPath(model: Model, argument: ts.Node): boolean {
  const node = unwrap(argument);
  if (ts.isArrayLiteralExpression(node)) return node.elements.every((item) => isPath(model, item));
  if (ts.isTemplateExpression(node) || ts.isRegularExpressionLiteral(node)) return true;
  const { values } = model.flow.trace(node);
  return (
    values.some(({ kind }) => kind === 'string' || kind === 'primitive') &&
    values.every((value) => value.kind !== 'function' && (value.kind !== 'external' || value.module === 'global'))
  );
}
