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
  const { maxRequestBodySize } = options;
  return new Promise((resolve, reject) => {
    const handle = toNodeHandler(
      {
        // After a failure the route answers, so the adapter must not.
        fetch: (request, given) =>
          new Promise((answer) =>
            serveModernRequest(request, build, { context: req, ...options, ...given }).then(answer, reject),
          ),
      },
      maxRequestBodySize ? { maxRequestBodySize } : {},
    );
    handle(req as NodeIncomingMessageLike, res, body).then(resolve, reject);
  });
}
