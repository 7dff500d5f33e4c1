// For a route of node:http or Express.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable, pipeline } from 'node:stream';
import { type Call, MAX_BODY_BYTES, respond, tooLarge } from './jsonrpc-http.js';
import { standInRequest, standInResponse, webHeaders, whenGone } from './jsonrpc-stand-in.js';
import { type Endpoint, type Message, forOwnCode, handlersFor, parseMessage } from './jsonrpc.js';
import type { Credentials } from '../requests/caller.js';

type Request = IncomingMessage & { body?: unknown; auth?: Credentials };
type Next = (error?: unknown) => void;
type Handler = (req: Request, res: ServerResponse, next?: Next) => unknown;

/** Takes the route's handler, after any middleware that needs the session or the method. */
export function nodeRoute<H>(endpoint: Endpoint, ...handlers: H[]): H {
  async function route(req: Request, res: ServerResponse, next?: Next): Promise<unknown> {
    const own = handlers as Handler[];
    if (req.method !== 'POST') return runChain(own, req, res, next);
    const headers = webHeaders(req.headers);
    const isParsed = req.readableDidRead;
    const raw = isParsed ? undefined : await peek(req);
    const message = isParsed ? messageOf(req.body) : raw && parseMessage(raw.toString());

    const call = (inner: Call): Promise<Response | undefined> => {
      const chain = handlersFor(endpoint, inner.method, own);
      if (!chain[0]) return Promise.resolve(undefined);
      const request: Request = standInRequest(req, inner);
      if (isParsed) request.body = inner.body && inKind(inner.body, req.body);
      const standIn = standInResponse(res, request, inner.signal);
      return new Promise((resolve, reject) => {
        void standIn.response.then(resolve);
        const passOn: Next = (error) => (inner.body ? reject(new PassedOn(error)) : resolve(undefined));
        runChain(chain, request, standIn.res, next && passOn).catch(reject);
      });
    };
    const pending =
      raw && raw.length > MAX_BODY_BYTES
        ? tooLarge(endpoint, headers)
        : respond(endpoint, message, { headers, auth: req.auth, signal: whenGone(res), call });
    if (pending) {
      req.resume();
      return send(await pending, res);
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

/** Reads a JSON body and puts it back for the route. Stops early at any other body, and past the limit. */
function peek(req: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve) => {
    function take(): void {
      if (req.readableLength > 0) size += chunks[chunks.push(req.read() as Buffer) - 1]!.length;
      const mayBeJson = /^\s*(?:[{[]|$)/.test(chunks[0]?.toString('latin1', 0, 64) ?? '');
      if (!req.complete && mayBeJson && size <= MAX_BODY_BYTES) return;
      const body = Buffer.concat(chunks);
      req.off('readable', take).unshift(body);
      // The stream can flow again only after this tick.
      setImmediate(resolve, body);
    }
    if (Number(req.headers['content-length'] ?? req.headers['transfer-encoding']?.length)) req.on('readable', take);
    else resolve(Buffer.alloc(0));
  });
}

function replaceBody(req: IncomingMessage, body: Buffer): void {
  req.read();
  req.unshift(body);
  if (req.headers['content-length']) req.headers['content-length'] = String(body.length);
}

function send(response: Response, res: ServerResponse): void {
  res.statusCode = response.status;
  response.headers.forEach((value, name) => res.setHeader(name, value));
  if (response.body) pipeline(Readable.fromWeb(response.body as never), res, () => {});
  else res.end();
}
