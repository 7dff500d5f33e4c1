// An endpoint stands between 2026 clients and code that speaks 2025: a hand-rolled dispatcher, or a bridged entry.
import type { Signal } from '../requests/cancellation.js';
import type { Fields, Layer, McpRequest } from '../requests/request.js';
import type { HeaderMap, Reply, Route } from './jsonrpc-route.js';
import type { Session } from './jsonrpc-session.js';

export const META = 'io.modelcontextprotocol/';

/** Reaches the server's code when a 2025 client sends it, and before a 2026 client's first request. */
export const CLIENT_READY = 'notifications/initialized';

export interface Message {
  jsonrpc?: string;
  id?: string | number | null | undefined;
  method?: string;
  params?: Fields | undefined;
  result?: Fields;
  error?: { code: number; message: string; data?: unknown };
}

export interface EndpointOptions {
  /** The method of the branch that introduces the server. It serves `initialize` and `server/discover` alike. */
  introducedBy?: string;
  /** That branch remembers or checks the client, so it runs before each 2026 request over HTTP. */
  readsClient?: boolean;
  /** The protocol version that it is offered on a 2026 client's behalf. */
  version?: string;
  /** The server has a branch for `CLIENT_READY`. */
  awaitsReady?: boolean;
  /** `CLIENT_READY` is of no use to the server, and is kept from it. */
  dropsReady?: boolean;
}

export interface Endpoint extends EndpointOptions {
  introducedBy: string;
  version: string;
  /** The code behind it knows nothing of the support modules, and its sessions last. */
  isBridge?: boolean;
  /** Answers a 2026 request. Until `serve2026` sets it, the server speaks only 2025. */
  answer?: (message: Message, exchange: Exchange) => Promise<Message>;
  /** The error for a 2025 request, on a server that no longer takes them. */
  refuse?: (message: Message) => Message | undefined;
  /** Adds what 2026 asks of a response. */
  finish?: (response: Message, request: McpRequest) => Message;
  /** Parks a call at its question, and takes its retries. */
  hold?: Layer;
  /** A call that asks is answered by running it again. */
  replays?: boolean;
  /** Finds the lasting session that a request belongs to, before anything else looks at the request. */
  admit?: Layer;
  isSameCaller?: (a: Exchange, b: Exchange) => boolean;
  /** Methods that 2026 has only in an extension, which a layer of this endpoint answers. */
  extraMethods?: string[];
  /** Runs a 2026 request inside a session of the server's own. */
  inSession?: Layer;
  listen?: (request: McpRequest) => Promise<Fields>;
  /** Each hears the requests and notifications that the server's code sends to a 2026 client. */
  listeners: ((message: Message, exchange: Exchange | undefined, session: Session) => void)[];
  /** The handlers of the GET and DELETE routes. An empty list stands for the POST route's own. */
  routes: { GET?: unknown[]; DELETE?: unknown[] };
  /** The latest answer of the branch that introduces the server. */
  introduction?: Fields;
}

/** One 2026 request, as its transport sees it. */
export interface Exchange {
  endpoint: Endpoint;
  id: Message['id'];
  /** The 2025 client that stands for this request before the server's own code. */
  session: Session;
  /** Sends the client a notification ahead of the response. */
  notify(message: Message): void;
  /** Aborted when the client cancels. */
  signal: Signal;
  request?: McpRequest;
  /** Who is calling, once the server's own middleware has said so. */
  user?: string;
  /** The id under which the server's code got this request. It is the progress token too. */
  sentAs?: number;
  /** The latest retry, if the call has been held. */
  round?: Exchange;
  http?: {
    route: Route;
    /** The route's latest reply. */
    reply?: Reply;
    /** The route has accepted the request itself, so it must not be sent again. */
    isTaken?: boolean;
    /** The headers that the route's replies add to ours. */
    headers: HeaderMap;
    /** Sends a byte, so that a proxy does not cut a slow call. */
    keepAlive(): void;
  };
}

export function createEndpoint(options: EndpointOptions = {}): Endpoint {
  const defaults = { introducedBy: 'server/discover', version: '2025-11-25' };
  return { ...defaults, ...options, listeners: [], routes: {} };
}

/**
 * Lets a 2026 client's session use the route that opens a 2025 client's stream, or the one that ends its session.
 * Without handlers, it says that the POST route's handler takes this method too.
 */
export function sessionRoute<H>(endpoint: Endpoint, method: 'GET' | 'DELETE', ...handlers: H[]): H {
  endpoint.routes[method] = handlers;
  // Express takes a list of handlers where it takes one.
  return (handlers.length === 1 ? handlers[0] : handlers) as H;
}

/** None if the server is not known to take that method. */
export function handlersFor<H>(endpoint: Endpoint, method: string, own: H[]): H[] {
  const shared = method === 'POST' ? [] : endpoint.routes[method as 'GET' | 'DELETE'];
  return shared?.length === 0 ? own : ((shared ?? []) as H[]);
}

export function exchangeOf(request: McpRequest): Exchange {
  return request.context as Exchange;
}

/** The methods in reply to which a client can be asked. */
export function isCall(method: string | undefined): boolean {
  return method === 'tools/call' || method === 'prompts/get' || method === 'resources/read';
}

export function isRequest({ method, id }: Message): boolean {
  return method !== undefined && id !== undefined;
}

export function isModernMessage(message: Message | undefined): boolean {
  const meta = message?.params?.['_meta'] as Fields | undefined;
  return message?.method === 'server/discover' || meta?.[`${META}protocolVersion`] !== undefined;
}

/** Whether a 2025 client's message is a notification that the server has no branch for. */
export function isSpent(endpoint: Endpoint, message: Message | undefined): boolean {
  return message?.method === CLIENT_READY && endpoint.dropsReady === true;
}

/** A 2025 client's message, or batch, as the server's code expects it. The same object if nothing differs. */
export function forOwnCode(endpoint: Endpoint, message: Message | undefined): unknown {
  if (endpoint.introducedBy === 'initialize') return message;
  if (Array.isArray(message)) {
    const batch = message.filter((each) => !isSpent(endpoint, each)).map((each) => forOwnCode(endpoint, each));
    return message.every((each, index) => each === batch[index]) ? message : batch;
  }
  if (message?.method === 'initialize') return { ...message, method: endpoint.introducedBy };
  // A client that probes for 2026 must not be told that it is served.
  return message?.method === endpoint.introducedBy ? { ...message, method: `unserved/${message.method}` } : message;
}

/** Undefined for text that is not JSON, which the server's own code then deals with. */
export function parseMessage(text: string): Message | undefined {
  try {
    return (JSON.parse(text) as Message | null) ?? undefined;
  } catch {
    return undefined;
  }
}

export function errorResponse(id: Message['id'], code: number, message: string, data?: unknown): Message {
  return { jsonrpc: '2.0', id: id ?? null, error: { code, message, ...(data !== undefined && { data }) } };
}
