// A bridge over HTTP, where it keeps sessions for many callers.
import type { Fields } from '../requests/request.js';
import type { HandleOptions } from '../state/handles.js';
import { admit } from './bridge-admit.js';
import type { Compared } from './bridge-compare.js';
import { bridgeHandles } from './bridge-handles.js';
import { Pool, type PoolOptions, keyOf } from './bridge-pool.js';
import { type BridgeOptions, createBridge } from './bridge.js';
import type { Endpoint } from './jsonrpc.js';

export interface HttpBridgeOptions extends BridgeOptions, PoolOptions {
  /** The tools that use what the server keeps for a session. */
  handles?: Omit<HandleOptions, 'store'>;
  /** The lists, resources and prompts whose answer may depend on what those tools did. */
  compare?: Compared;
  /** The most that is read of a 2026 request, before the server's own limit applies. */
  maxBodyBytes?: number;
}

export interface HttpBridge {
  endpoint: Endpoint;
  pool: Pool;
}

export function createHttpBridge(options: HttpBridgeOptions): HttpBridge {
  const endpoint = createBridge(options);
  const pool = new Pool(options);
  endpoint.isSameCaller = (a, b): boolean => keyOf(a) === keyOf(b);
  endpoint.admit = (request, next): Promise<Fields> => admit(pool, request, next);
  endpoint.inSession = (_request, next): Promise<Fields> => next();
  if (options.handles) bridgeHandles(endpoint, pool, options.handles, options.compare);
  return { endpoint, pool };
}
