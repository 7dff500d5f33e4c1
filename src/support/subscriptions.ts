// A 2026 client hears of changes on a `subscriptions/listen` stream, and never sends `resources/subscribe`.
// Here the server's own subscribe handlers are run for such a stream, so that its bookkeeping holds for both eras.
import { randomUUID } from 'node:crypto';
import {
  type JSONRPCMessage,
  type McpHandlerRequestOptions,
  type McpServer,
  type Server,
  type Transport,
  InMemoryServerEventBus,
  ProtocolErrorCode,
  createMcpHandler,
} from '@modelcontextprotocol/server';

const MAX_STREAMS = 1024;

type Build = () => McpServer | Server | Promise<McpServer | Server>;

interface Listen {
  params?: { notifications?: { resourceSubscriptions?: unknown } };
}

const everyone = new InMemoryServerEventBus();

/** Tells the 2026 clients that listen to this process. */
export const listeners = {
  resourceUpdated: ({ uri }: { uri: string }): void => everyone.publish({ kind: 'resource_updated', uri }),
  resourcesChanged: (): void => everyone.publish({ kind: 'resources_list_changed' }),
  toolsChanged: (): void => everyone.publish({ kind: 'tools_list_changed' }),
  promptsChanged: (): void => everyone.publish({ kind: 'prompts_list_changed' }),
};

/** Serves one stream over HTTP. */
export async function listen(request: Request, build: Build, options: McpHandlerRequestOptions): Promise<Response> {
  if (everyone.listenerCount >= MAX_STREAMS) return new Response('Too many subscriptions', { status: 503 });
  const body = (options.parsedBody ??
    (await request
      .clone()
      .json()
      .catch(() => undefined))) as Listen | undefined;
  const bus = new InMemoryServerEventBus();
  const stops: (() => unknown)[] = [everyone.subscribe((event) => bus.publish(event))];
  const stop = (): void => stops.splice(0).forEach((each) => each());
  try {
    const filter = body?.params?.notifications;
    if (filter && Array.isArray(filter.resourceSubscriptions) && filter.resourceSubscriptions.length > 0) {
      const session = await standIn(await build(), request, options, (uri) =>
        bus.publish({ kind: 'resource_updated', uri }),
      );
      stops.push(session.close);
      filter.resourceSubscriptions = await session.subscribe(filter.resourceSubscriptions as string[]);
    }
    const response = await createMcpHandler(build, { legacy: 'reject', bus }).fetch(request, {
      ...options,
      parsedBody: body,
    });
    if (bus.listenerCount === 0 || request.signal.aborted) stop();
    request.signal.addEventListener('abort', stop);
    return response;
  } catch (error) {
    stop();
    throw error;
  }
}

/** A session, inside this process, that subscribes on a stream's behalf and passes on what it is sent. */
async function standIn(
  server: McpServer | Server,
  request: Request,
  { authInfo }: McpHandlerRequestOptions,
  onUpdate: (uri: string) => void,
): Promise<{ subscribe(uris: string[]): Promise<string[]>; close(): Promise<void> }> {
  const waiting = new Map<unknown, (reply: JSONRPCMessage) => void>();
  const transport: Transport = {
    sessionId: randomUUID(),
    start: async () => {},
    close: async () => transport.onclose?.(),
    async send(message) {
      if (!('method' in message)) waiting.get(message.id)?.(message);
      else if (message.method === 'notifications/resources/updated') onUpdate(message.params?.['uri'] as string);
    },
  };
  const call = (method: string, uri: string): Promise<JSONRPCMessage> =>
    new Promise((resolve) => {
      const id = waiting.size;
      waiting.set(id, resolve);
      transport.onmessage?.(
        { jsonrpc: '2.0', id, method, params: { uri } },
        { request, ...(authInfo && { authInfo }) },
      );
    });
  await server.connect(transport);

  const accepted: string[] = [];
  return {
    async subscribe(uris) {
      for (const uri of uris) {
        const reply = await call('resources/subscribe', uri);
        if (!('error' in reply) || reply.error.code === ProtocolErrorCode.MethodNotFound) accepted.push(uri);
      }
      return accepted;
    },
    async close() {
      for (const uri of accepted) await call('resources/unsubscribe', uri);
      await server.close();
    },
  };
}
