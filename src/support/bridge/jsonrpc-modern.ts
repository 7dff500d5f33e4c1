// Opens an endpoint to 2026-07-28 clients. Each of their requests goes through the server's own checks and branches.
import { VERSION, faultIn, unsupportedVersion } from './jsonrpc-envelope.js';
import { callOwnCode, greet, greetOnce } from './jsonrpc-handshake.js';
import { type Endpoint, type Exchange, type Message, META, errorResponse, exchangeOf } from './jsonrpc.js';
import { type Fields, type McpRequest, addLayer, runRequest } from '../requests/request.js';
import { ANONYMOUS, userOf } from '../requests/caller.js';
import { withState } from '../state/state.js';

const MCP_METHOD = /^(?:initialize|ping|(?:tools|prompts|resources|completion|logging|notifications)\/.*)$/;

export function serve2026(endpoint: Endpoint, options: { legacy?: 'serve' | 'reject' } = {}): void {
  addLayer(endpoint, 'session-data', (request, next) => (endpoint.inSession ?? greeted)(request, next));
  endpoint.answer = (message, exchange): Promise<Message> => answer(endpoint, message, exchange);
  if (options.legacy === 'reject') endpoint.refuse = refuse2025;

  async function greeted(request: McpRequest, next: () => Promise<Fields>): Promise<Fields> {
    if (!exchangeOf(request).http) return greetOnce(endpoint, request).then(next);
    // These two have no other way through the route's own checks.
    const isAnsweredHere = request.method === 'server/discover' || request.method === 'subscriptions/listen';
    if (endpoint.introduction && !endpoint.readsClient && !isAnsweredHere) return next();
    return withState({ handle: '', owner: request.user, values: new Map() }, () => greet(endpoint, request).then(next));
  }
}

function refuse2025(message: Message): Message | undefined {
  const first = ([] as Message[]).concat(message).find((each) => MCP_METHOD.test(each?.method ?? ''));
  return first && unsupportedVersion(first.id, first.params?.['protocolVersion'] ?? '2025-11-25');
}

async function answer(endpoint: Endpoint, message: Message, exchange: Exchange): Promise<Message> {
  const fault = faultIn(message, exchange.http?.headers);
  if (fault) return fault;
  const request = (exchange.request = describe(message, exchange));
  const response = await runRequest(endpoint, request, () => handle(endpoint, request)).then(
    (result): Message => ({ jsonrpc: '2.0', id: message.id, result }),
    (error: Message['error']): Message => {
      if (typeof error?.code !== 'number') throw error;
      return errorResponse(message.id, error.code, error.message, error.data);
    },
  );
  exchange.http?.closeStreams();
  return endpoint.finish?.(response, request) ?? response;
}

async function handle(endpoint: Endpoint, request: McpRequest): Promise<Fields> {
  const exchange = exchangeOf(request);
  if (request.method === 'server/discover') return discovery(exchange.introduction ?? endpoint.introduction ?? {});
  if (request.method === 'subscriptions/listen') return (endpoint.listen ?? nothingToHear)(request);
  if (endpoint.listeners.length > 0 && /\/(?:call|get|read)$/.test(request.method)) await exchange.http?.openStream();
  return callOwnCode(exchange, request.method, request.params, exchange.id);
}

function discovery({ protocolVersion: _agreed, serverInfo: _inMeta, ...rest }: Fields): Fields {
  return { supportedVersions: [VERSION], capabilities: {}, ...rest };
}

/** On a server that tells of no changes, a stream is acknowledged with an empty filter and closed. */
async function nothingToHear(request: McpRequest): Promise<Fields> {
  const exchange = exchangeOf(request);
  const _meta = { [`${META}subscriptionId`]: exchange.id };
  const params = { _meta, notifications: {} };
  exchange.notify({ jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged', params });
  return { _meta };
}

/** The server's code gets the parameters without what only 2026 knows. */
function describe({ method = '', params: received = {} }: Message, exchange: Exchange): McpRequest {
  const { _meta, requestState, inputResponses, ...params } = received;
  const meta = Object.entries(_meta as Fields);
  const own = meta.filter(([key]) => !key.startsWith(META));
  return {
    method,
    received: structuredClone(received),
    params: own.length > 0 ? { ...params, _meta: Object.fromEntries(own) } : params,
    envelope: Object.fromEntries(meta.filter(([key]) => key.startsWith(META))),
    user: exchange.http ? userOf(exchange.http) : ANONYMOUS,
    caller: exchange.http,
    requestState,
    inputResponses: inputResponses as Fields | undefined,
    context: exchange,
  };
}
