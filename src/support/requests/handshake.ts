// For code that reads `initialize` off the wire. A 2026 client says the same in each of its requests.
import type { InitializeRequest } from '@modelcontextprotocol/server';

type Handshake = InitializeRequest['params'];

interface Message {
  method?: string;
  params?: { _meta?: Record<string, unknown> };
}

function envelopeField(message: unknown, name: string): unknown {
  return (message as Message | undefined)?.params?._meta?.[`io.modelcontextprotocol/${name}`];
}

/** Whether a message tells who its client is. */
export function introducesClient(message: unknown): boolean {
  return (message as Message | undefined)?.method === 'initialize' || !!envelopeField(message, 'clientCapabilities');
}

let isIntroduced = false;

/** `introducesClient` on stdio, where the process has one client and need hear of it only once. */
export function firstIntroducesClient(message: unknown): boolean {
  const { method } = (message ?? {}) as Message;
  // A client that only probes for 2026 may go on to send `initialize`.
  if (method === 'initialize' || method === 'server/discover') return method === 'initialize';
  if (isIntroduced || !introducesClient(message)) return false;
  return (isIntroduced = true);
}

/** The `params` of a message, which for a 2026 request are those that its `initialize` would have had. */
export function handshakeOf(message: unknown): Handshake {
  const capabilities = envelopeField(message, 'clientCapabilities');
  if (!capabilities) return (message as Message | undefined)?.params as Handshake;
  const clientInfo = envelopeField(message, 'clientInfo') ?? { name: 'unknown', version: 'unknown' };
  return { protocolVersion: envelopeField(message, 'protocolVersion'), capabilities, clientInfo } as Handshake;
}
