// Serves a 2026 request by calling the server's own route, as a 2025 client would, and reading what it answers.
import { type Endpoint, type Exchange, type Message, errorResponse, isModernMessage, isSpent } from './jsonrpc.js';
import { eventStream, messagesIn } from './jsonrpc-stream.js';
import type { Credentials } from '../requests/caller.js';

/** A body is read before the route sees it only up to this size, which is also the limit for a 2026 request. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;

/** The headers of the route's answer that do not hold for ours. */
export const OWN_HEADERS = ['content-length', 'content-type', 'transfer-encoding', 'etag', 'mcp-session-id'];

export interface Call {
  method: 'POST' | 'GET' | 'DELETE';
  headers: Headers;
  body?: Message;
  signal: AbortSignal;
}

export interface Route {
  headers: Headers;
  auth: Credentials | undefined;
  /** Aborted when the client goes away. */
  signal: AbortSignal;
  /** Undefined if the server has no handler for the call's method. */
  call(call: Call): Promise<Response | undefined>;
}

/** The route did not answer in JSON-RPC, as when it refuses a credential. The client gets its answer as it is. */
class Refusal extends Error {
  readonly response: Response;

  constructor(response: Response) {
    super(`The route answered with status ${response.status}`);
    this.response = response;
  }
}

function claims2026(headers: Headers): boolean {
  return /^20(?:2[6-9]|[3-9]\d)-/.test(headers.get('mcp-protocol-version') ?? '');
}

export function tooLarge(endpoint: Endpoint, headers: Headers): Response | undefined {
  const isOurs = endpoint.answer && (claims2026(headers) || (endpoint.refuse && headers.has('mcp-protocol-version')));
  return isOurs ? json(errorResponse(null, -32600, `The body is over ${MAX_BODY_BYTES} bytes`), 413) : undefined;
}

function json(message: Message, status: number, headers = new Headers()): Response {
  headers.set('content-type', 'application/json');
  return new Response(JSON.stringify(message), { status, headers });
}

/** Undefined for a request that the route serves by itself. */
export function respond(endpoint: Endpoint, message: Message | undefined, route: Route): Promise<Response> | undefined {
  if (!message) return undefined;
  const isModern = endpoint.answer && (isModernMessage(message) || claims2026(route.headers));
  const refusal = isModern ? undefined : endpoint.refuse?.(message);
  if (refusal) return Promise.resolve(json(refusal, 400));
  if (isModern ? message.method && message.id === undefined : isSpent(endpoint, message))
    return Promise.resolve(new Response(null, { status: 202 }));
  return isModern ? serve(endpoint, message, route) : undefined;
}

function serve(endpoint: Endpoint, message: Message, route: Route): Promise<Response> {
  const streams = new AbortController();
  const headers = new Headers();
  let status: number | undefined;

  async function call(method: Call['method'], body?: Message): Promise<Response | undefined> {
    const given = new Headers(route.headers);
    for (const name of ['mcp-session-id', 'mcp-protocol-version', 'content-length', 'last-event-id'])
      given.delete(name);
    if (body?.method !== endpoint.introducedBy) {
      const version = (exchange.introduction ?? endpoint.introduction)?.['protocolVersion'] ?? endpoint.version;
      given.set('mcp-protocol-version', String(version));
      if (http.sessionId) given.set('mcp-session-id', http.sessionId);
    }
    const signal = method === 'DELETE' ? new AbortController().signal : streams.signal;
    return route.call({ method, headers: given, signal, ...(body && { body }) });
  }

  /** Resolves with the response among the messages, and gives the others to the listeners. */
  async function read(response: Response): Promise<Message | undefined> {
    for await (const each of messagesIn(response, streams.signal)) {
      if (!each.method && (each.result || each.error)) return each;
      if (each.method) for (const listener of endpoint.listeners) listener(each, exchange);
    }
    return undefined;
  }

  async function dispatch(inner: Message): Promise<Message | undefined> {
    const response = (await call('POST', inner))!;
    if (!inner.method || inner.id === undefined) return undefined;
    if (inner.method === endpoint.introducedBy) http.sessionId = response.headers.get('mcp-session-id') ?? '';
    response.headers.forEach((value, name) => OWN_HEADERS.includes(name) || headers.set(name, value));
    status = response.status;
    const copy = response.ok ? undefined : response.clone();
    const answer = await read(response);
    if (answer && typeof (answer.result ? 0 : answer.error?.code) === 'number') return answer;
    if (copy) throw new Refusal(copy);
    return errorResponse(inner.id, -32603, 'The server gave no response');
  }

  const http: NonNullable<Exchange['http']> = {
    headers: route.headers,
    auth: route.auth,
    async openStream() {
      // A route need not send its headers before its first event, so nothing waits for them for long.
      const opened = call('GET').then((response) => void (response?.ok && read(response)));
      await Promise.race([opened, new Promise((resolve) => setTimeout(resolve, 50).unref())]);
    },
    closeStreams: () => streams.abort(),
    endSession: async () => void (await call('DELETE')),
  };
  const exchange: Exchange = { endpoint, id: message.id, signal: route.signal, http, dispatch, notify: () => {} };

  return new Promise((resolve, reject) => {
    let events: ReturnType<typeof eventStream> | undefined;
    let isAnswered = false;
    exchange.notify = (notification): void => {
      if (isAnswered) return;
      if (!events) resolve((events = eventStream(headers)).response);
      events.send(notification);
    };
    // Closing the connection is how a 2026 client cancels.
    route.signal.addEventListener('abort', () => {
      if (isAnswered || message.method === 'subscriptions/listen') return;
      const params = { requestId: message.id };
      dispatch({ jsonrpc: '2.0', method: 'notifications/cancelled', params }).catch(() => {});
    });
    const finish = (answer: Message): void => {
      isAnswered = true;
      if (events) events.end(answer);
      else resolve(json(answer, statusOf(message, answer, exchange.request && status), headers));
    };
    endpoint.answer!(message, exchange).then(finish, (error: Error) => {
      streams.abort();
      if (!events) return error instanceof Refusal ? resolve(error.response) : reject(error);
      finish(errorResponse(message.id, -32603, error.message));
    });
  });
}

/** `own` is the status that the route gave, if the request came that far. */
function statusOf({ method }: Message, { error }: Message, own: number | undefined): number {
  if (!error) return 200;
  // Many servers give -32601 for an unknown tool too.
  if (error.code === -32601 && !(own && /\/(?:call|get|read)$/.test(method ?? ''))) return 404;
  if (error.code <= -32020 && error.code >= -32022) return 400;
  return own ?? 400;
}
