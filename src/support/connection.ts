// Hooks on a connection, for servers whose transport the SDK now makes.
import type { McpServer, Server, Transport } from '@modelcontextprotocol/server';

/** Gives `prepare` the transport just before the server connects to it. */
export function beforeConnect<T extends McpServer | Server>(server: T, prepare: (transport: Transport) => void): T {
  const connect = server.connect.bind(server);
  server.connect = (transport): Promise<void> => {
    prepare(transport);
    return connect(transport);
  };
  return server;
}

/** In place of `onclose` on stdio. A server that only answered a probe is closed while the client stays. */
export function onDisconnect(server: Server, hook: () => unknown): void {
  let onlyProbed = false;
  server.use('server/discover', (request, ctx, next) => {
    onlyProbed = true;
    return next(request, ctx);
  });
  server.onclose = (): void => {
    const clientStays = onlyProbed && process.stdin.listenerCount('data') > 0;
    onlyProbed = false;
    if (!clientStays) hook();
  };
}
