import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import pidtree from 'pidtree';
import { isObject } from '../../workspace/is-object.js';
import { parseJson, type JsonObject } from '../json.js';
import { NoAnswer } from './no-answer.js';

const GRACE_MS = 1000;

export interface Launch {
  command: readonly string[];
  cwd: string | undefined;
  env: NodeJS.ProcessEnv;
}

/**
 * One run of a stdio server. The official transports end only the process that they started,
 * which leaves the real server behind when the command is `npm start` or a shell script.
 */
export class ServerProcess {
  onMessage: (message: JsonObject) => void = () => {};
  /** Rejects, with the cause, once the process has gone. */
  readonly ended: Promise<never>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #killAtExit = (): void => this.#signal('SIGKILL', []);
  #stopping: Promise<void> | undefined;

  constructor({ command: [program = '', ...args], cwd, env }: Launch, log: (line: string) => void) {
    // Detached, it leads a process group that one signal can end.
    const child = spawn(program, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
    this.#child = child as ChildProcessWithoutNullStreams;
    process.once('exit', this.#killAtExit);

    this.#child.stdin.on('error', () => {}); // `ended` has the cause
    createInterface({ input: this.#child.stderr }).on('line', log);
    createInterface({ input: this.#child.stdout }).on('line', (line) => {
      const message = parseJson(line);
      if (isObject(message) && 'jsonrpc' in message) this.onMessage(message);
      else if (line.trim()) log(`(stdout) ${line}`);
    });

    const drained = new Promise((resolve) => child.once('close', resolve));
    this.ended = new Promise((_resolve, reject) => {
      child.once('error', (error) => reject(new NoAnswer(`cannot start ${program}: ${error.message}`)));
      child.once('exit', async (code, signal) => {
        // Its last words are still in the pipes, but a grandchild may hold those open for ever.
        await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]);
        reject(new NoAnswer(signal ? `the server was ended by ${signal}` : `the server exited with code ${code}`));
      });
    });
    this.ended.catch(() => {});
  }

  send(message: unknown): void {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const { pid, exitCode, signalCode, stdin, stdout, stderr } = this.#child;
    // Listed while their parent lives, since a browser or a daemon leaves the process group.
    const isRunning = pid !== undefined && exitCode === null && signalCode === null;
    const descendants = isRunning ? await pidtree(pid).catch((): number[] => []) : [];
    const gone = (): Promise<unknown> =>
      Promise.race([this.ended.catch(() => {}), sleep(GRACE_MS, undefined, { ref: false })]);

    stdin.end();
    await gone();
    this.#signal('SIGTERM', descendants);
    await gone();
    this.#signal('SIGKILL', descendants);
    await gone();
    stdout.destroy();
    stderr.destroy();
    process.off('exit', this.#killAtExit);
  }

  #signal(signal: NodeJS.Signals, descendants: readonly number[]): void {
    const { pid } = this.#child;
    if (pid === undefined) return;
    this.#child.kill(signal);
    for (const target of [-pid, ...descendants]) {
      try {
        process.kill(target, signal);
      } catch {
        // It has gone already.
      }
    }
  }
}
