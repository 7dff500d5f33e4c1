// Opens an endpoint to 2026-07-28 clients. Each of their requests goes through the server's own checks and branches.
import { ANONYMOUS, userOf } from '../requests/caller.js';
import { type Fields, type McpRequest, addLayer, rpcError, runLayers, runRequest } from '../requests/request.js';
import { withState } from '../state/state.js';
import { VERSION, faultIn, unsupportedVersion } from './jsonrpc-envelope.js';
import { acknowledgement, endOfStream } from './jsonrpc-filter.js';
import { callOwnCode, greet, greetOnce, introductionOf } from './jsonrpc-handshake.js';
import { nextId } from './jsonrpc-session.js';
import { type Endpoint, type Exchange, type Message, META, errorResponse, exchangeOf, isCall } from './jsonrpc.js';

const MCP_METHOD = /^(?:initialize|ping|(?:tools|prompts|resources|completion|logging|notifications)\/.*)$/;

export function serve2026(endpoint: Endpoint, options: { legacy?: 'serve' | 'reject' | undefined } = {}): void {
  addLayer(endpoint, 'session-data', (request, next) => (endpoint.inSession ?? greeted)(request, next));
  endpoint.answer = answer;
  if (options.legacy === 'reject') endpoint.refuse = refuse2025;

  function greeted(request: McpRequest, next: () => Promise<Fields>): Promise<Fields> {
    if (!exchangeOf(request).http) return greetOnce(request).then(next);
    // These two have no other way through the route's own checks.
    const isAnsweredHere = request.method === 'server/discover' || request.method === 'subscriptions/listen';
    if (endpoint.introduction && !endpoint.readsClient && !isAnsweredHere) return next();
    return withState({ handle: '', owner: request.user, values: new Map() }, () => greet(request).then(next));
  }
}

function refuse2025(message: Message): Message | undefined {
  const first = ([] as Message[]).concat(message).find((each) => each?.jsonrpc && MCP_METHOD.test(each.method ?? ''));
  return first && unsupportedVersion(first.id, first.params?.['protocolVersion'] ?? '2025-11-25');
}

async function answer(message: Message, exchange: Exchange): Promise<Message> {
  const { endpoint, http } = exchange;
  const fault = faultIn(message, http?.route, endpoint.extraMethods);
  if (fault) return fault;
  const request = (exchange.request = describe(message, exchange));
  // Tracking the current request slows every promise, and behind a bridge only tells calls apart that overlap.
  const isAlone = endpoint.isBridge && !http && !exchange.session.waitsFor(() => true);
  const run = (): Promise<Fields> => (isAlone ? runLayers : runRequest)(endpoint, request, () => handle(request));
  const admitted = (): Promise<Fields> =>
    endpoint.admit?.(request, run) ?? run().finally(() => http && exchange.session.hangUp());
  const response = await (endpoint.hold?.(request, admitted) ?? admitted()).then(
    (result): Message => ({ jsonrpc: '2.0', id: message.id, result }),
    (error: Message['error']): Message => {
      if (typeof error?.code !== 'number') throw error;
      return errorResponse(message.id, error.code, error.message, error.data);
    },
  );
  return endpoint.finish?.(response, request) ?? response;
}

async function handle(request: McpRequest): Promise<Fields> {
  const exchange = exchangeOf(request);
  const { endpoint, session } = exchange;
  if (request.method === 'server/discover') return discovery(introductionOf(exchange));
  if (request.method === 'subscriptions/listen') return (endpoint.listen ?? nothingToHear)(request);
  const mayHear = endpoint.listeners.length > 0 && isCall(request.method);
  if (mayHear && (session.id || !endpoint.isBridge)) await session.openStream(exchange);
  return forward(request);
}

/** Clients that share a session may use the same ids and progress tokens, so the server gets ours. */
export async function forward(request: McpRequest, method = request.method, params = request.params): Promise<Fields> {
  const exchange = exchangeOf(request);
  const { session, signal } = exchange;
  if (signal.aborted) throw rpcError(-32603, 'The request was cancelled');
  const id = (exchange.sentAs = nextId());
  const meta = params['_meta'] as Fields | undefined;
  const own = meta?.['progressToken'] === undefined ? params : { ...params, _meta: { ...meta, progressToken: id } };
  const cancel = (): void => {
    const notice = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } };
    const hangUp = (): void => session.hangUp(id);
    session.send(notice, exchange.round ?? exchange).then(hangUp, hangUp);
  };
  signal.addEventListener('abort', cancel);
  try {
    return await callOwnCode(exchange, method, own, { id });
  } catch (error) {
    // A 2026 client would take this code for a header mismatch, and run the call a second time.
    const failure = error as Message['error'];
    throw failure?.code === -32020 ? Object.assign(failure, { code: -32000 }) : error;
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}

function discovery({ protocolVersion: _agreed, serverInfo: _inMeta, capabilities, ...rest }: Fields): Fields {
  const { tasks: _only2025, ...own } = (capabilities ?? {}) as Fields;
  return { supportedVersions: [VERSION], capabilities: own, ...rest };
}

/** On a server that tells of no changes, a stream is acknowledged with an empty filter and closed. */
async function nothingToHear(request: McpRequest): Promise<Fields> {
  const exchange = exchangeOf(request);
  exchange.notify(acknowledgement(exchange.id, {}));
  return endOfStream(exchange.id);
}

/** The server's code gets the parameters without what only 2026 knows. */
function describe({ method = '', params: received = {} }: Message, exchange: Exchange): McpRequest {
  const { _meta, requestState, inputResponses, ...params } = received;
  const own = Object.entries(_meta as Fields).filter(([key]) => !key.startsWith(META));
  const envelope = { ...(_meta as Fields) };
  for (const [key] of own) delete envelope[key];
  const caller = exchange.http?.route.caller;
  const request = {
    method,
    // A hand-rolled route is handed these very objects, and may change them.
    received: exchange.endpoint.isBridge ? received : (JSON.parse(JSON.stringify(received)) as Fields),
    params: own.length > 0 ? { ...params, _meta: Object.fromEntries(own) } : params,
    envelope,
    user: ANONYMOUS,
    caller,
    requestState,
    inputResponses: inputResponses as Fields | undefined,
    context: exchange,
  };
  // The server's own middleware has yet to say who is calling.
  return caller ? Object.defineProperty(request, 'user', { get: () => (exchange.user ??= userOf(caller)) }) : request;
}
