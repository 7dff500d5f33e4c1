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
  const handle = toNodeHandler(
    { fetch: (request, given) => serveModernRequest(request, build, { context: req, ...options, ...given }) },
    maxRequestBodySize ? { maxRequestBodySize } : {},
  );
  return handle(req as NodeIncomingMessageLike, res, body);
}
