// Serves clients of both eras on stdio with the one server that start-up built. The SDK's `serveStdio` asks a factory
// for a new server after a probe, which would run the set-up again.
import { type JSONRPCMessage, McpServer, type Server, type Transport } from '@modelcontextprotocol/server';
// As a namespace, since a test may mock this module without `serveStdio`.
import * as stdio from '@modelcontextprotocol/server/stdio';
import { StdioServerTransport } from '../sdk/stdio-transport.js';

/** In place of `server.connect(new StdioServerTransport())`. */
export async function connectStdio(server: McpServer | Server, options: stdio.ServeStdioOptions = {}): Promise<void> {
  const inner = 'server' in server ? server.server : server;
  const wire: Transport = options.transport ?? new StdioServerTransport();
  // A test that mocks the SDK expects this very call.
  if (inner?.getCapabilities?.() === undefined || !('serveStdio' in stdio)) return server.connect(wire);

  /** The SDK's end of the connection, once the client has spoken. */
  let channel: Transport | undefined;
  const early: JSONRPCMessage[] = [];
  const link: Transport = {
    start: async () => {},
    send: async (message, how) => (channel ? channel.send(message, how) : void early.push(message)),
    close: () => serving.close(),
  };

  /** What the SDK connects and closes. Closing it, after a probe, leaves the server running. */
  function standIn({ era }: { era: string }): McpServer {
    // A probe marks the server as a 2026 one, and the SDK has no call that takes the mark back.
    if (era === 'legacy') Reflect.set(inner, '_negotiatedProtocolVersion', undefined);
    const connect = async (given: Transport): Promise<void> => {
      channel = given;
      given.onmessage = (message, extra): void => link.onmessage?.(message, extra);
      if (era === 'legacy') for (const message of early.splice(0)) await given.send(message);
    };
    const close = async (): Promise<void> => channel?.close();
    return Object.assign(Object.create(McpServer.prototype) as McpServer, { server: inner, connect, close });
  }

  await server.connect(link);
  // `serveStdio` replaces the transport's hooks, so those that it had are called from the link.
  const { onmessage, onclose, onerror } = wire;
  // To refuse a version is part of agreeing on one, and many servers exit on any error.
  const report = (error: Error): void => (Reflect.get(error, 'code') === -32022 ? undefined : link.onerror?.(error));
  const serving = stdio.serveStdio(standIn, { onerror: report, ...options, transport: wire });
  wire.onerror = inTurn(onerror, wire.onerror);
  wire.onmessage = inTurn(onmessage, wire.onmessage);
  wire.onclose = inTurn(onclose, wire.onclose, link.onclose);
}

function inTurn<A extends unknown[]>(...hooks: (((...args: A) => void) | undefined)[]): (...args: A) => void {
  return (...args) => hooks.forEach((hook) => hook?.(...args));
}
