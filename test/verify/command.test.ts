import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { stdio, workshop } from './servers.js';

const BIN = resolve(import.meta.dirname, '../../bin/mcp-stateless.js');
const { cwd, env, path, serve } = workshop();

function start(args: string[], extra: Record<string, string> = {}) {
  const child = spawn(process.execPath, [BIN, 'verify', ...args], { cwd, env: { ...process.env, ...env, ...extra } });
  const finished = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  return { child, done: finished.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
}

const pidsIn = (file: string) => readFileSync(file, 'utf8').trim().split('\n');
// A container without an init process keeps the dead as zombies.
const isAlive = (pid: string) => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid]).stdout.toString());

describe('mcp-stateless verify', () => {
  test('records, then prints a line for each difference', async () => {
    expect((await start(['--record', 'before.json', '--', ...stdio('legacy')]).done).code).toBe(0);
    const url = await serve('migrated', { FAULT: 'lost-default' });
    const { code, stdout } = await start(['--compare', 'before.json', '--url', url]).done;
    expect(stdout).toContain(
      'FAIL  2026: tool add.inputSchema.properties.packets.default: expected 1, got nothing [transform: sdk-v2]\n',
    );
    expect(code).toBe(1);
  });

  test('prints JSON', async () => {
    const args = ['--format', 'json', '--url', await serve('migrated'), '--header', 'Authorization: Bearer a:b:c'];
    const { code, stdout } = await start(args).done;
    expect(JSON.parse(stdout)).toMatchObject({ outcome: 'passed', exitCode: 0 });
    expect(code).toBe(0);
  });

  test("shows a failed server's stderr as text, without secrets", async () => {
    const dies = 'console.error("\\x1b[2Jno database for " + process.env.DB_PASSWORD); process.exit(4)';
    const { code, stderr } = await start(['--', process.execPath, '-e', dies], { DB_PASSWORD: 'hunter22' }).done;
    expect(stderr).toContain('  \\u001b[2Jno database for <env DB_PASSWORD>\n');
    expect(stderr).toContain('cannot be reached: the server exited with code 4');
    expect(code).toBe(2);
  });

  test('says that a program does not exist', async () => {
    const { code, stdout } = await start(['--format', 'json', '--', path('missing')]).done;
    expect(JSON.parse(stdout)).toMatchObject({
      outcome: 'unreachable',
      error: expect.stringContaining('cannot start'),
    });
    expect(code).toBe(2);
  });
});

describe.skipIf(process.platform === 'win32')('a server that hangs and has children', () => {
  test('meets the timeout, and none is left', async () => {
    const PIDS = path('timeout.pids');
    const { code, stderr } = await start(['--timeout', '4', '--era', '2026', '--', ...stdio('stubborn')], { PIDS })
      .done;
    expect(stderr).toMatch(/warming up[^]*no answer to server\/discover within 4 s/);
    expect(code).toBe(2);
    expect(pidsIn(PIDS)).toHaveLength(3);
    await vi.waitFor(() => expect(pidsIn(PIDS).filter(isAlive)).toEqual([]), 10_000);
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const)('is ended on %s', async (signal, exitCode) => {
    const PIDS = path(`${signal}.pids`);
    const { child, done } = start(['--timeout', '100', '--', ...stdio('stubborn')], { PIDS });
    await vi.waitFor(() => expect(pidsIn(PIDS)).toHaveLength(3), 60_000);
    child.kill(signal);
    expect(await done).toEqual({ code: exitCode, stdout: '', stderr: 'Interrupted.\n' });
    await vi.waitFor(() => expect(pidsIn(PIDS).filter(isAlive)).toEqual([]), 10_000);
  });
});
