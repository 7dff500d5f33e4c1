// Tells users apart: by what the server's own authentication made of a request, or else by the request's credentials.
import { createHash } from 'node:crypto';
import { BY_ADDRESS, IDENTIFYING_HEADERS, SHARED_IDS, identify } from './identity.js';

type Fields = Record<string, unknown>;

export interface Credentials {
  token?: string | undefined;
  extra?: Fields | undefined;
}

export interface Caller {
  headers: Headers | Record<string, string | string[] | undefined>;
  url?: string | undefined;
  /** The SDK's `authInfo`. */
  auth?: Credentials | undefined;
  /** The web framework's request or context, after its middleware has run. */
  req?: unknown;
  /** The user, where the route keeps it in a variable. */
  user?: unknown;
}

/** Stands for all callers who bring no credentials, and so cannot be told apart. */
export const ANONYMOUS = 'anonymous';

export const CREDENTIAL =
  /auth|cookie|key|token|jwt|secret|passw|session|user|email|client-id|tenant|org|account|workspace/;
/** Headers that say nothing of the caller, or that change from one request to the next. */
export const INCIDENTAL = new RegExp(
  '^(?::|mcp-(?:session|protocol|method|name|param)|content-|accept|sec-|if-|x-(?:b3|datadog|envoy|vercel)-|cf-(?!access)|x-forwarded-(?:for|port|proto)$)|' +
    '^(?:user-agent|connection|keep-alive|transfer-encoding|origin|referer|forwarded|via|baggage|dpop)$|' +
    'trace|(?:request|correlation|event)-?id|idempotency|[cx]srf|signature|nonce|timestamp|date$|-ip$',
);
const INCIDENTAL_COOKIE = /(?:^|;\s*)(?:AWSALB\w*|__cf\w+|_g(?:a|id)\w*)=[^;]*/g;
const PLAIN_PATH = /^(?:\/api)?(?:\/mcp)?\/?$/;

export const PERSON = ['user', 'currentUser', 'member', 'principal'];
const HOLDER = ['extra', 'payload', 'claims', 'auth', 'session', 'passport', 'state', 'var', 'locals', 'res', 'raw'];
export const ID = ['sub', 'userId', 'user_id', 'uid'];
const NOBODY = /^(?:|anon(?:ymous)?|guest|unknown|default)$/i;
/** An id may be unique only within one of these. */
const SCOPE = /^(?:iss|tid|realm|(?:tenant|org|organi[sz]ation|workspace|team|account)(?:_?id)?)$/i;
const PASSING = /token|key|secret|session|scope|nonce|request|trace|correlation|^(?:jti|sid|ip|last.*)$/i;

export function userOf(caller: Caller): string {
  const own = identify(caller);
  if (own !== undefined) return `own:${own}`;
  const { user, auth, req } = caller;
  const credentials = credentialsOf(caller);
  const person = personIn({ user }) ?? personIn(auth) ?? personIn(req) ?? personIn(claimsOf(auth?.token));
  if (person) {
    // The credential that named this person may be refreshed. Any other may still tell two callers apart.
    // An id that the request states in so many words was not drawn from a credential.
    const names = isAmong(person[0]!, credentials) ? [] : [...credentials.keys()];
    const spent = [/^(?:authorization|cookie)$/, /token|jwt|session/, /auth|key|secret/].find((kind) =>
      names.some((name) => kind.test(name)),
    );
    const [id, ...scope] = person.filter((part, index) => index === 0 || !isAmong(part, credentials));
    const rest = [...scope, ...[...credentials].filter(([name]) => !spent?.test(name)).map((pair) => pair.join('='))];
    return rest.length > 0 ? `user:${id}:${digest(rest)}` : `user:${id}`;
  }
  const main = ['authorization', 'x-api-key'].find((name) => credentials.has(name));
  const sent = [...credentials].map(([name, value]) => (name === main ? value : `${name}=${value}`));
  if (BY_ADDRESS) sent.push(`address=${peerOf(caller)} ${addressOf(caller)}`);
  const parts = auth?.token ? [auth.token, ...sent.filter((part) => part !== `Bearer ${auth.token}`)] : sent;
  return parts.length > 0 ? `credential:${digest(parts)}` : ANONYMOUS;
}

/** The owner that version 0.1.0 gave to what it stored for this caller. */
export function formerUserOf(caller: Caller): string {
  const { auth } = caller;
  const [extra, claims, headers] = [auth?.extra ?? {}, claimsOf(auth?.token), new Map(headersOf(caller))];
  const subject = claims?.['sub'] && `${claims['iss']}/${claims['sub']}`;
  const id = extra['sub'] ?? extra['userId'] ?? extra['user_id'] ?? extra['email'] ?? subject;
  if (typeof id === 'string' || typeof id === 'number') return `user:${id}`;
  const credential = auth?.token ?? headers.get('authorization') ?? headers.get('x-api-key');
  return credential ? `credential:${digest([credential])}` : ANONYMOUS;
}

/** The parts of a request that may say who sent it, by name. */
function credentialsOf(caller: Caller): Map<string, string> {
  const found = new Map<string, string>();
  for (const [name, given] of headersOf(caller)) {
    const isListed = IDENTIFYING_HEADERS !== 'all' && IDENTIFYING_HEADERS.includes(name);
    if (!isListed && (INCIDENTAL.test(name) || !(IDENTIFYING_HEADERS === 'all' || CREDENTIAL.test(name)))) continue;
    // Replicas on one host differ in their port.
    const value = given.replace(name === 'host' ? /:\d+$/ : name === 'cookie' ? INCIDENTAL_COOKIE : /^$/, '');
    if (value) found.set(name, value);
  }
  const { pathname, searchParams } = new URL(caller.url ?? '/', 'http://localhost');
  if (!PLAIN_PATH.test(pathname)) found.set('/', pathname);
  searchParams.forEach((value, name) => found.set(`?${name}`, `${found.get(`?${name}`) ?? ''}&${value}`));
  const { socket } = Object(caller.req) as { socket?: { getPeerCertificate?(): { fingerprint256?: string } | null } };
  const certificate = socket?.getPeerCertificate?.()?.fingerprint256;
  return certificate ? found.set('certificate', certificate) : found;
}

/** Where a request says that it comes from. Any caller can claim any address. */
export function addressOf(caller: Caller): string | undefined {
  const headers = new Map(headersOf(caller));
  const claimed = ['x-forwarded-for', 'x-real-ip', 'cf-connecting-ip'].map((name) => headers.get(name)).find(Boolean);
  return claimed?.split(',')[0] ?? peerOf(caller);
}

/** The address that the web framework trusts, or else the connection's. */
function peerOf({ req }: Caller): string | undefined {
  type Incoming = { ip?: string; socket?: { remoteAddress?: string }; env?: { incoming?: Incoming } };
  const { ip, socket, env } = Object(req) as Incoming;
  return ip ?? (socket ?? env?.incoming?.socket)?.remoteAddress;
}

export function headersOf({ headers }: Pick<Caller, 'headers'>): [name: string, value: string][] {
  const all: [string, string][] = [];
  if (typeof headers.forEach === 'function') (headers as Headers).forEach((value, name) => all.push([name, value]));
  else for (const [name, value] of Object.entries(headers)) if (value) all.push([name, [value].flat().join(', ')]);
  return all.sort(([a], [b]) => (a < b ? -1 : 1));
}

/** A user's id, followed by whatever it may be unique within. */
function personIn(value: unknown, under = '', depth = 0): string[] | undefined {
  const isPerson = PERSON.includes(under);
  if (isOwnId(value)) return isPerson ? [String(value)] : undefined;
  if (typeof value !== 'object' || value === null || depth > 4) return undefined;
  const fields = value as Fields;
  const idKey = [...ID, ...(isPerson ? ['id'] : []), 'email', 'username'].find((key) => isOwnId(fields[key]));
  let found = idKey ? [String(fields[idKey])] : undefined;
  for (const key of [...PERSON, ...HOLDER]) found ??= personIn(fields[key], key, depth + 1);
  if (!found) return undefined;
  // Only `sub` has a standard that says what it is unique within. Of another user record, all that lasts counts.
  const isRecord = idKey !== undefined && idKey !== 'sub' && (isPerson || under === 'extra');
  for (const key of Object.keys(fields).sort()) {
    const each = fields[key];
    const lasts = typeof each === 'string' ? !/^\d{4}-\d\d-\d\d/.test(each) : /id$/i.test(key);
    if (key === idKey || !(SCOPE.test(key) || (isRecord && lasts && !PASSING.test(key)))) continue;
    const scope = isId(each) ? each : (Object(each) as Fields)['id'];
    if (isId(scope)) found.push(`${key}=${scope}`);
  }
  return found;
}

function isId(value: unknown): value is string | number {
  return typeof value === 'number' || (typeof value === 'string' && !NOBODY.test(value));
}

function isOwnId(value: unknown): value is string | number {
  return isId(value) && !SHARED_IDS.includes(String(value));
}

/** Whether a field of a user record only repeats a credential, as a token under any name does. */
function isAmong(field: string, credentials: Map<string, string>): boolean {
  const value = field.slice(field.indexOf('=') + 1);
  return [...credentials.values()].some((each) => each.split(/[ =;&]/).includes(value) || each === value);
}

/** Only for a token that the server's own middleware has verified. */
function claimsOf(token: string | undefined): Fields | undefined {
  const payload = token?.split('.')[1];
  if (!payload) return undefined;
  try {
    return JSON.parse(Buffer.from(payload, 'base64url').toString()) as Fields;
  } catch {
    return undefined;
  }
}

function digest(parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('base64url');
}
