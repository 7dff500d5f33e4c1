import { isExternal } from '../../analysis/flow/values.js';
import { calledName } from '../../analysis/syntax/syntax.js';
import type { WebFramework } from './framework.js';

const MODULES = ['http', 'https', 'http2'];

export const nodeHttp: WebFramework = {
  name: 'node:http',
  methods: /^(?:on|create(?:Secure)?Server)$/,
  mountAt(model, call) {
    const handler = call.arguments.at(-1);
    if (!handler) return undefined;
    const isListener = calledName(call) === 'on' && model.flow.strings(call.arguments[0]!).includes('request');
    const path = isListener ? /^create(?:Secure)?Server\(\)\.on$/ : /^create(?:Secure)?Server$/;
    const isMount = model.flow
      .values(call.expression)
      .some((value) => MODULES.some((name) => isExternal(value, name, path)));
    return isMount ? { app: call, isPrefix: true, handlers: [handler] } : undefined;
  },
  runsInOrder: true,
  wrapsRequest: false,
};
