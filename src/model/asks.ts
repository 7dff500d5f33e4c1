// Asks: the places where a server sends its client elicitation, sampling or roots/list.
import type { Model } from './model.js';
import { CONTEXT, LOW_LEVEL_SERVER, isSdk, supportCallee } from './sdk.js';
import { calledName, isAccess, receiverOf, unwrap } from './syntax.js';
import { ts } from './typescript.js';

export type AskKind = 'elicit' | 'sample' | 'listRoots';

export interface Ask {
  call: ts.CallExpression;
  kind: AskKind;
  /** `method` is `server.elicitInput(…)` and its kin; the other two name the method in their first argument. */
  spelling: 'method' | 'context' | 'request' | 'converted';
}

export const MENTIONS_ASK =
  /elicitInput|createMessage|requestSampling|listRoots|elicitation\/create|roots\/list|mcp-stateless\/asks|UrlElicitationRequired|ElicitationCompletion|elicitation\/complete/;

const BY_NAME: Record<string, AskKind> = {
  elicitInput: 'elicit',
  createMessage: 'sample',
  requestSampling: 'sample',
  listRoots: 'listRoots',
};
const BY_METHOD: Record<string, AskKind> = {
  'elicitation/create': 'elicit',
  'sampling/createMessage': 'sample',
  'roots/list': 'listRoots',
};
const CONVERTED: Record<string, AskKind> = {
  elicit: 'elicit',
  elicitOrPause: 'elicit',
  sample: 'sample',
  listRoots: 'listRoots',
};

export function asksOf(model: Model): Ask[] {
  return model.memo(asksOf, () => {
    if (!model.mentions(MENTIONS_ASK)) return [];
    model.flow.deepen();
    const names =
      /^(?:elicitInput|createMessage|requestSampling|listRoots|send|request|(?:mcp)?(?:elicit|elicitOrPause|sample|listRoots))$/i;
    return model
      .callsNamed(names)
      .filter(ts.isCallExpression)
      .flatMap((call) => askAt(model, call) ?? []);
  });
}

function askAt(model: Model, call: ts.CallExpression): Ask | undefined {
  const { flow } = model;
  const converted = CONVERTED[supportCallee(flow, call) ?? ''];
  if (converted) return { call, kind: converted, spelling: 'converted' };
  const [name, receiver] = [calledName(call)!, receiverOf(call)];
  if (!receiver || flow.callees(call).length > 0) return undefined;
  const isServer = isSdk(flow, receiver, LOW_LEVEL_SERVER);
  // Nothing but the SDK has an `elicitInput`, so one whose owner cannot be traced is an ask all the same.
  const isUntraced = name === 'elicitInput' && flow.values(receiver).length === 0;
  if (BY_NAME[name])
    return isServer || isUntraced || isSdk(flow, receiver, /^Context\.mcpReq$/)
      ? { call, kind: BY_NAME[name], spelling: 'method' }
      : undefined;

  const [method, other] = methodsSentBy(model, call);
  const kind = method && !other ? BY_METHOD[method] : undefined;
  if (kind && name === 'request' && isServer) return { call, kind, spelling: 'request' };
  return kind && name === 'send' && contextOf(model, call) ? { call, kind, spelling: 'context' } : undefined;
}

/** The literal methods that the first argument of `send`, `request` or `notification` may name. */
export function methodsSentBy(model: Model, call: ts.CallExpression): string[] {
  const methods = call.arguments[0] ? model.flow.members(call.arguments[0], 'method') : [];
  return [...new Set(methods.flatMap((value) => (value.kind === 'string' ? [value.node.text] : [])))];
}

/** `ctx` in `ctx.mcpReq.send(…)`. */
export function contextOf(model: Model, call: ts.CallExpression): ts.Expression | undefined {
  const receiver = receiverOf(call) && unwrap(receiverOf(call)!);
  return receiver && isAccess(receiver) && isSdk(model.flow, receiver.expression, CONTEXT)
    ? receiver.expression
    : undefined;
}
