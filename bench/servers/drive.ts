// Starts a server with an empty home folder, none of the caller's variables and no network, and verifies it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type VerifyOptions, verify } from '../../src/verify/index.js';
import { freePort } from '../listening.js';
import type { Launch } from './types.js';

const TIMEOUT_MS = 45_000;
const OFFLINE = join(import.meta.dirname, 'offline.cjs');

/** Returns what failed, a line each. */
export async function drive(project: string, launch: Launch, options: VerifyOptions): Promise<string[]> {
  const home = join(project, '../home');
  rmSync(home, { recursive: true, force: true });
  mkdirSync(home);
  const port = String(await freePort());
  const variables = Object.entries({ HOME: home, TMPDIR: home, PATH: home, ...launch.env });
  const command = [
    'env',
    '-i',
    ...variables.map((pair) => pair.join('=')),
    process.execPath,
    '-r',
    OFFLINE,
    ...launch.start,
  ].map((word) => word.replaceAll('$PORT', port).replaceAll('$HOME', home));
  if (!launch.route) return faults({ ...options, command, cwd: project });

  const origin = `http://127.0.0.1:${port}`;
  const child = spawn(command[0]!, command.slice(1), { cwd: project, stdio: ['pipe', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => (stderr += chunk));
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    while (!(await fetch(origin, { method: 'OPTIONS', signal }).catch(() => undefined))) {
      if (child.exitCode !== null || signal.aborted) return [`the server did not listen: ${stderr.slice(-1000)}`];
      await sleep(100);
    }
    const legacyUrl = launch.legacyRoute && origin + launch.legacyRoute;
    return await faults({ ...options, urls: [origin + launch.route], legacyUrl });
  } finally {
    child.kill('SIGKILL');
    await closed;
  }
}

async function faults(options: VerifyOptions): Promise<string[]> {
  const { checks, error, stderr = '' } = await verify({ ...options, timeoutMs: TIMEOUT_MS });
  if (error) return [`${error} ${stderr.slice(-1000)}`];
  return checks
    .filter(({ status }) => status === 'fail')
    .map(({ title, expected, actual }) => `${title}: expected ${expected}, got ${actual}`);
}
