// The real request and response of Node's HTTP servers.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Reply } from './jsonrpc-route.js';

/** Aborts when the client goes away before its response is complete. */
export function whenGone(res: ServerResponse): AbortSignal {
  const gone = new AbortController();
  res.once('close', () => res.writableEnded || gone.abort());
  return gone.signal;
}

/** Reads a JSON body and puts it back for the route. Stops early at any other body, and past the limit. */
export function peek(req: IncomingMessage, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve) => {
    function take(): void {
      if (req.readableLength > 0) size += chunks[chunks.push(req.read() as Buffer) - 1]!.length;
      const mayBeJson = /^\s*(?:[{[]|$)/.test(chunks[0]?.toString('latin1', 0, 64) ?? '');
      // Over HTTP/2, `complete` waits for the end to be read, after which nothing can be put back.
      const isComplete = req.complete || (req as { _readableState?: { ended: boolean } })._readableState?.ended;
      if (!isComplete && mayBeJson && size <= limit) return;
      const body = Buffer.concat(chunks);
      req.off('readable', take).unshift(body);
      // The stream can flow again only after this tick.
      setImmediate(resolve, body);
    }
    const { 'content-length': length, 'transfer-encoding': encoding } = req.headers;
    if (Number(length ?? ((encoding ?? req.httpVersionMajor > 1) ? 1 : 0))) req.on('readable', take);
    else resolve(Buffer.alloc(0));
  });
}

export async function sendReply({ status, headers, body }: Reply, res: ServerResponse): Promise<void> {
  res.statusCode = status;
  for (const [name, value] of Object.entries(headers))
    if (value !== undefined && !(name === 'connection' && res.req.httpVersionMajor > 1)) res.setHeader(name, value);
  if (body.isEnded) return void res.end(await body.text());
  res.once('close', () => body.hangUp());
  await body.read((text) => res.write(text));
  res.end();
}
