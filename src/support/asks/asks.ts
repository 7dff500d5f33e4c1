// Questions for the client. A 2025 client is sent a request, as before; a 2026 client gets `input_required`.
import {
  type CreateMessageRequestParamsBase,
  type CreateMessageRequestParamsWithTools,
  type CreateMessageResult,
  type CreateMessageResultWithTools,
  type ElicitRequestFormParams,
  type ElicitRequestURLParams,
  type ElicitResult,
  type InputRequiredResult,
  type JsonSchemaType,
  type ListRootsRequest,
  type ListRootsResult,
  type RequestOptions,
  type Server,
  type ServerContext,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  isSpecType,
} from '@modelcontextprotocol/server';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { capabilitiesOf } from '../requests/client.js';
import { type Question, answerTo, pauseRound } from './replay.js';
import { type McpRequest, currentRequest } from '../requests/request.js';

/** A context sends the question as it is. A server first checks the capability, and then the answer. */
type Sender = ServerContext | { raw: { request: Server['request'] | ServerContext['mcpReq']['send'] } };
type Elicitation = ElicitRequestFormParams | ElicitRequestURLParams;

/** Only `any` fits this, and such an asker's answers stay as loosely typed as they were. */
type Untyped = { isUntyped: never };
/** Its own types hold for the question and the answer. */
type Elicitor<P, R> = { elicitInput(params: P, options?: RequestOptions): Promise<R> } | Sender;
/** `NoInfer`, for TypeScript before 5.4. */
type Given<T> = [T][T extends unknown ? 0 : never];

const PENDING: InputRequiredResult = { resultType: 'input_required', requestState: 'filled in when the round ends' };

/** Returns the answer, or the result that the handler must return to get it. */
export function elicitOrPause(asker: Untyped, params: unknown, options?: unknown): Promise<any>;
export function elicitOrPause<P = Elicitation, R = ElicitResult>(
  asker: Elicitor<P, R>,
  params: Given<P>,
  options?: RequestOptions,
): Promise<Given<R> | InputRequiredResult>;
export function elicitOrPause(...args: unknown[]): Promise<unknown> {
  return answerOrPending(...(args as Parameters<typeof answerOrPending>));
}

/** For helpers, whose callers could mistake a pause for an answer: this returns only with the answer. */
export function elicit(asker: Untyped, params: unknown, options?: unknown): Promise<any>;
export function elicit<P = Elicitation, R = ElicitResult>(
  asker: Elicitor<P, R>,
  params: Given<P>,
  options?: RequestOptions,
): Promise<Given<R>>;
export async function elicit(...args: unknown[]): Promise<unknown> {
  const answer = await answerOrPending(...(args as Parameters<typeof answerOrPending>));
  return answer === PENDING ? pauseRound() : answer;
}

async function answerOrPending(
  asker: Elicitor<Elicitation, ElicitResult>,
  params: Elicitation,
  options?: RequestOptions,
): Promise<ElicitResult | InputRequiredResult> {
  const request = currentRequest();
  if (!request)
    return 'elicitInput' in asker
      ? asker.elicitInput(params, ...optional(options))
      : send(asker, { method: 'elicitation/create', params }, options);

  const mode = params.mode ?? 'form';
  const isChecked = 'elicitInput' in asker;
  if (!capabilitiesOf(request).elicitation?.[mode]) {
    throw isChecked
      ? new SdkError(SdkErrorCode.CapabilityNotSupported, `Client does not support ${mode} elicitation.`)
      : methodNotFound();
  }
  const answer = answerTo(elicitation(params));
  if (!answer) return PENDING;
  if (!isSpecType.ElicitResult(answer)) throw invalidAnswer('elicitation/create');
  const result = answer as ElicitResult;
  if (isChecked && result.action === 'accept' && result.content && params.mode !== 'url')
    validate(params.requestedSchema as JsonSchemaType, result.content);
  return result;
}

type Sampler = Pick<Server, 'createMessage'> | Pick<ServerContext['mcpReq'], 'requestSampling'> | Sender;
type Sampling = CreateMessageRequestParamsBase | CreateMessageRequestParamsWithTools;

export function sample(asker: Untyped, params: unknown, options?: unknown): Promise<any>;
export function sample<P extends Sampling>(
  asker: Sampler,
  params: P,
  options?: RequestOptions,
): Promise<P extends CreateMessageRequestParamsWithTools ? CreateMessageResultWithTools : CreateMessageResult>;
export async function sample(...args: unknown[]): Promise<unknown> {
  const [asker, params, options] = args as [Sampler, Sampling, RequestOptions?];
  const request = currentRequest();
  const question = { method: 'sampling/createMessage', params };
  if (!request) {
    if ('createMessage' in asker) return asker.createMessage(params, ...optional(options));
    return 'requestSampling' in asker ? asker.requestSampling(params, options) : send(asker, question, options);
  }
  const { tools, toolChoice } = params as Partial<CreateMessageRequestParamsWithTools>;
  const usesTools = Boolean(tools ?? toolChoice);
  if (usesTools && !capabilitiesOf(request).sampling?.tools) {
    throw new SdkError(SdkErrorCode.CapabilityNotSupported, 'Client does not support sampling tools capability.');
  }
  return ask(
    request,
    'sampling',
    question,
    usesTools ? isSpecType.CreateMessageResultWithTools : isSpecType.CreateMessageResult,
  );
}

export async function listRoots<R = ListRootsResult>(
  asker: { listRoots(params?: ListRootsRequest['params'], options?: RequestOptions): Promise<R> } | Sender,
  params?: ListRootsRequest['params'],
  options?: RequestOptions,
): Promise<Given<R>> {
  const request = currentRequest();
  if (request) return ask(request, 'roots', { method: 'roots/list' }, isSpecType.ListRootsResult);
  return 'listRoots' in asker
    ? asker.listRoots(params, options)
    : send(asker, { method: 'roots/list', ...(params && { params }) }, options);
}

export function elicitation(params: Elicitation): Question {
  return { method: 'elicitation/create', params: { ...params, mode: params.mode ?? 'form', elicitationId: undefined } };
}

async function ask<T>(
  request: McpRequest,
  capability: 'sampling' | 'roots',
  question: Question,
  isValid: (answer: unknown) => boolean,
): Promise<T> {
  if (!capabilitiesOf(request)[capability]) throw methodNotFound();
  const answer = answerTo(question) ?? (await pauseRound());
  if (!isValid(answer)) throw invalidAnswer(question.method);
  return answer as T;
}

function send<T>(sender: Sender, question: Question, options: RequestOptions | undefined): Promise<T> {
  const request = question as { method: 'ping' };
  return (
    'raw' in sender ? (sender.raw as Server).request(request, options) : sender.mcpReq.send(request, options)
  ) as Promise<T>;
}

function optional(options: RequestOptions | undefined): [RequestOptions?] {
  return options ? [options] : [];
}

let validator = new AjvJsonSchemaValidator();
let validations = 0;

function validate(schema: JsonSchemaType, content: unknown): void {
  // Ajv keeps every schema that it compiles.
  if (++validations % 1000 === 0) validator = new AjvJsonSchemaValidator();
  const { valid, errorMessage } = validator.getValidator(schema)(content);
  if (!valid)
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `Elicitation response content does not match requested schema: ${errorMessage}`,
    );
}

/** What a 2025 client answers to a question that it cannot take. */
function methodNotFound(): Error {
  return new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
}

function invalidAnswer(method: string): Error {
  return new SdkError(SdkErrorCode.InvalidResult, `Invalid result for ${method}`);
}
