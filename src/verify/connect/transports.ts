import type { FetchLike, JSONRPCMessage } from '@modelcontextprotocol/client';
import type { ServerProcess } from './server-process.js';
import { inTurn, type Target } from './target.js';

/** Lets the official client of either era talk to a process that we manage. */
export class PipeTransport {
  onmessage?: (message: never) => void;
  onclose?: () => void;
  readonly #server: ServerProcess;

  constructor(server: ServerProcess) {
    this.#server = server;
  }

  async start(): Promise<void> {
    this.#server.onMessage = (message) => this.onmessage?.(message as never);
    // Later than whoever awaits `ended`, whose error says more than the client's "Connection closed".
    this.#server.ended.catch(() => setImmediate(() => this.onclose?.()));
  }

  async send(message: JSONRPCMessage | object): Promise<void> {
    this.#server.send(message);
  }

  close(): Promise<void> {
    return this.#server.stop();
  }
}

/** A load balancer for one client: each request goes to the next replica, until one opens a session. */
export function balancedFetch(target: Target, urls: readonly string[]): FetchLike {
  const next = inTurn(urls);
  let sessionOwner: string | undefined;
  return async (_url, init) => {
    const url = sessionOwner ?? next();
    const response = await target.fetch(url, init);
    if (response.headers.has('mcp-session-id')) sessionOwner = url;
    return response;
  };
}
