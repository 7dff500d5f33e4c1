// For a hand-rolled route of node:http or Express.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Credentials } from '../requests/caller.js';
import { MAX_BODY_BYTES, respond, tooLarge } from './jsonrpc-http.js';
import { peek, sendReply, whenGone } from './jsonrpc-node-io.js';
import type { Route } from './jsonrpc-route.js';
import { inherit, standInRequest, standInResponse } from './jsonrpc-stand-in.js';
import { type Endpoint, type Message, forOwnCode, handlersFor, parseMessage } from './jsonrpc.js';

type Request = IncomingMessage & { body?: unknown; auth?: Credentials };
type Response = ServerResponse & { locals?: unknown };
type Next = (error?: unknown) => void;
type Handler = (req: Request, res: ServerResponse, next?: Next) => unknown;

/** Takes the route's handler, after any middleware that needs the session or the method. */
export function nodeRoute<H>(endpoint: Endpoint, ...handlers: H[]): H {
  async function route(req: Request, res: Response, next?: Next): Promise<unknown> {
    const own = handlers as Handler[];
    if (req.method !== 'POST') return runChain(own, req, res, next);
    const isParsed = req.readableDidRead;
    const raw = isParsed ? undefined : await peek(req, MAX_BODY_BYTES);
    const message = isParsed ? messageOf(req.body) : raw && parseMessage(raw.toString());

    const call: Route['call'] = (inner, body) => {
      const chain = handlersFor(endpoint, inner.method, own);
      if (!chain[0]) return Promise.resolve(undefined);
      const request: Request = inherit(standInRequest(req.socket, inner), req);
      if (isParsed) request.body = inner.body && inKind(inner.body, req.body);
      const standIn = standInResponse(request, body);
      Object.setPrototypeOf(Object.assign(standIn.res, { locals: res.locals }), Object.getPrototypeOf(res) as object);
      return new Promise((resolve, reject) => {
        void standIn.reply.then(resolve);
        const passOn: Next = (error) => (inner.body ? reject(new PassedOn(error)) : resolve(undefined));
        runChain(chain, request, standIn.res, next && passOn).catch(reject);
      });
    };
    const { url = '/', headers, auth } = req;
    const pending =
      raw && raw.length > MAX_BODY_BYTES
        ? tooLarge(endpoint, req, MAX_BODY_BYTES)
        : respond(endpoint, message, {
            url,
            headers,
            caller: { url, headers, auth, req },
            signal: whenGone(res),
            call,
          });
    if (pending) {
      req.resume();
      return sendReply(await pending, res);
    }

    const translated = forOwnCode(endpoint, message);
    if (translated !== message && isParsed) req.body = inKind(translated, req.body);
    else if (translated !== message) replaceBody(req, Buffer.from(JSON.stringify(translated)));
    return runChain(own, req, res, next);
  }

  return ((req: Request, res: ServerResponse, next?: Next) =>
    route(req, res, next).catch((error: unknown) => {
      if (!next) throw error;
      next(error instanceof PassedOn ? error.reason : error);
    })) as H;
}

/** The route called `next`. */
class PassedOn extends Error {
  readonly reason: unknown;

  constructor(reason: unknown) {
    super('The route passed the request on');
    this.reason = reason;
  }
}

async function runChain([first, ...rest]: Handler[], req: Request, res: ServerResponse, next?: Next): Promise<unknown> {
  const step: Next = (error) => (error ? next?.(error) : void runChain(rest, req, res, next).catch(next));
  return first!(req, res, rest.length > 0 ? step : next);
}

function messageOf(body: unknown): Message | undefined {
  return typeof body === 'string' || Buffer.isBuffer(body) ? parseMessage(String(body)) : (body as Message);
}

/** A message in the form that the server's body parser gives. */
function inKind(message: unknown, body: unknown): unknown {
  if (Buffer.isBuffer(body)) return Buffer.from(JSON.stringify(message));
  return typeof body === 'string' ? JSON.stringify(message) : message;
}

function replaceBody(req: IncomingMessage, body: Buffer): void {
  req.read();
  req.unshift(body);
  if (req.headers['content-length']) req.headers['content-length'] = String(body.length);
}
