// `serveModernRequest` for Node's own request and response, as Express and Fastify have them.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type NodeIncomingMessageLike, toNodeHandler } from '@modelcontextprotocol/node';
import { type BuildServer, type ModernOptions, serveModernRequest } from './modern.js';

export function serveModern(
  req: IncomingMessage,
  res: ServerResponse,
  body: unknown,
  build: BuildServer,
  options: ModernOptions = {},
): Promise<void> {
  // The adapter would write a parsed body out again, and nothing would read it. So it is given only the head.
  const { method, url, headers, auth } = req as NodeIncomingMessageLike;
  const head = { method, url, headers, auth, async *[Symbol.asyncIterator]() {} };
  const maxRequestBodySize = body === undefined ? options.maxRequestBodySize : Number.MAX_SAFE_INTEGER;
  return new Promise((resolve, reject) => {
    // After a failure the route answers, so the adapter must not.
    const fetch = (request: Request): Promise<Response> =>
      new Promise((answer) => {
        const all = { context: req, authInfo: auth, parsedBody: body, ...options };
        serveModernRequest(request, build, all).then(answer, reject);
      });
    const handle = toNodeHandler({ fetch }, maxRequestBodySize ? { maxRequestBodySize } : {});
    handle((body === undefined ? req : head) as NodeIncomingMessageLike, res).then(resolve, reject);
  });
}
