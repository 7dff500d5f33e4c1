// Node takes as long to make an `AbortSignal` as to parse a request, and few requests are ever cancelled.

/** What these modules use of an `AbortSignal`. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

export class Cancellation implements Signal {
  aborted = false;
  reason: unknown;
  private listeners: (() => void)[] = [];

  addEventListener(_type: 'abort', listener: () => void): void {
    this.listeners.push(listener);
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    this.listeners = this.listeners.filter((each) => each !== listener);
  }

  abort(reason?: unknown): void {
    if (this.aborted) return;
    [this.aborted, this.reason] = [true, reason];
    while (this.listeners.length > 0) this.listeners.shift()!();
  }
}
