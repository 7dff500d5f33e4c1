// Who is calling. This file is yours: mcp-stateless writes it once, and never changes it.
// A handle, a paused call, an idempotency key and a stream each belong to one user.
import type { Caller } from './caller.js';

/**
 * The headers that tell callers apart, beside those with names such as `authorization`, `cookie` or `x-api-key`.
 * With 'all', every header does that is not known to change from one request to the next.
 */
export const IDENTIFYING_HEADERS: string[] | 'all' = [];

/** Whether callers whom nothing else names are told apart by their IP address. */
export const BY_ADDRESS: boolean = false;

/** User ids that several callers may be given, such as 'api-user'. Their credentials tell those callers apart. */
export const SHARED_IDS: string[] = [];

/**
 * Return your own id of the caller here, if you have one that `userOf` in the module `caller` does not find.
 * It must differ between any two people, and should stay the same when a token is refreshed.
 */
export function identify(_caller: Caller): string | undefined {
  return undefined;
}
