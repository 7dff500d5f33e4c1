// Puts a bridge in front of the HTTP servers of this process, whichever framework or dependency made them.
// The messages that a 2026 request stands for enter each server as requests do, so they pass all its middleware.
import { Server, type IncomingMessage, type ServerResponse } from 'node:http';
import { Server as SecureServer } from 'node:https';
import { Server as NetServer, type Socket } from 'node:net';
import type { Credentials } from '../requests/caller.js';
import { processWide } from '../requests/request.js';
import { onServerClose } from '../serving/shutdown.js';
import { type HttpBridge, type HttpBridgeOptions, createHttpBridge } from './bridge-sessions.js';
import type { Lease } from './bridge-pool.js';
import { peerOf, standInSocket } from './bridge-socket.js';
import { MAX_BODY_BYTES, claims2026, respond, tooLarge } from './jsonrpc-http.js';
import { peek, sendReply, whenGone } from './jsonrpc-node-io.js';
import { type Route, headerOf } from './jsonrpc-route.js';
import { standInRequest, standInResponse } from './jsonrpc-stand-in.js';
import { parseMessage } from './jsonrpc.js';

type Emit = (this: NetServer, event: string, ...args: unknown[]) => boolean;

interface Installed {
  options: HttpBridgeOptions;
  bridge: HttpBridge;
}

/** Requests that the bridge has made, or has looked at and left to the server. */
const passing = new WeakSet<object>();
const servers = new WeakMap<Route, NetServer>();

/** Call it before the first request comes. */
export function bridgeHttp(options: HttpBridgeOptions = {}): void {
  const installed = processWide('http-bridge', () => install({ options, bridge: createHttpBridge(options) }));
  if (JSON.stringify(installed.options) === JSON.stringify(options)) return;
  // Two packages in one process: a tool that either of them lists keeps its handle.
  const all = [installed.options.handles, options.handles].flatMap((each) => each ?? []);
  const tools = all.some((each) => each.tools === 'all') ? 'all' : all.flatMap((each) => each.tools);
  const reads = [installed.options.compare, options.compare].flatMap((each) => each ?? []);
  const compare = reads.includes('all') ? 'all' : reads;
  installed.options = { ...installed.options, ...options, compare, ...(all[0] && { handles: { ...all[0], tools } }) };
  installed.bridge = createHttpBridge(installed.options);
}

function install(installed: Installed): Installed {
  // HTTP/2 servers have no class of their own to import, and all of them are a net.Server.
  const inherited = Object.getPrototypeOf(NetServer.prototype) as { emit: Emit };
  const emit = Object.getOwnPropertyDescriptor(NetServer.prototype, 'emit')?.value as Emit | undefined;
  const hook = (next: () => Emit): Emit =>
    function (event, ...args): boolean {
      const [req, res] = args as [IncomingMessage, ServerResponse];
      const take = event === 'request' && !passing.has(req) && handlerFor(installed, req);
      if (!take) return next().call(this, event, ...args);
      passing.add(req);
      take(installed, this, req, res, () => next().call(this, event, req, res)).catch((error: unknown) => {
        console.error('Could not serve a 2026 request:', error);
        if (!res.headersSent) res.statusCode = 500;
        res.end();
      });
      return true;
    };
  Object.assign(NetServer.prototype, { emit: hook(() => emit ?? inherited.emit) });
  // A tracer may have put its own `emit` on these, which would go straight to the listeners.
  for (const { prototype } of [Server, SecureServer]) {
    const own = Object.getOwnPropertyDescriptor(prototype, 'emit')?.value as Emit | undefined;
    if (own) Object.assign(prototype, { emit: hook(() => own) });
  }
  return installed;
}

function handlerFor({ bridge, options }: Installed, req: IncomingMessage): typeof serve | undefined {
  if (req?.method === 'GET' && options.sharedServer && options.sse)
    return /event-stream/.test(headerOf(req, 'accept') ?? '') ? makeWay : undefined;
  if (req?.method !== 'POST') return undefined;
  const isRefused = bridge.endpoint.refuse !== undefined && /json/.test(headerOf(req, 'content-type') ?? '');
  return claims2026(req) || headerOf(req, 'mcp-method') || isRefused ? serve : undefined;
}

/** A server with room for one stream was free again once its client had left, so an idle session must not fill it. */
const makeWay: typeof serve = async ({ bridge }, _server, _req, _res, pass): Promise<void> => {
  if (await bridge.pool.closeIdle()) await new Promise(setImmediate);
  pass();
};

async function serve(
  { bridge, options: { maxBodyBytes = MAX_BODY_BYTES } }: Installed,
  server: NetServer,
  req: IncomingMessage,
  res: ServerResponse,
  pass: () => unknown,
): Promise<void> {
  const route = routeOf(server, req, res);
  const body = await peek(req, maxBodyBytes);
  const reply =
    body.length > maxBodyBytes
      ? tooLarge(bridge.endpoint, req, maxBodyBytes)
      : respond(bridge.endpoint, parseMessage(body.toString()), route);
  if (!reply) return void pass();
  closeWith(server, bridge);
  req.resume();
  await sendReply(await reply, res);
}

function routeOf(server: NetServer, real: IncomingMessage, realResponse: ServerResponse): Route {
  const { url = '/' } = real;
  const headers = { host: headerOf(real, ':authority'), ...real.headers };
  const peer = peerOf(real.socket);
  const call: Route['call'] = async (inner, body) => {
    const socket: Socket = standInSocket(peer);
    const req = standInRequest(socket, inner);
    const { res, reply } = standInResponse(req, body);
    res.once('close', () => res.writableEnded || socket.destroy());
    socket.once('close', () => res.destroy());
    passing.add(req);
    server.emit('request', req, res);
    return { ...(await reply), caller: { url, headers, req, auth: (req as { auth?: Credentials }).auth } };
  };
  const route = { url, headers, caller: { url, headers }, peer: peer.key, signal: whenGone(realResponse), call };
  servers.set(route, server);
  return route;
}

const watched = new WeakSet<NetServer>();

/** A server that closes waits for its 2026 streams. Once it has closed, the streams of its sessions go as well. */
function closeWith(server: NetServer, { pool }: HttpBridge): void {
  if (watched.has(server)) return;
  watched.add(server);
  const own = (): Lease[] =>
    pool.leases.filter(({ session }) => session.latest && servers.get(session.latest.http!.route) === server);
  onServerClose({ socket: { server } }, () =>
    own().forEach(({ session }) => session.onStreamEnd.forEach((end) => end())),
  );
  server.on('close', () => own().forEach((lease) => pool.forget(lease)));
}
