// What an expression may evaluate to. Values are interned, so they compare by identity.
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { FunctionNode } from '../syntax/syntax.js';
import type { ts } from '../syntax/typescript.js';

/** Something from a package or the runtime, known only by how the code reached it. */
export interface External {
  kind: 'external';
  /** A package, `global`, a name that the plug-in gives, or `builtin` for a method of an array, a string or JSON. */
  module: string;
  /** Names, calls and items from the import onwards, such as `Pool().query().rows[]`. */
  path: string;
  /** The call, `new` or subclass that made the object, where that is known. */
  site: ts.Node | undefined;
}

/** A list that no literal makes: that of `filter`, `Object.values` and the like, a rest parameter, or `arguments`. */
export interface Derived {
  kind: 'derived';
  from: ts.Node;
}

/** A number, a boolean, or a string that is not a literal. `null` and `undefined` are not values: they are nothing. */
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
  /** A box that a library's call makes. The plug-in says what it holds. */
  | { kind: 'cell'; node: ts.CallExpression }
  | { kind: 'enum'; node: ts.EnumDeclaration }
  | { kind: 'module'; node: ts.SourceFile };

type NodeValue = Exclude<Value, External | Derived | Primitive>;

const MAX_PATH_STEPS = 7;
const TOO_LONG = new RegExp(`^(?:[^.([]*[.([]){${MAX_PATH_STEPS}}`);
/** Up to the first call, or else the first names. */
const ORIGIN = /^(?:(?:[\w$]+\.){0,2}[\w$]*\(\)|[\w$]*(?:\.[\w$]+){0,2})/;
const CONTAINER = /^(?:(?:Weak)?(?:Map|Set)|WeakRef|Array(?:\.of)?|Object\.(?:create|fromEntries))\(\)$/;
const byKind = new Map<Value['kind'], WeakMap<ts.Node, Value>>();
const withSite = new WeakMap<ts.Node, Map<string, External>>();
const withoutSite = new Map<string, External>();
const members = new WeakMap<External, Map<string, External>>();

function intern(kind: Value['kind'], node: ts.Node): Value {
  let table = byKind.get(kind);
  if (!table) byKind.set(kind, (table = new WeakMap()));
  let value = table.get(node);
  if (!value) table.set(node, (value = kind === 'derived' ? { kind, from: node } : ({ kind, node } as Value)));
  return value;
}

export function valueOf(kind: NodeValue['kind'], node: ts.Node): Value {
  return intern(kind, node);
}

export function derived(from: ts.Node): Derived {
  return intern('derived', from) as Derived;
}

export function external(module: string, path: string, site?: ts.Node): External {
  const table = site ? getOrCreate(withSite, site, () => new Map()) : withoutSite;
  return getOrCreate(table, `${module}\0${path}`, () => ({ kind: 'external', module, path, site }));
}

/** Stands for all that is reached from the same start, as `JSON.parse()…`. */
export function originOf({ module, path, site }: External): External {
  return external(module, `${ORIGIN.exec(path)![0]}…`, site);
}

/** A long chain tells us nothing new, and a loop would grow one for ever. */
function extended(owner: External, step: string, site: ts.Node | undefined): External {
  if (owner.path.endsWith('…')) return owner;
  const path = owner.path + step;
  return TOO_LONG.test(path) ? originOf({ ...owner, site }) : external(owner.module, path, site);
}

export function externalMember(owner: External, name: string): External {
  if (owner.path === '' && name === 'default') return owner;
  let known = members.get(owner);
  if (!known) members.set(owner, (known = new Map()));
  let member = known.get(name);
  if (!member) known.set(name, (member = extended(owner, owner.path ? `.${name}` : name, owner.site)));
  return member;
}

export function externalItem(owner: External): External {
  return extended(owner, '[]', owner.site);
}

/** The first call in a chain makes the object; later ones keep its site. */
export function externalResult(callee: External, call: ts.Node): External {
  return extended(callee, '()', callee.site ?? call);
}

export function isExternal(value: Value, module: string, path: RegExp): boolean {
  return value.kind === 'external' && value.module === module && path.test(value.path);
}

export function isAsyncStorage(value: Value): boolean {
  return isExternal(value, 'async_hooks', /^AsyncLocalStorage\(\)$/);
}

/** A built-in object that holds only what the project puts into it. */
export function isContainer(value: Value): boolean {
  return isExternal(value, 'global', CONTAINER) || isAsyncStorage(value);
}

export function isMap(value: Value): boolean {
  return isExternal(value, 'global', /^Map\(\)$/);
}

/** Where the value is made, if that is in the project. */
export function siteOf(value: Value): ts.Node | undefined {
  if (value.kind === 'external') return value.site;
  return value.kind === 'derived' ? value.from : value.kind === 'primitive' ? undefined : value.node;
}
