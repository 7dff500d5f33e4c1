// Lets a handle stand for a session of the server's own.
import { type HandleOptions, enableHandles, onHandleCreated, onHandleExpired } from '../state/handles.js';
import { closeSession, enableSessions, openSession } from './jsonrpc-sessions.js';
import type { Endpoint } from './jsonrpc.js';

export function enableSessionHandles(endpoint: Endpoint, options: HandleOptions): void {
  enableSessions(endpoint);
  enableHandles(endpoint, options);
  onHandleCreated(openSession(endpoint));
  onHandleExpired(closeSession);
}
