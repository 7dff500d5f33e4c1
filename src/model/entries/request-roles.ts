// What the parts of a request are, in every framework, and which packages' functions may be given them.
import type { External } from '../../analysis/flow/values.js';
import { calledName } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';
import { isNeutralPackage } from './middleware.js';
import type { StopReason } from './stops.js';

export type Role =
  | 'request'
  /** The response, which leads to its request, and a callback's parameter, which may be a request or a token. */
  | 'nearRequest'
  | 'body'
  /** All of them at once. A single header is found by its name. */
  | 'headers'
  /** Values that differ between the eras, and whatever is worked out from them. */
  | 'session'
  | 'method'
  | 'version'
  | 'id'
  | 'accept'
  | 'path';

/** Undefined where the value has nothing more to do with the request. */
export type Outcome = Role | 'stop' | undefined;

export const STOP_REASONS: Record<Role, StopReason | undefined> = {
  request: 'requestEscapes',
  nearRequest: undefined,
  body: 'readsMethod',
  headers: undefined,
  id: 'readsMethod',
  accept: 'readsPath',
  session: 'readsSession',
  method: 'readsMethod',
  version: 'readsVersion',
  path: 'readsPath',
};

/** Even whether one of these is there tells the eras apart. */
export const PRESENCE_COUNTS: ReadonlySet<Role> = new Set(['session', 'method', 'version', 'id', 'accept', 'path']);

export function memberRole(role: Role, name: string | undefined, oldPaths: string[] | undefined): Outcome {
  if (PRESENCE_COUNTS.has(role)) return role;
  if (role === 'headers') return undefined;
  if (role === 'body' && name === 'id') return 'id';
  if (role === 'body') return /^(?:jsonrpc|length|byteLength)$/.test(name ?? '') ? undefined : 'method';
  if (name === undefined) return 'stop';
  // An item of a rest parameter.
  if (/^\d+$/.test(name)) return role;
  if (/^(?:req|request|raw|incoming|env)$/.test(name)) return name === 'env' ? 'nearRequest' : role;
  if (/^(?:body|rawBody)$/.test(name)) return 'body';
  if (/^(?:headers|headersDistinct|rawHeaders)$/.test(name)) return 'headers';
  return oldPaths && /^(?:_parsed(?:Original)?Url|URL|url|originalUrl|path|baseUrl|route|method)$/.test(name)
    ? 'path'
    : undefined;
}

/** A method of the value: what it returns, and what it gives to its callback. */
export function callRole(model: Model, role: Role, call: ts.CallExpression): { result: Outcome; callback?: Role } {
  const name = calledName(call) ?? '';
  const [first] = call.arguments;
  if (PRESENCE_COUNTS.has(role))
    return { result: /^(?:get|has|slice|substring|toString|trim|to(?:Low|Upp)erCase)$/.test(name) ? role : 'stop' };
  if (role === 'body') {
    if (name === 'then') return { result: role, callback: role };
    return { result: name === 'push' ? undefined : /^(?:toString|trim|join|catch)$/.test(name) ? role : 'stop' };
  }
  if (role === 'headers') return { result: /^(?:entries|keys|toJSON)$/.test(name) ? role : undefined };
  if (name === 'header' && !first) return { result: 'headers' };
  if (name === 'get' && first && model.flow.strings(first).includes('parsedBody')) return { result: 'body' };
  if (name === 'clone') return { result: role };
  if (/^(?:on|once|addListener)$/.test(name)) {
    const events = first ? model.flow.strings(first) : [];
    const isData = events.length === 0 || events.some((event) => /^(?:data|readable)$/.test(event));
    return { result: undefined, ...(isData && { callback: 'body' }) };
  }
  // With an argument, `json` and `text` make a response.
  const readsBody = /^(?:json|text|arrayBuffer|blob|bytes|formData|parseBody|toArray)$/.test(name) && !first;
  return {
    result: readsBody || /^(?:read|valid)$/.test(name) ? 'body' : /^(?:pipe|)$/.test(name) ? 'stop' : undefined,
  };
}

/** `index` is the position of the value among the call's arguments. */
export function libraryRole(role: Role, callees: External[], index: number, oldPaths?: string[]): Outcome {
  const outcomes = new Set(callees.map((callee) => oneLibraryRole(role, callee, index, oldPaths)));
  return outcomes.size === 1 ? [...outcomes][0] : 'stop';
}

function oneLibraryRole(role: Role, callee: External, index: number, oldPaths?: string[]): Outcome {
  const name = `${callee.module} ${callee.path}`;
  if (/^support (?:isModernRequest|serveModern\w*|(?:firstI|i)ntroducesClient|handshakeOf|sessionKey)$/.test(name))
    return undefined;
  if (PRESENCE_COUNTS.has(role)) return /^global (?:String|Boolean|Array\.isArray)$/.test(name) ? role : 'stop';
  if (role === 'body') {
    if (/^global (?:JSON\.\w+|Buffer\.(?:concat|from)|String|TextDecoder\(\)\.decode)$/.test(name)) return role;
    if (name === 'sdk isInitializeRequest') return 'method';
    return /^global (?:Array\.isArray|Buffer\.(?:isBuffer|byteLength))$/.test(name) ? undefined : 'stop';
  }
  if (role === 'headers') {
    if (/^global (?:Object\.\w+|Headers|structuredClone)$/.test(name)) return role;
    return /^(?:global|util|async_hooks)$/.test(callee.module) || isNeutralPackage(callee) ? undefined : 'stop';
  }
  if (oldPaths && callee.module === 'parseurl') return 'path';
  if (oldPaths && callee.module === 'accepts') return 'accept';
  if (/^(?:stream\/consumers|raw-body|co-body) /.test(name)) return 'body';
  if (/^(?:global Request|sdk toWebRequest|fetch-to-node toReqRes)$/.test(name)) return role;
  const isKey = index === 0 && /^global (?:Weak)?(?:Map|Set)\(\)\.(?:get|set|has|add|delete)$/.test(name);
  return isKey || isNeutralPackage(callee) ? undefined : 'stop';
}
