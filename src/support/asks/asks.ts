// Questions for the client. A 2025 client is sent a request, as before; a 2026 client gets `input_required`.
import type {
  CreateMessageRequestParamsBase,
  CreateMessageRequestParamsWithTools,
  CreateMessageResult,
  CreateMessageResultWithTools,
  ElicitRequestFormParams,
  ElicitRequestURLParams,
  ElicitResult,
  InputRequiredResult,
  ListRootsRequest,
  ListRootsResult,
  RequestOptions,
  Server,
  ServerContext,
} from '@modelcontextprotocol/server';
import type { Question } from './questions.js';
import { helperAsks } from './sdk-hook.js';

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
  return new Promise((resolve, reject) => {
    helperAsks.run({ returnPause: () => resolve(PENDING) }, sendElicitation, args).then(resolve, reject);
  });
}

/** For helpers, whose callers could mistake a pause for an answer: this returns only with the answer. */
export function elicit(asker: Untyped, params: unknown, options?: unknown): Promise<any>;
export function elicit<P = Elicitation, R = ElicitResult>(
  asker: Elicitor<P, R>,
  params: Given<P>,
  options?: RequestOptions,
): Promise<Given<R>>;
export function elicit(...args: unknown[]): Promise<unknown> {
  return helperAsks.run({}, sendElicitation, args);
}

async function sendElicitation(args: unknown[]): Promise<ElicitResult> {
  const [asker, params, options] = args as [Elicitor<Elicitation, ElicitResult>, Elicitation, RequestOptions?];
  return 'elicitInput' in asker
    ? asker.elicitInput(params, ...optional(options))
    : send(asker, { method: 'elicitation/create', params }, options);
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
  return helperAsks.run({}, () => {
    if ('createMessage' in asker) return asker.createMessage(params, ...optional(options));
    if ('requestSampling' in asker) return asker.requestSampling(params, options);
    return send(asker, { method: 'sampling/createMessage', params }, options);
  });
}

export async function listRoots<R = ListRootsResult>(
  asker: { listRoots(params?: ListRootsRequest['params'], options?: RequestOptions): Promise<R> } | Sender,
  params?: ListRootsRequest['params'],
  options?: RequestOptions,
): Promise<Given<R>> {
  return helperAsks.run({}, () =>
    'listRoots' in asker
      ? asker.listRoots(params, options)
      : send<R>(asker, { method: 'roots/list', ...(params && { params }) }, options),
  ) as Promise<Given<R>>;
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
