// The calls that send a log message, progress or a ping in a way that does not suit a 2026 client.
import { methodsSentBy } from '../../src/model/asks/asks.js';
import type { Model } from '../../src/model/model.js';
import { ANY_SERVER, LOW_LEVEL_SERVER, isSdk } from '../../src/model/sdk.js';
import { serversOf } from '../../src/model/servers/servers.js';
import { calledName, receiverOf } from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';

export interface Message {
  call: ts.CallExpression;
  /** The support function that takes its place. */
  helper: 'sendLog' | 'sendOnRequest' | 'sendAtLevel' | 'ping';
  isRewritable: boolean;
}

const MENTIONS = /sendLoggingMessage|notifications\/(?:message|progress)|\.ping\(|['"]ping['"]/;

export function messagesOf(model: Model): Message[] {
  if (!model.mentions(MENTIONS) || serversOf(model).length === 0) return [];
  model.flow.deepen();
  return model
    .callsNamed(/^(?:sendLoggingMessage|notification|ping|request|send\w*|notify\w*)$/)
    .filter(ts.isCallExpression)
    .flatMap((call) => {
      const helper = helperFor(model, call);
      if (!helper) return [];
      const isSuper = receiverOf(call)?.kind === ts.SyntaxKind.SuperKeyword;
      return [{ call, helper, isRewritable: !isSuper && (helper !== 'ping' || calledName(call) === 'ping') }];
    });
}

function helperFor(model: Model, call: ts.CallExpression): Message['helper'] | undefined {
  const { flow } = model;
  const [name, receiver] = [calledName(call), receiverOf(call)];
  if (flow.callees(call).length > 0) return undefined;
  // Only the SDK has a method of this name, so an owner that cannot be traced is taken for a server.
  const isUntraced = receiver !== undefined && flow.values(receiver).length === 0;
  if (name === 'sendLoggingMessage') return isUntraced || isSdk(flow, receiver, ANY_SERVER) ? 'sendLog' : undefined;
  const isServer = isSdk(flow, receiver, LOW_LEVEL_SERVER);
  if (name === 'ping') return isServer ? 'ping' : undefined;

  const methods = methodsSentBy(model, call);
  const isPing = methods.includes('ping') && (isServer || isSdk(flow, call.expression, /^Context\.mcpReq\.send$/));
  if (isPing) return 'ping';
  const isLog = methods.includes('notifications/message');
  if (name === 'notification' && isServer)
    return isLog || methods.includes('notifications/progress') ? 'sendOnRequest' : undefined;
  return isLog && isSdk(flow, call.expression, /^Context\.mcpReq\.notify$/) ? 'sendAtLevel' : undefined;
}
