// A client for servers of both eras. It opens as it always did, so a server that worked sees no change. If the server
// refuses that, it speaks 2026-07-28, and the calls that the revision removed go on working.
import { Client, type ClientOptions, type Implementation, type Transport } from '@modelcontextprotocol/client';
import { ModernConnection, type Outgoing } from './modern-connection.js';

type ConnectOptions = Parameters<Client['connect']>[1];

export class NegotiatingClient extends Client {
  private readonly prefers2025: boolean;
  private readonly modernConnection: ModernConnection;

  /** With `versionNegotiation: { mode: 'auto' }` it tries 2026-07-28 first. */
  constructor(info: Implementation, options: ClientOptions = {}) {
    super(info, { versionNegotiation: { mode: 'auto' }, inputRequired: { maxRounds: 100 }, ...options });
    this.prefers2025 = !options.versionNegotiation;
    const modern = (this.modernConnection = new ModernConnection(this, Object.keys(options.listChanged ?? {})));
    const isModern = (): boolean => this.getProtocolEra() === 'modern';

    // Every method of the client goes through one of these three. They are replaced here to keep their overloads.
    const request = this.request.bind(this) as (message: Outgoing, ...rest: unknown[]) => Promise<object>;
    const notification = this.notification.bind(this);
    const setHandler = this.setNotificationHandler.bind(this) as (method: string, ...rest: unknown[]) => void;
    this.request = ((message: Outgoing, ...rest: unknown[]) =>
      isModern()
        ? modern.request(message, (each) => request(each, ...rest))
        : request(message, ...rest)) as Client['request'];
    // A 2026 server asks for the roots whenever it needs them.
    this.notification = async (message, sendOptions): Promise<void> =>
      isModern() && message.method === 'notifications/roots/list_changed'
        ? undefined
        : notification(message, sendOptions);
    this.setNotificationHandler = ((method: string, ...rest: unknown[]): void => {
      setHandler(method, ...rest);
      modern.handled.add(method);
      if (isModern()) void modern.listenToLists();
    }) as Client['setNotificationHandler'];
  }

  override async connect(transport: Transport, options?: ConnectOptions): Promise<void> {
    this.modernConnection.reset();
    if (!this.prefers2025 || options?.prior) await super.connect(transport, options);
    else {
      const refusal = await this.tryHandshake(transport, options);
      if (!refusal) return;
      // The transport is still open from the first attempt.
      const { start } = transport;
      transport.start = async (): Promise<void> => {};
      await super
        .connect(transport, options)
        .catch((error: unknown) => Promise.reject(refusal.code === UNSUPPORTED_VERSION ? error : refusal))
        .finally(() => (transport.start = start));
    }
    if (this.getProtocolEra() === 'modern') await this.modernConnection.listenToLists();
  }

  /** The SDK closes the transport when `initialize` fails. After a refusal it stays open, and no hook hears of it. */
  private async tryHandshake(transport: Transport, options: ConnectOptions): Promise<Refusal | undefined> {
    const { close, onclose, onerror, onmessage } = transport;
    const hooks = { onclose: this.onclose, onerror: this.onerror };
    const errors: Error[] = [];
    let refusal: Refusal | undefined;
    let isClosing = false;
    transport.onclose = (): void => void (refusal ?? onclose?.());
    this.onerror = (error): void => void errors.push(error);
    transport.close = async (): Promise<void> => {
      isClosing = true;
      // A close that the user asked for takes effect at once. The SDK's own comes with the failure.
      setTimeout(() => refusal ?? close.call(transport).catch(() => {}));
    };
    try {
      await super.connect(transport, { ...options, prior: { kind: 'legacy' } });
      return undefined;
    } catch (error) {
      if (!isClosing || !isRefusal(error)) throw error;
      refusal = error;
      this.onclose = (): void => {};
      transport.onclose?.();
      Object.assign(transport, { onclose, onerror, onmessage });
      return refusal;
    } finally {
      transport.close = close;
      Object.assign(this, hooks);
      if (!refusal) errors.forEach((error) => hooks.onerror?.(error));
    }
  }
}

const UNSUPPORTED_VERSION = -32022;

interface Refusal {
  code?: unknown;
  status?: unknown;
}

/** A JSON-RPC error, or the status with which HTTP carries one. A failed sign-in or a timeout says nothing of the era. */
function isRefusal(error: unknown): error is Refusal {
  const { code, status } = (error ?? {}) as Refusal;
  return (typeof code === 'number' && code < 0) || status === 400;
}
