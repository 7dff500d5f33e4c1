// For a hand-rolled route of Fastify.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { PassThrough, Readable } from 'node:stream';
import { respond } from './jsonrpc-http.js';
import { whenGone } from './jsonrpc-node-io.js';
import type { Reply as Answer, Route } from './jsonrpc-route.js';
import { inherit, standInRequest, standInResponse } from './jsonrpc-stand-in.js';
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
    const call: Route['call'] = (inner, body) => {
      const [own] = handlersFor(endpoint, inner.method, [handler as Handler]);
      if (!own) return Promise.resolve(undefined);
      const raw = inherit(standInRequest(request.raw.socket, inner), request.raw);
      const { res, reply: answer } = standInResponse(raw, body);
      const standIn = standInReply(reply, res);
      const given = overriding(request, { raw, method: inner.method, headers: raw.headers, body: inner.body });
      return new Promise((resolve, reject) => {
        void answer.then(resolve);
        const sendReturned = (value: unknown): unknown =>
          value === undefined || value === standIn || res.headersSent || standIn.send(value);
        Promise.resolve(own.call(this, given, standIn)).then(sendReturned, reject);
      });
    };
    const message = request.method === 'POST' ? (request.body as Message | undefined) : undefined;
    const [url, { headers, auth }] = [request.raw.url ?? '/', request];
    const route = { url, headers, caller: { url, headers, auth, req: request }, signal: whenGone(reply.raw), call };
    const pending = respond(endpoint, message, route);
    if (pending) return pending.then((answer) => send(answer, reply));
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

function send({ status, headers, body }: Answer, reply: Reply): Reply {
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) reply.header(name, value);
  const stream = new PassThrough().once('close', () => body.hangUp());
  void body.read((text) => stream.write(text)).then(() => stream.end());
  return reply.code(status).send(stream);
}
