import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll } from 'vitest';
import type { VerifyReport } from '../../src/verify/index.js';

export const fixture = (name: string) => resolve(import.meta.dirname, '../../fixtures/verify', name);
export const stdio = (name: string) => [process.execPath, fixture(`${name}.mjs`)];
export const CALLS = fixture('calls.json');
/** Long enough for a server to start on a busy machine. */
export const PATIENT = { timeoutMs: 60_000 };

/** A folder, and HTTP servers that run in it, for the length of a test file. */
export function workshop() {
  const cwd = mkdtempSync(join(tmpdir(), 'verify-'));
  const env = { LEDGER: join(cwd, 'ledger.txt'), SHOP_ACCOUNT: 'account-4711' };
  const running: ReturnType<typeof spawn>[] = [];
  afterAll(() => {
    for (const server of running) server.kill();
    rmSync(cwd, { recursive: true, force: true });
  });

  return {
    cwd,
    env,
    path: (name: string) => join(cwd, name),
    write(name: string, content: unknown) {
      writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
      return join(cwd, name);
    },
    async serve(name: string, extra: Record<string, string> = {}) {
      const server = spawn(process.execPath, [fixture(`${name}.mjs`), 'http'], {
        env: { ...process.env, ...env, ...extra },
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      running.push(server);
      const [origin] = await once(createInterface({ input: server.stdout }), 'line');
      return `${origin}/mcp`;
    },
  };
}

export const failures = ({ checks }: VerifyReport) => checks.filter(({ status }) => status === 'fail');

/** Each failed check once, with the transform that it names. */
export const blamed = (report: VerifyReport) => [
  ...new Set(failures(report).map(({ id, transform }) => `${id} ${transform}`)),
];
