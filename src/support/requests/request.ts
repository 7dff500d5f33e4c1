// The 2026-07-28 request in progress. With no session to ask, code at any depth finds its client here.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';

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
  readonly requestState: unknown;
  readonly inputResponses: Fields | undefined;
  /** The SDK's context, on a server that uses the SDK. A layer may replace it. */
  context?: unknown;
  /** The SDK's transport that the request came on, until it is answered. */
  connection?: unknown;
}

export type Layer = (request: McpRequest, next: () => Promise<Fields>) => Promise<Fields>;

export interface Credentials {
  token?: string | undefined;
  extra?: Fields | undefined;
}

interface SdkContext {
  mcpReq: { envelope?: object; inputResponses?: Fields; requestState(): unknown };
  http?: { authInfo?: Credentials; req?: { headers: { get(name: string): string | null } } };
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
const LAYERS = ['hold', 'idempotency', 'handles', 'session-data', 'handshake', 'replay', 'ready', 'roots'] as const;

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
export function runRequest(server: object, request: McpRequest, handler: () => Promise<Fields>): Promise<Fields> {
  const own = layersOf(server);
  const run = LAYERS.reduceRight((next, name) => {
    const layer = own.get(name);
    return layer ? (): Promise<Fields> => layer(request, next) : next;
  }, handler);
  return requests.run(request, run).catch((error: unknown) => {
    if (error instanceof StoreError && request.method === 'tools/call') return toolError(error.message);
    throw error;
  });
}

/** The state store cannot do its part. The message is for the model. */
export class StoreError extends Error {}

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
  return {
    method,
    received: params,
    params,
    envelope: { ...mcpReq.envelope },
    get user(): string {
      return userOf(http?.authInfo, (name) => http?.req?.headers.get(name));
    },
    requestState: mcpReq.requestState(),
    inputResponses: mcpReq.inputResponses,
    context,
  };
}

/**
 * Handles and paused calls belong to the user that this names. `clientId` is no use, since it names an application.
 * Without a user id we fall back on the credential itself, so a refreshed opaque token counts as someone new.
 * If your server knows its users in another way, say so here.
 */
export function userOf(auth: Credentials | undefined, header: (name: string) => string | null | undefined): string {
  const extra = auth?.extra ?? {};
  const id = extra['sub'] ?? extra['userId'] ?? extra['user_id'] ?? extra['email'] ?? subjectOf(auth?.token);
  if (typeof id === 'string' || typeof id === 'number') return `user:${id}`;
  const credential = auth?.token ?? header('authorization') ?? header('x-api-key');
  return credential ? `credential:${createHash('sha256').update(credential).digest('base64url')}` : 'anonymous';
}

/** Only for a token that the server's own middleware has verified. */
function subjectOf(token: string | undefined): string | undefined {
  const payload = token?.split('.')[1];
  if (!payload) return undefined;
  try {
    const { iss, sub } = JSON.parse(Buffer.from(payload, 'base64url').toString()) as { iss?: string; sub?: string };
    return sub && `${iss}/${sub}`;
  } catch {
    return undefined;
  }
}

export function rpcError(code: number, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** A failure that the model can read and act on. */
export function toolError(text: string): Fields {
  return { content: [{ type: 'text', text }], isError: true };
}
