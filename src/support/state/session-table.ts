// For a table whose records hold a session's transport beside its state.
import { currentRequest } from '../requests/request.js';
import { currentState, keyedByClient } from './state.js';

/**
 * `keyedByClient`, with the records of 2026 clients in a twin of the table. They have no transport, so the routes,
 * timers and shutdown code that look after sessions must not meet them.
 */
export function sessionTable<T extends object>(
  name: string,
  table: T,
  options?: Parameters<typeof keyedByClient>[2],
): T {
  const twin = keyedByClient(name, (table instanceof Map ? new Map() : Object.create(null)) as T, options);
  const current = (): T => (currentRequest() || currentState() ? twin : table);
  return new Proxy(table, {
    get(_table, key): unknown {
      const member: unknown = Reflect.get(current(), key);
      return typeof member === 'function' && key !== 'constructor' ? member.bind(current()) : member;
    },
    set: (_table, key, value) => Reflect.set(current(), key, value),
    has: (_table, key) => Reflect.has(current(), key),
    deleteProperty: (_table, key) => Reflect.deleteProperty(current(), key),
    ownKeys: () => Reflect.ownKeys(current()),
    getOwnPropertyDescriptor: (_table, key) => Reflect.getOwnPropertyDescriptor(current(), key),
  });
}
