import { randomUUID } from 'node:crypto';
import * as modern from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { asObject, type JsonObject } from '../json.js';
import { allPages, CLIENT_CAPABILITIES, CLIENT_INFO, MODERN_VERSION, type List } from '../protocol.js';
import type { Era } from '../types.js';
import { within } from './no-answer.js';
import type { ServerProcess } from './server-process.js';
import type { Target } from './target.js';
import { balancedFetch, PipeTransport } from './transports.js';

export interface Persona {
  name?: string;
  capabilities?: JsonObject;
  headers?: Readonly<Record<string, string>>;
  onQuestion: (method: string, params: JsonObject) => JsonObject;
  onNotification?: (method: string, params: JsonObject) => void;
}

/** The official client of one era, connected. */
export interface Connection {
  serverName: string | undefined;
  instructions: string | undefined;
  capabilities: JsonObject;
  list(list: List): Promise<JsonObject[]>;
  callTool(name: string, args: JsonObject): Promise<JsonObject>;
  getPrompt(name: string, args: JsonObject): Promise<JsonObject>;
  readResource(uri: string): Promise<JsonObject>;
  subscribe(uri: string): Promise<unknown>;
  /** Asks for all log messages and list changes, in the way of the client's era. */
  listenToAll(): Promise<void>;
  close(): Promise<void>;
}

const LIST_METHODS = {
  tools: 'listTools',
  prompts: 'listPrompts',
  resources: 'listResources',
  resourceTemplates: 'listResourceTemplates',
} as const;
const QUESTIONS = { elicitation: 'elicitation/create', sampling: 'sampling/createMessage', roots: 'roots/list' };
const SSE_FALLBACK_STATUSES = [400, 404, 405];

export async function connect(target: Target, era: Era, persona: Persona): Promise<Connection> {
  const server = target.http ? undefined : target.start();
  const answered = <T>(what: string, work: Promise<T>): Promise<T> =>
    within(target.timeoutMs, what, server ? Promise.race([work, server.ended]) : work);
  // Our own limit comes first, and is the same for both eras. Cached answers would prove nothing.
  const options = { timeout: target.timeoutMs * 2, cacheMode: 'refresh' } as const;
  const client = era === '2026' ? modernClient(persona) : legacyClient(persona);
  client.fallbackNotificationHandler = async ({ method, params }: { method: string; params?: unknown }) =>
    persona.onNotification?.(method, asObject(params));
  // The clients' own handlers drop progress that comes just before its result, and add some for each round.
  client.removeNotificationHandler('notifications/progress');
  const level = era === '2026' && { 'io.modelcontextprotocol/logLevel': 'debug' };
  const meta = (): JsonObject => ({ progressToken: randomUUID(), ...level });
  const close = async (): Promise<void> => {
    const { transport } = client;
    if (transport instanceof StreamableHTTPClientTransport) {
      await answered('the end of the session', transport.terminateSession()).catch(() => {});
    }
    await client.close();
    await server?.stop();
  };

  try {
    const opening = open(client, target, server, persona, options);
    await answered(era === '2026' ? 'server/discover' : 'initialize', opening);
  } catch (error) {
    await close();
    throw error;
  }

  return {
    serverName: client.getServerVersion()?.name,
    instructions: client.getInstructions(),
    capabilities: asObject(client.getServerCapabilities()),
    async list({ method, field }) {
      const pages = await allPages<JsonObject>((params) =>
        answered<JsonObject>(method, client[LIST_METHODS[field]](params, options)),
      );
      return pages.flatMap((page) => page[field] as JsonObject[]);
    },
    callTool: (name, args) =>
      answered<JsonObject>(
        `the call of ${name}`,
        client instanceof LegacyClient
          ? client.callTool({ name, arguments: args, _meta: meta() }, undefined, options)
          : client.callTool({ name, arguments: args, _meta: meta() }, options),
      ),
    getPrompt: (name, args) =>
      answered<JsonObject>(
        'prompts/get',
        client.getPrompt({ name, arguments: args as Record<string, string>, _meta: meta() }, options),
      ),
    readResource: (uri) => answered<JsonObject>('resources/read', client.readResource({ uri, _meta: meta() }, options)),
    subscribe: (uri) =>
      client instanceof LegacyClient
        ? answered('resources/subscribe', client.subscribeResource({ uri }, options))
        : answered('subscriptions/listen', client.listen({ resourceSubscriptions: [uri] }, options)),
    async listenToAll() {
      const { logging, tools, prompts, resources } = client.getServerCapabilities() ?? {};
      const filter = {
        toolsListChanged: tools?.listChanged,
        promptsListChanged: prompts?.listChanged,
        resourcesListChanged: resources?.listChanged,
      };
      const asked =
        client instanceof LegacyClient
          ? logging && client.setLoggingLevel('debug', options)
          : Object.values(filter).some(Boolean) && client.listen(filter, options);
      // A refusal matters only if something is then missed, and the comparison shows that.
      await answered<unknown>('the request for notifications', Promise.resolve(asked)).catch(() => {});
    },
    close,
  };
}

function legacyClient({
  name = CLIENT_INFO.name,
  capabilities = CLIENT_CAPABILITIES,
  onQuestion,
}: Persona): LegacyClient {
  const client = new LegacyClient({ ...CLIENT_INFO, name }, { capabilities });
  client.fallbackRequestHandler = async ({ method, params }) => onQuestion(method, asObject(params));
  return client;
}

function modernClient({
  name = CLIENT_INFO.name,
  capabilities = CLIENT_CAPABILITIES,
  onQuestion,
}: Persona): modern.Client {
  const versionNegotiation = { mode: { pin: MODERN_VERSION } };
  const client = new modern.Client({ ...CLIENT_INFO, name }, { capabilities, versionNegotiation });
  for (const [capability, method] of Object.entries(QUESTIONS)) {
    if (!(capability in capabilities)) continue;
    client.setRequestHandler(
      method as 'roots/list',
      async ({ params }) => onQuestion(method, asObject(params)) as never,
    );
  }
  return client;
}

async function open(
  client: LegacyClient | modern.Client,
  target: Target,
  server: ServerProcess | undefined,
  persona: Persona,
  options: { timeout: number },
): Promise<void> {
  if (server) return client.connect(new PipeTransport(server) as Transport & modern.Transport, options);

  const urls = (client instanceof LegacyClient ? target.http?.legacyUrls : target.http?.urls) ?? [];
  const url = new URL(urls[0] as string);
  const headers = new Headers(target.http?.headers);
  for (const [name, value] of Object.entries(persona.headers ?? {})) headers.set(name, value);
  const settings = { requestInit: { headers: Object.fromEntries(headers) }, fetch: balancedFetch(target, urls) };
  if (client instanceof modern.Client) {
    return client.connect(new modern.StreamableHTTPClientTransport(url, settings), options);
  }

  try {
    await client.connect(new StreamableHTTPClientTransport(url, settings), options);
  } catch (error) {
    if (!(error instanceof StreamableHTTPError && SSE_FALLBACK_STATUSES.includes(error.code ?? 0))) throw error;
    // The route may speak the older HTTP+SSE. If it does not, the first error is the one that matters.
    await client.close();
    const transport = new SSEClientTransport(url, { ...settings, fetch: (to, init) => target.fetch(to, init) });
    await client.connect(transport, options).catch(() => Promise.reject(error));
  }
}
