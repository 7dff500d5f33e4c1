// The checks that a 2026-07-28 request must pass before the server's own code sees it.
import { type Route, headerOf } from './jsonrpc-route.js';
import { type Message, META, errorResponse } from './jsonrpc.js';
import type { Fields } from '../requests/request.js';

export const VERSION = '2026-07-28';
export const HEADER_MISMATCH = -32020;

const REMOVED = /^(?:initialize|ping|logging\/setLevel|resources\/(?:un)?subscribe|tasks\/.*)$/;
const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function unsupportedVersion(id: Message['id'], requested: unknown): Message {
  const text = `Unsupported protocol version ${String(requested)}: this request needs ${VERSION}`;
  return errorResponse(id, -32022, text, { supported: [VERSION], requested });
}

/** The error to answer with, if there is one. */
export function faultIn(message: Message, route: Route | undefined, extraMethods: string[] = []): Message | undefined {
  const { id, method, params } = message;
  if (message.jsonrpc !== '2.0' || typeof method !== 'string' || !['string', 'number'].includes(typeof id))
    return errorResponse(id, -32600, 'Invalid Request');
  const meta = isObject(params?.['_meta']) ? params['_meta'] : {};
  const version = meta[`${META}protocolVersion`];
  if (typeof version !== 'string') return errorResponse(id, -32602, `_meta lacks ${META}protocolVersion`);

  const mismatch = (name: string, expected: unknown): Message | undefined =>
    route && (name === 'Mcp-Name' ? decoded(headerOf(route, name)) : headerOf(route, name)) !== expected
      ? errorResponse(id, HEADER_MISMATCH, mismatchOf(name))
      : undefined;
  const wrongVersion =
    mismatch('MCP-Protocol-Version', version) ?? (version === VERSION ? undefined : unsupportedVersion(id, version));
  if (wrongVersion) return wrongVersion;
  if (!isObject(meta[`${META}clientCapabilities`]))
    return errorResponse(id, -32602, `_meta lacks ${META}clientCapabilities`);

  const name = NAMED_BY.has(method) ? params?.[NAMED_BY.get(method)!] : undefined;
  if (NAMED_BY.has(method) && typeof name !== 'string')
    return errorResponse(id, -32602, `${method} needs a ${NAMED_BY.get(method)}`);
  return (
    mismatch('Mcp-Method', method) ??
    (name === undefined ? undefined : mismatch('Mcp-Name', name)) ??
    (REMOVED.test(method) && !extraMethods.includes(method)
      ? errorResponse(id, -32601, `Method not found: ${VERSION} has no ${method}`)
      : undefined)
  );
}

export function mismatchOf(header: string): string {
  return `Header mismatch: ${header} is missing or differs from the body`;
}

/** A value that a header cannot carry comes in Base64. Undefined if it is malformed. */
export function decoded(value: string | undefined): string | undefined {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(value ?? '')?.[1];
  if (encoded === undefined) return /^[\t -~]*$/.test(value ?? '') ? value : undefined;
  const bytes = Buffer.from(encoded, 'base64');
  return bytes.toString('base64') === encoded ? bytes.toString() : undefined;
}
