// Checks the `Mcp-Param-*` headers of a call against the arguments that its tool marks with `x-mcp-header`.
import { type Fields, type McpRequest, addLayer, rpcError } from '../requests/request.js';
import { HEADER_MISMATCH, decoded, mismatchOf } from './jsonrpc-envelope.js';
import { callOwnCode } from './jsonrpc-handshake.js';
import { type Route, headerOf } from './jsonrpc-route.js';
import { type Endpoint, type Exchange, exchangeOf } from './jsonrpc.js';

const MAX_PAGES = 64;

/** With `onlyIfKnown`, a call that brings no such header is checked only if its caller has listed the tools. */
export function checkParamHeaders(endpoint: Endpoint, { onlyIfKnown = false } = {}): void {
  endpoint.listeners.push(({ method }, _exchange, { audience }) => {
    if (method === 'notifications/tools/list_changed') delete audience.tools;
  });
  addLayer(endpoint, 'ready', (request, next) => {
    const exchange = exchangeOf(request);
    if (request.method === 'tools/list') return next().then((list) => remember(exchange, list));
    const route = exchange.http?.route;
    return request.method === 'tools/call' && route ? check(request, route).then(next) : next();
  });

  async function check(request: McpRequest, route: Route): Promise<void> {
    const mustList = !onlyIfKnown || Object.keys(route.headers).some((name) => name.startsWith('mcp-param-'));
    const tool = await toolOf(request, mustList);
    const wrong = tool && wrongHeader(route, tool['inputSchema'], request.params['arguments']);
    if (wrong) throw rpcError(HEADER_MISMATCH, mismatchOf(wrong));
  }
}

function remember({ session: { audience } }: Exchange, list: Fields): Fields {
  audience.tools ??= new Map();
  for (const tool of (list['tools'] ?? []) as Fields[]) audience.tools.set(String(tool['name']), tool);
  return list;
}

/** The definition of the tool that a request calls. With `mayList`, the server is asked if that is not known. */
export async function toolOf(request: McpRequest, mayList: boolean): Promise<Fields | undefined> {
  const exchange = exchangeOf(request);
  const known = (): Fields | undefined => exchange.session.audience.tools?.get(String(request.params['name']));
  let cursor: unknown;
  for (let page = 0; mayList && !known() && page < MAX_PAGES && (page === 0 || cursor); page++)
    cursor = remember(exchange, await callOwnCode(exchange, 'tools/list', cursor ? { cursor } : {}))['nextCursor'];
  return known();
}

function wrongHeader(route: Route, schema: unknown, value: unknown): string | undefined {
  const { properties, 'x-mcp-header': name } = (schema ?? {}) as Fields;
  if (typeof name === 'string' && !matches(headerOf(route, `Mcp-Param-${name}`), value)) return `Mcp-Param-${name}`;
  for (const [key, property] of Object.entries(properties ?? {})) {
    const wrong = wrongHeader(route, property, (value as Fields | null | undefined)?.[key]);
    if (wrong) return wrong;
  }
  return undefined;
}

function matches(header: string | undefined, value: unknown): boolean {
  if (value === undefined || value === null) return header === undefined;
  const text = decoded(header);
  if (typeof value === 'number') return /^-?\d+(?:\.\d+)?$/.test(text ?? '') && Number(text) === value;
  return typeof value !== 'object' && text === String(value);
}
