// What an expression may evaluate to. Values are interned, so they compare by identity.
import type { FunctionNode } from '../syntax/syntax.js';
import { ts } from '../syntax/typescript.js';

/** Something from a package or the runtime, known only by how the code reached it. */
export interface External {
  kind: 'external';
  /** A package, `global`, `sdk` for any package of either SDK generation, or `support` for our own modules. */
  module: string;
  /** Names and calls from the import onwards, such as `McpServer().server.elicitInput`. */
  path: string;
  /** The call, `new` or subclass that made the object, where that is known. */
  site: ts.Node | undefined;
}

/** An array derived from other collections, by `filter`, `Object.values` and the like. */
export interface Derived {
  kind: 'derived';
  items: () => Value[];
}

/** A number, a boolean, `null`, `undefined`, or a string that is not a literal. */
export interface Primitive {
  kind: 'primitive';
}

export const PRIMITIVE: Primitive = { kind: 'primitive' };

export type Value =
  | External
  | Derived
  | Primitive
  /** JSON from a caller, such as a handler's arguments, or any part of it. */
  | { kind: 'data'; node: ts.Node }
  | { kind: 'function'; node: FunctionNode }
  | { kind: 'class' | 'instance'; node: ts.ClassLikeDeclaration }
  | { kind: 'object'; node: ts.ObjectLiteralExpression }
  | { kind: 'array'; node: ts.ArrayLiteralExpression }
  | { kind: 'string'; node: ts.StringLiteralLike }
  /** A variable that `perClient` keeps for each client. */
  | { kind: 'cell'; node: ts.CallExpression }
  | { kind: 'enum'; node: ts.EnumDeclaration }
  | { kind: 'module'; node: ts.SourceFile };

type NodeValue = Exclude<Value, External | Derived | Primitive>;

const MAX_PATH_STEPS = 7;
const MAX_PATHS = 40;
const TOO_LONG = new RegExp(`^(?:…|(?:[^.(]*[.(]){${MAX_PATH_STEPS}})`);
const byNode = new WeakMap<ts.Node, Map<string, Value>>();
const withoutNode = new Map<string, Value>();

function intern<T extends Value>(node: ts.Node | undefined, key: string, make: () => T): T {
  let table = node ? byNode.get(node) : withoutNode;
  if (!table) byNode.set(node!, (table = new Map()));
  if (!table.has(key)) table.set(key, make());
  return table.get(key) as T;
}

export function valueOf(kind: NodeValue['kind'], node: ts.Node): Value {
  return intern(node, kind, () => ({ kind, node }) as Value);
}

export function external(module: string, path: string, site?: ts.Node): External {
  // A long chain tells us nothing new, and a loop would grow one for ever.
  const bounded = TOO_LONG.test(path) ? '…' : path;
  return intern(site, `${module}\0${bounded}`, () => ({ kind: 'external', module, path: bounded, site }));
}

/**
 * A helper that is given its own results, as in `asRecord(asRecord(json).user)`, yields each combination of the names
 * that are read from them. Past a point, only the origin of such values is kept.
 */
export function widened(values: Value[]): Value[] {
  if (values.length <= MAX_PATHS) return values;
  const byOrigin = new Map<Value, Value[]>();
  for (const value of values) {
    const isForeign = value.kind === 'external' && value.module !== 'sdk' && value.module !== 'support';
    const origin = isForeign ? external(value.module, '…', value.site) : value;
    if (!byOrigin.get(origin)?.push(value)) byOrigin.set(origin, [value]);
  }
  // The shortest paths are the ones that name a library's objects and functions.
  const length = (value: Value): number => (value as External).path.length;
  return [...byOrigin].flatMap(([origin, group]) =>
    group.length <= MAX_PATHS
      ? group
      : [...new Set([origin, ...group.toSorted((a, b) => length(a) - length(b)).slice(0, MAX_PATHS / 4)])],
  );
}

/** A session id from a header or a transport's callback. Those on the SDK's objects have paths of their own. */
export const SESSION_ID = external('sdk', 'Http.sessionId');

export function externalMember({ module, path, site }: External, name: string): External {
  if (path === '' && name === 'default') return external(module, '');
  return external(module, path ? `${path}.${name}` : name, site);
}

/** The first call in a chain makes the object; later ones keep its site. */
export function externalResult({ module, path, site }: External, call: ts.Node): External {
  return external(module, `${path}()`, site ?? call);
}

export function isExternal(value: Value, module: string, path: RegExp): boolean {
  return value.kind === 'external' && value.module === module && path.test(value.path);
}

/** What `set('user', …)` stores is kept apart from other entries, under a name that no property has. */
export function entryName(owner: Value, key: ts.Node | undefined): string | undefined {
  return owner.kind === 'external' && key && ts.isStringLiteralLike(key) ? `[${key.text}]` : undefined;
}

export function isAsyncStorage(value: Value): boolean {
  return isExternal(value, 'async_hooks', /^AsyncLocalStorage\(\)$/);
}

export function moduleName(specifier: string): string {
  const isSdk = /^@modelcontextprotocol\/(?:sdk|server|server-legacy|client|core|node|express|hono|fastify)(?:\/|$)/;
  return isSdk.test(specifier) ? 'sdk' : specifier.replace(/^node:/, '');
}
