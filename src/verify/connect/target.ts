import { NoAnswer } from './no-answer.js';
import { ServerProcess, type Launch } from './server-process.js';

const STDERR_LINES = 40;

export interface HttpAddress {
  urls: readonly string[];
  legacyUrls: readonly string[];
  headers: Readonly<Record<string, string>>;
}

/** The server under test. It owns each process and request, so that closing it leaves nothing running. */
export class Target {
  readonly http: HttpAddress | undefined;
  readonly timeoutMs: number;
  readonly #launch: Launch | undefined;
  readonly #processes: ServerProcess[] = [];
  readonly #closed = new AbortController();
  readonly #stderr: string[] = [];

  constructor(address: Launch | HttpAddress, timeoutMs: number) {
    if ('urls' in address) this.http = address;
    else this.#launch = address;
    this.timeoutMs = timeoutMs;
  }

  get stderr(): string {
    return this.#stderr.join('\n');
  }

  get signal(): AbortSignal {
    return this.#closed.signal;
  }

  start(): ServerProcess {
    this.signal.throwIfAborted();
    if (!this.#launch) throw new TypeError('An HTTP server cannot be started');
    const earlierRuns = new Set(this.#stderr);
    const started = new ServerProcess(this.#launch, (line) => {
      // Each run prints the same banner, or the same stack trace.
      if (!earlierRuns.has(line) && this.#stderr.push(line) > STDERR_LINES) this.#stderr.shift();
    });
    this.#processes.push(started);
    return started;
  }

  async fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
    const signal = AbortSignal.any(init.signal ? [this.signal, init.signal] : [this.signal]);
    try {
      // A redirect would take the user's headers to an address that they did not name.
      return await fetch(url, { ...init, signal, redirect: 'manual' });
    } catch (error) {
      if (signal.aborted) throw error;
      const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new NoAnswer(`cannot connect to ${displayUrl(url)}: ${cause?.code ?? cause?.message ?? message}`);
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all(this.#processes.map((running) => running.stop()));
  }
}

/** Without the query, which may hold a key. */
export function displayUrl(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

/** Gives the next URL at each call. */
export function inTurn(urls: readonly string[]): () => string {
  let turn = 0;
  return () => urls[turn++ % urls.length] as string;
}
