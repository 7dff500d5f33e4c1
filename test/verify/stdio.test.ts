import { existsSync, readFileSync, rmSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { verify, type VerifyOptions } from '../../src/verify/index.js';
import { blamed, CALLS, failures, PATIENT, stdio, workshop } from './servers.js';

const { cwd, env, path, write } = workshop();
const compare = path('before.json');
const run = (server: string, extra: Record<string, string>, options: VerifyOptions = {}) =>
  verify({ ...PATIENT, command: stdio(server), cwd, env: { ...env, ...extra }, ...options });

describe('a stdio server', () => {
  beforeAll(async () => {
    expect(await run('legacy', {}, { record: compare, script: CALLS })).toMatchObject({
      outcome: 'recorded',
      exitCode: 0,
    });
  });

  test('is recorded with a format version, and without the environment value that it echoes', () => {
    const text = readFileSync(compare, 'utf8');
    expect(JSON.parse(text).formatVersion).toBe(1);
    expect(text).toContain('You are <env SHOP_ACCOUNT>');
    expect(text).not.toContain(env.SHOP_ACCOUNT);
  });

  test('passes in both eras when it is migrated well', async () => {
    const report = await run('migrated', { SHOP_ACCOUNT: 'another-account' }, { compare, script: CALLS });
    expect(report.checks.filter(({ status }) => status !== 'pass')).toEqual([]);
    expect(report.checks.map(({ id }) => id)).toEqual(expect.arrayContaining(['fallback', '2025-calls', '2026-calls']));
    expect(report.exitCode).toBe(0);
  });

  test('fails when it is not migrated', async () => {
    const report = await run('legacy', {});
    expect(blamed(report)).toEqual(['discovery entry']);
    expect(report.exitCode).toBe(1);
  });

  test('fails as a singleton, and has no tool called without a script', async () => {
    rmSync(env.LEDGER, { force: true });
    expect(blamed(await run('migrated', { FAULT: 'singleton' }, { compare }))).toEqual(['fallback entry']);
    expect(existsSync(env.LEDGER)).toBe(false);
  });

  test('fails without resultType and the cache fields', async () => {
    const report = await run('migrated', { FAULT: 'no-result-type,no-cache-fields' }, { era: '2026' });
    expect(blamed(report)).toEqual(['result-type result-type', 'cache-fields result-type', '2026-served result-type']);
  });

  test('is not recorded when the script leaves a question open', async () => {
    const script = write('open.json', { steps: [{ call: 'order', arguments: { seed: 'kale' } }] });
    const report = await run('legacy', {}, { record: path('open-before.json'), script });
    expect(failures(report)[0]?.actual).toMatch(/^no answer in the script for "Place order/);
    expect(report.exitCode).toBe(1);
    expect(existsSync(path('open-before.json'))).toBe(false);
  });

  test('has its stderr shown when it dies in a call', async () => {
    const script = write('crash.json', { steps: [{ call: 'order', arguments: { seed: 'kale' } }, { call: 'whoami' }] });
    const report = await run('migrated', { FAULT: 'crash' }, { script, era: '2025' });
    expect(failures(report)).toMatchObject([
      { title: '2025: step 1 (call order)', actual: 'the server exited with code 3' },
    ]);
    expect(report).toMatchObject({ exitCode: 1, stderr: 'out of seeds' });
  });

  test('refuses 2025 clients under legacy: reject', async () => {
    const report = await run('migrated', { LEGACY: 'reject' }, { legacy: 'reject', era: '2025' });
    expect(report.checks).toMatchObject([{ id: '2025-refused', status: 'pass' }]);
  });
});
