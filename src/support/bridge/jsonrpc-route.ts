// A route of the server's own, as something that can be called from inside the process.
import type { Caller } from '../requests/caller.js';

/** Names are in lower case. */
export type HeaderMap = Record<string, string | string[] | undefined>;

export interface Call {
  method: 'POST' | 'GET' | 'DELETE';
  /** The path and the query. */
  url: string;
  headers: HeaderMap;
  body?: object;
}

export interface Reply {
  status: number;
  headers: HeaderMap;
  body: Body;
  /** The request that was answered, as the server's middleware left it. */
  caller?: Caller;
}

/** The route as one client's request reached it. */
export interface Route {
  url: string;
  headers: HeaderMap;
  caller: Caller;
  /** What the connection says of the client, such as its address. */
  peer?: string;
  /** Aborted when the client goes away. */
  signal: AbortSignal;
  /** The route writes to `body`. Undefined if the server has no handler for the call's method. */
  call(call: Call, body: Body): Promise<Reply | undefined>;
}

/** The text of a reply, which may still be growing. It has one reader. */
export class Body {
  isEnded = false;
  /** Set by the writer, to learn that the reader has hung up. */
  onHangUp: (() => void) | undefined;
  private unread = '';
  private reader: { onText(text: string): void; onEnd(): void } | undefined;

  write(text: string): void {
    if (this.isEnded || text === '') return;
    if (this.reader) this.reader.onText(text);
    else this.unread += text;
  }

  end(text = ''): this {
    this.write(text);
    this.isEnded = true;
    this.reader?.onEnd();
    return this;
  }

  hangUp(): void {
    if (this.isEnded) return;
    this.end();
    this.onHangUp?.();
  }

  /** Resolves at the end. */
  read(onText: (text: string) => void): Promise<void> {
    return new Promise((onEnd) => {
      const text = this.unread;
      this.unread = '';
      this.reader = { onText, onEnd };
      if (text) onText(text);
      if (this.isEnded) onEnd();
    });
  }

  async text(): Promise<string> {
    let all = '';
    await this.read((text) => (all += text));
    return all;
  }
}

/** The route turned a request away, as when it refuses a credential. The client gets its answer as it is. */
export class Refusal extends Error {
  readonly status: number;
  readonly text: string;

  constructor(status: number, text: string) {
    super(`The route answered with status ${status}`);
    this.status = status;
    this.text = text;
  }
}

export function headerOf({ headers }: { headers: HeaderMap }, name: string): string | undefined {
  const value = headers[name.toLowerCase()];
  return Array.isArray(value) ? value.join(', ') : value;
}

export function pathOf(url: string): string {
  return url.split('?', 1)[0]!;
}
