// JSON-RPC messages in HTTP bodies: plain JSON, or server-sent events.
import { Body } from './jsonrpc-route.js';
import { type Message, parseMessage } from './jsonrpc.js';

const KEEP_ALIVE_MS = 15_000;

/** A comment has none of these. */
export interface ServerEvent {
  event?: string;
  data?: string;
  id?: string;
  retry?: string;
}

/** A JSON body counts as one event. Resolves at the end of the body. */
export async function readEvents(body: Body, onEvent: (event: ServerEvent) => void): Promise<void> {
  let text = '';
  let isJson: boolean | undefined;
  await body.read((more) => {
    const seam = Math.max(0, text.length - 3);
    text += more;
    if (text.trim()) isJson ??= /^\s*[{[]/.test(text);
    if (isJson || !/\n\r?\n/.test(text.slice(seam))) return;
    const blocks = text.split(/\r?\n\r?\n/);
    text = blocks.pop()!;
    for (const block of blocks) onEvent(parseEvent(block));
  });
  if (isJson) onEvent({ data: text });
}

function parseEvent(block: string): ServerEvent {
  const event: ServerEvent = {};
  for (const line of block.split(/\r?\n/)) {
    const [start, field] = /^(event|data|id|retry): ?/.exec(line) ?? [];
    if (!start) continue;
    const value = line.slice(start.length);
    event[field as keyof ServerEvent] =
      field === 'data' && event.data !== undefined ? `${event.data}\n${value}` : value;
  }
  return event;
}

export function messagesIn({ data }: ServerEvent): Message[] {
  return ([] as Message[]).concat((data && parseMessage(data)) || []).filter(Boolean);
}

export const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

export const COMMENT = ':\n\n';

export function toEvent(message: Message): string {
  return `event: message\ndata: ${JSON.stringify(message)}\n\n`;
}

/** A body that is never silent for long. */
export function eventStream(): Body {
  const body = new Body();
  const timer = setInterval(() => (body.isEnded ? clearInterval(timer) : body.write(COMMENT)), KEEP_ALIVE_MS);
  timer.unref?.();
  return body;
}
