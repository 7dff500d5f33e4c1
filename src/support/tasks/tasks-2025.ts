// The tasks of 2025-11-25 as SDK 1 served them, since SDK 2 does not.
import type { ServerContext, StandardSchemaV1 } from '@modelcontextprotocol/server';
import { type Fields, rpcError } from '../requests/request.js';
import { questionsOf, withdrawQuestions } from './task-questions.js';
import { type RequestTaskStore, type Task, type TaskStore, isTerminal } from './task-store.js';

export const RELATED_TASK = 'io.modelcontextprotocol/related-task';

export const ANY_FIELDS: StandardSchemaV1<unknown, Fields> = {
  '~standard': { version: 1, vendor: 'mcp-stateless', validate: (value) => ({ value: value as Fields }) },
};

interface Call {
  id: string | number;
  request: { method: string };
  sessionId: string | undefined;
  onStatus?: (task: Task) => void;
}

export function storeFor(store: TaskStore, { id, request, sessionId, onStatus }: Call): RequestTaskStore {
  const changed = async (taskId: string): Promise<void> => {
    const task = await store.getTask(taskId, sessionId);
    if (task) onStatus?.(task);
  };
  const getTask = async (taskId: string): Promise<Task> => {
    const task = await store.getTask(taskId, sessionId);
    if (!task) throw rpcError(-32602, 'Failed to retrieve task: Task not found');
    return task;
  };
  return {
    getTask,
    createTask: (options) => store.createTask(options, id, request, sessionId),
    getTaskResult: (taskId) => store.getTaskResult(taskId, sessionId),
    listTasks: (cursor) => store.listTasks(cursor, sessionId),
    async storeTaskResult(taskId, status, result) {
      await store.storeTaskResult(taskId, status, result, sessionId);
      await changed(taskId);
    },
    async updateTaskStatus(taskId, status, statusMessage) {
      const { status: before } = await getTask(taskId);
      if (isTerminal(before))
        throw rpcError(-32602, `Cannot update task "${taskId}" from terminal status "${before}" to "${status}".`);
      await store.updateTaskStatus(taskId, status, statusMessage, sessionId);
      await changed(taskId);
    },
  };
}

export async function cancelTask(store: RequestTaskStore, taskId: string): Promise<void> {
  await store.updateTaskStatus(taskId, 'cancelled', 'Client cancelled task execution.');
  withdrawQuestions(taskId);
}

/** Polls until the task has ended, and gives its result. `meanwhile` runs on each round. */
export async function resultOf(
  store: RequestTaskStore,
  taskId: string,
  signal: AbortSignal,
  meanwhile: () => void,
): Promise<Fields> {
  for (let task = await store.getTask(taskId); !isTerminal(task.status); task = await store.getTask(taskId)) {
    meanwhile();
    await new Promise((resolve) => setTimeout(resolve, task.pollInterval ?? 1000));
    signal.throwIfAborted();
  }
  withdrawQuestions(taskId);
  return store.getTaskResult(taskId);
}

export async function serveLegacyTask(
  tasks: TaskStore,
  method: string,
  params: Fields,
  context: ServerContext,
): Promise<Fields> {
  const { mcpReq, sessionId } = context;
  const store = storeFor(tasks, { id: mcpReq.id, request: { method }, sessionId });
  if (method === 'tasks/list')
    return store.listTasks(params['cursor'] as string | undefined).catch((error: Error) => {
      throw rpcError(-32602, `Failed to list tasks: ${error.message}`);
    });
  const taskId = String(params['taskId']);
  const task = await store.getTask(taskId);
  if (method === 'tasks/get')
    return task.status === 'working' && questionsOf(taskId).length > 0 ? { ...task, status: 'input_required' } : task;
  if (method === 'tasks/cancel') {
    if (isTerminal(task.status)) throw rpcError(-32602, `Cannot cancel task in terminal status: ${task.status}`);
    await cancelTask(store, taskId);
    return store.getTask(taskId);
  }

  const related = (fields: Fields = {}): Fields => ({
    ...fields,
    _meta: { ...(fields['_meta'] as Fields), [RELATED_TASK]: { taskId } },
  });
  const sendQuestions = (): void => {
    for (const question of questionsOf(taskId).filter(({ isSent }) => !isSent)) {
      const { request, resolve, reject } = Object.assign(question, { isSent: true });
      // The question has a timeout of its own.
      mcpReq
        .send({ ...request, params: related(request.params) }, ANY_FIELDS, { timeout: 2 ** 31 - 1 })
        .then(resolve, reject);
    }
  };
  return related(await resultOf(store, taskId, mcpReq.signal, sendQuestions));
}
