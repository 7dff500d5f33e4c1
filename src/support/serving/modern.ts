// Serves 2026-07-28 requests from inside an existing HTTP route, after the route's own checks.
import {
  type AuthInfo,
  type McpHandlerRequestOptions,
  type McpServer,
  type Server,
  classifyInboundRequest,
  createMcpHandler,
} from '@modelcontextprotocol/server';

export type BuildServer = () => McpServer | Server | Promise<McpServer | Server>;

/** The first five mean what they do for the 2025 transport. The SDK's 2026 handler checks neither Host nor Origin. */
export interface ModernOptions {
  enableDnsRebindingProtection?: boolean | undefined;
  allowedHosts?: readonly string[] | undefined;
  allowedOrigins?: readonly string[] | undefined;
  enableJsonResponse?: boolean | undefined;
  maxRequestBodySize?: number | undefined;
  parsedBody?: unknown;
  authInfo?: AuthInfo | undefined;
  /** Answers `subscriptions/listen`, on a server that has changes to tell of. */
  listen?: (request: Request, build: BuildServer, options: McpHandlerRequestOptions) => Promise<Response>;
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

  const { parsedBody, authInfo, listen, maxRequestBodySize } = options;
  const given = { ...(parsedBody !== undefined && { parsedBody }), ...(authInfo && { authInfo }) };
  if (listen && request.headers.get('mcp-method') === 'subscriptions/listen') return listen(request, build, given);
  const buildOrLog: BuildServer = async () => {
    try {
      return quietOnceClosed(await build());
    } catch (error) {
      console.error('Could not build the MCP server:', error);
      throw error;
    }
  };
  const handler = createMcpHandler(buildOrLog, {
    legacy: 'reject',
    // The SDK would warn of JSON mode on every request.
    ...(options.enableJsonResponse && { responseMode: 'json', logger: {} }),
    ...(maxRequestBodySize && { maxRequestBodySize }),
  });
  return handler.fetch(request, given);
}

/** A timer or a list of servers may outlive the request. What it sends must not fail, or crash the process. */
function quietOnceClosed(server: McpServer | Server): McpServer | Server {
  const inner = 'server' in server ? server.server : server;
  const send = inner.notification.bind(inner);
  inner.notification = async (...args): Promise<void> => (inner.transport ? send(...args) : undefined);
  return server;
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
