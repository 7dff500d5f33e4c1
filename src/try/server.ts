// Records the server before the migration and compares it afterwards, as `verify` does.
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../plan/types.js';
import { describeCheck } from '../report/verify.js';
import { ServerProcess } from '../verify/connect/server-process.js';
import { type VerifyOptions, type VerifyReport, verify } from '../verify/index.js';
import { DEFAULT_TIMEOUT_MS, prepare } from '../verify/job.js';
import { InputError } from '../workspace/input-error.js';
import type { Copy } from './copy.js';
import type { NewFailure, TrialOptions } from './types.js';

const POLL_MS = 50;

/** Finds faults in the options before the minutes that an install takes. */
export async function checkServerOptions({ command, url, verify: given }: TrialOptions): Promise<void> {
  if (command.length === 0 && (url ?? given.script ?? given.legacyUrl) !== undefined)
    throw new InputError('--url and --script need the command that starts the server, after --');
  if (command.length > 0) await prepare(url === undefined ? { ...given, command } : { ...given, urls: [url] });
  if (url !== undefined && (await isListening(url)))
    throw new InputError(`Something listens at ${new URL(url).host} already. Stop it: try starts the server itself.`);
}

export function recordServer(copy: Copy, options: TrialOptions): Promise<VerifyReport> {
  return drive(copy, options, { record: join(copy.home, 'before.json') });
}

export function compareServer(copy: Copy, options: TrialOptions, { serves }: Plan): Promise<VerifyReport> {
  const era = serves.includes('2026-07-28') ? undefined : '2025';
  const legacy = era || serves.includes('2025-11-25') ? 'serve' : 'reject';
  return drive(copy, options, { compare: join(copy.home, 'before.json'), era, legacy });
}

export function failuresIn({ checks, error }: VerifyReport, { changes }: Plan): NewFailure[] {
  if (error !== undefined) return [{ text: `The server cannot be reached: ${error}`, changes: [] }];
  return checks
    .filter(({ status }) => status === 'fail')
    .map((check) => ({
      text: describeCheck(check),
      changes: changes.filter(({ transform }) => transform === check.transform).map(({ id }) => id),
    }));
}

async function drive(copy: Copy, options: TrialOptions, job: VerifyOptions): Promise<VerifyReport> {
  const { url, signal } = options;
  const cwd = copy.of(options.cwd);
  const command = options.command.map((word) => (isAbsolute(word) && word !== process.execPath ? copy.of(word) : word));
  const common = { ...options.verify, ...job, cwd, signal };
  if (url === undefined) return verify({ ...common, command });

  const lines: string[] = [];
  const server = new ServerProcess({ command, cwd, env: process.env }, (line) => lines.push(line));
  try {
    const error = await faultInStart(server, url, options);
    const report: VerifyReport = error
      ? { outcome: 'unreachable', exitCode: 2, checks: [], error }
      : await verify({ ...common, urls: [url] });
    return { ...report, stderr: lines.join('\n') };
  } finally {
    await server.stop();
  }
}

async function faultInStart(server: ServerProcess, url: string, options: TrialOptions): Promise<string | undefined> {
  let fault: string | undefined;
  server.ended.catch((error: Error) => (fault = error.message));
  const deadline = Date.now() + (options.verify.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  while (fault === undefined && !(await isListening(url))) {
    if (Date.now() > deadline) return `nothing listens at ${new URL(url).host} in time`;
    await sleep(POLL_MS, undefined, { signal: options.signal });
  }
  return fault;
}

async function isListening(url: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(url);
  const socket = createConnection({
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port) || (protocol === 'https:' ? 443 : 80),
  });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
