// A function from a `Request` to a `Response`, which a runtime calls. One that is only exported needs no mount.
import { nameOf, unwrap, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { WebFramework } from './framework.js';

export const fetchHandlers: WebFramework = {
  name: 'fetch',
  methods: /^serve$/,
  mountAt(model, call) {
    const isServe = model.flow
      .values(call.expression)
      .some(
        (value) =>
          value.kind === 'external' &&
          /^(?:global (?:Bun|Deno)\.|(?:bun|srvx|@hono\/node-server) )serve$/.test(`${value.module} ${value.path}`),
      );
    const given = isServe && call.arguments.findLast((each) => model.flow.functions(each).length > 0);
    const options = isServe && call.arguments[0] && unwrap(call.arguments[0]);
    const fetch =
      options && ts.isObjectLiteralExpression(options) && options.properties.find((each) => nameOf(each) === 'fetch');
    const handler = fetch ? valueOfProperty(fetch) : given;
    return handler ? { app: call, isPrefix: true, handlers: [handler] } : undefined;
  },
  runsInOrder: true,
  wrapsRequest: false,
};
