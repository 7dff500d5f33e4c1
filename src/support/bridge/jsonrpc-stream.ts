// JSON-RPC messages in HTTP bodies: plain JSON, or server-sent events.
import { type Message, parseMessage } from './jsonrpc.js';

const KEEP_ALIVE_MS = 15_000;

/** The messages of a body, as they arrive. */
export async function* messagesIn(response: Response, signal: AbortSignal): AsyncGenerator<Message> {
  const reader = response.body?.getReader();
  if (!reader) return;
  const stop = (): void => void reader.cancel().catch(() => {});
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const decoder = new TextDecoder();
  let text = '';
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    text += decoder.decode(part.value, { stream: true });
    if (/^\s*[{[]/.test(text)) continue;
    const events = text.split(/\r?\n\r?\n/);
    text = events.pop()!;
    for (const event of events) {
      const data = [...event.matchAll(/^data: ?(.*)$/gm)].map((match) => match[1]).join('\n');
      yield* ([] as Message[]).concat(parseMessage(data) ?? []);
    }
  }
  yield* ([] as Message[]).concat(parseMessage(text) ?? []);
}

export function eventStream(headers: Headers): {
  response: Response;
  send(message: Message): void;
  end(message: Message): void;
} {
  let controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  const write = (text: string): void => controller?.enqueue(new TextEncoder().encode(text));
  const timer = setInterval(write, KEEP_ALIVE_MS, ':\n\n');
  const stop = (): void => {
    controller = undefined;
    clearInterval(timer);
  };
  const body = new ReadableStream<Uint8Array>({ start: (given): void => void (controller = given), cancel: stop });
  const send = (message: Message): void => write(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
  headers.set('content-type', 'text/event-stream');
  headers.set('cache-control', 'no-cache, no-transform');
  headers.set('x-accel-buffering', 'no');
  return {
    response: new Response(body, { headers }),
    send,
    end(message) {
      send(message);
      controller?.close();
      stop();
    },
  };
}
