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
  type UrlElicitationRequiredError,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  isSpecType,
} from '@modelcontextprotocol/server';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { capabilitiesOf } from './client.js';
import { type Question, answerTo, branches, pauseRound } from './replay.js';
import { type McpRequest, currentRequest, isModern } from './request.js';

/** A context sends the question as it is. A server first checks the capability, and then the answer. */
type Sender = ServerContext | { raw: Pick<Server, 'request'> };
type Elicitation = ElicitRequestFormParams | ElicitRequestURLParams;

const PENDING: InputRequiredResult = { resultType: 'input_required', requestState: 'filled in when the round ends' };

/** Returns the answer, or the result that the handler must return to get it. */
export async function elicitOrPause(
  asker: Pick<Server, 'elicitInput'> | Sender,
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

/** For helpers, whose callers could mistake a pause for an answer: this returns only with the answer. */
export async function elicit(
  asker: Pick<Server, 'elicitInput'> | Sender,
  params: Elicitation,
  options?: RequestOptions,
): Promise<ElicitResult> {
  const answer = await elicitOrPause(asker, params, options);
  return answer === PENDING ? pauseRound() : (answer as ElicitResult);
}

type Sampler = Pick<Server, 'createMessage'> | Pick<ServerContext['mcpReq'], 'requestSampling'> | Sender;

export async function sample<P extends CreateMessageRequestParamsBase | CreateMessageRequestParamsWithTools>(
  asker: Sampler,
  params: P,
  options?: RequestOptions,
): Promise<P extends CreateMessageRequestParamsWithTools ? CreateMessageResultWithTools : CreateMessageResult> {
  const request = currentRequest();
  const question = { method: 'sampling/createMessage', params };
  if (!request) {
    if ('createMessage' in asker) return asker.createMessage(params, ...optional(options)) as never;
    return 'requestSampling' in asker
      ? (asker.requestSampling(params, options) as never)
      : send(asker, question, options);
  }
  const usesTools = 'tools' in params || 'toolChoice' in params;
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

export async function listRoots(
  asker: Pick<Server, 'listRoots'> | Sender,
  params?: ListRootsRequest['params'],
  options?: RequestOptions,
): Promise<ListRootsResult> {
  const request = currentRequest();
  if (request) return ask(request, 'roots', { method: 'roots/list' }, isSpecType.ListRootsResult);
  return 'listRoots' in asker
    ? asker.listRoots(params, options)
    : send(asker, { method: 'roots/list', ...(params && { params }) }, options);
}

/** For `throw`. A 2026 client is asked to open the error's pages, and the call then starts afresh. */
export function urlRequired(error: UrlElicitationRequiredError): UrlElicitationRequiredError {
  const round = branches.getStore()?.round;
  if (round) round.prerequisites = error.elicitations.map(elicitation);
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

function elicitation(params: Elicitation): Question {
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
  return ('raw' in sender ? sender.raw.request(request, options) : sender.mcpReq.send(request, options)) as Promise<T>;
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
