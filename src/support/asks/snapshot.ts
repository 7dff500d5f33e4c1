// Copies the data in a result or an error, so that a later round can be given the same again.
import { EventEmitter } from 'node:events';

const KIND = '\u0000kind';
/** The names of the members that were left out, and of those that are not enumerable. */
const [MISSING, HIDDEN] = ['\u0000missing', '\u0000hidden'];

const FILE_KINDS = ['File', 'Directory', 'SymbolicLink', 'BlockDevice', 'CharacterDevice', 'FIFO', 'Socket'];

/** The classes seen in this process. On another replica an instance has its data, and its methods throw. */
const prototypes = new Map<string, object>();

/** Throws for a value that is not data. A member that is not data is left out, and reading it later is an error. */
export function snapshot(value: unknown, seen = new Map<unknown, unknown>()): unknown {
  if (isFileInfo(value)) return snapshotFileInfo(value);
  if (isLive(value)) throw new Error('This value cannot be copied');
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
  const prototype = Object.getPrototypeOf(value) as object | null;
  const isInstance = prototype !== null && prototype !== Object.prototype && !Array.isArray(value);
  const missing = isInstance && !(value instanceof Error) ? methodsOf(prototype) : [];
  const hidden: string[] = [];
  for (const key of Object.getOwnPropertyNames(value)) {
    if (key === (Array.isArray(value) ? 'length' : value instanceof Error && 'stack')) continue;
    const member: unknown = Reflect.get(value, key);
    // A list is of no use without its items, so `copy` throws for one that is not data.
    if (isLive(member) && !(Array.isArray(value) && /^\d+$/.test(key))) missing.push(key);
    else define(result, key, copy(member));
    if (!Object.prototype.propertyIsEnumerable.call(value, key)) hidden.push(key);
  }
  if (missing.length > 0) result[MISSING] = missing;
  if (hidden.length > 0) result[HIDDEN] = hidden;
  if (isInstance) result[KIND] = kindOf(value, prototype);
  return result;
}

/** A function, a socket, a promise, or an object that keeps its state out of sight. */
function isLive(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'function' || typeof value === 'symbol';
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (!prototype || prototype === Object.prototype || Array.isArray(value) || isCloneable(value)) return false;
  if ([Error, URL, Map, Set].some((type) => value instanceof type) || isFileInfo(value)) return false;
  const hasPrivateState =
    /\.#\w/.test(String(prototype.constructor)) ||
    Object.keys(value).length === 0 ||
    Object.getOwnPropertySymbols(value).length > 0;
  return hasPrivateState || value instanceof EventEmitter || 'then' in value;
}

/** What `stat` gives, and `readdir` with file types. */
function isFileInfo(value: unknown): value is Record<string, unknown> {
  const { isFile, constructor } = Object(value) as { isFile?: unknown; constructor?: { name: string } };
  return typeof isFile === 'function' && /^(?:Stats|BigIntStats|Dirent|DirentFromStats)$/.test(constructor?.name ?? '');
}

function snapshotFileInfo(info: Record<string, unknown>): unknown {
  const own = Object.keys(info);
  // Node makes the dates when they are first read.
  const lazy = ['atime', 'mtime', 'ctime', 'birthtime'].filter((key) => key in info && !own.includes(key));
  const kinds = FILE_KINDS.filter((kind) => (info[`is${kind}`] as (() => boolean) | undefined)?.call(info));
  return {
    [KIND]: 'file',
    kinds,
    lazy,
    data: Object.fromEntries([...own, ...lazy].map((key) => [key, snapshot(info[key])])),
  };
}

function reviveFileInfo({ kinds, lazy, data }: Record<string, unknown>): object {
  const methods = FILE_KINDS.map((kind) => [`is${kind}`, (): boolean => (kinds as string[]).includes(kind)]);
  const info = Object.setPrototypeOf(revive(data), Object.fromEntries(methods)) as object;
  for (const key of lazy as string[]) Object.defineProperty(info, key, { enumerable: false });
  return info;
}

function methodsOf(prototype: object | null): string[] {
  if (!prototype || prototype === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(prototype).filter((name) => name !== 'constructor');
  return [...own, ...methodsOf(Object.getPrototypeOf(prototype) as object | null)];
}

function kindOf(value: object, prototype: object): string {
  const { name } = prototype.constructor;
  const kind = `${value instanceof Error ? 'error' : 'class'} ${name}`;
  // Another replica could not answer `instanceof`, which is how errors are told apart.
  const isForeignError = value instanceof Error && builtInError(name) !== prototype;
  if (isForeignError || (prototypes.get(kind) ?? prototype) !== prototype) throw new Error(`${name} cannot be copied`);
  prototypes.set(kind, prototype);
  return kind;
}

function builtInError(name: string): object | undefined {
  return [Error, TypeError, RangeError, SyntaxError, URIError].find((type) => type.name === name)?.prototype;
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

  const { [KIND]: kind, [MISSING]: missing = [], [HIDDEN]: hidden = [], ...fields } = value as Record<string, unknown>;
  if (kind === 'URL') return new URL(fields['href'] as string);
  if (kind === 'file') return reviveFileInfo(fields);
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
  for (const key of hidden as string[]) if (key in fields) Object.defineProperty(result, key, { enumerable: false });
  const prototype = prototypes.get(kind as string) ?? (isError ? builtInError(kind.slice('error '.length)) : undefined);
  for (const key of missing as string[]) {
    const get = (): never => {
      throw new Error(`"${key}" is not data, so it was not kept while the call waited for its answer`);
    };
    if (!(key in fields) && !(prototype && key in prototype))
      Object.defineProperty(result, key, { get, configurable: true });
  }
  return prototype ? Object.setPrototypeOf(result, prototype) : result;
}

function isCloneable(value: object): boolean {
  return value instanceof Date || value instanceof RegExp || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

/** Unlike assignment, this treats `__proto__` as any other key. */
function define(target: object, key: string, value: unknown): void {
  Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}
