// Offers the tasks of a bridged server to 2026 clients. The bridge runs each as a 2025 client does: it calls with `task`,
// and waits in `tasks/result`, where the task's questions come.
import { callOwnCode, introductionOf } from '../bridge/jsonrpc-handshake.js';
import { forward } from '../bridge/jsonrpc-modern.js';
import type { Session } from '../bridge/jsonrpc-session.js';
import { toolOf } from '../bridge/jsonrpc-tools.js';
import {
  type Endpoint,
  type Exchange,
  type Message,
  META,
  errorResponse,
  exchangeOf,
  isRequest,
} from '../bridge/jsonrpc.js';
import { type Fields, type McpRequest, addLayer } from '../requests/request.js';
import {
  type LegacyTask,
  type OpenTask,
  createdTask,
  declaresTasks,
  describeTask,
  requireTasks,
  serveTask,
  withTasksExtension,
} from './task-extension.js';
import { canAnswer } from './task-questions.js';

const RELATED_TASK = `${META}related-task`;
const METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];
/** For a task that never expires in the server's own store. */
const DEFAULT_LIFETIME_MS = 86_400_000;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

interface Watched {
  owner: string;
  session: Session;
  capabilities: Fields;
  /** By the server's own ids. */
  questions: Map<string, Message>;
  result: Promise<Fields>;
  /** Once it has ended, the task no longer needs its session. */
  ended?: LegacyTask;
}

export function bridgeTasks(endpoint: Endpoint): void {
  const watched = new Map<string, Watched>();
  const onCreated = new WeakMap<McpRequest, (task: Fields) => void>();
  endpoint.extraMethods = [...(endpoint.extraMethods ?? []), ...METHODS];

  // The client has its answer as soon as there is a task. The call goes on, which keeps its session open.
  const hold = endpoint.hold!;
  endpoint.hold = (request, next): Promise<Fields> =>
    hold(
      request,
      () => new Promise((resolve, reject) => void (onCreated.set(request, resolve), next().then(resolve, reject))),
    );

  const others = endpoint.listeners.splice(0);
  endpoint.listeners.push((message, exchange, session) => {
    const task = watched.get(relatedTaskOf(message.params) ?? '');
    if (task?.session !== session || !isRequest(message))
      return others.forEach((each) => each(message, exchange, session));
    if (canAnswer(task.capabilities, { method: message.method!, params: message.params }))
      task.questions.set(String(message.id), message);
    else session.tell(errorResponse(message.id, -32601, 'Method not found'));
  });

  addLayer(endpoint, 'handshake', async (request, next) => {
    const exchange = exchangeOf(request);
    const capabilities = (request.envelope[`${META}clientCapabilities`] ?? {}) as Fields;
    if (METHODS.includes(request.method)) {
      requireTasks(request.method, capabilities);
      const taskId = String(request.params['taskId']);
      const task = watched.get(taskId);
      return serveTask(request.method, task && openTask(taskId, task, exchange), request.user, request.inputResponses);
    }
    if (!(introductionOf(exchange)['capabilities'] as Fields | undefined)?.['tasks']) return next();
    if (request.method === 'server/discover')
      return next().then((result) => ({ ...result, capabilities: withTasksExtension(result['capabilities']) }));
    if (request.method === 'tools/list')
      return next().then((list) => ({
        ...list,
        tools: (list['tools'] as Fields[]).map(({ execution: _only2025, ...tool }) => tool),
      }));
    if (request.method !== 'tools/call') return next();

    const support = ((await toolOf(request, true))?.['execution'] as Fields | undefined)?.['taskSupport'];
    if (support !== 'required' && !(support === 'optional' && declaresTasks(capabilities))) return next();
    request.params = { ...request.params, task: {} };
    const answer = await next();
    const task = answer['task'] as LegacyTask | undefined;
    if (!task) return answer;
    // Without the extension, the client waits for the result, and is asked as in any other call.
    if (!declaresTasks(capabilities)) return unrelated(await forward(request, 'tasks/result', { taskId: task.taskId }));

    const { taskId } = task;
    const result = callOwnCode(exchange, 'tasks/result', { taskId }).then(unrelated);
    const own: Watched = { owner: request.user, session: exchange.session, capabilities, questions: new Map(), result };
    watched.set(taskId, own);
    onCreated.get(request)!(createdTask(task));
    await result.catch(() => {});
    const last = await current(taskId, own, own.session.latest ?? exchange).catch(() => undefined);
    if (last?.status !== 'working' && last) own.ended = last;
    setTimeout(
      () => watched.delete(taskId),
      Math.min((last ?? task).ttl ?? DEFAULT_LIFETIME_MS, MAX_TIMEOUT_MS),
    ).unref();
    return {};
  });
}

/** Each message has the headers of the request that is being served, and goes to the task's own session. */
function openTask(taskId: string, task: Watched, exchange: Exchange): OpenTask {
  const { owner, session, questions } = task;
  return {
    owner,
    async read() {
      const now = task.ended ?? (await current(taskId, task, exchange));
      const requests = Array.from(questions, ([key, { method, params }]) => [
        key,
        { method, params: params && unrelated(params) },
      ]);
      return now && describeTask(now, Object.fromEntries(requests), () => task.result);
    },
    async answer(responses) {
      for (const [key, { id }] of questions) {
        if (responses[key] === undefined) continue;
        await session.send({ jsonrpc: '2.0', id, result: responses[key] as Fields }, exchange);
        questions.delete(key);
      }
    },
    cancel: async () => void (await callOwnCode(exchange, 'tasks/cancel', { taskId }, { session })),
  };
}

function current(taskId: string, { session }: Watched, exchange: Exchange): Promise<LegacyTask | undefined> {
  return callOwnCode(exchange, 'tasks/get', { taskId }, { session }).then(
    (task) => task as unknown as LegacyTask,
    (error: { code?: number }) => (error.code === -32602 ? undefined : Promise.reject(error)),
  );
}

function relatedTaskOf(params: Fields | undefined): string | undefined {
  return (params?.['_meta'] as Record<string, { taskId?: string } | undefined> | undefined)?.[RELATED_TASK]?.taskId;
}

function unrelated({ _meta, ...fields }: Fields): Fields {
  const { [RELATED_TASK]: _task, ...meta } = (_meta ?? {}) as Fields;
  return Object.keys(meta).length > 0 ? { ...fields, _meta: meta } : fields;
}
