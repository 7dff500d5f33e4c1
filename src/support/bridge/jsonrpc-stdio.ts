// Stands between stdio and a hand-rolled server's own code.
import { Lines, StdioSession } from './jsonrpc-stdio-session.js';
import type { Endpoint } from './jsonrpc.js';

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

const write = process.stdout.write.bind(process.stdout) as Write;
let session: StdioSession | undefined;

// Every way of answering ends here, `console.log` too. It is set on import, before the server can keep the original.
process.stdout.write = ((chunk, ...rest) => {
  if (!session?.isSifting) return write(chunk, ...rest);
  const done = rest.find((each) => typeof each === 'function') as (() => void) | undefined;
  // The callback may end the process, so it waits for a response that is still on its way out.
  return write(session.sift(Buffer.from(chunk as string).toString()), done && ((): unknown => setImmediate(done)));
}) as Write as typeof process.stdout.write;

function receive(endpoint: Endpoint, line: string, deliver: (line: string) => unknown): unknown {
  if (session?.endpoint !== endpoint) session = new StdioSession(endpoint, write);
  return session.receive(line, deliver);
}

/** For the handler of a `line` event. */
export function onLine<H>(endpoint: Endpoint, handler: H): H {
  return standingFor(handler, (line: string) => receive(endpoint, line, handler as (line: string) => unknown));
}

/** For the handler of stdin's `data` event, which then gets a whole line at a time. */
export function onData<H>(endpoint: Endpoint, handler: H): H {
  const handle = handler as (chunk: string | Buffer) => unknown;
  const lines = new Lines();
  let hasHeaders: boolean | undefined;
  return standingFor(handler, (chunk: string | Buffer): void => {
    // Only 2025 clients put a Content-Length before each message.
    if ((hasHeaders ??= /^content-/i.test(String(chunk)))) return void handle(chunk);
    const deliver = (line: string): unknown =>
      handle(typeof chunk === 'string' ? `${line}\n` : Buffer.from(`${line}\n`));
    for (const line of lines.add(chunk)) receive(endpoint, line, deliver);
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
