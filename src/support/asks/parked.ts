// The held calls of this process that wait for a retry. Each is found by a sealed id, which works once.
import { randomBytes, randomUUID } from 'node:crypto';
import { type Fields, type McpRequest, processWide, rpcError } from '../requests/request.js';
import { subjectOf } from './questions.js';
import { seal, unseal } from './seal.js';

const PREFIX = 'held.';
const MAX_CALLS = 100;
/** Callers who cannot be told apart share one room, so it is larger. */
const MAX_ANONYMOUS_CALLS = 2000;
/** A call may end while it is parked, as when its ask times out. A late retry still gets the outcome. */
const LATE = { lifetimeMs: 10 * 60_000, maxForUser: 100, max: 1000 };

export type Outcome = { result: Fields } | { error: unknown };

interface Table {
  /** Names this process in its ids. */
  tag: string;
  waiting: Map<string, object>;
  ended: Map<string, { user: string; outcome: Outcome; expiry: number }>;
  callsByUser: Map<string, number>;
}

function table(): Table {
  return processWide('parked', () => ({
    tag: randomBytes(6).toString('hex'),
    waiting: new Map(),
    ended: new Map(),
    callsByUser: new Map(),
  }));
}

/** Counts a call against its user's limit. Returns the function that gives the place back, if there was one. */
export function takePlace(user: string): (() => void) | undefined {
  const { callsByUser } = table();
  const add = (change: number): void => {
    const count = (callsByUser.get(user) ?? 0) + change;
    if (count > 0) callsByUser.set(user, count);
    else callsByUser.delete(user);
  };
  const limit = Number(process.env['MCP_HELD_CALL_CAP']) || (user === 'anonymous' ? MAX_ANONYMOUS_CALLS : MAX_CALLS);
  if ((callsByUser.get(user) ?? 0) >= limit) return undefined;
  add(1);
  return () => add(-1);
}

export function park(call: object, request: McpRequest): { id: string; requestState: string } {
  const id = randomUUID();
  const requestState = `${PREFIX}${table().tag}.${seal(Buffer.from(id), subjectOf(request))}`;
  table().waiting.set(id, call);
  return { id, requestState };
}

/** Lets go of a parked call that has ended, and keeps only its outcome. */
export function keepOutcome(id: string, user: string, outcome: Outcome): void {
  const { waiting, ended } = table();
  waiting.delete(id);
  ended.set(id, { user, outcome, expiry: Date.now() + LATE.lifetimeMs });
  const own = [...ended].filter(([, each]) => each.user === user);
  if (own.length > LATE.maxForUser) ended.delete(own[0]![0]);
  for (const [oldest, { expiry }] of ended) {
    if (expiry > Date.now() && ended.size <= LATE.max) break;
    ended.delete(oldest);
  }
}

/** Whether this request comes back to a held call. */
export function isHeldRetry({ requestState }: Pick<McpRequest, 'requestState'>): boolean {
  return typeof requestState === 'string' && requestState.startsWith(PREFIX);
}

export function unpark<Call>(request: McpRequest): { call: Call } | Outcome {
  const { tag, waiting, ended } = table();
  const [, madeBy, sealed = ''] = /^held\.(\w+)\.(.*)$/.exec(String(request.requestState)) ?? [];
  if (madeBy && madeBy !== tag) {
    throw rpcError(
      -32602,
      'This call is waiting in another process, or in one that has since stopped. Start the call again; the server needs one process, or sticky routing, for this question.',
    );
  }
  const id = unseal(sealed, subjectOf(request))?.toString();
  if (id === undefined) throw rpcError(-32602, 'Invalid or expired requestState');
  const [call, late] = [waiting.get(id), ended.get(id)];
  waiting.delete(id);
  ended.delete(id);
  if (call) return { call: call as Call };
  if (late && late.expiry > Date.now()) return late.outcome;
  throw rpcError(-32602, 'This requestState has expired or has already been used');
}
