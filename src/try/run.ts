// Runs one of the project's commands to its end.
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import { withoutGitVariables } from './copy.js';

const LIMIT_MINUTES = 20;
const MAX_OUTPUT = 8 * 1024 * 1024;

/** With `CI`, a test runner does not watch. Yarn would then refuse to update its lockfile. */
const SETTINGS = { CI: 'true', NO_COLOR: '1', YARN_ENABLE_IMMUTABLE_INSTALLS: 'false' };

export interface Run {
  passed: boolean;
  output: string;
}

export async function run([program = '', ...args]: string[], cwd: string, signal: AbortSignal): Promise<Run> {
  signal.throwIfAborted();
  const env = { ...withoutGitVariables(), ...SETTINGS, FORCE_COLOR: undefined, INIT_CWD: cwd, PWD: cwd };
  // Detached, it leads a process group that one signal can end.
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: process.platform !== 'win32',
  });
  const outputs = ['', '', ''];
  [child.stdout!, child.stderr!].forEach((stream, index) =>
    stream.setEncoding('utf8').on('data', (text: string) => {
      outputs[index] = (outputs[index] + text).slice(-MAX_OUTPUT);
    }),
  );
  const stop = (): void => {
    child.kill('SIGKILL');
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // Nothing of its group is left.
    }
  };
  const limit = setTimeout(() => {
    outputs[2] = `Error: stopped after ${LIMIT_MINUTES} minutes`;
    stop();
  }, LIMIT_MINUTES * 60_000);
  signal.addEventListener('abort', stop);
  // What it left running would hold the pipes open, or a port that the second run needs.
  child.once('exit', stop);
  child.once('error', ({ message }) => (outputs[2] = `Error: cannot start ${program}: ${message}`));
  const code = await new Promise((resolve) => child.once('close', resolve));
  clearTimeout(limit);
  signal.removeEventListener('abort', stop);
  signal.throwIfAborted();
  return { passed: code === 0, output: stripVTControlCharacters(outputs.join('\n')).trim() };
}
