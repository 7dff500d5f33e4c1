// The connection to the Redis or Valkey that replicas share, at MCP_STATE_URL.
import { createClient } from 'redis';
import { StoreError } from '../requests/request.js';

const TIMEOUT_MS = 3000;

interface Client {
  sendCommand(args: string[]): Promise<unknown>;
}

let connection: { client: Client; firstAttempt: Promise<unknown> } | undefined;

function connect(): NonNullable<typeof connection> {
  const url = process.env['MCP_STATE_URL'];
  if (!url) throw new StoreError('The server is not set up: MCP_STATE_URL must name its Redis or Valkey.');
  // Without the offline queue a call fails at once while the store is down. The client keeps trying to reconnect.
  const client = createClient({ url, disableOfflineQueue: true, socket: { reconnectStrategy: 200 } });
  client.unref();
  const firstAttempt = new Promise((resolve) => client.on('error', resolve).on('ready', resolve));
  client.connect().catch(() => {});
  return { client, firstAttempt };
}

/** One round trip. */
export async function redis(...command: (string | number)[]): Promise<unknown> {
  const { client, firstAttempt } = (connection ??= connect());
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>(
    (_resolve, reject) => (timer = setTimeout(reject, TIMEOUT_MS, new Error('no answer'))),
  );
  try {
    return await Promise.race([firstAttempt.then(() => client.sendCommand(command.map(String))), timeout]);
  } catch (error) {
    throw new StoreError(`The server cannot reach its state store (${(error as Error).message}). Try again shortly.`);
  } finally {
    clearTimeout(timer);
  }
}

/** Lets a `requestState` be used once among all replicas. */
export async function redeemInRedis(id: string, lifetimeMs: number): Promise<boolean> {
  return (await redis('SET', `mcp:redeemed:${id}`, '', 'NX', 'PX', lifetimeMs)) !== null;
}
