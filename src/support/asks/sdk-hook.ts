// The SDK refuses to send a request to a 2026 client. This hands its questions to the call in progress instead, after
// the SDK's own checks and with the errors that a 2025 client would cause. Nothing changes for a 2025 client.
import { AsyncLocalStorage } from 'node:async_hooks';
import {
  type RequestOptions,
  type StandardSchemaV1,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  isSpecType,
} from '@modelcontextprotocol/server';
import { capabilitiesOf } from '../requests/client.js';
import { type Fields, type McpRequest, currentRequest, isModern, processWide } from '../requests/request.js';
import { type HeldCall, Unanswered } from './hold.js';
import { type Question, QUESTION_METHODS, missingCapability } from './questions.js';

/** The SDK's own. */
const DEFAULT_TIMEOUT_MS = 60_000;

export interface Connection {
  onclose?: (() => void) | undefined;
}

export interface AskingCall {
  request: McpRequest;
  held: Pick<HeldCall, 'cancel'>;
  ask: HeldCall['ask'];
  /** Set while the call is replayed. Undefined means that the question is to be held after all. */
  replay?: (question: Question, timeout: number | undefined) => Promise<Fields> | undefined;
  /** The errors that missing capabilities have caused. */
  refusals: Map<Error, Fields>;
  /** Of an error that left a tool's handler. */
  uncaughtMessage?: string;
}

interface Sender {
  transport?: Connection;
  getNegotiatedProtocolVersion(): string | undefined;
}

type Method = (this: Sender, ...args: never[]) => unknown;

const calls = processWide('asking-calls', () => new WeakMap<object, Set<AskingCall>>());
/** Set inside `elicit` and its kin, which are the only asks that may be replayed. */
export const helperAsks = processWide('helper-asks', () => new AsyncLocalStorage<{ returnPause?: () => void }>());
const hooked = processWide('hooked', () => new WeakSet<object>());

export function callsOn(connection: object): Set<AskingCall> {
  if (!calls.has(connection)) calls.set(connection, new Set());
  return calls.get(connection)!;
}

/** A queue may run one call's job in another's context. The connection has one client, so any of its calls will do. */
export function callOn(connection: unknown): AskingCall | undefined {
  const all = [...(calls.get(connection as object) ?? [])];
  return all.find(({ request }) => request === currentRequest()) ?? all[0];
}

/** It changes the SDK's classes and not the instance, so that subclasses and wrappers still come first. */
export function hookSdk(owner: object, server: object): void {
  const mcpServer = unhookedClass(owner, 'createToolError');
  if (mcpServer) {
    const original = mcpServer['createToolError']!;
    mcpServer['createToolError'] = function (this: Sender, message: string): unknown {
      const call = callOn((this as Sender & { server: Sender }).server.transport);
      if (call && call.request === currentRequest()) call.uncaughtMessage = message;
      return Reflect.apply(original, this, [message]);
    };
  }
  const prototype = unhookedClass(server, 'elicitInput');
  if (!prototype?.['getNegotiatedProtocolVersion']) return;
  for (const name of ['elicitInput', 'createMessage', 'listRoots', 'request', 'getClientCapabilities']) {
    const original = prototype[name]!;
    prototype[name] = function (this: Sender, ...args: unknown[]): unknown {
      const call = isModern(this) ? callOn(this.transport) : undefined;
      const [first] = args as [Question];
      if (!call || (name === 'request' && !QUESTION_METHODS.includes(first.method)))
        return Reflect.apply(original, this, args);
      if (name === 'request') return Reflect.apply(sendQuestion, undefined, [call, ...args]);
      const result: unknown = Reflect.apply(original, asFor2025(this, call), args);
      if (name === 'elicitInput') return noteRefusal(call, { method: 'elicitation/create', params: first }, result);
      if (name === 'createMessage')
        return noteRefusal(call, { method: 'sampling/createMessage', params: first }, result);
      return result;
    };
  }
}

/** The SDK's own class comes last among those that have the method. A test's mock is left alone. */
function unhookedClass(instance: object, method: string): Record<string, Method> | undefined {
  let found: object | undefined;
  for (let each = instance && Object.getPrototypeOf(instance); each; each = Object.getPrototypeOf(each)) {
    if (Object.prototype.hasOwnProperty.call(each, method)) found = each as object;
  }
  if (!found || hooked.has(found) || 'mock' in Reflect.get(found, method)) return undefined;
  hooked.add(found);
  return found as Record<string, Method>;
}

function asFor2025(server: Sender, call: AskingCall): Sender {
  return Object.create(server, {
    _negotiatedProtocolVersion: { value: '2025-11-25' },
    _clientCapabilities: { value: capabilitiesOf(call.request) },
    request: { value: sendQuestion.bind(undefined, call) },
  }) as Sender;
}

async function noteRefusal(call: AskingCall, question: Question, asked: unknown): Promise<unknown> {
  try {
    return await asked;
  } catch (error) {
    const missing = missingCapability(call.request, question);
    if (missing) call.refusals.set(error as Error, missing);
    throw error;
  }
}

export async function sendQuestion(
  call: AskingCall,
  question: Question,
  schemaOrOptions?: StandardSchemaV1 | RequestOptions,
  lastOptions?: RequestOptions,
): Promise<unknown> {
  const schema = schemaOrOptions && '~standard' in schemaOrOptions ? schemaOrOptions : undefined;
  const { timeout, signal } = (schema ? lastOptions : (schemaOrOptions as RequestOptions | undefined)) ?? {};
  const send = async (): Promise<Fields> =>
    (!missingCapability(call.request, question) && call.replay?.(question, timeout)) ||
    call.ask(question, { timeout: timeout ?? DEFAULT_TIMEOUT_MS, signal });
  const sent = send().catch((error: unknown) => {
    throw error instanceof Unanswered ? sdkError(error, timeout, signal) : error;
  });
  const answer = await noteRefusal(call, question, sent);
  const checked = schema ? await schema['~standard'].validate(answer) : isAnswer(question, answer) && { value: answer };
  if (checked && 'value' in checked) return checked.value;
  throw new SdkError(SdkErrorCode.InvalidResult, `Invalid result for ${question.method}`);
}

function isAnswer({ method }: Question, answer: unknown): boolean {
  if (method === 'roots/list') return isSpecType.ListRootsResult(answer);
  return (method === 'elicitation/create' ? isSpecType.ElicitResult : isSpecType.CreateMessageResultWithTools)(answer);
}

function sdkError({ reason, message }: Unanswered, timeout = DEFAULT_TIMEOUT_MS, signal?: AbortSignal): Error {
  switch (reason) {
    case 'undeclared':
      return new ProtocolError(-32601, message);
    case 'timeout':
      return new SdkError(SdkErrorCode.RequestTimeout, message, { timeout });
    case 'withdrawn':
      return signal?.reason instanceof SdkError ? signal.reason : new SdkError(SdkErrorCode.RequestTimeout, message);
    case 'ended':
      return new SdkError(SdkErrorCode.ConnectionClosed, message);
    case 'full':
      return new ProtocolError(-32603, message);
  }
}
