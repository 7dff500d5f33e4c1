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

/** Runs a session's clean-up after the one request that a 2026 server serves, with an id that names nothing. */
export function afterClose(server: Server, cleanUp: (sessionId: string) => unknown): void {
  server.onclose = inTurn(server.onclose, () => void cleanUp(''));
}

/** `serveStdio` replaces a transport's hooks. This keeps those that are set on it already. */
export function keepingHooks(transport: Transport): Transport {
  const { onmessage, onclose, onerror } = transport;
  const start = transport.start.bind(transport);
  transport.start = (): Promise<void> => {
    transport.onmessage = inTurn(onmessage, transport.onmessage);
    transport.onclose = inTurn(onclose, transport.onclose);
    transport.onerror = inTurn(onerror, transport.onerror);
    return start();
  };
  return transport;
}

function inTurn<A extends unknown[]>(...hooks: (((...args: A) => void) | undefined)[]): (...args: A) => void {
  return (...args) => hooks.forEach((hook) => hook?.(...args));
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
