// Asks the client from inside a task, as SDK 1 did for a request with `relatedTask`.
import {
  type ElicitRequestParams,
  type ElicitResult,
  type StandardSchemaV1,
  fromJsonSchema,
  specTypeSchemas,
} from '@modelcontextprotocol/server';
import { rpcError } from '../requests/request.js';
import { type Question, type TaskAskOptions, addQuestion } from './task-questions.js';

export async function askInTask<Answer>(
  request: Question['request'],
  schema: StandardSchemaV1<unknown, Answer>,
  options: TaskAskOptions,
): Promise<Answer> {
  return checked(schema, await addQuestion(request, options));
}

export async function elicitInTask(params: ElicitRequestParams, options: TaskAskOptions): Promise<ElicitResult> {
  const request = { method: 'elicitation/create', params: { mode: 'form', ...params } };
  const result = (await askInTask(request, specTypeSchemas.ElicitResult, options)) as ElicitResult;
  if ('requestedSchema' in params && result.action === 'accept' && result.content)
    await checked(fromJsonSchema(params.requestedSchema as never), result.content);
  return result;
}

async function checked<Answer>(schema: StandardSchemaV1<unknown, Answer>, answer: unknown): Promise<Answer> {
  const outcome = await schema['~standard'].validate(answer);
  if (!outcome.issues) return outcome.value;
  throw rpcError(
    -32602,
    `The answer does not match its schema: ${outcome.issues.map(({ message }) => message).join(', ')}`,
  );
}
