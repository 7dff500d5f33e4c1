// Makes the SDK's own ways to ask work for a 2026 client, by holding the call. Any code may ask, a dependency's too.
import type { ServerContext } from '@modelcontextprotocol/server';
import { type Fields, type McpRequest, addLayer } from '../requests/request.js';
import { type HeldCall, type Notification, type OpenRound, holdCall } from './hold.js';
import { MAY_ASK, QUESTION_METHODS, missingCapabilityError } from './questions.js';
import { type AskingCall, type Connection, callsOn, hookSdk, sendQuestion } from './sdk-hook.js';

type Round = OpenRound & { context: ServerContext };

const holding = new WeakSet<object>();

export function holdAsks<T extends object>(owner: T): T {
  const server = ('server' in owner ? owner.server : owner) as object;
  if (holding.has(server)) return owner;
  holding.add(server);
  hookSdk(owner, server);
  addLayer(owner, 'hold', (request, next) => {
    if (!MAY_ASK.includes(request.method)) return next();
    const context = request.context as ServerContext;
    const notify = (notification: Notification): Promise<void> => context.mcpReq.notify(notification);
    return holdCall<Round>(request, { context, signal: context.mcpReq.signal, notify }, (held) =>
      serve(request, held, next),
    );
  });
  return owner;
}

async function serve(request: McpRequest, held: HeldCall<Round>, next: () => Promise<Fields>): Promise<Fields> {
  const connection = request.connection as Connection;
  const context = request.context as ServerContext;
  let hasAsked = false;
  const call: AskingCall = {
    request,
    held,
    refusals: new Map(),
    ask(question, options) {
      if (!hasAsked) outliveRequest(connection, held, Boolean(context.http));
      hasAsked = true;
      // The first round has closed by then, but logs and progress still have a client to go to.
      return held.ask(question, options).finally(() => (request.connection = connection));
    },
  };
  callsOn(connection).add(call);
  void held.ended.then(() => {
    callsOn(connection).delete(call);
    if (hasAsked) delete request.connection;
  });
  request.context = followingRounds(context, call, held);

  const result = await next().catch((error: unknown) => {
    const missing = call.refusals.get(error as Error);
    throw missing ? missingCapabilityError(missing) : error;
  });
  const uncaught = [...call.refusals].find(([{ message }]) => message === call.uncaughtMessage);
  if (uncaught) throw missingCapabilityError(uncaught[1]);
  return result;
}

/** The handler keeps one context through all its rounds. */
function followingRounds(context: ServerContext, call: AskingCall, held: HeldCall<Round>): ServerContext {
  const send = (...args: Parameters<typeof sendQuestion> extends [unknown, ...infer Rest] ? Rest : never): unknown =>
    QUESTION_METHODS.includes(args[0].method)
      ? sendQuestion(call, ...args)
      : Reflect.apply(context.mcpReq.send, undefined, args);
  const controller = new AbortController();
  const abort = (): void => controller.abort(held.signal.reason);
  if (held.signal.aborted) abort();
  held.signal.addEventListener('abort', abort);
  const mcpReq: ServerContext['mcpReq'] = {
    ...context.mcpReq,
    signal: controller.signal,
    send: send as ServerContext['mcpReq']['send'],
    notify: (notification) => held.notify(notification),
    log: async (...args) => held.round?.context.mcpReq.log(...args),
  };
  return { ...context, mcpReq };
}

const watched = new WeakSet<Connection>();

/** Over HTTP the server would close with its first round, and run its clean-up under the waiting handler. */
function outliveRequest(connection: Connection, held: HeldCall<Round>, isHttp: boolean): void {
  if (watched.has(connection)) return;
  watched.add(connection);
  const { onclose } = connection;
  connection.onclose = (): void => {
    if (isHttp) return void held.ended.then(onclose).catch((error: unknown) => console.error(error));
    for (const call of callsOn(connection)) call.held.cancel('Connection closed');
    onclose?.();
  };
}
