// Serves 2026-07-28 requests from inside an existing HTTP route, after the route's own checks.
import {
  type AuthInfo,
  type McpServer,
  type Server,
  classifyInboundRequest,
  createMcpHandler,
} from '@modelcontextprotocol/server';

export type BuildServer = () => McpServer | Server | Promise<McpServer | Server>;

const KEEP_ALIVE_MS = 15_000;

/** The first six mean what they do for the 2025 transport. The SDK's 2026 handler checks neither Host nor Origin. */
export interface ModernOptions {
  enableDnsRebindingProtection?: boolean | undefined;
  allowedHosts?: readonly string[] | undefined;
  allowedOrigins?: readonly string[] | undefined;
  enableJsonResponse?: boolean | undefined;
  maxRequestBodySize?: number | undefined;
  keepAliveMs?: number | undefined;
  parsedBody?: unknown;
  authInfo?: AuthInfo | undefined;
  /** The web framework's request or context, on which middleware may have noted who the user is. */
  context?: unknown;
  /** The user, where the route keeps it in a variable. */
  user?: unknown;
  /** For a server that has changes to tell of. Without it, a `subscriptions/listen` request ends at once. */
  listen?: {
    serve(request: Request, build: BuildServer, options: ModernOptions): Promise<Response>;
    watch(server: Server): void;
  };
  /** Lets a caller's calls share a server, as in a session. The route cannot then build it, so it is thrown any failure. */
  reuse?: (request: Request, build: BuildServer, options: ModernOptions) => ReturnType<BuildServer>;
}

interface HasHeaders {
  method?: string | undefined;
  headers: Record<string, unknown> | Headers;
}

/** Without a parsed body the headers decide, so that the body is left for whoever serves the request. */
export function isModernRequest({ method = 'GET', headers }: HasHeaders, body?: unknown): boolean {
  const header = (name: string): string | undefined =>
    ((typeof headers.get === 'function'
      ? (headers as Headers).get(name)
      : (headers as Record<string, unknown>)[name]) as string | null) ?? undefined;
  const version = header('mcp-protocol-version');
  if (method !== 'POST') return false;
  if ((version ?? '') >= '2026' || body === undefined) return (version ?? '') >= '2026';
  return classifyInboundRequest({ httpMethod: method, body }).kind === 'modern';
}

/** `build` runs for each request. A 2025 request gets the protocol's version error. */
export async function serveModernRequest(
  request: Request,
  build: BuildServer,
  options: ModernOptions = {},
): Promise<Response> {
  const refusal = options.enableDnsRebindingProtection && refuseForeign(request.headers, options);
  if (refusal)
    return Response.json({ jsonrpc: '2.0', id: null, error: { code: -32000, message: refusal } }, { status: 403 });

  const { parsedBody, authInfo, listen, reuse, enableJsonResponse, maxRequestBodySize } = options;
  const { keepAliveMs = KEEP_ALIVE_MS } = options;
  Object.assign(request, { established: { req: options.context ?? request, user: options.user } });
  const isListen = request.headers.get('mcp-method') === 'subscriptions/listen';
  let failure: { error: unknown } | undefined;

  async function buildOne(): Promise<McpServer | Server> {
    try {
      const server = await build();
      const inner = 'server' in server ? server.server : server;
      if (isListen && listen) return server;
      quietOnceClosed(inner);
      listen?.watch(inner);
      // The SDK ends a stream on which there is nothing to hear.
      if (isListen) inner.getCapabilities = () => ({});
      return server;
    } catch (error) {
      if (reuse) failure = { error };
      else console.error('Could not build the MCP server:', error);
      throw error;
    }
  }

  function unlessFailed(response: Response): Response {
    if (failure) throw failure.error;
    return response;
  }

  if (isListen && listen) return listen.serve(request, buildOne, options).then(unlessFailed);
  const handler = createMcpHandler(reuse ? () => reuse(request, buildOne, options) : buildOne, {
    legacy: 'reject',
    keepAliveMs,
    // The SDK would warn of JSON mode on every request.
    ...(enableJsonResponse && { responseMode: 'json', logger: {} }),
    ...(maxRequestBodySize && { maxRequestBodySize }),
  });
  const given = { ...(parsedBody !== undefined && { parsedBody }), ...(authInfo && { authInfo }) };
  const response = handler.fetch(request, given).then(unlessFailed);
  return enableJsonResponse || !(keepAliveMs > 0) ? response : keptAlive(response, keepAliveMs);
}

/** A timer or a list of servers may outlive the request. What it sends must not fail, or crash the process. */
function quietOnceClosed(server: Server): void {
  const send = server.notification.bind(server);
  server.notification = async (...args): Promise<void> => (server.transport ? send(...args) : undefined);
}

/** The SDK sends no byte while a call is quiet, and a proxy cuts such a connection. So a slow call gets a stream. */
function keptAlive(answer: Promise<Response>, everyMs: number): Promise<Response> {
  return new Promise((resolve, reject) => {
    let stream: TransformStream | undefined;
    let writer: WritableStreamDefaultWriter | undefined;
    const write = (text: string): Promise<void> => writer!.write(new TextEncoder().encode(text)).catch(() => {});
    const timer = setInterval(() => {
      if (!stream) {
        writer = (stream = new TransformStream()).writable.getWriter();
        const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache, no-transform' };
        resolve(new Response(stream.readable, { headers: { ...headers, 'x-accel-buffering': 'no' } }));
      }
      void write(': keepalive\n\n');
    }, everyMs);
    answer
      .finally(() => clearInterval(timer))
      .then(async (response) => {
        if (!stream || !writer) return resolve(response);
        if (response.headers.get('content-type') === 'text/event-stream') {
          writer.releaseLock();
          return response.body?.pipeTo(stream.writable);
        }
        await write(`event: message\ndata: ${await response.text()}\n\n`);
        return writer.close();
      })
      .catch(reject);
  });
}

function refuseForeign(
  headers: Headers,
  { allowedHosts = [], allowedOrigins = [] }: ModernOptions,
): string | undefined {
  const [host, origin] = [headers.get('host'), headers.get('origin')];
  if (allowedHosts.length > 0 && !allowedHosts.includes(host ?? '')) return `Invalid Host header: ${host}`;
  if (allowedOrigins.length > 0 && origin && !allowedOrigins.includes(origin))
    return `Invalid Origin header: ${origin}`;
  return undefined;
}
