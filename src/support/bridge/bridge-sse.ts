// A 2025 client of HTTP+SSE. It opens the server's stream, and posts to the address that the stream names.
import { HttpSession } from './jsonrpc-http-session.js';
import { type HeaderMap, Refusal, type Reply, headerOf, pathOf } from './jsonrpc-route.js';
import type { Endpoint, Exchange, Message } from './jsonrpc.js';

/** Where the stream may be: with its path in place of `/mcp`, below the request's URL, or at that very URL. */
function streamUrlsOf(url: string, ssePath: string): string[] {
  const path = pathOf(url).replace(/\/$/, '');
  const at = `${path}/`.lastIndexOf('/mcp/');
  if (at < 0 || `${path}/`.includes(`${ssePath}/`)) return [url];
  const query = url.slice(pathOf(url).length);
  return [...new Set([url.slice(0, at) + ssePath + url.slice(at + '/mcp'.length), path + ssePath + query, url])];
}

export class SseSession extends HttpSession {
  private readonly ssePath: string;
  private postUrl: Promise<string> | undefined;
  private isEnded = false;

  constructor(endpoint: Endpoint, ssePath: string) {
    super(endpoint);
    this.ssePath = ssePath;
  }

  protected override async deliver(message: Message, exchange: Exchange): Promise<void> {
    const url = await (this.postUrl ??= this.connect(exchange));
    // On a server with one transport for all, the message would reach whoever connected last.
    if (this.isEnded) throw new Refusal(404, 'The session has ended');
    const reply = (await this.call(exchange, { method: 'POST', url, body: message }))!;
    // The address may start with a prefix that a proxy takes off.
    const shorter = /^\/[^/?]+(\/.*)/.exec(url)?.[1];
    if (reply.status === 404 && shorter && !this.introduction) {
      this.postUrl = Promise.resolve(shorter);
      return this.deliver(message, exchange);
    }
    await this.accept(reply, exchange, message.method ? message.id : undefined);
    if (message.id === exchange.sentAs && exchange.sentAs) this.expectDelay(exchange);
  }

  private async connect(exchange: Exchange): Promise<string> {
    for (const url of streamUrlsOf(exchange.http!.route.url, this.ssePath)) {
      const reply = (await this.call(exchange, { method: 'GET', url }))!;
      if (reply.status === 404) continue;
      await this.accept(reply, exchange);
      if (headerOf(reply, 'content-type')?.includes('event-stream')) return this.readFrom(reply, url);
    }
    throw new Refusal(404, 'Not Found');
  }

  /** Resolves with the address that the stream's first event names. */
  private readFrom(reply: Reply, url: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const reading = this.readStream(reply.body, ({ event, data }) => {
        if (event !== 'endpoint' || !data) return;
        const { pathname, search, searchParams } = new URL(data, `http://server${url}`);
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
