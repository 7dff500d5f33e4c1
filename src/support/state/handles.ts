// Gives 2026 clients a tool that makes a handle, and adds the handle to the tools that keep state.
// 2025 clients see neither.
import { randomUUID } from 'node:crypto';
import { type Fields, type McpRequest, addLayer, isModern, toolError } from '../requests/request.js';
import { type ClientState, withState } from './state.js';

const LONGEST_LIFETIME_MS = 365 * 24 * 60 * 60_000;

/** How long a handle lasts after its last use. */
export function handleLifetimeMs({ idleMs }: Limits = {}): number {
  return Math.ceil(Number(process.env['MCP_HANDLE_TTL_MS']) || Math.min(idleMs || 60 * 60_000, LONGEST_LIFETIME_MS));
}

/** The limits that the server sets on its sessions. */
export interface Limits {
  /** No handle is made while this many are alive. */
  maxHandles?: number | undefined;
  idleMs?: number | undefined;
}

export interface HandleStore {
  /** `start` runs with the new state in place. False if there is no room for another handle. */
  create(state: ClientState, start: () => Promise<void>, limits?: Limits): Promise<boolean>;
  /** Undefined if this user has no such handle. */
  use<T>(
    handle: string,
    user: string,
    work: (state: ClientState) => Promise<T>,
    limits?: Limits,
  ): Promise<T | undefined>;
}

export interface HandleOptions extends Limits {
  store: HandleStore;
  /** The tools that reach the client's state. */
  tools: string[] | 'all';
  argument?: string;
  createTool?: string;
}

type Hook = (handle: string) => unknown;

const createdHooks: Hook[] = [];
const expiredHooks: Hook[] = [];
const serverHooks = new WeakMap<object, Hook>();
const lastServerHook = new WeakMap<ClientState, Hook>();

/** For a handle whose last call was on another replica. */
let anyServerHook: Hook | undefined;

/** What ran when a session began. */
export function onHandleCreated(hook: Hook): void {
  createdHooks.push(hook);
}

/** What ran when a session closed. */
export function onHandleExpired(hook: Hook): void {
  expiredHooks.push(hook);
}

/** In place of `onclose`. A 2026 client's server closes after each request, while its state lives on. */
export function onSessionEnd(
  server: { onclose?: (() => void) | undefined; getNegotiatedProtocolVersion(): string | undefined },
  hook: Hook,
): void {
  server.onclose = (): void => void (isModern(server) || hook(''));
  const earlier = serverHooks.get(server);
  serverHooks.set(server, (handle) => Promise.all([earlier?.(handle), hook(handle)]));
}

/** For stores: runs the clean-up for a handle that has expired. */
export async function cleanUp(state: ClientState): Promise<void> {
  for (const hook of [lastServerHook.get(state) ?? anyServerHook, ...expiredHooks]) {
    try {
      await withState(state, () => hook?.(state.handle));
    } catch (error) {
      console.error('The clean-up of an expired handle failed:', error);
    }
  }
}

export function enableHandles<T extends object>(server: T, options: HandleOptions): T {
  const { store, tools, argument = 'handle', createTool = 'create_handle' } = options;
  const needsHandle = (name: unknown): boolean => tools === 'all' || tools.includes(name as string);
  const advice = `Call ${createTool} to get one, and pass it as "${argument}".`;

  function list(request: McpRequest, result: Fields): Fields {
    const listed = (result['tools'] as Fields[]).map((tool) => {
      if (!needsHandle(tool['name'])) return tool;
      const schema = tool['inputSchema'] as { properties?: Fields; required?: string[] };
      if (schema.properties?.[argument]) throw new Error(`The tool ${String(tool['name'])} has its own "${argument}"`);
      const properties = { ...schema.properties, [argument]: { type: 'string', description: `From ${createTool}` } };
      return { ...tool, inputSchema: { ...schema, properties, required: [...(schema.required ?? []), argument] } };
    });
    const creator = {
      name: createTool,
      description: `Starts a conversation with this server. Call it once, and pass the result to each tool that takes "${argument}". It expires after ${inWords(handleLifetimeMs(options))} without use.`,
      inputSchema: { type: 'object', properties: {} },
      outputSchema: { type: 'object', properties: { [argument]: { type: 'string' } }, required: [argument] },
    };
    return { ...result, tools: request.params['cursor'] ? listed : [...listed, creator] };
  }

  function noteHook(state: ClientState): void {
    const hook = serverHooks.get('server' in server ? (server.server as object) : server);
    if (hook) lastServerHook.set(state, (anyServerHook = hook));
  }

  async function create(request: McpRequest): Promise<Fields> {
    const state = { handle: randomUUID(), owner: request.user, values: new Map() };
    const start = async (): Promise<void> => {
      for (const hook of createdHooks) await withState(state, () => hook(state.handle));
    };
    noteHook(state);
    if (!(await store.create(state, start, options)))
      return toolError(
        'This server has as many conversations as it allows. Use a handle that you have, or come back later.',
      );
    return {
      content: [{ type: 'text', text: `${argument}: ${state.handle}` }],
      structuredContent: { [argument]: state.handle },
    };
  }

  async function call(request: McpRequest, next: () => Promise<Fields>): Promise<Fields> {
    const { [argument]: handle, ...own } = (request.params['arguments'] ?? {}) as Fields;
    if (typeof handle !== 'string') return toolError(`This tool needs a handle. ${advice}`);
    request.params = { ...request.params, arguments: own };
    const work = (state: ClientState): Promise<Fields> => {
      noteHook(state);
      // The result may point into the state, so it is copied while that is still this client's.
      return withState(state, async () => JSON.parse(JSON.stringify(await next())) as Fields);
    };
    const result = await store.use(handle, request.user, work, options);
    return result ?? toolError(`This handle is unknown or has expired, and its state is gone. ${advice}`);
  }

  addLayer(server, 'handles', async (request, next) => {
    // A stdio process has one client, whose state needs no handle.
    if (request.context && !(request.context as { http?: unknown }).http) return next();
    if (request.method === 'tools/list') return list(request, await next());
    if (request.method !== 'tools/call') return next();
    if (request.params['name'] === createTool) return create(request);
    return needsHandle(request.params['name']) ? call(request, next) : withState(null, next);
  });
  return server;
}

function inWords(ms: number): string {
  return ms < 120_000 ? `${Math.round(ms / 1000)} seconds` : `${Math.round(ms / 60_000)} minutes`;
}
