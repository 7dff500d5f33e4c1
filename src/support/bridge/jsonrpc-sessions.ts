// A hand-rolled server's code needs a session, and a 2026 client has none. So each request gets one that ends with it.
// A handle's session lasts as long as the handle, and is put away in the handle's store between calls.
import { randomUUID } from 'node:crypto';
import { greet } from './jsonrpc-handshake.js';
import { type Endpoint, type Exchange, exchangeOf } from './jsonrpc.js';
import { type Fields, type McpRequest, currentRequest, toolError } from '../requests/request.js';
import { type ClientState, type Entries, currentState, putEntries, takeEntries, withState } from '../state/state.js';

interface Session {
  id: string;
  introduction: Fields | undefined;
  /** What the `keyedByClient` containers hold for it. */
  entries: Entries;
}

const SESSION = 'mcp-stateless:session';
const users = new WeakMap<Session, number>();
const lastExchanges = new WeakMap<Session, Exchange>();

function keyOf(id: string): ClientState {
  return { handle: id, owner: '', values: new Map() };
}

async function open(request: McpRequest): Promise<Session> {
  const exchange = exchangeOf(request);
  const { session } = exchange;
  try {
    await greet(request);
  } catch (error) {
    if (session.id) takeEntries(keyOf(session.id));
    throw error;
  }
  // A server that hands out no id still files its state under the one that it is sent.
  const id = session.id || randomUUID();
  return { id, introduction: session.introduction, entries: takeEntries(keyOf(id)) };
}

async function inside<T>(session: Session, exchange: Exchange, work: () => Promise<T>): Promise<T> {
  exchange.session.id = session.id;
  if (session.introduction) exchange.session.introduction = session.introduction;
  lastExchanges.set(session, exchange);
  users.set(session, (users.get(session) ?? 0) + 1);
  putEntries(keyOf(session.id), session.entries);
  try {
    return await work();
  } finally {
    exchange.session.hangUp();
    users.set(session, users.get(session)! - 1);
    if (users.get(session) === 0) for (const each of takeEntries(keyOf(session.id))) session.entries.set(...each);
  }
}

/** Runs the server's DELETE route, so that its own clean-up happens. */
async function close(session: Session | undefined): Promise<void> {
  const exchange = session && lastExchanges.get(session);
  if (exchange) await inside(session, exchange, () => exchange.session.end(exchange));
}

/** The server has ended the session by rules of its own. */
function explainLoss(error: { code?: number; message?: string; status?: number }): Fields {
  if (error.status !== 404 && !(error.code === -32001 && /session/i.test(error.message ?? ''))) throw error;
  return toolError('This handle has expired, and its state is gone. Get a new one.');
}

export function enableSessions(endpoint: Endpoint): void {
  endpoint.inSession = async (request, next): Promise<Fields> => {
    const held = currentState()?.values.get(SESSION) as Session | undefined;
    if (held) return inside(held, exchangeOf(request), next).catch(explainLoss);
    return withState(keyOf(''), async () => {
      const session = await open(request);
      try {
        return await inside(session, exchangeOf(request), next);
      } finally {
        close(session).catch((error: unknown) => console.error('Could not end a session:', error));
      }
    });
  };
}

/** For `onHandleCreated`. It throws if the server refuses the client, and no handle is made. */
export function openSession(endpoint: Endpoint): () => Promise<void> {
  return async () => {
    const request = currentRequest()!;
    if (exchangeOf(request)?.endpoint !== endpoint) return;
    const session = await open(request);
    lastExchanges.set(session, exchangeOf(request));
    currentState()!.values.set(SESSION, session);
  };
}

/** For `onHandleExpired`. */
export function closeSession(): Promise<void> {
  return close(currentState()?.values.get(SESSION) as Session | undefined);
}
