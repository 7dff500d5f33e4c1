// The server's code sends its question as it always did. For a 2026 client the question goes out as `input_required`,
// and when the call comes back with the answer, the code gets that answer as a 2025 client would have sent it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Redeem } from '../asks/journal.js';
import {
  type Endpoint,
  type Exchange,
  type Message,
  CLIENT_READY,
  META,
  errorResponse,
  exchangeOf,
} from './jsonrpc.js';
import type { Question } from '../asks/questions.js';
import { answerTo, branches, pauseRound, replayRounds } from '../asks/rounds.js';
import { type Fields, addLayer, currentRequest } from '../requests/request.js';

export function enableAsks(endpoint: Endpoint, redeem?: Redeem): void {
  replayRounds(endpoint, redeem);
  endpoint.replays = true;
  endpoint.listeners.push((message, exchange) => {
    if (message.id === undefined || !exchange) return;
    exchange.session.tell(responseTo(message, exchange), exchange);
  });
}

/** For a stdio server that fetches roots when its client is ready. It gets them before a 2026 client's first call acts. */
export function askWhenReady(endpoint: Endpoint): void {
  let isAnswered = false;
  addLayer(endpoint, 'roots', async (request, next) => {
    const round = branches.getStore()?.round;
    if (isAnswered || !round) return next();
    const exchange = exchangeOf(request);
    await exchange.session.send({ jsonrpc: '2.0', method: CLIENT_READY }, exchange);
    // One turn for the question to go out, one for its answer to come in, and one for the code that takes it.
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    if (Object.keys(round.questions).length > 0) return pauseRound();
    isAnswered = true;
    return next();
  });
}

function responseTo({ id, method = '', params }: Message, exchange: Exchange): Message {
  const round = branches.getStore()?.round;
  if (!round || round.isFinished || !isDeclared(method, params, exchange))
    return errorResponse(id, -32601, 'Method not found');
  const question: Question =
    method === 'elicitation/create'
      ? { method, params: { mode: 'form', ...params, elicitationId: undefined } }
      : { method, ...(params && { params }) };
  const result = answerTo(question);
  if (result) return { jsonrpc: '2.0', id, result };
  void pauseRound();
  // This lets the sender forget the question and stop its timer. `answerOrPause` keeps it from the caller.
  return errorResponse(id, -32603, 'The call has paused for this answer');
}

function isDeclared(method: string, params: Fields | undefined, { request }: Exchange): boolean {
  const capabilities = request?.envelope[`${META}clientCapabilities`] as Record<string, Fields | undefined>;
  const declared = capabilities[method.split('/')[0]!];
  if (!declared || method !== 'elicitation/create') return Boolean(declared);
  const mode = String(params?.['mode'] ?? 'form');
  return Boolean(declared[mode]) || (mode === 'form' && Object.keys(declared).length === 0);
}

/** Goes around a question. Without an answer it never returns, and the call runs again once there is one. */
export function answerOrPause<T>(asked: Promise<T>): Promise<T> {
  const round = branches.getStore()?.round;
  // Outside a call, a 2026 client cannot be asked. `askWhenReady` runs that code again inside one.
  if (!round) return currentRequest() ? asked.finally(pauseRound) : asked;
  return asked.finally(() => (round.isPaused || Object.keys(round.questions).length > 0 ? pauseRound() : undefined));
}
