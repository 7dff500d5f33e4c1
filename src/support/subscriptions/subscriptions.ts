// Over HTTP, a 2026 client hears of changes on a `subscriptions/listen` stream. They reach it through a stand-in session
// that subscribes for it, from its own calls, and through `listeners`, where the server's code would not find that session.
import {
  type McpServer,
  type ServerContext,
  type ServerEvent,
  InMemoryServerEventBus,
  Server,
  createMcpHandler,
} from '@modelcontextprotocol/server';
import { ANONYMOUS, addressOf, userOf } from '../requests/caller.js';
import { type Fields, type McpRequest, addLayer, callerOf, currentRequest, processWide } from '../requests/request.js';
import type { BuildServer, ModernOptions } from '../serving/modern.js';
import { onServerClose, onShutdown } from '../serving/shutdown.js';
import { standIn } from './stand-in.js';

const MAX_STREAMS = 1024;
const LIST_CHANGES: Record<string, ServerEvent> = {
  'notifications/tools/list_changed': { kind: 'tools_list_changed' },
  'notifications/prompts/list_changed': { kind: 'prompts_list_changed' },
  'notifications/resources/list_changed': { kind: 'resources_list_changed' },
};

type Route = 'stand-in' | 'listeners' | 'own call';

interface Listen {
  id?: unknown;
  params?: { _meta?: Fields; notifications?: { resourceSubscriptions?: string[] } };
}

interface Stream {
  client: string;
  uris: string[];
  tell(event: ServerEvent, route: Route): void;
  end(): Promise<unknown>;
}

/** A channel to the other replicas. */
export interface Relay {
  publish(event: ServerEvent, client?: string): void;
  /** Resolves when this process hears the others. */
  join(): Promise<void>;
}

export interface Announcer {
  resourceUpdated(resource: { uri: string }): void;
  resourcesChanged(): void;
  toolsChanged(): void;
  promptsChanged(): void;
}

const streams = processWide('streams', () => new Set<Stream>());
export const relays = processWide('relays', () => new Map<string, Relay>());

/** Tells the streams in this process: all of them, or those of one client. Says whether there were any. */
export function tellStreams(event: ServerEvent, client?: string): boolean {
  const told = [...streams].filter((stream) => client === undefined || stream.client === client);
  for (const stream of told) stream.tell(event, client === undefined ? 'listeners' : 'own call');
  return told.length > 0;
}

export function endStreams(): Promise<unknown> {
  return Promise.allSettled([...streams].map((stream) => stream.end()));
}

export function announcer(tell: (event: ServerEvent) => unknown): Announcer {
  return {
    resourceUpdated: ({ uri }) => void tell({ kind: 'resource_updated', uri }),
    resourcesChanged: () => void tell({ kind: 'resources_list_changed' }),
    toolsChanged: () => void tell({ kind: 'tools_list_changed' }),
    promptsChanged: () => void tell({ kind: 'prompts_list_changed' }),
  };
}

/** Tells all 2026 clients that listen to this process. */
export const listeners = {
  ...announcer(tellStreams),
  /** The resources that any of them subscribes to. */
  uris: (): string[] => [...new Set([...streams].flatMap(({ uris }) => uris))],
};

/** Tells the streams of the client whose call is in progress, on every replica. A 2025 client has none. */
export const ownListeners = {
  ...announcer((event) => currentRequest() && tellCaller(currentRequest()!, event)),
  uris(): string[] {
    const request = currentRequest();
    const client = request && clientOf(request);
    return [...new Set([...streams].flatMap((stream) => (stream.client === client ? stream.uris : [])))];
  },
};

function tellCaller(request: McpRequest, event: ServerEvent): boolean {
  const client = clientOf(request);
  for (const relay of relays.values()) relay.publish(event, client);
  return tellStreams(event, client);
}

/** For the option of `serveModern` that has this name. */
export const listen = { serve, watch };

/** The nearest thing to a session that a call and a stream have in common: one user's one program. */
function clientOf({ user, caller, envelope }: Pick<McpRequest, 'user' | 'caller' | 'envelope'>): string {
  const { name, version } = Object(envelope['io.modelcontextprotocol/clientInfo']) as Fields;
  return JSON.stringify([user, name, version, ...(user === ANONYMOUS && caller ? [addressOf(caller)] : [])]);
}

function eventOf(method: string, params: Fields | undefined): ServerEvent | undefined {
  const isUpdate = method === 'notifications/resources/updated';
  return isUpdate ? { kind: 'resource_updated', uri: String(params?.['uri']) } : LIST_CHANGES[method];
}

/** What a call sends on its own server went to its own session. It now goes to its own client's streams. */
function watch(server: Server): void {
  const own = new WeakSet<McpRequest>();
  function tellOwn(request: McpRequest | undefined, message: { method: string; params?: Fields | undefined }): boolean {
    const event = eventOf(message.method, message.params);
    return event !== undefined && request !== undefined && own.has(request) && tellCaller(request, event);
  }
  const send = server.notification.bind(server);
  server.notification = async (message, options): Promise<void> => {
    if (!tellOwn(currentRequest(), message)) await send(message, options);
  };
  addLayer(server, 'messages', (request, next) => {
    own.add(request);
    const { mcpReq } = request.context as ServerContext;
    const { notify } = mcpReq;
    mcpReq.notify = async (message): Promise<void> => (tellOwn(request, message) ? undefined : notify(message));
    return next();
  });
}

async function serve(request: Request, build: BuildServer, options: ModernOptions): Promise<Response> {
  const { authInfo, keepAliveMs } = options;
  const readBody = (): Promise<unknown> => request.clone().json();
  const body = (options.parsedBody ?? (await readBody().catch(() => undefined))) as Listen | undefined;
  if (streams.size >= MAX_STREAMS) return new Response('Too many subscriptions', { status: 503 });
  const bus = new InMemoryServerEventBus();
  const handler = createMcpHandler(subscribe, {
    legacy: 'reject',
    bus,
    ...(keepAliveMs !== undefined && { keepAliveMs }),
  });
  const caller = callerOf(request, authInfo);
  const stream: Stream = {
    client: clientOf({ user: userOf(caller), caller, envelope: { ...body?.params?._meta } }),
    uris: [],
    tell: withoutEchoes((event) => bus.publish(event)),
    end: () => handler.close().then(stop),
  };
  const stops: (() => unknown)[] = [() => streams.delete(stream)];
  const stop = (): Promise<unknown> => Promise.allSettled(stops.splice(0).map((each) => each()));
  let refusal: unknown;

  // The SDK calls this once it has checked the request, and reads only the identity and capabilities of the result.
  async function subscribe(): Promise<Server> {
    const server: McpServer | Server = await build();
    await Promise.all([...relays.values()].map((relay) => relay.join()));
    const session = await standIn(server, { request, ...(authInfo && { authInfo }) }, (method, params) => {
      const event = eventOf(method, params);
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
  stops.push(onShutdown(stream.end), onServerClose(options.context, stream.end));
  try {
    const response = await handler.fetch(request, { parsedBody: body, ...(authInfo && { authInfo }) });
    if (refusal) return Response.json({ jsonrpc: '2.0', id: body?.id, error: refusal });
    return response.body && bus.listenerCount > 0 ? untilClosed(response, stop) : response;
  } finally {
    if (bus.listenerCount === 0) void stop();
  }
}

/** Calls `stop` when the client leaves, whether the runtime aborts the request or cancels the response. */
function untilClosed(response: Response, stop: () => unknown): Response {
  const { readable, writable } = new TransformStream();
  response.body!.pipeTo(writable).then(stop, stop);
  // A connection that stayed open after its stream would hold up a server that is closing.
  response.headers.set('connection', 'close');
  return new Response(readable, response);
}

/** A change that arrives by several routes in one turn of the event loop is published once. */
function withoutEchoes(publish: (event: ServerEvent) => void): Stream['tell'] {
  const counts = new Map<string, Partial<Record<Route, number>>>();
  return (event, route) => {
    if (counts.size === 0) setTimeout(() => counts.clear());
    const key = JSON.stringify(event);
    const count = counts.get(key) ?? {};
    const published = Math.max(0, ...Object.values(count));
    counts.set(key, count);
    if ((count[route] = (count[route] ?? 0) + 1) > published) publish(event);
  };
}
