// Serves clients of both eras from a Worker, where `McpAgent.serve` served 2025 clients: at one path, and to any origin.
import { type McpServer, type Server, createMcpHandler } from '@modelcontextprotocol/server';

const CORS = {
  'Access-Control-Allow-Origin': '*',
  'Access-Control-Allow-Methods': 'GET, POST, DELETE, OPTIONS',
  'Access-Control-Allow-Headers': 'Authorization, *',
  'Access-Control-Max-Age': '86400',
};

/** `props` is what an OAuth provider in front has learnt of the user. */
export function serveWorker<Env, Props>(
  path: string,
  build: (env: Env, props: Props) => Promise<McpServer | Server>,
): { fetch(request: Request, env: unknown, context: unknown): Promise<Response> } {
  return {
    async fetch(request, env, context) {
      if (request.method === 'OPTIONS') return new Response(null, { headers: CORS });
      if (path !== '/' && new URL(request.url).pathname !== path) return new Response('Not found', { status: 404 });
      const { props } = (context ?? {}) as { props: Props };
      const handler = createMcpHandler(() => build(env as Env, props), { onerror: console.error });
      const answer = await handler.fetch(request);
      const response = new Response(answer.body, answer);
      response.headers.set('Access-Control-Allow-Origin', '*');
      return response;
    },
  };
}
