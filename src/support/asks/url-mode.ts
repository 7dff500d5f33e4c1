// The parts of URL elicitation that are not questions: its error and its completion notice.
import { type ElicitRequestURLParams, type Server, SdkError, SdkErrorCode } from '@modelcontextprotocol/server';
import { capabilitiesOf } from '../requests/client.js';
import { currentRequest, isModern } from '../requests/request.js';
import { modernQuestion } from './questions.js';
import { branches } from './rounds.js';

/** For `throw`. A 2026 client is asked to open the error's pages, and the call then starts afresh. */
export function urlRequired<E extends { data?: unknown }>(error: E): E {
  const round = branches.getStore()?.round;
  const { elicitations } = (error.data ?? {}) as { elicitations?: ElicitRequestURLParams[] };
  if (round && elicitations?.length)
    round.prerequisites = elicitations.map((params) =>
      modernQuestion({ method: 'elicitation/create', params: { ...params, mode: 'url' } }),
    );
  return error;
}

/** A 2026 client needs no notice that the user is done: its retry carries the call's own state. */
export function completionNotifier(
  server: Server,
  ...args: Parameters<Server['createElicitationCompletionNotifier']>
): () => Promise<void> {
  if (!isModern(server)) return server.createElicitationCompletionNotifier(...args);
  const request = currentRequest();
  if (request && !capabilitiesOf(request).elicitation?.url) {
    throw new SdkError(
      SdkErrorCode.CapabilityNotSupported,
      'Client does not support URL elicitation (required for notifications/elicitation/complete)',
    );
  }
  return async () => {};
}

/** The same, for a completion notice that is sent by hand. */
export async function for2025Clients(notify: () => Promise<void>): Promise<void> {
  try {
    if (!currentRequest()) await notify();
  } catch (error) {
    if (!(error instanceof SdkError && error.code === SdkErrorCode.MethodNotSupportedByProtocolVersion)) throw error;
  }
}
