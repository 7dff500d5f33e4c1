// Over HTTP, a 2026 client hears of changes on a `subscriptions/listen` stream. They reach it in two ways: through a
// stand-in session that subscribes for it, and through `listeners`, where the server's code would not find that session.
import {
  type McpHandlerRequestOptions,
  type McpServer,
  type ServerEvent,
  InMemoryServerEventBus,
  Server,
  createMcpHandler,
} from '@modelcontextprotocol/server';
import { standIn } from './stand-in.js';

const MAX_STREAMS = 1024;
const LIST_CHANGES: Record<string, ServerEvent> = {
  'notifications/tools/list_changed': { kind: 'tools_list_changed' },
  'notifications/prompts/list_changed': { kind: 'prompts_list_changed' },
  'notifications/resources/list_changed': { kind: 'resources_list_changed' },
};

type Build = () => McpServer | Server | Promise<McpServer | Server>;
type Route = 'stand-in' | 'listeners';

interface Listen {
  id?: unknown;
  params?: { _meta?: Record<string, unknown>; notifications?: { resourceSubscriptions?: string[] } };
}

interface Stream {
  uris: string[];
  tell(event: ServerEvent, route: Route): void;
}

const streams = new Set<Stream>();

function tellAll(event: ServerEvent): void {
  for (const stream of streams) stream.tell(event, 'listeners');
}

/** Tells the 2026 clients that listen to this process. */
export const listeners = {
  resourceUpdated: ({ uri }: { uri: string }): void => tellAll({ kind: 'resource_updated', uri }),
  resourcesChanged: (): void => tellAll({ kind: 'resources_list_changed' }),
  toolsChanged: (): void => tellAll({ kind: 'tools_list_changed' }),
  promptsChanged: (): void => tellAll({ kind: 'prompts_list_changed' }),
  /** The resources that any of them subscribes to. */
  uris: (): string[] => [...new Set([...streams].flatMap(({ uris }) => uris))],
};

/** Serves one stream. */
export async function listen(request: Request, build: Build, options: McpHandlerRequestOptions): Promise<Response> {
  if (streams.size >= MAX_STREAMS) return new Response('Too many subscriptions', { status: 503 });
  const readBody = (): Promise<unknown> => request.clone().json();
  const body = (options.parsedBody ?? (await readBody().catch(() => undefined))) as Listen | undefined;
  const bus = new InMemoryServerEventBus();
  const stream: Stream = { uris: [], tell: withoutEchoes((event) => bus.publish(event)) };
  const stops: (() => unknown)[] = [() => streams.delete(stream)];
  const stop = (): void => void Promise.allSettled(stops.splice(0).map((each) => each()));
  let refusal: unknown;

  // The SDK calls this once it has checked the request, and reads only the identity and capabilities of the result.
  async function subscribe(): Promise<Server> {
    const server = await build();
    const { authInfo } = options;
    const session = await standIn(server, { request, ...(authInfo && { authInfo }) }, (method, { uri }) => {
      const isUpdate = method === 'notifications/resources/updated';
      const event = isUpdate ? ({ kind: 'resource_updated', uri } as ServerEvent) : LIST_CHANGES[method];
      if (event) stream.tell(event, 'stand-in');
    });
    stops.push(session.close);
    const greeting = await session.greet(body?.params?._meta ?? {});
    if ('refusal' in greeting) throw (refusal = greeting.refusal);
    const filter = body?.params?.notifications;
    if (Array.isArray(filter?.resourceSubscriptions))
      stream.uris = filter.resourceSubscriptions = await session.subscribe(filter.resourceSubscriptions);
    const capabilities = ('server' in server ? server.server : server).getCapabilities();
    return new Server(greeting.serverInfo, { capabilities });
  }

  streams.add(stream);
  try {
    const handler = createMcpHandler(subscribe, { legacy: 'reject', bus });
    const response = await handler.fetch(request, { ...options, parsedBody: body });
    if (refusal) return Response.json({ jsonrpc: '2.0', id: body?.id, error: refusal });
    return response.body && bus.listenerCount > 0 ? untilClosed(response, stop) : response;
  } finally {
    if (bus.listenerCount === 0) stop();
  }
}

/** Calls `stop` when the client leaves, whether the runtime aborts the request or cancels the response. */
function untilClosed(response: Response, stop: () => void): Response {
  const { readable, writable } = new TransformStream();
  response.body!.pipeTo(writable).then(stop, stop);
  return new Response(readable, response);
}

/** A change that arrives by both routes in one turn of the event loop is published once. */
function withoutEchoes(publish: (event: ServerEvent) => void): Stream['tell'] {
  const counts = new Map<string, Record<Route, number>>();
  return (event, route) => {
    if (counts.size === 0) setTimeout(() => counts.clear());
    const key = JSON.stringify(event);
    const count = counts.get(key) ?? { 'stand-in': 0, listeners: 0 };
    counts.set(key, count);
    if (++count[route] > count[route === 'listeners' ? 'stand-in' : 'listeners']) publish(event);
  };
}
