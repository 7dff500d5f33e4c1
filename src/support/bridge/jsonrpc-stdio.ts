// Stands between stdio and the server's own code. What that code writes to a 2025 client passes untouched.
import {
  type Endpoint,
  type Exchange,
  type Message,
  errorResponse,
  exchangeOf,
  forOwnCode,
  isModernMessage,
  isSpent,
  parseMessage,
} from './jsonrpc.js';
import { currentRequest } from '../requests/request.js';

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

const write = process.stdout.write.bind(process.stdout) as Write;
const awaited = new Map<unknown, (response: Message) => void>();
const running = new Map<unknown, { cancel: AbortController; isStream: boolean }>();
/** Set while the client speaks 2026. */
let modern: Endpoint | undefined;
let unfinished = '';

// Every way of answering ends here, `console.log` too. It is set on import, before the server can keep the original.
process.stdout.write = ((chunk, ...rest) => {
  if (!modern && awaited.size === 0) return write(chunk, ...rest);
  const lines = (unfinished + Buffer.from(chunk as string).toString()).split('\n');
  unfinished = lines.pop()!;
  const passed = lines.filter((line) => !intercept(parseMessage(line)));
  const done = rest.find((each) => typeof each === 'function') as (() => void) | undefined;
  // The callback may end the process, so it waits for a response that is still on its way out.
  return write(passed.map((line) => `${line}\n`).join(''), done && ((): unknown => setImmediate(done)));
}) as Write as typeof process.stdout.write;

function intercept(message: Message | undefined): boolean {
  if (message?.method && modern) {
    const request = currentRequest();
    for (const listener of modern.listeners) listener(message, request && exchangeOf(request));
    return true;
  }
  const resolve = message && !message.method ? awaited.get(message.id) : undefined;
  resolve?.(message!);
  // Some servers answer a notification, which a 2026 client did not send.
  return resolve ? awaited.delete(message!.id) : Boolean(modern && message?.jsonrpc && (message.id ?? null) === null);
}

function send(message: Message): void {
  write(`${JSON.stringify(message)}\n`);
}

function receive(endpoint: Endpoint, line: string, deliver: (line: string) => unknown): unknown {
  const message = parseMessage(line);
  if (message?.method === 'notifications/cancelled') {
    const request = running.get(message.params?.['requestId']);
    request?.cancel.abort();
    if (request?.isStream) return undefined;
  } else if (message && endpoint.answer && isModernMessage(message)) {
    modern = endpoint;
    return message.id === undefined ? undefined : serve(endpoint, message, deliver);
  } else if (message?.method && modern && message.id !== undefined && message.method !== 'initialize') {
    return serve(endpoint, message, deliver);
  }

  const refusal = message?.method !== 'notifications/cancelled' && message && endpoint.refuse?.(message);
  if (refusal) return refusal.id === null ? undefined : send(refusal);
  if (modern && message?.method === 'initialize') fallBack(modern, message);
  if (isSpent(endpoint, message)) return undefined;
  const own = forOwnCode(endpoint, message);
  return deliver(own === message ? line : JSON.stringify(own));
}

/** The client probed for 2026 and chose 2025. A server that takes one handshake has already had it. */
function fallBack({ introduction }: Endpoint, { id }: Message): void {
  modern = undefined;
  awaited.set(id, (response) => {
    const isRepeat = introduction && /already/i.test(response.error?.message ?? '');
    send(isRepeat ? { jsonrpc: '2.0', id, result: introduction } : response);
  });
}

async function serve(endpoint: Endpoint, message: Message, deliver: (line: string) => unknown): Promise<void> {
  const cancel = new AbortController();
  running.set(message.id, { cancel, isStream: message.method === 'subscriptions/listen' });
  const exchange: Exchange = {
    endpoint,
    id: message.id,
    signal: cancel.signal,
    notify: (notification) => void (running.get(message.id)?.cancel === cancel && send(notification)),
    dispatch: (inner) =>
      new Promise((resolve) => {
        if (inner.method && inner.id !== undefined) awaited.set(inner.id, resolve);
        else resolve(undefined);
        deliver(JSON.stringify(inner));
      }),
  };
  const failed = (error: Error): Message => errorResponse(message.id, -32603, error.message);
  const response = await endpoint.answer!(message, exchange).catch(failed);
  running.delete(message.id);
  if (!cancel.signal.aborted) send(response);
}

/** For the handler of a `line` event. */
export function onLine<H>(endpoint: Endpoint, handler: H): H {
  return standingFor(handler, (line: string) => receive(endpoint, line, handler as (line: string) => unknown));
}

/** For the handler of stdin's `data` event, which then gets a whole line at a time. */
export function onData<H>(endpoint: Endpoint, handler: H): H {
  const handle = handler as (chunk: string | Buffer) => unknown;
  let rest = Buffer.alloc(0);
  let hasHeaders: boolean | undefined;
  return standingFor(handler, (chunk: string | Buffer): void => {
    // Only 2025 clients put a Content-Length before each message.
    if ((hasHeaders ??= /^content-/i.test(String(chunk)))) return void handle(chunk);
    const deliver = (line: string): unknown =>
      handle(typeof chunk === 'string' ? `${line}\n` : Buffer.from(`${line}\n`));
    rest = Buffer.concat([rest, Buffer.from(chunk as string)]);
    for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
      const line = rest.subarray(0, end).toString();
      rest = rest.subarray(end + 1);
      receive(endpoint, line, deliver);
    }
  });
}

/** In place of `for await`. As there, the body runs for one item at a time, and its failure ends the loop. */
export function forEachInput<T>(
  endpoint: Endpoint,
  input: AsyncIterable<T> & { close?(): void; destroy?(): unknown },
  body: (item: T, stop: () => void) => Promise<unknown>,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let last: Promise<unknown> = Promise.resolve();
    let isStopped = false;
    const stop = (): void => {
      isStopped = true;
      // The last response is still on its way out.
      setImmediate(() => (resolve(), input.close?.(), input.destroy?.()));
    };
    const inTurn = (item: T): unknown => (last = last.then(() => isStopped || body(item, stop))).catch(reject);
    const take = ('question' in input ? onLine : onData)(endpoint, inTurn);
    void (async (): Promise<void> => {
      for await (const item of input) take(item);
      // A 2026 request reaches the body a moment after it is read.
      for (let seen; seen !== last;) {
        await (seen = last);
        await new Promise((next) => setImmediate(next));
      }
    })().then(resolve, reject);
  });
}

/** `removeListener` finds a wrapper by the function that it stands for. */
function standingFor<H>(listener: H, wrapper: (item: never) => unknown): H {
  return Object.assign(wrapper, { listener }) as H;
}
