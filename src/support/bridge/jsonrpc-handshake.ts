// A 2026 client sends no handshake. It says who it is in each request, and the server's code is told from that.
import type { Fields, McpRequest } from '../requests/request.js';
import { type Session, nextId } from './jsonrpc-session.js';
import { type Exchange, CLIENT_READY, META, exchangeOf } from './jsonrpc.js';

interface Greeting {
  client: string;
  introduced: Promise<void>;
  ready?: Promise<void> | undefined;
}

const greetings = new WeakMap<Session, Greeting>();

/** Has the server's own code answer a request. Its error is thrown. */
export async function callOwnCode(
  exchange: Exchange,
  method: string,
  params: Fields,
  { id = nextId(), session = exchange.session }: { id?: number; session?: Session } = {},
): Promise<Fields> {
  const response = await session.send({ jsonrpc: '2.0', id, method, params }, exchange);
  if (response?.error) throw Object.assign(new Error(response.error.message), response.error);
  return response?.result ?? {};
}

export function clientOf({ envelope }: McpRequest): Fields {
  return {
    capabilities: envelope[`${META}clientCapabilities`],
    clientInfo: envelope[`${META}clientInfo`] ?? { name: 'unknown', version: 'unknown' },
  };
}

export function introductionOf({ session, endpoint }: Exchange): Fields {
  return session.introduction ?? endpoint.introduction ?? {};
}

export function capabilitiesOf(exchange: Exchange): Record<string, Fields | undefined> {
  return (introductionOf(exchange)['capabilities'] ?? {}) as Record<string, Fields>;
}

/** If the server refuses this client, the refusal is thrown. */
export async function introduce(request: McpRequest): Promise<void> {
  const exchange = exchangeOf(request);
  const { endpoint, session } = exchange;
  const params = { protocolVersion: endpoint.version, ...clientOf(request) };
  endpoint.introduction = session.introduction = await callOwnCode(exchange, endpoint.introducedBy, params);
}

export async function sayReady(exchange: Exchange): Promise<void> {
  if (exchange.endpoint.awaitsReady) await exchange.session.send({ jsonrpc: '2.0', method: CLIENT_READY }, exchange);
}

/** Does what a 2025 client does first. */
export async function greet(request: McpRequest): Promise<void> {
  await introduce(request);
  if (request.method !== 'server/discover') await sayReady(exchangeOf(request));
}

/** On stdio the server has one client, and is introduced again only if that client describes itself anew. */
export async function greetOnce(request: McpRequest): Promise<void> {
  const exchange = exchangeOf(request);
  const { endpoint, session } = exchange;
  const client = endpoint.readsClient ? JSON.stringify(clientOf(request)) : '';
  let greeting = greetings.get(session);
  if (greeting?.client !== client) {
    const introduced = introduce(request).catch((error: Error) => {
      if (session.introduction && /already/i.test(error.message)) return;
      greetings.delete(session);
      throw error;
    });
    greetings.set(session, (greeting = { client, introduced, ready: greeting?.ready }));
  }
  await greeting.introduced;
  if (request.method !== 'server/discover') await (greeting.ready ??= sayReady(exchange));
}
