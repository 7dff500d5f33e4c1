// The server's code sends its question as it always did, and waits. The call is held and answers `input_required`.
// When it comes back, the code gets the answer as a 2025 client would have sent it.
import { type HeldCall, Unanswered, holdCall } from '../asks/hold.js';
import { isHeldRetry } from '../asks/parked.js';
import { type Question, missingCapability, missingCapabilityError, subjectOf } from '../asks/questions.js';
import { type Fields, type McpRequest, addLayer, rpcError } from '../requests/request.js';
import type { Session } from './jsonrpc-session.js';
import { type Endpoint, type Exchange, type Message, errorResponse, exchangeOf, isCall, isRequest } from './jsonrpc.js';

const URL_REQUIRED = -32042;
/** How long the server gets to act on an answer that it asked for before the call. */
const SETTLE_MS = 50;
/** A request that cannot carry a question, and is still open after this time, is taken to wait for the answer. */
const STUCK_MS = 1000;

interface Held {
  first: Exchange;
  call: HeldCall;
  /** The questions that the server waits for, by its own ids. */
  open: Set<Message['id']>;
  fail(error: unknown): void;
  requestState?: unknown;
  missing?: Fields | undefined;
}

interface Asked {
  withdrawals: Map<Message['id'], AbortController>;
  /** Questions that came while no call was there to carry them. */
  backlog: Map<Message['id'], Message>;
  /** The server asked for roots and got none. */
  lacksRoots: boolean;
}

const helds = new WeakMap<Exchange, Held>();
const parked = new Map<unknown, Held>();
const asked = new WeakMap<Session, Asked>();

function askedIn(session: Session): Asked {
  if (!asked.has(session)) asked.set(session, { withdrawals: new Map(), backlog: new Map(), lacksRoots: false });
  return asked.get(session)!;
}

export function holdQuestions(endpoint: Endpoint): void {
  endpoint.hold = (request, next): Promise<Fields> => (isCall(request.method) ? serveRound(request, next) : next());
  endpoint.listeners.push(hear);
  addLayer(endpoint, 'roots', (request, next) => {
    const held = helds.get(exchangeOf(request));
    if (!held) return next();
    const { lacksRoots, backlog } = askedIn(held.first.session);
    const run = (): Promise<Fields> => withPagesOpened(held, next);
    return lacksRoots || backlog.size > 0 ? catchUp(held).then(run) : run();
  });
}

async function serveRound(request: McpRequest, next: () => Promise<Fields>): Promise<Fields> {
  const exchange = exchangeOf(request);
  let held = parked.get(request.requestState);
  if (request.requestState !== undefined && exchange.http) await admitRetry(request, held);
  if (request.requestState !== undefined && !isHeldRetry(request))
    throw rpcError(-32602, 'Invalid or expired requestState');
  if (held && isSameCall(request, held)) held.first.round = exchange;
  const result = await holdCall(request, { signal: exchange.signal, notify: () => {} }, (call) => {
    exchange.signal = call.signal;
    return new Promise<Fields>((resolve, fail) => {
      const own: Held = (held = { first: exchange, call, open: new Set(), fail });
      helds.set(exchange, own);
      void call.ended.then(() => (helds.delete(exchange), parked.delete(own.requestState)));
      next().then(resolve, (error: Message['error']) =>
        fail(own.missing && error?.code === -32601 ? missingCapabilityError(own.missing) : error),
      );
    });
  });
  if (held && !held.call.hasEnded) {
    parked.delete(held.requestState);
    parked.set((held.requestState = result['requestState']), held);
  }
  return result;
}

function isSameCall(request: McpRequest, { first }: Held): boolean {
  return subjectOf(request) === subjectOf(first.request!);
}

/**
 * A retry passes the route's own checks before its state is spent, so that it can come again with a new token.
 * From the same caller, a single answer is that check, as it is for a 2025 client. Otherwise a ping is.
 */
async function admitRetry(request: McpRequest, held: Held | undefined): Promise<void> {
  const exchange = exchangeOf(request);
  const { admit, isSameCaller } = exchange.endpoint;
  if (!admit) return;
  const answers = Object.entries(request.inputResponses ?? {});
  if (held && isSameCaller?.(exchange, held.first.round ?? held.first)) {
    exchange.user = held.first.request!.user;
    const [[id], [key, result] = []] = [held.open, answers[0]];
    if (held.open.size === 1 && answers.length === 1 && held.call.isShowing(key!) && isSameCall(request, held)) {
      held.first.round = exchange;
      held.open.delete(id);
      return answer(held, { jsonrpc: '2.0', id, result: result as Fields }).catch((error: unknown) => {
        held.open.add(id);
        throw error;
      });
    }
  }
  await admit(request, async () => ({}));
}

async function answer({ first }: Held, response: Message): Promise<void> {
  const round = first.round ?? first;
  await first.session.send(response, round);
  if (round.http) setTimeout(round.http.keepAlive, STUCK_MS).unref?.();
}

function hear(message: Message, exchange: Exchange | undefined, session: Session): void {
  if (message.method === 'notifications/cancelled') {
    const id = message.params?.['requestId'] as Message['id'];
    askedIn(session).withdrawals.get(id)?.abort();
    dropFromBacklog(session, id);
  }
  if (!isRequest(message)) return;
  const held = exchange && helds.get(exchange);
  if (held && exchange.sentAs) return void relay(held, message);
  askedIn(session).backlog.set(message.id, message);
  const refuseIfStuck = (): void => {
    if (!session.waitsFor((each) => !isCall(each.request?.method)) || !dropFromBacklog(session, message.id)) return;
    session.tell(errorResponse(message.id, -32601, 'This client can be asked only during a call'));
  };
  setTimeout(refuseIfStuck, STUCK_MS).unref?.();
}

function dropFromBacklog(session: Session, id: Message['id']): boolean {
  const state = askedIn(session);
  if (state.backlog.get(id)?.method === 'roots/list') state.lacksRoots = true;
  return state.backlog.delete(id);
}

async function relay(held: Held, { id, method = '', params }: Message): Promise<void> {
  const { withdrawals } = askedIn(held.first.session);
  const withdrawal = new AbortController();
  const question = { method, params };
  withdrawals.set(id, withdrawal);
  held.open.add(id);
  const response = await held.call.ask(question, { signal: withdrawal.signal }).then(
    (result): Message => ({ jsonrpc: '2.0', id, result }),
    (error: Error): Message => {
      const isUndeclared = error instanceof Unanswered && error.reason === 'undeclared';
      if (isUndeclared) held.missing = missingCapability(held.first.request!, question);
      return errorResponse(id, isUndeclared ? -32601 : -32603, error.message);
    },
  );
  withdrawals.delete(id);
  if (!held.open.delete(id) || withdrawal.signal.aborted) return;
  // The sender may note what it waits for only after it has written the question.
  if (response.error) await new Promise((resolve) => setImmediate(resolve));
  await answer(held, response).catch((error: unknown) => (held.fail(error), held.call.cancel(error)));
}

/** What the server asked outside any call, such as its client's roots, is answered before a call acts. */
async function catchUp(held: Held): Promise<void> {
  const { session } = held.first;
  const state = askedIn(session);
  const settle = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  if (state.lacksRoots) {
    state.lacksRoots = false;
    await session.send({ jsonrpc: '2.0', method: 'notifications/roots/list_changed' }, held.first);
    await settle();
  }
  const questions = [...state.backlog.values()];
  state.backlog.clear();
  if (questions.length > 0) await Promise.all(questions.map((each) => relay(held, each))).then(settle);
}

/** A 2025 client opens the pages that this error names, and calls again. */
async function withPagesOpened(held: Held, next: () => Promise<Fields>): Promise<Fields> {
  try {
    return await next();
  } catch (error) {
    const { code, data } = (error ?? {}) as { code?: number; data?: { elicitations?: Fields[] } };
    if (code !== URL_REQUIRED || !data?.elicitations?.length) throw error;
    const questions = data.elicitations.map((params): Question => ({ method: 'elicitation/create', params }));
    const missing = missingCapability(held.first.request!, questions[0]!);
    if (missing) throw missingCapabilityError(missing);
    const answers = await Promise.all(questions.map((each) => held.call.ask(each).catch((): Fields => ({}))));
    if (answers.every((each) => each['action'] === 'accept')) return withPagesOpened(held, next);
    throw Object.assign(error as Error, { code: -32603 });
  }
}
