// A 2026 client receives log messages and progress only on the request that caused them, and logs only at the level
// that the request names. Nothing here changes what a 2025 client receives.
import type {
  EmptyResult,
  McpServer,
  Server,
  ServerContext,
  SetLevelRequest,
  Transport,
} from '@modelcontextprotocol/server';
import { type McpRequest, addLayer, currentRequest, isModern } from './request.js';

const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';
const LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** The requests in progress on each connection, by id. */
const open = new WeakMap<Transport, Map<unknown, McpRequest>>();

/** Works on the connection, so it makes no difference how a message is sent, or by which library. */
export function routeMessages<T extends object>(server: T): T {
  addLayer(server, 'messages', async (request, next) => {
    const transport = request.connection as Transport | undefined;
    // A client that only probes may go on as a 2025 client.
    if (!transport || request.method === 'server/discover') return next();
    if (!open.has(transport)) route(transport);
    const { id } = (request.context as ServerContext).mcpReq;
    open.get(transport)!.set(id, request);
    return next().finally(() => open.get(transport)!.delete(id));
  });
  return server;
}

function route(transport: Transport): void {
  open.set(transport, new Map());
  const send = transport.send.bind(transport);
  transport.send = async (message, options): Promise<void> => {
    if (!('method' in message) || !/^notifications\/(?:message|progress)$/.test(message.method))
      return send(message, options);
    if (options?.relatedRequestId === undefined)
      // A message from another client's request, or from outside any, has nowhere to go.
      return currentRequest()?.connection === transport
        ? sendOnCurrent({ method: message.method, params: message.params })
        : undefined;
    const envelope = open.get(transport)!.get(options.relatedRequestId)?.envelope;
    const least = LEVELS.indexOf(envelope?.[LOG_LEVEL]);
    const isWanted = least >= 0 && LEVELS.indexOf(message.params?.['level']) >= least;
    return isWanted || message.method !== 'notifications/message' ? send(message, options) : undefined;
  };
}

/** In place of a handler of `logging/setLevel`. It also runs before a 2026 request that names another level. */
export function onSetLevel(
  server: Server,
  handler: (request: SetLevelRequest, ctx: ServerContext) => EmptyResult | Promise<EmptyResult>,
): void {
  server.setRequestHandler('logging/setLevel', handler);
  const levels = new WeakMap<object, unknown>();
  addLayer(server, 'ready', async (request, next) => {
    const level = request.envelope[LOG_LEVEL] as LogMessage['level'] | undefined;
    const connection = request.connection ?? request;
    if (level && levels.get(connection) !== level) {
      levels.set(connection, level);
      await handler({ method: 'logging/setLevel', params: { level } }, request.context as ServerContext);
    }
    return next();
  });
}

type LogMessage = Parameters<Server['sendLoggingMessage']>[0];
type Notification = Parameters<Server['notification']>[0];
type Notify = ServerContext['mcpReq']['notify'];

/** Code that writes `server?.` passes no server, and nothing is sent. */
type Optional<T> = T | null | undefined;

/** In place of `server.sendLoggingMessage`, in code that version 0.1.0 migrated. So are the next two. */
export async function sendLog(
  server: Optional<Pick<Server, 'sendLoggingMessage'>>,
  ...args: Parameters<Server['sendLoggingMessage']>
): Promise<void> {
  const inner = (server as Optional<McpServer>)?.server ?? server;
  if (!servesModern(inner)) return server?.sendLoggingMessage(...args);
  return onOwnRequest(inner, { method: 'notifications/message', params: args[0] });
}

/** In place of `server.notification`, for a log message or progress. */
export async function sendOnRequest(
  server: Optional<Pick<Server, 'notification'>>,
  ...args: Parameters<Server['notification']>
): Promise<void> {
  return servesModern(server) ? onOwnRequest(server, args[0]) : server?.notification(...args);
}

/** In place of `ctx.mcpReq.notify` for a log message, which that would send at any level. */
export function sendAtLevel(notify: Notify, notification: Parameters<Notify>[0]): Promise<void> {
  return currentRequest() ? sendOnCurrent(notification) : notify(notification);
}

/** In place of `server.ping`. A 2026 client cannot be pinged, and is there for as long as its connection is open. */
export async function ping(server: Optional<Server>): Promise<EmptyResult> {
  return !server || (server.transport && isModern(server)) ? {} : server.ping();
}

/** A test's mock of a server may lack the method. */
function servesModern(server: unknown): server is Server {
  return typeof (server as Optional<Server>)?.getNegotiatedProtocolVersion === 'function' && isModern(server as Server);
}

/** A message for another client's server, or from outside any request, has nowhere to go. */
async function onOwnRequest(server: Server, notification: Notification): Promise<void> {
  if (currentRequest()?.connection === server.transport) await sendOnCurrent(notification);
}

async function sendOnCurrent(notification: Notification): Promise<void> {
  const request = currentRequest();
  const { mcpReq } = (request?.connection ? request.context : {}) as Partial<ServerContext>;
  if (!mcpReq || mcpReq.signal.aborted) return;
  if (notification.method !== 'notifications/message') return mcpReq.notify(notification);
  const { level, data, logger } = notification.params as LogMessage;
  return mcpReq.log(level, data, logger);
}
