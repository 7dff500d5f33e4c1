// The tasks extension of 2026-07-28, on top of a task of 2025-11-25.
import { type Fields, processWide, rpcError } from '../requests/request.js';

export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const SWEEP_MS = 60_000;

/** A task as 2025-11-25 describes it. */
export interface LegacyTask {
  taskId: string;
  status: string;
  ttl: number | null;
  createdAt: string;
  lastUpdatedAt: string;
  pollInterval?: number | undefined;
  statusMessage?: string | undefined;
}

/** A task that a 2026 client was given. */
export interface OpenTask {
  owner: string;
  /** As `tasks/get` shows it. Undefined once it has expired. */
  read(): Promise<Fields | undefined>;
  answer(responses: Fields): Promise<void>;
  cancel(): Promise<void>;
}

/** Finds a task by its id, in this process or among replicas. */
export interface TaskDirectory {
  add(taskId: string, task: OpenTask): Promise<void>;
  find(taskId: string): Promise<OpenTask | undefined>;
}

const open = processWide('open-tasks', () => new Map<string, OpenTask>());
let lastSweep = Date.now();

export const localTasks: TaskDirectory = {
  async add(taskId, task) {
    open.set(taskId, task);
    if (Date.now() - lastSweep < SWEEP_MS) return;
    lastSweep = Date.now();
    open.forEach(
      (each, id) =>
        void each.read().then(
          (fields) => fields ?? open.delete(id),
          () => {},
        ),
    );
  },
  find: async (taskId) => open.get(taskId),
};

export function declaresTasks(capabilities: unknown): boolean {
  return (capabilities as { extensions?: Fields } | undefined)?.extensions?.[TASKS_EXTENSION] !== undefined;
}

export function withTasksExtension(capabilities: unknown): Fields {
  const { tasks: _legacy, ...rest } = capabilities as { tasks?: unknown; extensions?: Fields };
  return { ...rest, extensions: { ...rest.extensions, [TASKS_EXTENSION]: {} } };
}

/** The answer to the call that made the task. Its outcome, even an early one, is for `tasks/get` to give. */
export function createdTask(task: LegacyTask): Fields {
  return { resultType: 'task', ...commonFields(task), status: 'working' };
}

/** `questions` are those that wait for an answer, by key. `result` is asked only of a task that has ended. */
export async function describeTask(
  task: LegacyTask,
  questions: Fields,
  result: () => Promise<Fields>,
): Promise<Fields> {
  const fields = commonFields(task);
  if (task.status === 'cancelled') return { ...fields, status: 'cancelled' };
  if (task.status !== 'completed' && task.status !== 'failed') {
    const isAsking = Object.keys(questions).length > 0;
    return isAsking
      ? { ...fields, status: 'input_required', inputRequests: questions }
      : { ...fields, status: 'working' };
  }
  try {
    // A tool's own failure is now a result. Only a task with no result at all has failed.
    const failure = task.status === 'failed' && { isError: true };
    return {
      ...fields,
      status: 'completed',
      result: { content: [], ...(await result()), ...failure, resultType: 'complete' },
    };
  } catch (error) {
    if (task.status === 'completed') throw error;
    return { ...fields, status: 'failed', error: { code: -32603, message: task.statusMessage ?? 'The task failed' } };
  }
}

function commonFields({ taskId, createdAt, lastUpdatedAt, ttl, pollInterval, statusMessage }: LegacyTask): Fields {
  return { taskId, createdAt, lastUpdatedAt, ttlMs: ttl ?? null, pollIntervalMs: pollInterval, statusMessage };
}

export function requireTasks(method: string, capabilities: unknown): void {
  if (declaresTasks(capabilities)) return;
  const data = { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } };
  throw Object.assign(rpcError(-32021, `${method} needs the ${TASKS_EXTENSION} extension`), { data });
}

/** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. Someone else's task looks like none at all. */
export async function serveTask(
  method: string,
  task: OpenTask | undefined,
  user: string,
  responses: unknown,
): Promise<Fields> {
  const fields = task?.owner === user ? await task.read() : undefined;
  if (!task || !fields) throw rpcError(-32602, 'Task not found');
  if (method === 'tasks/get') return fields;
  if (method === 'tasks/update' && (typeof responses !== 'object' || !responses))
    throw rpcError(-32602, 'tasks/update needs inputResponses');
  if (fields['status'] === 'working' || fields['status'] === 'input_required')
    await (method === 'tasks/cancel' ? task.cancel() : task.answer(responses as Fields));
  return {};
}
