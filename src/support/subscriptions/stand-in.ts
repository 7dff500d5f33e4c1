// A 2025 session inside this process. It subscribes on behalf of a 2026 client's stream, so that the server's own
// handlers and bookkeeping decide what that client hears.
import { randomUUID } from 'node:crypto';
import {
  type Implementation,
  type JSONRPCMessage,
  type McpServer,
  type MessageExtraInfo,
  type Server,
  type Transport,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';

type Params = Record<string, unknown>;

export interface Reply {
  result?: Params;
  error?: { code: number; message: string };
}

export interface StandIn {
  /** Gives the server's identity, or the error with which it refused this client. */
  greet(envelope: Params): Promise<{ serverInfo: Implementation } | { refusal: Reply['error'] }>;
  /** Gives the URIs that the server accepted. */
  subscribe(uris: string[]): Promise<string[]>;
  close(): Promise<void>;
}

export async function standIn(
  server: McpServer | Server,
  caller: MessageExtraInfo,
  onNotification: (method: string, params: Params) => void,
): Promise<StandIn> {
  const waiting: ((reply: Reply) => void)[] = [];
  const deliver = (message: Params): void =>
    transport.onmessage?.({ jsonrpc: '2.0', ...message } as JSONRPCMessage, caller);
  const call = (method: string, params: Params): Promise<Reply> =>
    new Promise((resolve) => deliver({ id: waiting.push(resolve) - 1, method, params }));
  const transport: Transport = {
    sessionId: randomUUID(),
    start: async () => {},
    close: async () => transport.onclose?.(),
    async send(message) {
      if (!('method' in message)) waiting[message.id as number]?.(message as Reply);
      else if (!('id' in message)) onNotification(message.method, message.params ?? {});
      else if (message.method === 'ping') deliver({ id: message.id, result: {} });
      else deliver({ id: message.id, error: { code: ProtocolErrorCode.MethodNotFound, message: 'Only listening' } });
    },
  };
  await server.connect(transport);

  const accepted: string[] = [];
  return {
    async greet(envelope) {
      const { result, error } = await call('initialize', {
        protocolVersion: '2025-11-25',
        capabilities: envelope['io.modelcontextprotocol/clientCapabilities'] ?? {},
        clientInfo: envelope['io.modelcontextprotocol/clientInfo'] ?? { name: 'unknown', version: 'unknown' },
      });
      if (!result) return { refusal: error };
      deliver({ method: 'notifications/initialized' });
      return { serverInfo: result['serverInfo'] as Implementation };
    },
    async subscribe(uris) {
      for (const uri of new Set(uris)) {
        const { error } = await call('resources/subscribe', { uri });
        if (!error || error.code === ProtocolErrorCode.MethodNotFound) accepted.push(uri);
      }
      return accepted;
    },
    async close() {
      for (const uri of accepted) await call('resources/unsubscribe', { uri });
      // A watcher or a set of subscribers may hold on to this server. What they send must not fail another's call.
      ('server' in server ? server.server : server).notification = async (): Promise<void> => {};
      await server.close();
    },
  };
}
