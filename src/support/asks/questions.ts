// What a server asks of its client, in the form that 2026-07-28 gives it.
import type { Fields, McpRequest } from '../requests/request.js';

export interface Question {
  method: string;
  params?: object | undefined;
}

export const QUESTION_METHODS = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

/** The requests that may be answered with `input_required`. */
export const MAY_ASK = ['tools/call', 'prompts/get', 'resources/read'];

/** A copy without what only 2025 has. */
export function modernQuestion({ method, params }: Question): Question {
  if (method === 'roots/list') return { method };
  const { mode = 'form' } = (params ?? {}) as Fields;
  const own = method === 'elicitation/create' ? { ...params, mode, elicitationId: undefined } : params;
  return JSON.parse(JSON.stringify({ method, params: own })) as Question;
}

/** The capability that this question needs, if the client did not declare it. */
export function missingCapability({ envelope }: McpRequest, { method, params = {} }: Question): Fields | undefined {
  const name = method.split('/')[0]!;
  const declared = (envelope['io.modelcontextprotocol/clientCapabilities'] as Record<string, Fields> | null)?.[name];
  const { mode = 'form', tools, toolChoice } = params as Fields;
  const part = name === 'elicitation' ? String(mode) : tools || toolChoice ? 'tools' : undefined;
  const meansForms = part === 'form' && declared && !declared['url'];
  if (declared && (!part || declared[part] || meansForms)) return undefined;
  return { [name]: part ? { [part]: {} } : {} };
}

export function missingCapabilityError(requiredCapabilities: Fields): Error {
  const message = `Missing required client capabilities: ${Object.keys(requiredCapabilities).join(', ')}`;
  return Object.assign(new Error(message), { code: -32021, data: { requiredCapabilities } });
}

/** What a `requestState` is sealed for: this call, by this user. */
export function subjectOf({ method, received, user }: McpRequest): string {
  return canonical([method, received['name'] ?? received['uri'], received['arguments'] ?? {}, user]);
}

/** JSON that does not depend on the order of keys. */
export function canonical(value: unknown): string {
  const sorted = (_key: string, each: unknown): unknown =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each;
  return JSON.stringify(value, sorted);
}
