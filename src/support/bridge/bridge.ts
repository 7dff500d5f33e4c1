// A bridge turns each 2026-07-28 request into the 2025 messages that it stands for, and hands them to the server's own
// code inside this process. It speaks only the wire protocol, so it serves any SDK and any framework.
import { holdQuestions } from './jsonrpc-hold.js';
import { relayLogs } from './jsonrpc-logging.js';
import { serve2026 } from './jsonrpc-modern.js';
import { addResultFields } from './jsonrpc-results.js';
import { enableSubscriptions } from './jsonrpc-subscriptions.js';
import { checkParamHeaders } from './jsonrpc-tools.js';
import { type Endpoint, createEndpoint } from './jsonrpc.js';

export interface BridgeOptions {
  /** With `reject`, 2025 clients get the protocol's version error. */
  legacy?: 'serve' | 'reject';
  /** Some tool marks an argument with `x-mcp-header`, so every call is checked against its tool. */
  paramHeaders?: boolean;
  /** Each adds to what the bridge does. */
  use?: ((endpoint: Endpoint) => void)[];
}

export function createBridge({ legacy, paramHeaders, use = [] }: BridgeOptions): Endpoint {
  const endpoint = createEndpoint({ introducedBy: 'initialize', readsClient: true, awaitsReady: true });
  endpoint.isBridge = true;
  holdQuestions(endpoint);
  enableSubscriptions(endpoint);
  relayLogs(endpoint, { setLevel: true });
  checkParamHeaders(endpoint, { onlyIfKnown: !paramHeaders });
  addResultFields(endpoint);
  serve2026(endpoint, { legacy });
  for (const extend of use) extend(endpoint);
  return endpoint;
}
