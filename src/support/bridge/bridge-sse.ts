// A 2025 client of HTTP+SSE. It opens the server's stream, and posts to the address that the stream names.
import { HttpSession } from './jsonrpc-http-session.js';
import { type HeaderMap, Refusal, pathOf } from './jsonrpc-route.js';
import type { Endpoint, Exchange, Message } from './jsonrpc.js';

/** The stream that a 2026 request's URL stands for: `/mcp` in it is read as the stream's path. */
export function streamUrlOf(url: string, ssePath: string): string | undefined {
  const path = pathOf(url);
  if (`${path}/`.includes(`${ssePath}/`)) return url;
  const at = `${path}/`.lastIndexOf('/mcp/');
  return at < 0 ? undefined : url.slice(0, at) + ssePath + url.slice(at + '/mcp'.length);
}

export class SseSession extends HttpSession {
  private readonly streamUrl: string;
  private postUrl: Promise<string> | undefined;
  private isEnded = false;

  constructor(endpoint: Endpoint, streamUrl: string) {
    super(endpoint);
    this.streamUrl = streamUrl;
  }

  protected override async deliver(message: Message, exchange: Exchange): Promise<void> {
    const url = await (this.postUrl ??= this.connect(exchange));
    // On a server with one transport for all, the message would reach whoever connected last.
    if (this.isEnded) throw new Refusal(404, 'The session has ended');
    const reply = (await this.call(exchange, { method: 'POST', url, body: message }))!;
    await this.accept(reply, exchange, message.method ? message.id : undefined);
    if (message.id === exchange.sentAs && exchange.sentAs) this.expectDelay(exchange);
  }

  private async connect(exchange: Exchange): Promise<string> {
    const reply = (await this.call(exchange, { method: 'GET', url: this.streamUrl }))!;
    await this.accept(reply, exchange);
    return new Promise((resolve, reject) => {
      const reading = this.readStream(reply.body, ({ event, data }) => {
        if (event !== 'endpoint' || !data) return;
        const { pathname, search, searchParams } = new URL(data, `http://server${this.streamUrl}`);
        this.id = searchParams.get('sessionId') ?? pathname + search;
        resolve(pathname + search);
      });
      void reading.then(() => {
        this.isEnded = true;
        reject(new Refusal(502, 'The stream named no endpoint'));
        this.abandon();
      });
    });
  }

  override async openStream(): Promise<boolean> {
    return !this.isEnded;
  }

  override async end(): Promise<boolean> {
    this.hangUp();
    return true;
  }

  protected override headers(): HeaderMap {
    return this.introduction ? { ...super.headers(), 'mcp-session-id': undefined } : {};
  }
}
