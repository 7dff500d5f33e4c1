// Asks: the places where a server sends its client elicitation, sampling or roots/list.
import type { Model } from '../model.js';
import { CONTEXT, LOW_LEVEL_SERVER, isSdk, sdkValues, supportCallee } from '../sdk.js';
import { calledName, isAccess, receiverOf, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** The methods that a 2026 server may answer with a question. */
export const MAY_ASK = /^(?:tools\/call|prompts\/get|resources\/read)$/;

export type AskKind = 'elicit' | 'sample' | 'listRoots';

export interface Ask {
  call: ts.CallExpression;
  kind: AskKind;
  /** `method` is `server.elicitInput(…)` and its kin; the other two name the method in their first argument. */
  spelling: 'method' | 'context' | 'request' | 'converted';
  /** The SDK's name for the function, when it was bound or passed on and is called under another. */
  alias?: string;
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
    const names =
      /^(?:elicitInput|createMessage|requestSampling|listRoots|send|request|(?:mcp)?(?:elicit|elicitOrPause|sample|listRoots))$/i;
    const mayAlias = model.mentions(
      /\.(?:elicitInput|createMessage|requestSampling|listRoots|request|send)(?:\.bind|\s*[,;)}])/,
    );
    return model
      .callsNamed(mayAlias ? /./ : names)
      .filter(ts.isCallExpression)
      .flatMap((call) => (names.test(calledName(call)!) && askAt(model, call)) || aliasedAskAt(model, call) || []);
  });
}

/** `ask(…)` after `const ask = server.elicitInput.bind(server)`, or a `send` that came as an argument. */
function aliasedAskAt(model: Model, call: ts.CallExpression): Ask | undefined {
  const { flow } = model;
  const [value, other] = sdkValues(
    flow,
    call.expression,
    /^(?:Server\(\)|McpServer\(\)\.server|Context\.mcpReq)\.\w+$/,
  );
  const alias = value?.path.split('.').at(-1);
  if (!alias || (other && other.path !== value!.path) || flow.callees(call).length > 0) return undefined;
  if (Object.hasOwn(BY_NAME, alias)) return { call, kind: BY_NAME[alias]!, spelling: 'method', alias };
  const kind = /^(?:send|request)$/.test(alias) ? kindSentBy(model, call) : undefined;
  return kind && { call, kind, spelling: 'request', alias };
}

function kindSentBy(model: Model, call: ts.CallExpression): AskKind | undefined {
  const [method, other] = methodsSentBy(model, call);
  return method && !other ? BY_METHOD[method] : undefined;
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

  const kind = kindSentBy(model, call);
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
