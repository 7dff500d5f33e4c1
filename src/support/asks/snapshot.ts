// Copies the data in a result or an error, so that a later round can be given the same again.
import { EventEmitter } from 'node:events';

const KIND = '\u0000kind';

/** The classes seen in this process. On another replica an instance comes back with its data alone. */
const prototypes = new Map<string, object>();

/** Functions, sockets and streams are left out. */
export function snapshot(value: unknown, seen = new Map<unknown, unknown>()): unknown {
  if (typeof value === 'function' || typeof value === 'symbol' || value instanceof EventEmitter) return undefined;
  if (typeof value !== 'object' || value === null) return value;
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  if (isCloneable(value)) return structuredClone(value);
  if (value instanceof URL) return { [KIND]: 'URL', href: value.href };
  if (seen.has(value)) return seen.get(value);
  const copy = (each: unknown): unknown => snapshot(each, seen);
  if (value instanceof Map) return new Map([...value].map(([key, each]) => [copy(key), copy(each)]));
  if (value instanceof Set) return new Set([...value].map(copy));

  const result: Record<string, unknown> = Array.isArray(value) ? ([] as never) : {};
  seen.set(value, result);
  for (const [key, each] of Object.entries(value)) define(result, key, copy(each));
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (value instanceof Error) Object.assign(result, { name: value.name, message: value.message });
  if (prototype && prototype !== Object.prototype && !Array.isArray(value)) {
    result[KIND] = `${value instanceof Error ? 'error' : 'class'} ${prototype.constructor.name}`;
    prototypes.set(result[KIND] as string, prototype);
  }
  return result;
}

/** A response's body can be read only once and only later, so it has a snapshot of its own. */
export async function snapshotResponse(response: Response): Promise<unknown> {
  const { status, statusText, url } = response;
  const headers: [string, string][] = [];
  response.headers.forEach((value, name) => headers.push([name, value]));
  return {
    [KIND]: 'Response',
    status,
    statusText,
    url,
    headers,
    body: Buffer.from(await response.clone().arrayBuffer()),
  };
}

export function revive(value: unknown, seen = new Map<unknown, unknown>()): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  if (isCloneable(value)) return structuredClone(value);
  if (seen.has(value)) return seen.get(value);
  const copy = (each: unknown): unknown => revive(each, seen);
  if (value instanceof Map) return new Map([...value].map(([key, each]) => [copy(key), copy(each)]));
  if (value instanceof Set) return new Set([...value].map(copy));

  const { [KIND]: kind, ...fields } = value as Record<string, unknown>;
  if (kind === 'URL') return new URL(fields['href'] as string);
  if (kind === 'Response') {
    const body = fields['body'] as Buffer;
    return Object.defineProperty(new Response(body.length > 0 ? new Uint8Array(body) : null, fields), 'url', {
      value: fields['url'],
    });
  }
  const isError = typeof kind === 'string' && kind.startsWith('error ');
  const result: object = Array.isArray(value) ? [] : isError ? new Error() : {};
  seen.set(value, result);
  for (const [key, each] of Object.entries(fields)) define(result, key, copy(each));
  const prototype = prototypes.get(kind as string);
  return prototype ? Object.setPrototypeOf(result, prototype) : result;
}

function isCloneable(value: object): boolean {
  return value instanceof Date || value instanceof RegExp || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

/** Unlike assignment, this treats `__proto__` as any other key. */
function define(target: object, key: string, value: unknown): void {
  Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}
