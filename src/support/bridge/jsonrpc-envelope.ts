// The checks that a 2026-07-28 request must pass before the server's own code sees it.
import { type Message, META, errorResponse } from './jsonrpc.js';
import type { Fields } from '../requests/request.js';

export const VERSION = '2026-07-28';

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
export function faultIn(message: Message, headers: Headers | undefined): Message | undefined {
  const { id, method, params } = message;
  if (message.jsonrpc !== '2.0' || typeof method !== 'string' || !['string', 'number'].includes(typeof id))
    return errorResponse(id, -32600, 'Invalid Request');
  const meta = isObject(params?.['_meta']) ? params['_meta'] : {};
  const version = meta[`${META}protocolVersion`];
  if (typeof version !== 'string') return errorResponse(id, -32602, `_meta lacks ${META}protocolVersion`);

  const mismatch = (name: string, expected: unknown): Message | undefined =>
    headers && decoded(headers.get(name), name) !== expected
      ? errorResponse(id, -32020, `Header mismatch: ${name} is missing or differs from the body`)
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
    (REMOVED.test(method) ? errorResponse(id, -32601, `Method not found: ${VERSION} has no ${method}`) : undefined)
  );
}

/** A name that a header cannot carry comes in Base64. */
function decoded(value: string | null, header: string): string | null {
  const encoded = header === 'Mcp-Name' ? /^=\?base64\?([A-Za-z\d+/]*={0,2})\?=$/.exec(value ?? '') : null;
  return encoded ? Buffer.from(encoded[1]!, 'base64').toString() : value;
}
