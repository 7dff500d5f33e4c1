// A 2025 client of Streamable HTTP. Each of its requests has the URL and the headers of the 2026 request behind it.
import { Body, type Call, type HeaderMap, Refusal, type Reply, headerOf } from './jsonrpc-route.js';
import { Session } from './jsonrpc-session.js';
import { type ServerEvent, messagesIn, readEvents } from './jsonrpc-stream.js';
import { type Exchange, type Message, isCall, isRequest, parseMessage } from './jsonrpc.js';

/** The headers of the route's reply that do not hold for ours. */
export const OWN_HEADERS = [
  'connection',
  'content-encoding',
  'content-length',
  'content-type',
  'etag',
  'keep-alive',
  'mcp-protocol-version',
  'mcp-session-id',
  'transfer-encoding',
];

/** The headers of a 2026 request that do not hold for the 2025 messages. */
export const NOT_PASSED =
  /^(?::.*|mcp-(?:session-id|protocol-version|method|name|param-.*)|content-length|transfer-encoding|accept-encoding|expect|last-event-id)$/;

/** A call that streams has begun its response by then. */
const FIRST_BYTE_MS = 1000;
const RESUME_MS = 1000;

export class HttpSession extends Session {
  /** A route need not send its headers before its first event, so nothing waits for them longer than this. */
  streamWaitMs = 50;
  /** What is being read, each with the id of the request that it answers. */
  private readonly bodies = new Map<Body, Message['id']>();
  private stream: Promise<boolean> | undefined;

  protected async deliver(message: Message, exchange: Exchange): Promise<void> {
    const id = isRequest(message) ? message.id : undefined;
    const reply = (await this.call(exchange, { method: 'POST', body: message }, id))!;
    if (message.method === this.endpoint.introducedBy) this.id = headerOf(reply, 'mcp-session-id');
    await this.accept(reply, exchange, id);
    if (id === undefined) return;
    if (isCall(message.method) && !reply.body.isEnded) this.expectDelay(exchange);
    await this.readAnswer(reply, exchange, id);
  }

  protected expectDelay({ http }: Exchange): void {
    setTimeout(http!.keepAlive, FIRST_BYTE_MS).unref?.();
  }

  /** Notes the reply's headers for the client, and throws if it is a refusal. */
  protected async accept(reply: Reply, exchange: Exchange, id?: Message['id']): Promise<void> {
    const http = exchange.http!;
    http.reply = reply;
    for (const [name, value] of Object.entries(reply.headers)) {
      if (name === 'set-cookie') http.headers[name] = [http.headers[name] ?? [], value ?? []].flat();
      else if (!OWN_HEADERS.includes(name)) http.headers[name] = value;
    }
    http.isTaken ||= reply.status < 300 && id !== undefined && id === exchange.sentAs;
    if (reply.status < 300) return;
    const said = await reply.body.text();
    const text = this.id && this.id.length > 7 ? said.split(this.id).join('…') : said;
    const error = parseMessage(text)?.error;
    const isProtocolError = typeof error?.code === 'number' && ![401, 403, 429].includes(reply.status);
    if (!isProtocolError || id === undefined) throw new Refusal(reply.status, text);
    this.settle({ jsonrpc: '2.0', id, error });
  }

  /** A server may end a stream early, for the client to come back with the id of its last event. */
  private async readAnswer(first: Reply, exchange: Exchange, id: Message['id']): Promise<void> {
    const last: ServerEvent = {};
    for (let reply: Reply | undefined = first; reply && reply.status < 300;) {
      await readEvents(reply.body, (event) => {
        Object.assign(last, event);
        if (!event.data && isCall(exchange.request?.method)) (exchange.round ?? exchange).http!.keepAlive();
        for (const each of messagesIn(event)) this.hear(each.method ? each : { ...each, id: each.id ?? id }, exchange);
      });
      if (!last.id || !this.isAwaited(id) || exchange.signal.aborted) break;
      await new Promise((resolve) => setTimeout(resolve, Number(last.retry) || RESUME_MS));
      reply = await this.call(exchange.round ?? exchange, { method: 'GET', headers: { 'last-event-id': last.id } }, id);
    }
    this.abandon([id]);
  }

  openStream(exchange: Exchange): Promise<boolean> {
    return (this.stream ??= new Promise((resolve) => {
      setTimeout(resolve, this.streamWaitMs, true).unref?.();
      const listen = async (reply: Reply | undefined): Promise<void> => {
        const isOpen = reply?.status === 200 && !/json|html/.test(headerOf(reply, 'content-type') ?? '');
        resolve(isOpen);
        if (isOpen) await this.readStream(reply.body);
        else reply?.body.hangUp();
        // A stream that has ended, or was refused only for now, is opened again for the next call.
        if (isOpen || /^(?:401|409|429|5..)$/.test(String(reply?.status))) this.stream = undefined;
      };
      this.call(exchange, { method: 'GET' }).then(listen, () => resolve(false));
    }));
  }

  /** Reads what belongs to no request. */
  protected async readStream(body: Body, onEvent?: (event: ServerEvent) => void): Promise<void> {
    await readEvents(body, (event) => {
      onEvent?.(event);
      for (const each of messagesIn(event)) this.hear(each);
    });
    for (const ended of this.onStreamEnd) ended();
  }

  hangUp(id?: Message['id']): void {
    for (const [body, answers] of this.bodies) if (id === undefined || answers === id) body.hangUp();
    this.abandon(id === undefined ? undefined : [id]);
  }

  async end(exchange: Exchange): Promise<boolean> {
    try {
      const reply = this.id ? await this.call(exchange, { method: 'DELETE' }) : undefined;
      return !this.id || (reply !== undefined && reply.status < 300);
    } finally {
      this.hangUp();
    }
  }

  protected call(exchange: Exchange, call: Partial<Call>, id?: Message['id']): Promise<Reply | undefined> {
    const { route } = exchange.http!;
    const headers: HeaderMap = { ...call.headers };
    for (const name of Object.keys(route.headers)) if (!NOT_PASSED.test(name)) headers[name] = route.headers[name];
    if (call.method !== 'POST') delete headers['content-type'];
    if (call.method === 'GET') headers['accept'] = 'text/event-stream';
    if ((call.body as Message | undefined)?.method !== this.endpoint.introducedBy)
      Object.assign(headers, this.headers());
    const body = new Body();
    for (const earlier of this.bodies.keys()) if (earlier.isEnded) this.bodies.delete(earlier);
    this.bodies.set(body, id);
    return route.call({ method: 'POST', url: route.url, ...call, headers }, body);
  }

  /** What a 2025 client adds once it has been introduced. */
  protected headers(): HeaderMap {
    const agreed = (this.introduction ?? this.endpoint.introduction)?.['protocolVersion'] ?? this.endpoint.version;
    return { 'mcp-protocol-version': String(agreed), ...(this.id && { 'mcp-session-id': this.id }) };
  }
}
