// A 2026 client cannot resume a broken stream, so it sends the call again. With a key, the repeat gets the result of
// the first call, and the tool runs once. 2025 clients do not see the argument.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ANONYMOUS, addressOf } from '../requests/caller.js';
import { type Fields, type McpRequest, StoreError, addLayer, toolError } from '../requests/request.js';

const ARGUMENT = 'idempotency_key';
const MAX_KEY_LENGTH = 255;
const MAX_KEYS_PER_USER = 10_000;
const MAX_KEYS = 100_000;
/** Two callers do not pick the same key of this length by chance. */
const UNIQUE_KEY_LENGTH = 16;
const POLL_MS = 50;
/** Errors that refuse a call before its tool runs: invalid parameters, a missing capability. */
const REFUSALS: unknown[] = [-32602, -32021];

/** How long a result is kept. */
export function keyLifetimeMs(): number {
  return Number(process.env['MCP_IDEMPOTENCY_TTL_MS']) || 24 * 60 * 60_000;
}

export interface Call {
  /** A hash of the arguments. */
  fingerprint: string;
  /** Absent while the call runs. */
  outcome?: { result: Fields } | { error: Fields };
}

export interface KeyStore {
  /** Takes a free key for `call`. Gives the call that has it already, or `lost` if its process died meanwhile. */
  claim(id: string, call: Call, user: string): Promise<Call | 'lost' | undefined>;
  /** Keeps the finished call. Without one, frees the key. */
  settle(id: string, call?: Call): Promise<void>;
}

export interface IdempotencyOptions {
  /** The tools that have side effects. */
  tools: string[] | 'all';
  store?: KeyStore;
}

/** The oldest comes first. */
const calls = new Map<string, { call: Call; user: string; at: number }>();
const counts = new Map<string, number>();

function forget(id: string): void {
  const { user } = calls.get(id)!;
  calls.delete(id);
  if (counts.get(user)! > 1) counts.set(user, counts.get(user)! - 1);
  else counts.delete(user);
}

/** No key is forgotten before its time, since its call could then run twice. */
const memoryKeys: KeyStore = {
  async claim(id, call, user) {
    for (const [each, held] of calls) {
      if (Date.now() - held.at < keyLifetimeMs()) break;
      if (held.call.outcome) forget(each);
    }
    const earlier = calls.get(id);
    if (earlier) return earlier.call;
    const count = counts.get(user) ?? 0;
    if (calls.size >= MAX_KEYS || (count >= MAX_KEYS_PER_USER && user !== ANONYMOUS))
      throw new StoreError(`This server can keep no more keys. Nothing was done. Call without "${ARGUMENT}".`);
    counts.set(user, count + 1);
    calls.set(id, { call, user, at: Date.now() });
    return undefined;
  },
  async settle(id, call) {
    if (call) calls.get(id)!.call = JSON.parse(JSON.stringify(call)) as Call;
    else forget(id);
  },
};

export function enableIdempotency<T extends object>(server: T, { tools, store = memoryKeys }: IdempotencyOptions): T {
  const takesKey = (name: unknown): boolean => tools === 'all' || tools.includes(name as string);
  addLayer(server, 'idempotency', async (request, next) => {
    if (request.method === 'tools/list') {
      const result = await next();
      const listed = (result['tools'] as Fields[]).map((tool) => (takesKey(tool['name']) ? withKey(tool) : tool));
      return { ...result, tools: listed };
    }
    return request.method === 'tools/call' && takesKey(request.params['name'])
      ? callOnce(store, request, next)
      : next();
  });
  return server;
}

function withKey(tool: Fields): Fields {
  if ((tool['annotations'] as Fields | undefined)?.['readOnlyHint']) return tool;
  const schema = tool['inputSchema'] as { properties?: Fields };
  const key = {
    type: 'string',
    maxLength: MAX_KEY_LENGTH,
    description: 'A new UUID for each action. If you repeat a call with its key, you get the first result.',
  };
  return { ...tool, inputSchema: { ...schema, properties: { ...schema.properties, [ARGUMENT]: key } } };
}

async function callOnce(store: KeyStore, request: McpRequest, next: () => Promise<Fields>): Promise<Fields> {
  const { [ARGUMENT]: key, ...own } = (request.params['arguments'] ?? {}) as Fields;
  if (key === undefined) return next();
  if (typeof key !== 'string' || key === '' || key.length > MAX_KEY_LENGTH)
    return toolError(`"${ARGUMENT}" must be a string of 1 to ${MAX_KEY_LENGTH} characters.`);
  request.params = { ...request.params, arguments: own };
  const id = hash([request.user, request.params['name'], key, ...scopeOf(request, key)]);
  const fingerprint = hash(own);
  const signal = (request.context as { mcpReq?: { signal: AbortSignal } } | undefined)?.mcpReq?.signal;

  for (;;) {
    const earlier = await store.claim(id, { fingerprint }, request.user);
    if (!earlier) return runFirst(store, id, fingerprint, next);
    if (earlier === 'lost')
      return toolError('The first call with this key was cut off. Check whether it took effect, then use a new key.');
    if (earlier.fingerprint !== fingerprint)
      return toolError(`This "${ARGUMENT}" was used with other arguments. Use a new key for a new action.`);
    if (earlier.outcome && 'result' in earlier.outcome) return earlier.outcome.result;
    if (earlier.outcome) throw Object.assign(new Error(), earlier.outcome.error);
    await sleep(POLL_MS, undefined, signal ? { signal } : {});
  }
}

/** Callers without credentials are one user, and their models may all pick `order-1`. */
function scopeOf({ user, caller, envelope }: McpRequest, key: string): unknown[] {
  if (user !== ANONYMOUS || !caller || key.length >= UNIQUE_KEY_LENGTH) return [];
  return [addressOf(caller), envelope['io.modelcontextprotocol/clientInfo']];
}

async function runFirst(
  store: KeyStore,
  id: string,
  fingerprint: string,
  next: () => Promise<Fields>,
): Promise<Fields> {
  let outcome: Call['outcome'];
  try {
    const result = await next();
    // A question is no result: the call comes back with the answer and the same key.
    if (result['resultType'] !== 'input_required') outcome = { result };
    return result;
  } catch (error) {
    const { code, message, data } = Object(error) as Fields;
    if (error instanceof StoreError)
      outcome = error.outcome === 'ran' ? { result: toolError(error.message) } : undefined;
    else if (!REFUSALS.includes(code)) outcome = { error: { code, message, data } };
    throw error;
  } finally {
    // The tool has run, so its caller gets the result even if the store cannot keep it.
    await store
      .settle(id, outcome && { fingerprint, outcome })
      .catch((error: unknown) => console.error('Could not keep the result for an idempotency key:', error));
  }
}

/** The order of an object's keys makes no difference. */
function hash(value: unknown): string {
  const sorted = (_key: string, each: unknown): unknown =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each;
  return createHash('sha256').update(JSON.stringify(value, sorted)).digest('base64url');
}
