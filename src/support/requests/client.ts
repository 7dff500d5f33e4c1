// What a server used to learn in `initialize`. A 2026 client says it again in each request.
import type {
  ClientCapabilities,
  Implementation,
  InitializeRequest,
  Server,
  ServerContext,
} from '@modelcontextprotocol/server';
import { type Fields, type McpRequest, addLayer, currentRequest, isModern, useUpServer } from './request.js';

const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const INFO = 'io.modelcontextprotocol/clientInfo';

export function clientInfo(server: Server): Implementation | undefined {
  const request = currentRequest();
  return request && isModern(server)
    ? (request.envelope[INFO] as Implementation | undefined)
    : server.getClientVersion();
}

export function clientCapabilities(server: Server): ClientCapabilities | undefined {
  const request = currentRequest();
  return request && isModern(server) ? capabilitiesOf(request) : server.getClientCapabilities();
}

export function capabilitiesOf(request: McpRequest): ClientCapabilities {
  const declared = (request.envelope[CAPABILITIES] ?? {}) as ClientCapabilities;
  const meansForms = declared.elicitation && Object.keys(declared.elicitation).length === 0;
  return meansForms ? { ...declared, elicitation: { form: {} } } : declared;
}

/**
 * Runs `hook` when a 2025 client has initialized, and before a 2026 client's first request on this connection.
 * Over HTTP each 2026 request is a connection of its own.
 */
export function onClientReady(server: Server, hook: () => unknown): void {
  server.oninitialized = hook;
  const started = new WeakMap<object, Promise<unknown>>();
  addLayer(server, 'ready', async (request, next) => {
    const connection = server.transport;
    if (request.method === 'server/discover' || !connection) return next();
    useUpServer();
    if (!started.has(connection)) started.set(connection, reportingErrors(server, hook));
    await started.get(connection);
    if (!server.transport) throw new Error('The server has closed this connection');
    return next();
  });
}

/** For a hook that only greets or counts clients. Over HTTP, discovery is the one sign of a new 2026 client. */
export function onClientArrives(server: Server, hook: () => unknown): void {
  server.oninitialized = hook;
  addLayer(server, 'ready', async (request, next) => {
    if (request.method === 'server/discover') await reportingErrors(server, hook);
    return next();
  });
}

/** As the SDK does for a hook or a notification: its failure is logged and fails no request. */
export async function reportingErrors(server: Server, hook: () => unknown): Promise<void> {
  try {
    await hook();
  } catch (error) {
    server.onerror?.(error instanceof Error ? error : new Error(String(error)));
  }
}

/**
 * Runs `hook` on a 2025 client's `initialize`, and as if a 2026 client had sent one on this connection. If it
 * throws, the client is refused. What it returns is added to the server's introduction.
 */
export function onHandshake(server: Server, hook: (request: InitializeRequest, ctx: ServerContext) => unknown): void {
  server.use('initialize', async (request, ctx, next) => {
    const additions = (await hook(request as unknown as InitializeRequest, ctx)) as Fields | undefined;
    return { ...(await next(request, ctx)), ...additions };
  });

  const greeted = new WeakMap<object, Promise<unknown>>();
  addLayer(server, 'handshake', async (request, next) => {
    const connection = server.transport ?? request;
    const params = {
      protocolVersion: String(request.envelope['io.modelcontextprotocol/protocolVersion']),
      capabilities: capabilitiesOf(request),
      clientInfo: clientInfo(server) ?? { name: 'unknown', version: 'unknown' },
    };
    const greet = async (): Promise<unknown> =>
      hook({ method: 'initialize', params }, request.context as ServerContext);
    useUpServer();
    if (!greeted.has(connection)) greeted.set(connection, greet());
    const { serverInfo, ...additions } = ((await greeted.get(connection)) ?? {}) as Fields;
    const result = await next();
    if (request.method !== 'server/discover') return result;
    return {
      ...result,
      ...additions,
      ...(serverInfo ? { _meta: { 'io.modelcontextprotocol/serverInfo': serverInfo } } : {}),
    };
  });
}
