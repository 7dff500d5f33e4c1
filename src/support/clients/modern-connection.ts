// What a client's connection did under 2025-11-25, done in the ways of 2026-07-28.
import type { Client, Tool } from '@modelcontextprotocol/client';

type Fields = Record<string, unknown>;
type Filter = Parameters<Client['listen']>[0];
type Subscription = Awaited<ReturnType<Client['listen']>>;

export interface Outgoing {
  method: string;
  params?: Fields | undefined;
}

const META = 'io.modelcontextprotocol/';
const REOPEN_MS = 1000;

export class ModernConnection {
  /** The notifications that have a handler. */
  readonly handled = new Set<string>();
  private readonly client: Client;
  private readonly listsOfSdk: string[];
  private readonly streams = new Map<string, Promise<Subscription>>();
  private logLevel: unknown;
  private tools: Tool[] = [];
  private handle: Promise<unknown> | undefined;

  /** The SDK itself listens to the lists that its `listChanged` option names. */
  constructor(client: Client, listsOfSdk: string[]) {
    this.client = client;
    this.listsOfSdk = listsOfSdk;
  }

  reset(): void {
    this.streams.clear();
    this.tools = [];
    this.logLevel = this.handle = undefined;
  }

  async request({ method, params = {} }: Outgoing, send: (message: Outgoing) => Promise<object>): Promise<object> {
    const uri = String(params['uri']);
    if (method === 'ping') await this.client.discover();
    else if (method === 'logging/setLevel') this.logLevel = params['level'];
    else if (method === 'resources/subscribe') await this.listen(`resource ${uri}`, { resourceSubscriptions: [uri] });
    else if (method === 'resources/unsubscribe') await this.stopListening(`resource ${uri}`);
    else {
      // A 2025 server sent every log message until it was given a level.
      const level = this.logLevel ?? (this.hears('notifications/message') ? 'debug' : undefined);
      const _meta = { ...(level !== undefined && { [`${META}logLevel`]: level }), ...(params['_meta'] as Fields) };
      const given = method === 'tools/call' ? await this.withHandle(params) : params;
      return withoutOrigin((await send({ method, params: { ...given, _meta } })) as Fields);
    }
    return {};
  }

  /** A 2025 server announced changes to its lists unasked. */
  async listenToLists(): Promise<void> {
    for (const list of ['tools', 'prompts', 'resources'] as const) {
      const isWanted = this.hears(`notifications/${list}/list_changed`) && !this.listsOfSdk.includes(list);
      if (isWanted && this.client.getServerCapabilities()?.[list]?.listChanged)
        await this.listen(list, { [`${list}ListChanged`]: true }).catch((error: Error) => this.client.onerror?.(error));
    }
  }

  private hears(method: string): boolean {
    return this.handled.has(method) || this.client.fallbackNotificationHandler !== undefined;
  }

  private async listen(key: string, filter: Filter): Promise<void> {
    if (this.streams.has(key)) return void (await this.streams.get(key));
    const stream = this.client.listen(filter);
    this.streams.set(key, stream);
    const { closed } = await stream.catch((error: unknown) => {
      this.streams.delete(key);
      throw error;
    });
    const isWanted = (): boolean => this.streams.get(key) === stream && this.client.transport !== undefined;
    const reopen = (): void => {
      if (!isWanted()) return;
      this.streams.delete(key);
      this.listen(key, filter).catch((error: Error) => this.client.onerror?.(error));
    };
    void closed.then(() => isWanted() && setTimeout(reopen, REOPEN_MS));
  }

  private async stopListening(key: string): Promise<void> {
    const stream = this.streams.get(key);
    this.streams.delete(key);
    await (await stream)?.close();
  }

  /** One handle stands for the session that this connection was. A call that brings its own keeps it. */
  private async withHandle(params: Fields): Promise<Fields> {
    const find = (name: unknown): Tool | undefined => this.tools.find((tool) => tool.name === name);
    if (!find(params['name'])) this.tools = (await this.client.listTools().catch(() => ({ tools: [] }))).tools;
    const given = (params['arguments'] ?? {}) as Fields;
    for (const argument of find(params['name'])?.inputSchema.required ?? []) {
      const maker = find(`create_${argument}`) ?? find(`new_${argument}`);
      if (argument in given || !maker || !makesHandle(maker, argument)) continue;
      this.handle ??= this.client
        .callTool({ name: maker.name })
        .then(({ structuredContent }) => (structuredContent as Fields | undefined)?.[argument]);
      const handle = await this.handle.catch(() => undefined);
      if (handle === undefined) this.handle = undefined;
      return { ...params, arguments: { ...given, [argument]: handle } };
    }
    return params;
  }
}

/** It takes nothing, and its result is that one argument. */
function makesHandle({ inputSchema, outputSchema }: Tool, argument: string): boolean {
  const keys = (schema: Fields | undefined): string => Object.keys(schema?.['properties'] ?? {}).join();
  return keys(inputSchema) === '' && keys(outputSchema) === argument;
}

/** A gateway that filters a result must not pass it on as public, nor under the upstream server's name. */
function withoutOrigin({ ttlMs: _ttl, cacheScope: _scope, _meta, ...result }: Fields): Fields {
  const { [`${META}serverInfo`]: _server, ...meta } = (_meta ?? {}) as Fields;
  return Object.keys(meta).length > 0 ? { ...result, _meta: meta } : result;
}
