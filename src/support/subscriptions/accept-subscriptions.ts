// A server must declare `resources.subscribe` for 2026 clients to hear of updates. 2025 clients may then ask too.
import type { McpServer, Server } from '@modelcontextprotocol/server';

/** For a server that sends its updates to 2025 clients whether or not they have subscribed. */
export function acceptSubscriptions<T extends McpServer | Server>(server: T): T {
  const given: McpServer | Server = server;
  const inner = 'server' in given ? given.server : given;
  inner.setRequestHandler('resources/subscribe', () => ({}));
  inner.setRequestHandler('resources/unsubscribe', () => ({}));
  return server;
}
