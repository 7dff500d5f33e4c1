// Runs tools that were written for the tasks of SDK 1. A 2025 client keeps those tasks. A 2026 client gets a task of
// the extension, or the plain result if it did not declare that.
import type { CallToolRequest, CallToolResult, McpServer, Server, ServerContext } from '@modelcontextprotocol/server';
import { ANONYMOUS, userOf } from '../requests/caller.js';
import { type Fields, callerOf, rpcError, toolError } from '../requests/request.js';
import {
  type TaskDirectory,
  createdTask,
  declaresTasks,
  describeTask,
  localTasks,
  requireTasks,
  serveTask,
  withTasksExtension,
} from './task-extension.js';
import { answerQuestions, inputRequestsOf, withdrawQuestions } from './task-questions.js';
import type { CreateTaskResult, RequestTaskStore, Task, TaskStore } from './task-store.js';
import { ANY_FIELDS, RELATED_TASK, cancelTask, resultOf, serveLegacyTask, storeFor } from './tasks-2025.js';

export type TaskContext = ServerContext & { taskStore: RequestTaskStore; taskId?: string; taskRequestedTtl?: number };

interface Execution {
  taskSupport?: 'optional' | 'required' | 'forbidden' | undefined;
}

interface TaskHandlers<Args extends unknown[]> {
  createTask(...args: [...Args, TaskContext]): CreateTaskResult | Promise<CreateTaskResult>;
  /** SDK 1 never called these two. It answered from the store. */
  getTask?(...args: [...Args, TaskContext & { taskId: string }]): unknown;
  getTaskResult?(...args: [...Args, TaskContext & { taskId: string }]): unknown;
}

// SDK 1's names for these types.
export type CreateTaskRequestHandlerExtra = TaskContext;
export type TaskRequestHandlerExtra = TaskContext & { taskId: string };
export type ToolTaskHandler<Input = undefined> = Required<TaskHandlers<Input extends undefined ? [] : [Parsed<Input>]>>;

type Parsed<Input> = Input extends { _output: infer Value } ? Value : { [Key in keyof Input]: Parsed<Input[Key]> };

type Handler = (request: { method: string; params: Fields }, context: ServerContext) => Promise<Fields>;

/** The SDK has no public way to look a tool up. */
interface Internals {
  _registeredTools?: Record<string, { handler: { execution?: Execution } } | undefined>;
  _requestHandlers: Map<string, Handler>;
}

/** On the context, the `task` parameter of a call. The SDK drops it from a 2026 request. */
const WANTED = Symbol.for('mcp-stateless.task');

/** The callback of a tool that `registerToolTask` registered. */
export function taskTool<Args extends unknown[]>(
  handlers: TaskHandlers<Args>,
  execution: Execution = {},
): (...args: [...Args, ServerContext]) => Promise<CallToolResult> {
  const callback = async (...args: unknown[]): Promise<CallToolResult> => {
    const created = await handlers.createTask(...(args as [...Args, TaskContext]));
    // With this type, the SDK does not hold it against the tool's output schema.
    return { ...created, content: [], resultType: 'task' };
  };
  return Object.assign(callback, { execution: { taskSupport: 'required', ...execution } });
}

/** For the `tools/call` handler of a low-level server. */
export function withTasks(
  handler: (request: CallToolRequest, context: TaskContext) => object | Promise<object>,
): (request: CallToolRequest, context: ServerContext) => Promise<CallToolResult> {
  return async (request, context) => {
    const task = (context as { [WANTED]?: Fields })[WANTED];
    const given = task ? { ...request, params: { ...request.params, task } } : request;
    return { content: [], ...(await handler(given, context as TaskContext)) };
  };
}

export function enableTasks<T extends McpServer | Server>(
  owner: T,
  { taskStore, directory = localTasks }: { taskStore: TaskStore; directory?: TaskDirectory },
): T {
  const server: Server = 'server' in owner ? owner.server : owner;
  const use = server.use.bind(server) as unknown as (
    method: string,
    middleware: (...args: [...Parameters<Handler>, Handler]) => Promise<Fields>,
  ) => void;
  const executionOf = (name: unknown): Execution | undefined =>
    (owner as unknown as Internals)._registeredTools?.[String(name)]?.handler.execution;

  use('server/discover', async (request, context, next) => {
    const result = await next(request, context);
    return { ...result, capabilities: withTasksExtension(result['capabilities']) };
  });
  use('tools/list', async (request, context, next) => {
    const result = await next(request, context);
    const tools = (result['tools'] as Fields[]).map((tool) => ({
      ...tool,
      execution: executionOf(tool['name']) ?? tool['execution'],
    }));
    return { ...result, tools };
  });
  use('tools/call', async (request, context, next) => {
    const {
      name,
      task: asked,
      _meta,
    } = request.params as { name: string; task?: Fields; _meta?: Record<string, Task> };
    const capabilities = capabilitiesOf(context);
    const support = ('server' in owner ? executionOf(name) : capabilities && (await listed(server, name, context)))
      ?.taskSupport;
    if (!capabilities && !asked && support === 'required')
      return toolError(`Tool ${name} requires task augmentation (taskSupport: 'required')`);
    const isTaskTool = support === 'required' || (support === 'optional' && declaresTasks(capabilities));
    const wanted = capabilities ? (isTaskTool ? {} : undefined) : asked;

    // A 2026 client has no session, and the store would show a task without one to every 2025 client.
    const sessionId = capabilities ? `2026:${ownerOf(context)}` : context.sessionId;
    const onStatus = (params: Task): void => {
      if (!capabilities) server.notification({ method: 'notifications/tasks/status', params }).catch(() => {});
    };
    const store = storeFor(taskStore, { id: context.mcpReq.id, request, sessionId, onStatus });
    const members = {
      taskStore: store,
      taskId: _meta?.[RELATED_TASK]?.taskId,
      taskRequestedTtl: wanted?.['ttl'],
      [WANTED]: wanted,
    };
    const result = await next(request, { ...(capabilities && support ? outliving(context) : context), ...members });

    const { content: _content, resultType: _type, ...created } = result;
    const task = created['task'] as Task | undefined;
    if (!task?.taskId) return result;
    const { taskId } = task;
    if (!capabilities && asked) return created;
    if (!capabilities || !declaresTasks(capabilities)) {
      const refuse = (): void =>
        withdrawQuestions(taskId, 'The client did not call this tool as a task, so it cannot be asked');
      return resultOf(store, taskId, context.mcpReq.signal, refuse).catch((error: Error) => toolError(error.message));
    }
    await directory.add(taskId, {
      owner: ownerOf(context),
      answer: async (responses) => answerQuestions(taskId, responses),
      cancel: () => cancelTask(store, taskId),
      async read() {
        const current = await taskStore.getTask(taskId, sessionId);
        return current
          ? describeTask(current, inputRequestsOf(taskId, capabilities), () => store.getTaskResult(taskId))
          : undefined;
      },
    });
    return createdTask(task);
  });

  for (const method of ['tasks/get', 'tasks/cancel', 'tasks/update', 'tasks/result', 'tasks/list']) {
    server.setRequestHandler(method, { params: ANY_FIELDS }, async (params, context) => {
      const capabilities = capabilitiesOf(context);
      if (!capabilities && method === 'tasks/update') throw rpcError(-32601, 'Method not found');
      if (!capabilities) return serveLegacyTask(taskStore, method, params, context);
      requireTasks(method, capabilities);
      const task = await directory.find(String(params['taskId']));
      return serveTask(method, task, ownerOf(context), context.mcpReq.inputResponses ?? params['inputResponses']);
    });
  }
  return owner;
}

/** Undefined for a 2025 client. */
function capabilitiesOf({ mcpReq: { envelope } }: ServerContext): Fields | undefined {
  return envelope && (((envelope as Fields)['io.modelcontextprotocol/clientCapabilities'] ?? {}) as Fields);
}

function ownerOf({ http }: ServerContext): string {
  return http?.req ? userOf(callerOf(http.req, http.authInfo)) : ANONYMOUS;
}

/** A task's work goes on after its request has closed, and must not fail for a notice that nobody can hear. */
function outliving(context: ServerContext): ServerContext {
  const { mcpReq } = context;
  const notify: typeof mcpReq.notify = (...args) => mcpReq.notify(...args).catch(() => {});
  const log: typeof mcpReq.log = (...args) => mcpReq.log(...args).catch(() => {});
  return { ...context, mcpReq: { ...mcpReq, notify, log } };
}

/** A low-level server says only in its list which tools run as tasks. */
async function listed(
  server: Server,
  name: string,
  context: ServerContext,
  cursor?: unknown,
): Promise<Execution | undefined> {
  const list = (server as unknown as Internals)._requestHandlers.get('tools/list');
  const page = await list?.({ method: 'tools/list', params: cursor ? { cursor } : {} }, context);
  const tool = (page?.['tools'] as { name: string; execution?: Execution }[] | undefined)?.find(
    (each) => each.name === name,
  );
  return tool || !page?.['nextCursor'] ? tool?.execution : listed(server, name, context, page['nextCursor']);
}
