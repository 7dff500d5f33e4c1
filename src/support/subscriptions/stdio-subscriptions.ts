// A 2026 client sends `subscriptions/listen` in place of `resources/subscribe`. The SDK routes the updates;
// this runs the server's own handlers for such a client, since they decide which updates are sent at all.
import type {
  EmptyResult,
  JSONRPCMessage,
  Server,
  ServerContext,
  SubscribeRequest,
  Transport,
  UnsubscribeRequest,
} from '@modelcontextprotocol/server';
import { StdioServerTransport } from '../sdk/stdio-transport.js';

type Handler<R> = (request: R, ctx: ServerContext) => EmptyResult | Promise<EmptyResult>;

// A stdio process has one client, so the last server to be built is the one that serves it.
let subscribe: Handler<SubscribeRequest> | undefined;
let unsubscribe: Handler<UnsubscribeRequest> | undefined;
let serving: Server | undefined;

export function onSubscribe(server: Server, handler: Handler<SubscribeRequest>): void {
  serving = server;
  server.setRequestHandler('resources/subscribe', (subscribe = handler));
}

export function onUnsubscribe(server: Server, handler: Handler<UnsubscribeRequest>): void {
  server.setRequestHandler('resources/unsubscribe', (unsubscribe = handler));
}

/** A stream carries only changes, so whatever else a handler sends is dropped. */
function context(id: unknown): ServerContext {
  const notify: ServerContext['mcpReq']['notify'] = async (notification) =>
    /\/(?:updated|list_changed)$/.test(notification.method) ? serving?.notification(notification) : undefined;
  const log: ServerContext['mcpReq']['log'] = async () => {};
  return { mcpReq: { id, signal: new AbortController().signal, notify, log } } as ServerContext;
}

/** The transport for `serveStdio`. It watches streams open and close. */
export function listeningStdio(transport: Transport = new StdioServerTransport()): Transport {
  const streams = new Map<unknown, string[]>();
  const isWatched = (uri: string): boolean => [...streams.values()].some((uris) => uris.includes(uri));

  /** The acknowledgement lists only what the handler accepted. */
  async function open(params: Record<string, unknown>): Promise<void> {
    const filter = params['notifications'] as { resourceSubscriptions?: string[] };
    const id = (params['_meta'] as Record<string, unknown>)['io.modelcontextprotocol/subscriptionId'];
    const accepted: string[] = [];
    for (const uri of filter.resourceSubscriptions ?? []) {
      try {
        if (!isWatched(uri)) await subscribe?.({ method: 'resources/subscribe', params: { uri } }, context(id));
        accepted.push(uri);
      } catch (error) {
        transport.onerror?.(error as Error);
      }
    }
    streams.set(id, accepted);
    if (filter.resourceSubscriptions) filter.resourceSubscriptions = accepted;
  }

  async function close(id: unknown): Promise<void> {
    const uris = streams.get(id) ?? [];
    streams.delete(id);
    for (const uri of uris)
      if (!isWatched(uri)) await unsubscribe?.({ method: 'resources/unsubscribe', params: { uri } }, context(id));
  }

  const [send, start] = [transport.send.bind(transport), transport.start.bind(transport)];
  transport.send = async (message, options): Promise<void> => {
    if ('method' in message && message.method === 'notifications/subscriptions/acknowledged')
      await open(message.params ?? {});
    return send(message, options);
  };
  transport.start = (): Promise<void> => {
    const deliver = transport.onmessage;
    transport.onmessage = (message: JSONRPCMessage): void => {
      if ('method' in message && message.method === 'notifications/cancelled') {
        close(message.params?.['requestId']).catch((error: Error) => transport.onerror?.(error));
      }
      deliver?.(message);
    };
    return start();
  };
  return transport;
}
