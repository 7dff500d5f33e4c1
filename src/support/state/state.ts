// State that belongs to one client. A 2025 client is known by its session id, and a 2026 client by its handle.
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { addLayer, processWide, useUpServer } from '../requests/request.js';

export interface ClientState {
  handle: string;
  /** The user who made the handle. */
  owner: string;
  /** The `perClient` variables, by name. */
  values: Map<string, unknown>;
}

type Container =
  Map<unknown, unknown> | WeakMap<object, unknown> | Set<unknown> | WeakSet<object> | Record<string, unknown>;

interface ContainerOptions {
  /** Holds credentials or the like, which each request brings and no store keeps. */
  perRequest?: boolean;
  /** Its keys hold the handle among other things, so a client may have several entries. */
  compoundKeys?: boolean;
}

const states = processWide('states', () => new AsyncLocalStorage<ClientState | null>());
const containers = processWide('containers', () => new Map<string, ContainerOptions & { container: Container }>());

/** Null stands for a call that brought no handle. */
export function withState<T>(state: ClientState | null, work: () => T): T {
  return states.run(state, work);
}

export function currentState(): ClientState | undefined {
  return states.getStore() ?? undefined;
}

/** The handle of a 2026 client's call, or else the session id. */
export function sessionKey<T extends string | null | undefined = undefined>(
  session: { sessionId?: T } | undefined,
): string | T | undefined {
  return states.getStore()?.handle ?? session?.sessionId;
}

/** The same, where the code has the session id itself. */
export function handleOr<T>(sessionId: T): string | T {
  return states.getStore()?.handle ?? sessionId;
}

/** For a container whose key is the session's server or transport. A 2026 client has a new one in each request. */
export function clientKey<T extends object | undefined>(connection: T): T {
  const state = states.getStore();
  if (!state) return connection;
  for (const { container } of containers.values()) {
    // What was put there when the server was built is where a new handle starts from.
    if (!connection || !isMap(container) || !container.has(connection)) continue;
    if (!container.has(state)) container.set(state, container.get(connection));
    container.delete(connection);
    useUpServer();
  }
  return state as unknown as T;
}

/** Marks a container that has an entry for each client, so that a handle's entry is stored and expires with it. */
export function keyedByClient<T extends object>(name: string, container: T, options: ContainerOptions = {}): T {
  containers.set(name, { ...options, container: container as Container });
  return container;
}

/** A variable of which each client has its own. With `lazy`, a 2025 client's is made on first use too. */
export function perClient<T>(
  name: string,
  initial: () => T = () => undefined as T,
  options: { lazy?: boolean } = {},
): { value: T } {
  const own = new Map<string, unknown>(options.lazy ? [] : [[name, initial()]]);
  const values = (): Map<string, unknown> => {
    const state = states.getStore();
    if (state === null) throw new Error(`This tool uses ${name}, so enableHandles must list it among its tools`);
    return state?.values ?? own;
  };
  return {
    get value(): T {
      // A new handle starts from what this server's set-up made.
      if (!values().has(name)) {
        values().set(name, own.has(name) ? own.get(name) : initial());
        useUpServer();
      }
      return values().get(name) as T;
    },
    set value(next: T) {
      values().set(name, next);
    },
  };
}

/** `perClient` for an object that is handed to other code at set-up: it forwards to the current client's own. */
export function perClientObject<T extends object>(name: string, initial: () => T): T {
  const cell = perClient(name, initial);
  return new Proxy(cell.value, {
    get(_own, key): unknown {
      const member: unknown = Reflect.get(cell.value, key);
      return typeof member === 'function' && key !== 'constructor'
        ? (...args: unknown[]): unknown => member.apply(cell.value, args)
        : member;
    },
    set: (_own, key, value) => Reflect.set(cell.value, key, value),
    has: (_own, key) => Reflect.has(cell.value, key),
    deleteProperty: (_own, key) => Reflect.deleteProperty(cell.value, key),
    ownKeys: () => Reflect.ownKeys(cell.value),
    getOwnPropertyDescriptor: (_own, key) => Reflect.getOwnPropertyDescriptor(cell.value, key),
  });
}

/**
 * Gives each 2026 request a key, its handle's or a passing one, and runs the code that filed a session's credentials
 * under its id. With `once`, that code runs only on a handle's first call.
 */
export function withSessionData<T extends object>(
  server: T,
  file?: (sessionId: string) => unknown,
  options: { once?: boolean } = {},
): T {
  addLayer(server, 'session-data', async (request, next) => {
    const held = states.getStore();
    const state = held ?? { handle: randomUUID(), owner: request.user, values: new Map() };
    try {
      if (!state.values.has('filed')) await file?.(state.handle);
      if (options.once) state.values.set('filed', true);
      return await withState(state, next);
    } finally {
      if (!held) takeEntries(state);
    }
  });
  return server;
}

/** By the name of the container. An entry with a compound key has it after the name, and in `key`. */
export type Entries = Map<string, { value: unknown; byObject: boolean; key?: string }>;

/** Takes a client's entries out of every container, and returns those that a store should keep. */
export function takeEntries(state: ClientState): Entries {
  const entries: Entries = new Map();
  for (const [name, { container, perRequest, compoundKeys }] of containers) {
    for (const key of [state, ...(compoundKeys ? keysHolding(container, state.handle) : [state.handle])]) {
      const taken = take(container, key);
      if (!taken || perRequest) continue;
      if (typeof key === 'string' && key !== state.handle) entries.set(`${name} ${key}`, { ...taken, key });
      else entries.set(name, taken);
    }
  }
  return entries;
}

export function putEntries(state: ClientState, entries: Entries): void {
  for (const [id, entry] of entries) {
    const container = containers.get(entry.key ? id.slice(0, -entry.key.length - 1) : id)?.container;
    // What is left belongs to a module that this process has not loaded, and is saved again as it is.
    if (!container) continue;
    const key = entry.byObject ? state : (entry.key ?? state.handle);
    if (isSet(container)) container.add(key as object);
    else if (isMap(container)) container.set(key as object, entry.value);
    else container[key as string] = entry.value;
    entries.delete(id);
  }
}

function take(container: Container, key: string | ClientState): { value: unknown; byObject: boolean } | undefined {
  const byObject = typeof key !== 'string';
  if (isSet(container)) return container.delete(key as object) ? { value: true, byObject } : undefined;
  if (isMap(container)) {
    const value: unknown = container.get(key as object);
    return container.delete(key as object) ? { value, byObject } : undefined;
  }
  if (byObject || !(key in container)) return undefined;
  const value = container[key];
  delete container[key];
  return { value, byObject };
}

function keysHolding(container: Container, handle: string): string[] {
  const keys = container instanceof Map || container instanceof Set ? [...container.keys()] : Object.keys(container);
  return keys.filter((key): key is string => typeof key === 'string' && key.includes(handle));
}

function isMap(container: Container): container is Map<unknown, unknown> | WeakMap<object, unknown> {
  return container instanceof Map || container instanceof WeakMap;
}

function isSet(container: Container): container is Set<unknown> | WeakSet<object> {
  return container instanceof Set || container instanceof WeakSet;
}
