// Puts a bridge between stdio and whatever reads it. Start-up, its errors and its exit code stay where they are.
import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { processWide } from '../requests/request.js';
import { type BridgeOptions, createBridge } from './bridge.js';
import { Lines, StdioSession } from './jsonrpc-stdio-session.js';

/** How long the end of the input waits for the requests before it to reach the server. */
const END_WAIT_MS = 5000;
const EMPTY = Buffer.alloc(0);

/** Call it before the server starts to read stdin. Only the first call counts. */
export function bridgeStdio(options: BridgeOptions = {}): void {
  processWide('stdio-bridge', () => {
    const own = new WeakSet<object>();
    const session = new StdioSession(createBridge(options), (line) => {
      const chunk = Buffer.from(line);
      own.add(chunk);
      Reflect.apply(Writable.prototype.write, process.stdout, [chunk]);
    });
    tapInput(session);
    tapOutput(session, own);
    return session;
  });
}

/** Every way of reading stdin is fed by `push`, and nothing is read until the server asks. */
function tapInput(session: StdioSession): void {
  const { stdin } = process;
  const push = stdin.push.bind(stdin);
  const lines = new Lines();
  let hasRoom = true;
  let isEnded = false;
  let hasHeaders: boolean | undefined;
  const toServer = (line: string): unknown => isEnded || (hasRoom = push(Buffer.from(`${line}\n`)));

  function end(deadline: number): void {
    if (session.isBehind && Date.now() < deadline) return void setTimeout(end, 1, deadline);
    const rest = lines.takeRest();
    if (rest.length > 0) push(rest);
    isEnded = true;
    push(null);
  }

  stdin.push = (chunk: Buffer | string | null): boolean => {
    hasRoom = true;
    // Only 2025 clients put a Content-Length before each message.
    if ((hasHeaders ??= /^content-/i.test(String(chunk)))) return push(chunk);
    if (chunk === null) return (end(Date.now() + END_WAIT_MS), false);
    // An empty chunk tells the stream that this read is over, so that it starts another.
    push(EMPTY);
    for (const line of lines.add(chunk)) session.receive(line, toServer);
    return hasRoom;
  };
}

/** This is below `write`, which a server may have replaced or kept a copy of. */
function tapOutput(session: StdioSession, own: WeakSet<object>): void {
  const { stdout } = process;
  const write = stdout._write.bind(stdout);
  const decoder = new StringDecoder();
  Object.assign(stdout, { _writev: null });
  stdout._write = (chunk: Buffer | string, encoding, done): void => {
    if (!session.isSifting || own.has(chunk as Buffer)) return write(chunk, encoding, done);
    const passed = session.sift(typeof chunk === 'string' ? chunk : decoder.write(chunk));
    // The callback may end the process, so it waits for a response that is still on its way out.
    if (passed) write(passed, 'utf8', done);
    else queueMicrotask(() => process.nextTick(done));
  };
}
