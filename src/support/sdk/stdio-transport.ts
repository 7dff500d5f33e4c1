// SDK 2 closes a stdio connection as soon as stdin ends, which drops the calls in flight, and also at a message of
// 10 MB. SDK 1 answered both.
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { StdioServerTransport as SdkTransport } from '@modelcontextprotocol/server/stdio';

interface Traffic {
  stdin: { readableEnded: boolean };
  unanswered: Set<unknown>;
  isClosing: boolean;
}

declare const process: Pick<Traffic, 'stdin'>;

// Kept outside the class, so that its type stays the same as the SDK's.
const traffic = new WeakMap<object, Traffic>();

/** The SDK's transport, which closes only once the requests that came before the end of stdin are answered. */
export class StdioServerTransport extends SdkTransport {
  constructor(...[stdin, stdout, options]: ConstructorParameters<typeof SdkTransport>) {
    super(stdin, stdout, { maxBufferSize: Infinity, ...options });
    traffic.set(this, { stdin: stdin ?? process.stdin, unanswered: new Set(), isClosing: false });
  }

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message): void => {
      const { method, id, params } = message as { method?: string; id?: unknown; params?: { requestId?: unknown } };
      // A stream of changes has no answer to wait for.
      if (method && id !== undefined && method !== 'subscriptions/listen') traffic.get(this)?.unanswered.add(id);
      if (method === 'notifications/cancelled') traffic.get(this)?.unanswered.delete(params?.requestId);
      deliver?.(message);
    };
    return super.start();
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    try {
      await super.send(message);
    } finally {
      const state = traffic.get(this);
      if (!('method' in message)) state?.unanswered.delete(message.id);
      if (state?.isClosing) await this.close();
    }
  }

  override async close(): Promise<void> {
    const state = traffic.get(this);
    if (state?.stdin.readableEnded && state.unanswered.size > 0) state.isClosing = true;
    else await super.close();
  }
}
