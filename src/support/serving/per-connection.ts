// SDK 2 wants a new server for each connection, and over HTTP for each 2026 request. This lets code that holds one
// server for the whole process stay as it is: its set-up is noted once, and applied to each new server.
import { AsyncLocalStorage } from 'node:async_hooks';
import { McpServer, PerRequestHTTPServerTransport, Server, type Transport } from '@modelcontextprotocol/server';

type AnyServer = McpServer | Server;
type Members = Record<PropertyKey, unknown>;
/** Finds, in one of the servers, the object that the user's code is talking to. */
type Locate = (server: AnyServer) => Members;

const SETS_UP = /^(?:register\w+|(?:set|remove)\w+Handler|set|use|enable|disable|update|remove)$/;
const TELLS_EVERYONE = /^(?:send\w+ListChanged|sendResourceUpdated)$/;
const MAX_EARLY_MESSAGES = 100;
const METHODS = [
  'initialize',
  'server/discover',
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'resources/subscribe',
  'resources/unsubscribe',
  'completion/complete',
];

const builders = new WeakMap<object, (hasOnclose: boolean) => AnyServer>();

/** A new server with all the set-up that `shared` has had. With `onclose: false`, it closes without that hook. */
export function newConnection<T extends AnyServer>(shared: T, { onclose = true } = {}): T {
  return builders.get(shared)!(onclose) as T;
}

/** Stands for all the servers. Inside a handler it is the one that serves the request. */
export function perConnection<T extends AnyServer>(create: () => T): T {
  const serving = new AsyncLocalStorage<AnyServer>();
  const setUp: ((server: AnyServer) => unknown)[] = [];
  const connected = new Set<AnyServer>();
  /** What start-up code sent before any client came. On stdio, a 2025 client gets it with its handshake. */
  const early: Parameters<Server['notification']>[0][] = [];
  // Never connected. It takes the set-up first, so that a mistake in it fails at start-up.
  const template = create();
  if (isMock(template)) {
    builders.set(template, () => template);
    return template;
  }
  lowLevel(template).notification = async (message): Promise<void> => {
    if (early.length < MAX_EARLY_MESSAGES) early.push(message);
  };

  const withoutOnclose = new WeakSet<AnyServer>();

  function build(hasOnclose = true): AnyServer {
    const server: AnyServer = create();
    if (!hasOnclose) withoutOnclose.add(server);
    const inner = lowLevel(server);
    for (const method of METHODS) inner.use(method, (request, ctx, next) => serving.run(server, next, request, ctx));
    inner.use('initialize', async (request, ctx, next) => {
      if (!ctx.http) await Promise.allSettled(early.splice(0).map((message) => inner.notification(message)));
      return next(request, ctx);
    });
    setUp.forEach((step) => step(server));
    const start = inner.connect.bind(inner);
    inner.connect = (transport): Promise<void> => {
      const { onclose } = transport;
      transport.onclose = (): void => {
        connected.delete(server);
        onclose?.();
      };
      connected.add(server);
      return start(transport);
    };
    return server;
  }

  const connectedByCaller = new WeakSet<AnyServer>();

  function connect(transport: Transport): Promise<void> {
    const server = build();
    connectedByCaller.add(server);
    return server.connect(transport);
  }

  /** A route may close the shared server after each 2025 request. That must not end the requests of 2026 clients. */
  async function close(): Promise<void> {
    const isOnHttp = ({ transport }: Server): boolean =>
      transport instanceof PerRequestHTTPServerTransport || transport?.sessionId !== undefined;
    await Promise.all(
      [...connected]
        .filter((server) => connectedByCaller.has(server) || !isOnHttp(lowLevel(server)))
        .map((server) => server.close()),
    );
  }

  function note(step: (server: AnyServer) => unknown): void {
    [template, ...connected].forEach(step);
    setUp.push(step);
  }

  function standIn(locate: Locate): object {
    const invoke = (server: AnyServer, key: string, args: unknown[]): unknown =>
      (locate(server)[key] as (...args: unknown[]) => unknown)(...args);
    const current = (): AnyServer => serving.getStore() ?? [...connected].pop() ?? template;
    let inner: object | undefined;
    const proxy: object = new Proxy(locate(template), {
      set(_target, key, value): boolean {
        note((server) => {
          if (key !== 'onclose' || !withoutOnclose.has(server)) locate(server)[key] = value;
        });
        return true;
      },
      get(target, key): unknown {
        if (key === 'server' && 'server' in target)
          return (inner ??= standIn((server) => lowLevel(server) as unknown as Members));
        if (key === '_requestHandlers') return standIn((server) => locate(server)[key] as Members);
        if (typeof key !== 'string' || typeof target[key] !== 'function' || /^(?:on|constructor$)/.test(key))
          return locate(current())[key];
        // A subclass's own method works on all the servers through `this`.
        const isSubclassMethod =
          (target instanceof McpServer || target instanceof Server) &&
          !(key in McpServer.prototype) &&
          !(key in Server.prototype);
        if (isSubclassMethod && !Object.prototype.hasOwnProperty.call(target, key)) return target[key];
        if (key === 'connect') return connect;
        if (key === 'close') return close;
        return (...args: unknown[]): unknown => {
          if (TELLS_EVERYONE.test(key))
            return Promise.allSettled([...connected].map((server) => invoke(server, key, args))).then(() => {});
          if (!SETS_UP.test(key)) return invoke(current(), key, args);
          const results = new WeakMap<AnyServer, unknown>();
          note((server) => results.set(server, invoke(server, key, args)));
          // A registered tool, prompt or resource can be changed later, in every server alike.
          return typeof results.get(template) === 'object'
            ? standIn((server) => results.get(server) as Members)
            : undefined;
        };
      },
    });
    builders.set(proxy, (hasOnclose) => locate(build(hasOnclose)) as unknown as AnyServer);
    return proxy;
  }

  return standIn((server) => server as unknown as Members) as T;
}

/** A test that mocks the SDK expects to find its own object, with the calls that it recorded. */
function isMock(server: AnyServer): boolean {
  return lowLevel(server)?.getCapabilities?.() === undefined;
}

function lowLevel(server: AnyServer): Server {
  return 'server' in server ? server.server : server;
}
