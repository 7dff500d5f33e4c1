// A 2025 client inside this process. It sends the server's own code the messages that a 2026 request stands for.
import { type Fields, currentRequest } from '../requests/request.js';
import { type Endpoint, type Exchange, type Message, errorResponse, isCall, isRequest } from './jsonrpc.js';

/** The sessions of one caller, and the streams that hear them. */
export interface Audience {
  sessions: Set<Session>;
  streams: Map<Exchange, Fields>;
  /** The tools that the caller was last shown, by name. */
  tools?: Map<string, Fields>;
}

/** Far from the ids of a 2025 client, which may take over a stdio pipe. */
const FIRST_ID = 2 ** 30;
let lastId = FIRST_ID;

export function nextId(): number {
  return ++lastId;
}

export function isOwnId(id: Message['id']): boolean {
  return typeof id === 'number' && id > FIRST_ID && id <= lastId;
}

export abstract class Session {
  readonly endpoint: Endpoint;
  /** The `Mcp-Session-Id` that the server's code is shown. The client never learns it. */
  id: string | undefined;
  /** What the server answered to `initialize`. */
  introduction: Fields | undefined;
  audience: Audience = { sessions: new Set([this]), streams: new Map() };
  /** Each runs when the server ends the stream on which it sends what belongs to no request. */
  readonly onStreamEnd = new Set<() => void>();
  /** The latest request, on whose behalf the session does what it has to do by itself. */
  latest: Exchange | undefined;
  private readonly awaited = new Map<unknown, { exchange: Exchange; resolve(response: Message): void }>();

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
  }

  /** Resolves once the server has taken the message. */
  protected abstract deliver(message: Message, exchange: Exchange): Promise<void>;

  /** Whether the server can now send what belongs to no request. */
  abstract openStream(exchange: Exchange): Promise<boolean>;

  /** Stops reading the replies to one request, or to all. */
  abstract hangUp(id?: Message['id']): void;

  /** Ends the session as a 2025 client does. False if the server did not take that. */
  abstract end(exchange: Exchange): Promise<boolean>;

  /** For a request, resolves with the response. */
  async send(message: Message, exchange: Exchange): Promise<Message | undefined> {
    this.latest = exchange;
    if (!isRequest(message)) return void (await this.deliver(message, exchange));
    try {
      return await new Promise((resolve, reject) => {
        this.awaited.set(message.id, { exchange, resolve });
        this.deliver(message, exchange).catch(reject);
      });
    } finally {
      this.awaited.delete(message.id);
    }
  }

  /** Takes a message of the server's. False for a response that nobody here waits for. */
  hear(message: Message, origin?: Exchange): boolean {
    if (!message.method) return this.settle(message);
    if (message.method === 'ping') this.tell({ jsonrpc: '2.0', id: message.id, result: {} });
    else {
      const exchange = origin ?? this.originOf(message);
      for (const listener of this.endpoint.listeners) listener(message, exchange, this);
      const canAsk = this.endpoint.hold ?? this.endpoint.replays;
      if (isRequest(message) && !canAsk) this.tell(errorResponse(message.id, -32601, 'Method not found'));
    }
    return true;
  }

  /** Sends what no client waits for. The server may note what it expects only after it has written its request. */
  tell(message: Message, exchange = this.latest): void {
    if (exchange) setImmediate(() => void this.send(message, exchange).catch(() => {}));
  }

  isAwaited(id: Message['id']): boolean {
    return this.awaited.has(id);
  }

  settle(response: Message): boolean {
    this.awaited.get(response.id)?.resolve(response);
    return this.awaited.delete(response.id);
  }

  /** Fails the requests that can no longer be answered. */
  protected abandon(ids: Iterable<unknown> = [...this.awaited.keys()]): void {
    for (const id of ids) this.settle(errorResponse(id as number, -32603, 'The server gave no response'));
  }

  waitsFor(test: (exchange: Exchange) => boolean): boolean {
    return this.running.some(test);
  }

  protected get running(): Exchange[] {
    return [...this.awaited.values()].map(({ exchange }) => exchange);
  }

  /** A session serves one conversation at a time, so any of its calls may carry what names none. */
  private originOf({ params }: Message): Exchange | undefined {
    const byToken = this.awaited.get(params?.['progressToken'])?.exchange;
    const calls = this.running.filter(({ sentAs, request }) => sentAs && isCall(request?.method));
    const current = currentRequest()?.context as Exchange | undefined;
    const isOwn = current?.session === this && (calls.length === 0 || calls.includes(current));
    return byToken ?? (isOwn ? current : calls[0]);
  }
}
