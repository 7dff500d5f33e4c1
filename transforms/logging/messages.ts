// The places that may send a log message, progress or a ping in a way that does not suit a 2026 client.
import { isPure } from '../../src/analysis/effects/summary.js';
import { calledName, findAll, nameOf, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { methodsSentBy } from '../../src/model/asks/asks.js';
import { effectsOf } from '../../src/model/effects.js';
import type { Model } from '../../src/model/model.js';
import { LOW_LEVEL_SERVER, isSdk } from '../../src/model/sdk.js';
import { type Handler, handlersOf } from '../../src/model/servers/servers.js';
import { isOpened } from '../../src/model/servers/serving.js';

const MENTIONS_MESSAGES = /sendLoggingMessage|notifications\/(?:message|progress)|\blogging['"]?\s*:\s*\{/;

/** A server that declares logging may hand itself to a library, so the declaration counts as much as a call. */
export function messageSignsOf(model: Model): ts.Node[] {
  const files = model.files.filter((file) => !model.sources.isTest(file.fileName) && MENTIONS_MESSAGES.test(file.text));
  return files.flatMap((file) =>
    findAll(file, (node) => {
      if (ts.isIdentifier(node)) return node.text === 'sendLoggingMessage';
      if (ts.isPropertyAssignment(node))
        return nameOf(node) === 'logging' && /^\{\s*\}$/.test(node.initializer.getText()) && !isOpened(model, node);
      if (!ts.isStringLiteralLike(node) || isOnlyHeard(model, node)) return false;
      return (
        node.text === 'notifications/message' || (node.text === 'notifications/progress' && !isOnRequest(model, node))
      );
    }),
  );
}

/** A client's handler for a message, unless it may pass the message on, as a gateway's does. */
function isOnlyHeard(model: Model, method: ts.Node): boolean {
  const call = method.parent;
  if (!ts.isCallExpression(call) || calledName(call) !== 'setNotificationHandler') return false;
  const handlers = model.flow.functions(call.arguments.at(-1)!);
  return handlers.length > 0 && isPure(effectsOf(model).summaryOf(handlers));
}

function isOnRequest({ flow }: Model, method: ts.Node): boolean {
  const call = method.parent.parent.parent as ts.Node | undefined;
  return call !== undefined && ts.isCallExpression(call) && isSdk(flow, call.expression, /^Context\.mcpReq\.notify$/);
}

/** The handlers of `logging/setLevel` that do more than answer. */
export function levelSettersOf(model: Model): Handler[] {
  if (!model.mentions(/logging\/setLevel/)) return [];
  return handlersOf(model).filter(
    ({ method, registration, callback }) =>
      method === 'logging/setLevel' &&
      calledName(registration) === 'setRequestHandler' &&
      !isPure(effectsOf(model).summaryOf(model.flow.functions(callback))),
  );
}

export function pingsOf(model: Model): ts.CallExpression[] {
  if (!model.mentions(/\.ping\(|['"]ping['"]/)) return [];
  const { flow } = model;
  return model
    .callsNamed(/^(?:ping|request|send\w*)$/)
    .filter(ts.isCallExpression)
    .filter((call) => {
      if (flow.callees(call).length > 0) return false;
      const isServer = isSdk(flow, receiverOf(call), LOW_LEVEL_SERVER);
      if (calledName(call) === 'ping') return isServer;
      const isSender = isServer || isSdk(flow, call.expression, /^Context\.mcpReq\.send$/);
      return isSender && methodsSentBy(model, call).includes('ping');
    });
}
