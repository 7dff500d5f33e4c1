// The 2026-07-28 request in progress. With no session to ask, code at any depth finds its client here.
import { AsyncLocalStorage } from 'node:async_hooks';
import { ANONYMOUS, type Caller, type Credentials, userOf } from './caller.js';

export type Fields = Record<string, unknown>;

export interface McpRequest {
  readonly method: string;
  /** The parameters as the client sent them. */
  readonly received: Fields;
  /** The parameters that the handler will get. A layer may replace them. */
  params: Fields;
  /** The `io.modelcontextprotocol/…` fields of `_meta`. */
  readonly envelope: Fields;
  /** Who is calling; see `userOf`. */
  readonly user: string;
  /** Absent on stdio. */
  readonly caller?: Caller | undefined;
  readonly requestState: unknown;
  readonly inputResponses: Fields | undefined;
  /** The SDK's context, on a server that uses the SDK. A layer may replace it. */
  context?: unknown;
  /** The SDK's transport that the request came on, until it is answered. */
  connection?: unknown;
}

export type Layer = (request: McpRequest, next: () => Promise<Fields>) => Promise<Fields>;

interface SdkContext {
  mcpReq: { envelope?: object; inputResponses?: Fields; requestState(): unknown };
  http?: { authInfo?: Credentials; req?: Request };
}

interface SdkMessage {
  params?: Fields;
}

interface SdkServer {
  transport?: unknown;
  use?(
    method: string,
    middleware: (
      message: SdkMessage,
      context: SdkContext,
      next: (message: SdkMessage, context: SdkContext) => Promise<Fields>,
    ) => Promise<Fields>,
  ): unknown;
  getNegotiatedProtocolVersion(): string | undefined;
}

/** Outermost first, whatever the order in which they were added. */
const LAYERS = [
  'messages',
  'hold',
  'idempotency',
  'handles',
  'session-data',
  'handshake',
  'replay',
  'ready',
  'roots',
] as const;

export const REQUEST_METHODS = [
  'server/discover',
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'completion/complete',
];

/** One value for the process, even where several packages each have a copy of these modules. */
export function processWide<T>(name: string, make: () => T): T {
  const all = globalThis as unknown as Record<symbol, T>;
  return (all[Symbol.for(`mcp-stateless.${name}`)] ??= make());
}

const requests = processWide('requests', () => new AsyncLocalStorage<McpRequest>());
const layers = processWide('layers', () => new WeakMap<object, Map<string, Layer>>());

/** Undefined while a 2025 client is served, and outside any request. */
export function currentRequest(): McpRequest | undefined {
  return requests.getStore();
}

/** The connections whose server must serve no other. */
export const usedUp = processWide('used-up', () => new WeakSet<object>());

/** For a request that takes for its own something that its server's set-up made. */
export function useUpServer(): void {
  const connection = currentRequest()?.connection;
  if (connection) usedUp.add(connection);
}

/** Makes `currentRequest` work in this server's handlers. */
export function trackRequests<T extends object>(server: T): T {
  layersOf(server);
  return server;
}

export function addLayer(server: object, name: (typeof LAYERS)[number], layer: Layer): void {
  const own = layersOf(server);
  const outer = own.get(name);
  own.set(name, outer ? (request, next) => outer(request, () => layer(request, next)) : layer);
}

/** Runs a handler inside its server's layers. */
export function runLayers(server: object, request: McpRequest, handler: () => Promise<Fields>): Promise<Fields> {
  const own = layersOf(server);
  return LAYERS.reduceRight((next, name) => {
    const layer = own.get(name);
    return layer ? (): Promise<Fields> => layer(request, next) : next;
  }, handler)();
}

/** As `runLayers`, with the request as the current one. */
export function runRequest(server: object, request: McpRequest, handler: () => Promise<Fields>): Promise<Fields> {
  return requests.run(request, runLayers, server, request, handler).catch((error: unknown) => {
    if (!(error instanceof StoreError)) throw error;
    if (error.outcome === 'not-run')
      error.message +=
        request.requestState === undefined
          ? ' Nothing was done. Try again shortly.'
          : ' The call ran up to its question, and no further. Check what it did before you repeat it.';
    if (request.method === 'tools/call') return toolError(error.message);
    throw error;
  });
}

/** The state store cannot do its part. The message is for the model. */
export class StoreError extends Error {
  /** `not-run` is a passing fault before the tool's own code. After `ran`, a repeat would do its work twice. */
  readonly outcome: 'refused' | 'not-run' | 'ran';

  constructor(message: string, outcome: StoreError['outcome'] = 'refused') {
    super(message);
    this.outcome = outcome;
  }
}

function layersOf(owner: object): Map<string, Layer> {
  const server = ('server' in owner ? owner.server : owner) as SdkServer;
  let own = layers.get(server);
  if (own) return own;
  layers.set(server, (own = new Map()));
  for (const method of REQUEST_METHODS) {
    server.use?.(method, (message, context, next) => {
      if (!isModern(server)) return next(message, context);
      const request = describe(method, message.params ?? {}, context);
      request.connection = server.transport;
      const result = runRequest(server, request, () =>
        next({ ...message, params: request.params }, request.context as SdkContext),
      );
      return result.finally(() => delete request.connection);
    });
  }
  return own;
}

export function isModern(server: Pick<SdkServer, 'getNegotiatedProtocolVersion'>): boolean {
  return (server.getNegotiatedProtocolVersion() ?? '') >= '2026';
}

function describe(method: string, params: Fields, context: SdkContext): McpRequest {
  const { mcpReq, http } = context;
  const caller = http?.req && callerOf(http.req, http.authInfo);
  let user: string | undefined;
  return {
    method,
    received: params,
    params,
    envelope: { ...mcpReq.envelope },
    get user(): string {
      return (user ??= caller ? userOf(caller) : ANONYMOUS);
    },
    caller,
    requestState: mcpReq.requestState(),
    inputResponses: mcpReq.inputResponses,
    context,
  };
}

/** `serveModernRequest` notes on the request what the route's own authentication has established. */
export function callerOf(request: Request & { established?: Partial<Caller> }, auth?: Credentials): Caller {
  return { headers: request.headers, url: request.url, auth, ...request.established };
}

export function rpcError(code: number, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** A failure that the model can read and act on. */
export function toolError(text: string): Fields {
  return { content: [{ type: 'text', text }], isError: true };
}
