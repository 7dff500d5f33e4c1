// The questions that tasks have asked. A 2025 client gets them during `tasks/result`, and a 2026 client in `tasks/get`.
import { randomUUID } from 'node:crypto';
import { type Fields, processWide, rpcError } from '../requests/request.js';

const DEFAULT_TIMEOUT_MS = 60_000;

export interface Question {
  /** No two questions of a task have the same. */
  key: string;
  request: { method: string; params?: Fields | undefined };
  isSent: boolean;
  resolve(answer: unknown): void;
  reject(reason: unknown): void;
}

export interface TaskAskOptions {
  relatedTask: { taskId: string };
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
}

const waiting = processWide('task-questions', () => new Map<Question, string>());

export function questionsOf(taskId: string): Question[] {
  return Array.from(waiting).flatMap(([question, owner]) => (owner === taskId ? [question] : []));
}

export function addQuestion(request: Question['request'], options: TaskAskOptions): Promise<unknown> {
  const { relatedTask, timeout = DEFAULT_TIMEOUT_MS, signal } = options;
  const question = { key: randomUUID(), request, isSent: false } as Question;
  const answer = new Promise((resolve, reject) => Object.assign(question, { resolve, reject }));
  const timer = setTimeout(() => question.reject(rpcError(-32001, 'Request timed out')), timeout);
  const abort = (): void => question.reject(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  waiting.set(question, relatedTask.taskId);
  return answer.finally(() => {
    waiting.delete(question);
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  });
}

/** The `inputRequests` of a task. A question that the client cannot answer fails, as it did on the wire. */
export function inputRequestsOf(taskId: string, capabilities: Fields): Fields {
  const requests: Fields = {};
  for (const { key, request, reject } of questionsOf(taskId)) {
    if (canAnswer(capabilities, request)) requests[key] = request;
    else reject(rpcError(-32601, `The client cannot answer ${request.method}`));
  }
  return requests;
}

export function canAnswer(capabilities: Fields, { method, params }: Question['request']): boolean {
  const declared = capabilities[method.split('/')[0]!] as Fields | undefined;
  if (method !== 'elicitation/create' || !declared) return declared !== undefined;
  return params?.['mode'] === 'url' ? 'url' in declared : 'form' in declared || !('url' in declared);
}

export function answerQuestions(taskId: string, responses: Fields): void {
  for (const { key, resolve } of questionsOf(taskId)) if (responses[key] !== undefined) resolve(responses[key]);
}

export function withdrawQuestions(taskId: string, why = 'Task cancelled or completed'): void {
  for (const { reject } of questionsOf(taskId)) reject(rpcError(-32603, why));
}
