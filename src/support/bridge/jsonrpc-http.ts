// Answers a 2026 request that came over HTTP.
import { HttpSession } from './jsonrpc-http-session.js';
import { Body, type HeaderMap, Refusal, type Reply, type Route, headerOf } from './jsonrpc-route.js';
import { COMMENT, STREAM_HEADERS, eventStream, toEvent } from './jsonrpc-stream.js';
import {
  type Endpoint,
  type Exchange,
  type Message,
  errorResponse,
  isCall,
  isModernMessage,
  isSpent,
} from './jsonrpc.js';

/** A body is read before the route sees it only up to this size. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;

export function claims2026(request: { headers: HeaderMap }): boolean {
  return /^20(?:2[6-9]|[3-9]\d)-/.test(headerOf(request, 'mcp-protocol-version') ?? '');
}

export function tooLarge(endpoint: Endpoint, request: { headers: HeaderMap }, limit: number): Reply | undefined {
  const isOurs = claims2026(request) || (endpoint.refuse && headerOf(request, 'mcp-protocol-version'));
  return endpoint.answer && isOurs
    ? json(errorResponse(null, -32600, `The body is over ${limit} bytes`), 413)
    : undefined;
}

function json(message: Message, status: number, headers?: HeaderMap): Reply {
  const body = new Body().end(JSON.stringify(message));
  return { status, headers: { ...headers, 'content-type': 'application/json' }, body };
}

/** Undefined for a request that the route serves by itself. */
export function respond(endpoint: Endpoint, message: Message | undefined, route: Route): Promise<Reply> | undefined {
  if (!message) return undefined;
  const isModern = endpoint.answer && (isModernMessage(message) || claims2026(route));
  const refusal = isModern ? undefined : endpoint.refuse?.(message);
  if (refusal) return Promise.resolve(json(refusal, 400));
  if (isModern ? message.method && message.id === undefined : isSpent(endpoint, message))
    return Promise.resolve({ status: 202, headers: {}, body: new Body().end() });
  return isModern ? serve(endpoint, message, route) : undefined;
}

function serve(endpoint: Endpoint, message: Message, route: Route): Promise<Reply> {
  return new Promise((resolve, reject) => {
    let events: Body | undefined;
    let isAnswered = false;
    const stream = (text: string): void => {
      if (isAnswered) return;
      // A connection that is kept alive after its stream would hold up a server that is closing.
      const closing = message.method === 'subscriptions/listen' && { connection: 'close' };
      if (!events) {
        events = eventStream();
        resolve({ status: 200, headers: { ...http.headers, ...STREAM_HEADERS, ...closing }, body: events });
      }
      events.write(text);
    };
    const http: NonNullable<Exchange['http']> = { route, headers: {}, keepAlive: () => stream(COMMENT) };
    const notify = (notification: Message): void => stream(toEvent(notification));
    const session = new HttpSession(endpoint);
    const exchange: Exchange = { endpoint, id: message.id, session, signal: route.signal, notify, http };

    const finish = (answer: Message): void => {
      isAnswered = true;
      if (events) events.end(toEvent(answer));
      else resolve(json(answer, statusOf(message, answer, http.reply?.status), http.headers));
    };
    endpoint.answer!(message, exchange).then(finish, (error: Error) => {
      if (events) return finish(errorResponse(message.id, -32603, error.message));
      isAnswered = true;
      if (!(error instanceof Refusal)) return reject(error);
      const headers = { ...http.headers, 'content-type': http.reply?.headers['content-type'] };
      resolve({ status: error.status, headers, body: new Body().end(error.text) });
    });
  });
}

/** `own` is the status that the route gave, if the request came that far. */
function statusOf({ method }: Message, { error }: Message, own: number | undefined): number {
  if (!error) return 200;
  // Many servers give -32601 for an unknown tool too.
  if (error.code === -32601 && !(own && isCall(method))) return 404;
  if (error.code <= -32020 && error.code >= -32022) return 400;
  return own === 202 ? 200 : (own ?? 400);
}
