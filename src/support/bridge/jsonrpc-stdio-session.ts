// The one session of a stdio process. What the server's code writes to a 2025 client passes untouched.
import { Cancellation } from '../requests/cancellation.js';
import { Session, isOwnId } from './jsonrpc-session.js';
import {
  type Endpoint,
  type Exchange,
  type Message,
  errorResponse,
  forOwnCode,
  isModernMessage,
  isSpent,
  parseMessage,
} from './jsonrpc.js';

export class StdioSession extends Session {
  /** Whether the client speaks 2026. */
  isModern = false;
  private readonly write: (line: string) => unknown;
  private toServer: (line: string) => unknown = () => {};
  private readonly requests = new Map<unknown, { exchange: Exchange; cancel: Cancellation }>();
  /** The `initialize` of a client that probed for 2026 and chose 2025. */
  private fallback: Message | undefined;
  private unfinished = '';

  /** `write` goes to the client. */
  constructor(endpoint: Endpoint, write: (line: string) => unknown) {
    super(endpoint);
    this.write = write;
  }

  /** Whether the server's output has to go through `sift`. */
  get isSifting(): boolean {
    return this.isModern || this.fallback !== undefined;
  }

  /** Whether a request has been read that the server's code has yet to get. */
  get isBehind(): boolean {
    return [...this.requests.values()].some(({ exchange }) => !exchange.sentAs && !this.audience.streams.has(exchange));
  }

  /** Takes a line from the client. */
  receive(line: string, toServer: (line: string) => unknown): unknown {
    const { endpoint } = this;
    const message = parseMessage(line);
    this.toServer = toServer;
    if (message?.method === 'notifications/cancelled' && this.isModern)
      return this.requests.get(message.params?.['requestId'])?.cancel.abort();
    if (message && endpoint.answer && isModernMessage(message)) this.isModern = true;
    if (message?.method && this.isModern && (message.method !== 'initialize' || isModernMessage(message)))
      return message.id === undefined ? undefined : this.serve(message);

    const refusal = message && endpoint.refuse?.(message);
    if (refusal) return refusal.id === null ? undefined : this.toClient(refusal);
    if (this.isModern && message?.method === 'initialize') [this.isModern, this.fallback] = [false, message];
    if (isSpent(endpoint, message)) return undefined;
    const own = forOwnCode(endpoint, message);
    return toServer(own === message ? line : JSON.stringify(own));
  }

  /** Takes what the server's code writes, and returns what goes out as it is. */
  sift(text: string): string {
    const lines = (this.unfinished + text).split('\n');
    this.unfinished = lines.pop()!;
    return lines.reduce((passed, line) => (this.takes(parseMessage(line)) ? passed : `${passed}${line}\n`), '');
  }

  private takes(message: Message | undefined): boolean {
    if (!message || (message.method && !this.isModern)) return false;
    if (this.hear(message) || isOwnId(message.id)) return true;
    // Some servers answer a notification, which a 2026 client did not send.
    if (!this.fallback || message.id !== this.fallback.id)
      return this.isModern && Boolean(message.jsonrpc) && (message.id ?? null) === null;
    this.fallback = undefined;
    // A server that takes one handshake has already had it.
    if (!this.introduction || !/already/i.test(message.error?.message ?? '')) return false;
    this.toClient({ jsonrpc: '2.0', id: message.id, result: this.introduction });
    return true;
  }

  private async serve(message: Message): Promise<void> {
    const { endpoint, requests } = this;
    const cancel = new Cancellation();
    const isOpen = (): boolean => requests.get(message.id)?.cancel === cancel && !cancel.aborted;
    const notify = (notification: Message): void => void (isOpen() && this.toClient(notification));
    const exchange: Exchange = { endpoint, id: message.id, session: this, signal: cancel, notify };
    requests.set(message.id, { exchange, cancel });
    const failed = (error: Error): Message => errorResponse(message.id, -32603, error.message);
    notify(await endpoint.answer!(message, exchange).catch(failed));
    if (requests.get(message.id)?.cancel === cancel) requests.delete(message.id);
  }

  private toClient(message: Message): void {
    this.write(`${JSON.stringify(message)}\n`);
  }

  protected async deliver(message: Message): Promise<void> {
    this.toServer(JSON.stringify(message));
  }

  async openStream(): Promise<boolean> {
    return true;
  }

  hangUp(id?: Message['id']): void {
    this.abandon(id === undefined ? undefined : [id]);
  }

  async end(): Promise<boolean> {
    return false;
  }
}

const NEWLINE = 10;

/** Cuts chunks into lines. */
export class Lines {
  private parts: Buffer[] = [];

  /** The lines that this chunk completes. */
  add(chunk: string | Uint8Array): string[] {
    const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk as string);
    const end = bytes.lastIndexOf(NEWLINE);
    const start = end < 0 ? [] : this.parts.splice(0);
    if (end + 1 < bytes.length) this.parts.push(Buffer.from(bytes.subarray(end + 1)));
    if (end < 0) return [];
    const text =
      start.length > 0 ? Buffer.concat([...start, bytes.subarray(0, end)]).toString() : bytes.toString('utf8', 0, end);
    return text.split('\n');
  }

  takeRest(): Buffer {
    return Buffer.concat(this.parts.splice(0));
  }
}
