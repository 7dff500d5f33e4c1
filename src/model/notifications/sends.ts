// The calls that tell a client of a change.
import { methodsSentBy } from '../asks/asks.js';
import { listChangesOf } from './list-changes.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { type ServerSite, serversAt } from '../servers/servers.js';
import { calledName, propertyNamed, receiverOf, unwrap, valueOfProperty } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

/** Named as the methods of `listeners` are. */
export type Change = 'resourceUpdated' | 'resourcesChanged' | 'toolsChanged' | 'promptsChanged';

export interface Send {
  call: ts.CallExpression;
  change: Change;
  /** None for `ctx.mcpReq.notify` and `transport.send`. */
  servers: ServerSite[];
}

export const MENTIONS_CHANGES =
  /send(?:ResourceUpdated|\w+ListChanged)|resources\/(?:updated|subscribe)|(?:tools|prompts|resources)\/list_changed/;

const CHANGES: Record<string, Change> = {
  sendResourceUpdated: 'resourceUpdated',
  sendResourceListChanged: 'resourcesChanged',
  sendToolListChanged: 'toolsChanged',
  sendPromptListChanged: 'promptsChanged',
  'notifications/resources/updated': 'resourceUpdated',
  'notifications/resources/list_changed': 'resourcesChanged',
  'notifications/tools/list_changed': 'toolsChanged',
  'notifications/prompts/list_changed': 'promptsChanged',
};

export function sendsOf(model: Model): Send[] {
  return model.memo(sendsOf, () => {
    if (!model.mentions(MENTIONS_CHANGES)) return [];
    const { flow } = model;
    const calls = model.callsNamed(/^(?:send(?:ResourceUpdated|\w+ListChanged|Notification)?|notification|notify)$/);
    return calls.filter(ts.isCallExpression).flatMap((call): Send[] => {
      const [name, receiver] = [calledName(call)!, receiverOf(call)];
      const [method] = CHANGES[name] ? [name] : methodsSentBy(model, call);
      const change = CHANGES[method ?? ''];
      const isServer = isSdk(flow, receiver, ANY_SERVER);
      // Only the SDK has methods of these names, so an owner that cannot be traced is taken for a server.
      const isUntraced = flow.values(call.expression).length === 0 && receiver !== undefined;
      if (!change || !(isUntraced || isSdk(flow, call.expression, /./))) return [];
      return [{ call, change, servers: isServer ? serversAt(model, receiver!) : [] }];
    });
  });
}

/** McpServer sends a list change by itself when an entry is added or changed. */
export function impliedSendsOf(model: Model): Send[] {
  return listChangesOf(model).map(({ call, list, servers }) => ({ call, change: `${list}Changed`, servers }));
}

/** The resource that an update names: its URI or, failing that, the object that holds it. */
export function resourceOf({ call }: Send): { node: ts.Node; path: string } | undefined {
  const keys = calledName(call) === 'sendResourceUpdated' ? ['uri'] : ['params', 'uri'];
  let node: ts.Node | undefined = call.arguments[0];
  while (node && keys.length > 0) {
    const object: ts.Node = unwrap(node);
    const property: ts.ObjectLiteralElementLike | undefined = ts.isObjectLiteralExpression(object)
      ? propertyNamed(object, keys[0]!)
      : undefined;
    if (!property) break;
    node = valueOfProperty(property);
    keys.shift();
  }
  return node && { node, path: keys.map((key) => `.${key}`).join('') };
}
