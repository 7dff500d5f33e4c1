// What a paused call remembers between rounds. It travels to the client and back, sealed, as `requestState`.
import { randomUUID } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { type Fields, type McpRequest, rpcError } from '../requests/request.js';
import { subjectOf } from './questions.js';
import { seal, unseal } from './seal.js';

/** How long the user has to answer. */
const LIFETIME_MS = 30 * 60_000;
/** Over HTTP a retry must fit, with its arguments, in the 100 kB that Express accepts by default. */
const MAX_STATE_KB = { http: 64, stdio: 4096 };
const MAX_REDEEMED = 100_000;

export interface Step {
  isAsync: boolean;
  threw: boolean;
  value: unknown;
}

export interface Journal {
  /** By question key. */
  answers: Fields;
  /** The outcome of each `once` and `remember`. */
  steps: Record<string, Step>;
  /** The keys of the questions that are out with the client. */
  asked: string[];
  /** How many rounds have ended without using the answers that they asked for. */
  repeats: number;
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

export function sealJournal(journal: Journal, request: McpRequest): string {
  const state = seal(serialize({ journal, id: randomUUID(), expiry: Date.now() + LIFETIME_MS }), subjectOf(request));
  const limit = limitOf(request);
  if (state.length <= limit * 1024) return state;
  throw rpcError(-32603, `This call must remember more than ${limit} kB while it waits for an answer`);
}

function limitOf({ context }: McpRequest): number {
  return context && !(context as Fields)['http'] ? MAX_STATE_KB.stdio : MAX_STATE_KB.http;
}

/** The journal of a retry, with the answers that came with it. */
export async function openJournal(request: McpRequest, redeem: Redeem = redeemInThisProcess): Promise<Journal> {
  const state = request.requestState;
  if (state === undefined) return emptyJournal();
  const isPlausible = typeof state === 'string' && state.length <= limitOf(request) * 1024;
  const data = isPlausible ? unseal(state, subjectOf(request)) : undefined;
  const opened = data && (deserialize(data) as { journal: Journal; id: string; expiry: number });
  if (!opened || opened.expiry < Date.now()) throw rpcError(-32602, 'Invalid or expired requestState');
  if (!(await redeem(opened.id, LIFETIME_MS))) throw rpcError(-32602, 'This requestState has already been used');
  for (const key of opened.journal.asked) {
    if (request.inputResponses?.[key] !== undefined) opened.journal.answers[key] = request.inputResponses[key];
  }
  return opened.journal;
}
