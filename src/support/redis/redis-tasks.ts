// Lets any replica answer for a task. The one that does the work keeps a copy of its state in Redis or Valkey, and
// takes cancellations and answers from there.
import type { Fields } from '../requests/request.js';
import { type OpenTask, type TaskDirectory, localTasks } from '../tasks/task-extension.js';
import { redis } from './redis.js';

const SYNC_MS = 250;
/** The working replica renews this, so that the others can tell when it has died. */
const LEASE_MS = 10_000;
/** For a task that never expires in its own store. */
const DEFAULT_LIFETIME_MS = 86_400_000;

// KEYS: the copy, the lease, the commands. ARGV: the copy as JSON, its lifetime.
const SYNC = `
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  redis.call('SET', KEYS[2], '', 'PX', ${LEASE_MS})
  return redis.call('SMEMBERS', KEYS[3])`;
// A command stays until it expires. Obeying it again does nothing.
const COMMAND = `redis.call('SADD', KEYS[1], ARGV[1]) redis.call('PEXPIRE', KEYS[1], ${LEASE_MS})`;

type Keys = [copy: string, lease: string, commands: string];

/** `name` keeps this server's tasks apart from those of others that use the same Redis. */
export function redisTasks(name: string): TaskDirectory {
  const keysOf = (id: string): Keys => [
    `mcp:{${name}}:task:${id}`,
    `mcp:{${name}}:working:${id}`,
    `mcp:{${name}}:told:${id}`,
  ];
  return {
    async add(taskId, task) {
      await localTasks.add(taskId, task);
      const again = (goesOn: boolean): void => {
        // A round that fails is made up for by the next.
        if (goesOn) setTimeout(() => sync(keysOf(taskId), task).then(again, () => again(true)), SYNC_MS).unref();
      };
      again(await sync(keysOf(taskId), task));
    },
    find: async (taskId) => (await localTasks.find(taskId)) ?? elsewhere(keysOf(taskId)),
  };
}

function isRunning({ status }: Fields): boolean {
  return status === 'working' || status === 'input_required';
}

/** Says whether the task is still running. */
async function sync(keys: Keys, task: OpenTask): Promise<boolean> {
  const fields = await task.read();
  if (!fields) return redis(['DEL', ...keys]).then(() => false);
  const lifetime = Math.max(
    Math.ceil(Number(fields['ttlMs'])) || DEFAULT_LIFETIME_MS,
    isRunning(fields) ? LEASE_MS : 1,
  );
  const commands = await redis(['EVAL', SYNC, 3, ...keys, JSON.stringify({ owner: task.owner, fields }), lifetime]);
  for (const command of isRunning(fields) ? (commands as string[]) : []) {
    const { responses } = JSON.parse(command) as { responses?: Fields };
    await (responses ? task.answer(responses) : task.cancel());
  }
  return isRunning(fields);
}

async function elsewhere([copy, lease, commands]: Keys): Promise<OpenTask | undefined> {
  const [stored, leased] = (await redis(['MGET', copy, lease])) as (string | null)[];
  if (!stored) return undefined;
  const { owner, fields } = JSON.parse(stored) as { owner: string; fields: Fields };
  const error = { code: -32603, message: 'The replica that ran this task has stopped' };
  const tell = async (command: Fields): Promise<void> =>
    void (await redis(['EVAL', COMMAND, 1, commands, JSON.stringify(command)]));
  return {
    owner,
    read: async () =>
      isRunning(fields) && leased === null ? { ...fields, inputRequests: undefined, status: 'failed', error } : fields,
    answer: (responses) => tell({ responses }),
    cancel: () => tell({}),
  };
}
