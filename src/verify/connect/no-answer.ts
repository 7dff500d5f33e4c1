/** The server gave no MCP answer at all: it is down, it hangs, or something else is at its address. */
export class NoAnswer extends Error {
  override name = 'NoAnswer';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function within<T>(timeoutMs: number, what: string, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new NoAnswer(`no answer to ${what} within ${timeoutMs / 1000} s`)), timeoutMs);
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
