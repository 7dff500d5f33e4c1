// What a paused call remembers between rounds. It travels to the client and back, sealed, as `requestState`.
import { randomUUID } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { formerUserOf } from '../requests/caller.js';
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';
import { subjectOf } from './questions.js';
import { seal, unseal } from './seal.js';

/** How long a retry is accepted, after any timeout that its ask has. */
export const LIFETIME_MS = 30 * 60_000;
/** Over HTTP a retry must fit, with its arguments, in the 100 kB that Express accepts by default. */
const MAX_STATE_KB = { http: 64, stdio: 4096 };
const MAX_REDEEMED = 100_000;

export interface Step {
  isAsync: boolean;
  threw: boolean;
  value: unknown;
}

export interface Journal {
  /** By question key. Null stands for an answer that came after its ask had timed out. */
  answers: Fields;
  /** The outcome of each `once` and `remember`. */
  steps: Record<string, Step>;
  /** The keys of the questions that are out with the client. */
  asked: string[];
  /** By question key: how many steps came before the ask, and when it times out. */
  pending?: Record<string, { steps?: number; deadline?: number }>;
  /** How many rounds have ended without using the answers that they asked for. */
  repeats: number;
}

interface Sealed {
  journal: Journal;
  id: string;
  expiry: number;
  hasCurrentOwner?: true;
}

/** Says whether this is the first time that an id is seen. */
export type Redeem = (id: string, lifetimeMs: number) => Promise<boolean> | boolean;

const redeemed = new Map<string, number>();

function redeemInThisProcess(id: string, lifetimeMs: number): boolean {
  for (const [old, expiry] of redeemed) {
    if (expiry > Date.now() && redeemed.size < MAX_REDEEMED) break;
    redeemed.delete(old);
  }
  return !redeemed.has(id) && Boolean(redeemed.set(id, Date.now() + lifetimeMs));
}

export function emptyJournal(): Journal {
  return { answers: {}, steps: {}, asked: [], repeats: 0 };
}

export function sealJournal(journal: Journal, request: McpRequest, id: string = randomUUID()): string {
  const deadlines = journal.asked.map((key) => journal.pending?.[key]?.deadline ?? 0);
  const expiry = Math.max(Date.now(), ...deadlines) + LIFETIME_MS;
  const state = seal(serialize({ journal, id, expiry, hasCurrentOwner: true }), subjectOf(request));
  const limit = limitOf(request);
  if (state.length <= limit * 1024) return state;
  throw rpcError(-32603, `This call must remember more than ${limit} kB while it waits for an answer`);
}

/** Whether the journal, once sealed, leaves room for one more question. */
export function fits(journal: Journal, request: McpRequest): boolean {
  return (serialize(journal).length * 4) / 3 + 1024 <= limitOf(request) * 1024;
}

function limitOf({ context }: McpRequest): number {
  return context && !(context as Fields)['http'] ? MAX_STATE_KB.stdio : MAX_STATE_KB.http;
}

function openFor(state: string, request: McpRequest): Sealed | undefined {
  const data = unseal(state, subjectOf(request));
  return data && (deserialize(data) as Sealed);
}

/** Version 0.1.0 named users in another way. */
function openFormer(state: string, request: McpRequest): Sealed | undefined {
  const opened = request.caller && openFor(state, { ...request, user: formerUserOf(request.caller) });
  return opened?.hasCurrentOwner ? undefined : opened;
}

/** The journal of a retry, with the answers that came with it. */
export async function openJournal(request: McpRequest, redeem: Redeem = redeemInThisProcess): Promise<Journal> {
  const state = request.requestState;
  if (state === undefined) return emptyJournal();
  const isPlausible = typeof state === 'string' && state.length <= limitOf(request) * 1024;
  const opened = isPlausible ? (openFor(state, request) ?? openFormer(state, request)) : undefined;
  if (!opened || opened.expiry < Date.now()) throw rpcError(-32602, 'Invalid or expired requestState');
  if (!(await redeem(opened.id, Math.max(LIFETIME_MS, opened.expiry - Date.now()))))
    throw rpcError(-32602, 'This requestState has already been used, or its question has timed out');
  const { asked, answers, pending } = opened.journal;
  for (const key of asked) {
    const answer = request.inputResponses?.[key];
    if (Date.now() > (pending?.[key]?.deadline ?? Infinity)) answers[key] = null;
    else if (answer) answers[key] = answer;
  }
  return opened.journal;
}
