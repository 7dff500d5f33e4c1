// Servers that a script starts on a free local port. They end when the script does.
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createConnection, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Running {
  port: number;
  child: ChildProcess;
}

const children: ChildProcess[] = [];
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** The port is given in `PORT`, and to `args`. */
export async function startListening(
  command: string,
  args: (port: number) => string[],
  options: SpawnOptions = {},
): Promise<Running> {
  const port = await freePort();
  const child = spawn(command, args(port), {
    stdio: ['ignore', 'ignore', 'inherit'],
    ...options,
    env: { ...process.env, ...options.env, PORT: String(port) },
  });
  children.push(child);
  while (child.exitCode === null) {
    const socket = createConnection(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isOpen) return { port, child };
    await sleep(50);
  }
  throw new Error(`${[command, ...args(port)].join(' ')} exited before it listened`);
}

export function startRedis(): Promise<Running> {
  const program = ['valkey-server', 'redis-server'].find((name) => spawnSync(name, ['--version']).status === 0);
  if (!program) {
    console.error('This needs valkey-server or redis-server on PATH.');
    process.exit(2);
  }
  return startListening(program, (port) => ['--bind', '127.0.0.1', '--port', String(port), '--save', '']);
}
