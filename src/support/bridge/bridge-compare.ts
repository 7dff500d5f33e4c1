// A list, a resource or a prompt carries no handle, so it may belong to any conversation of its caller. It is read in
// the session of each, and answered only if that makes no difference. No answer is ever taken from a handle's session.
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';
import { type Next, UNKNOWN_SESSION, isLost } from './bridge-admit.js';
import { callOwnCode } from './jsonrpc-handshake.js';
import { Refusal } from './jsonrpc-route.js';
import type { Session } from './jsonrpc-session.js';
import { type Exchange, type Message, exchangeOf } from './jsonrpc.js';

/** Each is a method, which may be followed by a space and a prompt's name or a URI's scheme. */
export type Compared = string[] | 'all';

const READS = /\/(?:list|read|get|complete)$/;
/** A number, or a time in ISO form. */
const NUMBER = /(\d[\d:.TZ-]*)/;

/** By method, the cursor that the client was last given, and the one that a session gave for the same page. */
const cursors = new WeakMap<Session, Record<string, unknown[]>>();

export function isCompared(compared: Compared, { method, params }: McpRequest): boolean {
  if (!READS.test(method) || method.startsWith('tasks/')) return false;
  const subject = `${method} ${String(params['uri'] ?? params['name'])}`;
  return compared === 'all' || compared.some((each) => subject.toLowerCase().startsWith(each.toLowerCase()));
}

/** `sessionsOf` gives those in which the caller's tools have run. */
export async function answerIfAlike(request: McpRequest, next: Next, sessionsOf: () => Session[]): Promise<Fields> {
  const exchange = exchangeOf(request);
  const answer = next();
  const own = await answer.catch(asResult);
  const others = sessionsOf().filter((session) => session !== exchange.session);
  const texts = await Promise.all(others.map((session) => readIn(session, request, own)));
  const first = texts.length > 0 ? textOf(own, exchange) : '';
  const odd = texts.filter((text): text is string => text !== undefined && text !== first);
  const last = odd.length > 0 ? await readIn(exchange.session, request, own) : undefined;
  if (odd.every((text) => last !== undefined && isBetween(first, text, last))) return answer;
  throw rpcError(
    -32603,
    `The answer to this ${request.method} depends on what tools have done with a handle, and only a tool call can say which handle is meant. Use a tool, or connect with protocol 2025-11-25.`,
  );
}

/** Undefined if the server has ended that session. */
async function readIn(session: Session, request: McpRequest, own: Fields): Promise<string | undefined> {
  const { endpoint, id, signal, http } = exchangeOf(request);
  const { method, params } = request;
  // It counts as no call, so its questions, logs and headers do not reach the client.
  const probe: Exchange = { endpoint, id, signal, session, request: { ...request, method: 'ping' }, notify: () => {} };
  probe.http = { route: http!.route, headers: {}, keepAlive: () => {} };
  const [given, cursor] = cursors.get(session)?.[method] ?? [];
  const page = given !== undefined && given === params['cursor'] && { cursor };
  const _meta = params['_meta'] && { ...params['_meta'], progressToken: undefined };
  const result = await callOwnCode(probe, method, { ...params, ...page, _meta }).catch(async (error: unknown) => {
    if (await isLost(probe, error, UNKNOWN_SESSION)) return undefined;
    if (error instanceof Refusal) Object.assign(http!.headers, probe.http!.headers);
    return asResult(error);
  });
  if (session !== exchangeOf(request).session && result?.['nextCursor'])
    cursors.set(session, { ...cursors.get(session), [method]: [own['nextCursor'], result['nextCursor']] });
  return result && textOf(result, probe);
}

/** The server's errors are compared too. A refusal of its route goes back as it is. */
function asResult(error: unknown): Fields {
  const { code, message } = (error ?? {}) as NonNullable<Message['error']>;
  if (error instanceof Refusal || typeof code !== 'number') throw error;
  return { error: message };
}

/** Without what may differ in any case: the order of a list, its cursor and the session's id. */
function textOf({ nextCursor, ...result }: Fields, { session }: Exchange): string {
  const parts = Object.entries(result).map(([key, value]) =>
    /^(?:tools|prompts|resources|resourceTemplates)$/.test(key) && Array.isArray(value)
      ? value.map((item) => JSON.stringify(item)).sort()
      : value,
  );
  const text = JSON.stringify([Boolean(nextCursor), parts]);
  return session.id && session.id.length > 7 ? text.split(session.id).join('') : text;
}

/** Whether a text differs from one before it and one after it only as a clock does. */
function isBetween(...texts: [string, string, string]): boolean {
  const [before, text, after] = texts.map((each) => each.split(NUMBER)) as [string[], string[], string[]];
  const inOrder = (a = '', b = ''): boolean => (Number.isNaN(Number(a) + Number(b)) ? a <= b : Number(a) <= Number(b));
  const fits = (part: string, at: number): boolean =>
    part === before[at] || (at % 2 === 1 && inOrder(before[at], part) && inOrder(part, after[at]));
  return text.length === before.length && text.every(fits);
}
