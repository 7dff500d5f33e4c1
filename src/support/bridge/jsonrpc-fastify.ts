// For a route of Fastify.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { type Call, respond } from './jsonrpc-http.js';
import { standInRequest, standInResponse, webHeaders, whenGone } from './jsonrpc-stand-in.js';
import { type Endpoint, type Message, forOwnCode, handlersFor } from './jsonrpc.js';
import type { Credentials } from '../requests/caller.js';

interface Request {
  method: string;
  headers: IncomingHttpHeaders;
  body: unknown;
  raw: IncomingMessage;
  auth?: Credentials;
}

interface Reply {
  raw: ServerResponse;
  code(status: number): Reply;
  header(name: string, value: unknown): Reply;
  send(payload?: unknown): Reply;
}

type Handler = (this: unknown, request: Request, reply: Reply) => unknown;

export function fastifyRoute<H>(endpoint: Endpoint, handler: H): H {
  return function (this: unknown, request: Request, reply: Reply): unknown {
    const call = (inner: Call): Promise<Response | undefined> => {
      const [own] = handlersFor(endpoint, inner.method, [handler as Handler]);
      if (!own) return Promise.resolve(undefined);
      const raw = standInRequest(request.raw, inner);
      const { res, response } = standInResponse(reply.raw, raw, inner.signal);
      const standIn = standInReply(reply, res);
      const given = overriding(request, { raw, method: inner.method, headers: raw.headers, body: inner.body });
      return new Promise((resolve, reject) => {
        void response.then(resolve);
        const sendReturned = (value: unknown): unknown =>
          value === undefined || value === standIn || res.headersSent || standIn.send(value);
        Promise.resolve(own.call(this, given, standIn)).then(sendReturned, reject);
      });
    };
    const message = request.method === 'POST' ? (request.body as Message | undefined) : undefined;
    const route = { headers: webHeaders(request.headers), auth: request.auth, signal: whenGone(reply.raw), call };
    const pending = respond(endpoint, message, route);
    if (pending) return pending.then((response) => send(response, reply));
    if (message) request.body = forOwnCode(endpoint, message);
    return (handler as Handler).call(this, request, reply);
  } as H;
}

function overriding<T extends object>(real: T, members: object): T {
  return Object.create(real, Object.getOwnPropertyDescriptors(members)) as T;
}

function standInReply(real: Reply, res: ServerResponse): Reply {
  const chained =
    <A extends unknown[]>(act: (...args: A) => unknown) =>
    (...args: A): Reply => (act(...args), reply);
  const header = chained((name: string, value: string) => res.setHeader(name, value));
  const reply: Reply = overriding(real, {
    raw: res,
    // oxlint-disable-next-line unicorn/no-thenable -- the real reply is one, and settles only when it is sent
    then: undefined,
    header,
    headers: chained((all: Record<string, string>) => Object.entries(all).forEach((each) => header(...each))),
    type: (value: string): Reply => header('content-type', value),
    hijack: chained(() => {}),
    send: chained((payload?: unknown) => {
      if (payload instanceof Readable) return payload.pipe(res);
      if (payload === undefined || typeof payload === 'string' || Buffer.isBuffer(payload)) return res.end(payload);
      return res.setHeader('content-type', 'application/json').end(JSON.stringify(payload));
    }),
  });
  return reply;
}

function send(response: Response, reply: Reply): Reply {
  response.headers.forEach((value, name) => reply.header(name, value));
  return reply.code(response.status).send(response.body ? Readable.fromWeb(response.body as never) : undefined);
}
