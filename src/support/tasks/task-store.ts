// The task store of SDK 1. SDK 2 has one of the same name and another shape, which your task code cannot use.
import { randomBytes } from 'node:crypto';

export type TaskStatus = 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';

export type Task = {
  taskId: string;
  status: TaskStatus;
  ttl: number | null;
  createdAt: string;
  lastUpdatedAt: string;
  pollInterval?: number | undefined;
  statusMessage?: string | undefined;
};

export type GetTaskResult = Task;
export type CreateTaskResult = { task: Task; [field: string]: unknown };
type Result = { [field: string]: unknown };
type Page = { tasks: Task[]; nextCursor?: string | undefined };

export interface CreateTaskOptions {
  ttl?: number | null | undefined;
  pollInterval?: number | undefined;
  context?: Record<string, unknown> | undefined;
}

export interface TaskStore {
  createTask(
    options: CreateTaskOptions,
    requestId: string | number,
    request: { method: string },
    sessionId?: string,
  ): Promise<Task>;
  getTask(taskId: string, sessionId?: string): Promise<Task | null>;
  storeTaskResult(taskId: string, status: 'completed' | 'failed', result: Result, sessionId?: string): Promise<void>;
  getTaskResult(taskId: string, sessionId?: string): Promise<Result>;
  updateTaskStatus(taskId: string, status: TaskStatus, statusMessage?: string, sessionId?: string): Promise<void>;
  listTasks(cursor?: string, sessionId?: string): Promise<Page>;
}

/** The store as one client sees it. */
export interface RequestTaskStore {
  createTask(options: CreateTaskOptions): Promise<Task>;
  getTask(taskId: string): Promise<Task>;
  storeTaskResult(taskId: string, status: 'completed' | 'failed', result: Result): Promise<void>;
  getTaskResult(taskId: string): Promise<Result>;
  updateTaskStatus(taskId: string, status: TaskStatus, statusMessage?: string): Promise<void>;
  listTasks(cursor?: string): Promise<Page>;
}

export function isTerminal(status: TaskStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

interface Stored {
  task: Task;
  sessionId: string | undefined;
  result?: Result;
  expiry?: ReturnType<typeof setTimeout>;
}

const PAGE_SIZE = 10;

export class InMemoryTaskStore implements TaskStore {
  private readonly stored = new Map<string, Stored>();

  async createTask(
    options: CreateTaskOptions,
    _id: string | number,
    _request: { method: string },
    sessionId?: string,
  ): Promise<Task> {
    const now = new Date().toISOString();
    const task: Task = {
      taskId: randomBytes(16).toString('hex'),
      status: 'working',
      ttl: options.ttl ?? null,
      createdAt: now,
      lastUpdatedAt: now,
      pollInterval: options.pollInterval ?? 1000,
    };
    const entry = { task, sessionId };
    this.stored.set(task.taskId, entry);
    this.restartExpiry(entry);
    return task;
  }

  async getTask(taskId: string, sessionId?: string): Promise<Task | null> {
    const entry = this.find(taskId, sessionId);
    return entry ? { ...entry.task } : null;
  }

  async storeTaskResult(
    taskId: string,
    status: 'completed' | 'failed',
    result: Result,
    sessionId?: string,
  ): Promise<void> {
    this.change(taskId, status, sessionId).result = result;
  }

  async getTaskResult(taskId: string, sessionId?: string): Promise<Result> {
    const { result } = this.require(taskId, sessionId);
    if (!result) throw new Error(`Task ${taskId} has no result stored`);
    return result;
  }

  async updateTaskStatus(
    taskId: string,
    status: TaskStatus,
    statusMessage?: string,
    sessionId?: string,
  ): Promise<void> {
    const { task } = this.change(taskId, status, sessionId);
    if (statusMessage) task.statusMessage = statusMessage;
  }

  async listTasks(cursor?: string, sessionId?: string): Promise<Page> {
    const all = this.getAllTasks().filter(({ taskId }) => this.find(taskId, sessionId));
    const start = cursor ? all.findIndex(({ taskId }) => taskId === cursor) + 1 : 0;
    if (cursor && start === 0) throw new Error(`Invalid cursor: ${cursor}`);
    const tasks = all.slice(start, start + PAGE_SIZE);
    return { tasks, nextCursor: start + PAGE_SIZE < all.length ? tasks[PAGE_SIZE - 1]?.taskId : undefined };
  }

  getAllTasks(): Task[] {
    return Array.from(this.stored.values(), ({ task }) => ({ ...task }));
  }

  cleanup(): void {
    this.stored.forEach(({ expiry }) => clearTimeout(expiry));
    this.stored.clear();
  }

  private find(taskId: string, sessionId: string | undefined): Stored | undefined {
    const entry = this.stored.get(taskId);
    return sessionId === undefined || (entry?.sessionId ?? sessionId) === sessionId ? entry : undefined;
  }

  private require(taskId: string, sessionId: string | undefined): Stored {
    const entry = this.find(taskId, sessionId);
    if (!entry) throw new Error(`Task with ID ${taskId} not found`);
    return entry;
  }

  private change(taskId: string, status: TaskStatus, sessionId: string | undefined): Stored {
    const entry = this.require(taskId, sessionId);
    if (isTerminal(entry.task.status))
      throw new Error(`Cannot update task ${taskId} from terminal status '${entry.task.status}' to '${status}'.`);
    Object.assign(entry.task, { status, lastUpdatedAt: new Date().toISOString() });
    if (isTerminal(status)) this.restartExpiry(entry);
    return entry;
  }

  /** A result is kept for the whole lifetime again. */
  private restartExpiry(entry: Stored): void {
    const { taskId, ttl } = entry.task;
    clearTimeout(entry.expiry);
    if (ttl) entry.expiry = setTimeout(() => this.stored.delete(taskId), ttl);
  }
}
