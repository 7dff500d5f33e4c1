// A 2026 client sends no handshake. It says who it is in each request, and the server's code is told from that.
import { randomUUID } from 'node:crypto';
import { type Endpoint, type Exchange, CLIENT_READY, META, exchangeOf } from './jsonrpc.js';
import type { Fields, McpRequest } from '../requests/request.js';

interface Greeting {
  client: string;
  introduced: Promise<void>;
  ready?: Promise<void>;
}

const greetings = new WeakMap<Endpoint, Greeting>();

/** Has the server's own code answer a request. Its error is thrown. */
export async function callOwnCode(
  exchange: Exchange,
  method: string,
  params: Fields,
  id: Exchange['id'] = randomUUID(),
): Promise<Fields> {
  const response = await exchange.dispatch({ jsonrpc: '2.0', id, method, params });
  if (response?.error) throw Object.assign(new Error(response.error.message), response.error);
  return response?.result ?? {};
}

function clientOf({ envelope }: McpRequest): Fields {
  return {
    capabilities: envelope[`${META}clientCapabilities`],
    clientInfo: envelope[`${META}clientInfo`] ?? { name: 'unknown', version: 'unknown' },
  };
}

async function introduce(endpoint: Endpoint, request: McpRequest): Promise<void> {
  const exchange = exchangeOf(request);
  const params = { protocolVersion: endpoint.version, ...clientOf(request) };
  endpoint.introduction = exchange.introduction = await callOwnCode(exchange, endpoint.introducedBy, params);
}

async function sayReady(endpoint: Endpoint, request: McpRequest): Promise<void> {
  if (endpoint.awaitsReady) await exchangeOf(request).dispatch({ jsonrpc: '2.0', method: CLIENT_READY });
}

/** Does what a 2025 client does first. If the server refuses this client, the refusal is thrown. */
export async function greet(endpoint: Endpoint, request: McpRequest): Promise<void> {
  await introduce(endpoint, request);
  if (request.method !== 'server/discover') await sayReady(endpoint, request);
}

/** On stdio the server has one client, and is greeted again only if that client describes itself anew. */
export async function greetOnce(endpoint: Endpoint, request: McpRequest): Promise<void> {
  const client = endpoint.readsClient ? JSON.stringify(clientOf(request)) : '';
  let greeting = greetings.get(endpoint);
  if (greeting?.client !== client) {
    const introduced = introduce(endpoint, request).catch((error: Error) => {
      if (endpoint.introduction && /already/i.test(error.message)) return;
      greetings.delete(endpoint);
      throw error;
    });
    greetings.set(endpoint, (greeting = { client, introduced }));
  }
  await greeting.introduced;
  if (request.method !== 'server/discover') await (greeting.ready ??= sayReady(endpoint, request));
}
