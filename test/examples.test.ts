// The example servers, judged by `verify` against a recording of what they did before.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { verify } from '../src/verify/index.js';
import { FIXTURES, compile, copyProject, migrate, transpile } from './helpers/project.js';
import { connect, startHttp } from './helpers/servers.js';

const SEED = 2026;
const SELECTIONS = 2;
const EXAMPLES = [
  { name: 'library-desk', entry: 'build/index.js' },
  { name: 'parcel-depot', entry: 'server.js' },
];

describe.each(EXAMPLES)('$name', ({ name, entry }) => {
  const source = join(FIXTURES, 'examples', name);
  const script = `${source}.calls.json`;
  const isTyped = existsSync(join(source, 'tsconfig.json'));
  let recording;

  /** Each era gets a new process, since the calls leave state behind. */
  async function faultsOf(project, options) {
    const server = await startHttp(project, entry);
    const { checks, error } = await verify({ urls: [server.url], script, timeoutMs: 60_000, ...options });
    await server.kill();
    return error ? [error] : checks.filter(({ status }) => status === 'fail');
  }

  async function expectToServe(project, eras, options = {}) {
    if (isTyped) compile(project);
    for (const era of eras) expect(await faultsOf(project, { compare: recording, era, ...options }), era).toEqual([]);
  }

  beforeAll(async () => {
    const project = copyProject(source);
    if (isTyped) transpile(project);
    recording = join(project, 'before.json');
    const faults = await faultsOf(project, { record: recording });
    if (faults.length > 0) throw new Error(JSON.stringify(faults));
  });

  test('serves both eras, and later 2026 alone', async () => {
    const project = copyProject(source);
    expect((await migrate(project)).serves).toEqual(['2025-11-25', '2026-07-28']);
    await expectToServe(project, ['2025', '2026']);

    expect((await migrate(project, { legacy: 'reject' })).serves).toEqual(['2026-07-28']);
    await expectToServe(project, ['2026'], { legacy: 'reject' });
    await expect(connect('2025', await startHttp(project, entry))).rejects.toThrow(/-32022/);
  });

  test('any selection serves 2025 clients, and the rest then opens it to both', { timeout: 300_000 }, async () => {
    const ids = (await plan({ cwd: source })).changes.map(({ id }) => id);
    // With `entry`, everything else would come along.
    const some = fc.subarray(
      ids.filter((id) => id !== 'entry'),
      { minLength: 1 },
    );
    const selections = fc.oneof(
      some.map((only) => ({ only })),
      some.map((skip) => ({ skip })),
    );
    const holds = fc.asyncProperty(selections, async (selection) => {
      const project = copyProject(source);
      const { serves } = await migrate(project, selection);
      await expectToServe(project, serves.includes('2026-07-28') ? ['2025', '2026'] : ['2025']);
      await migrate(project);
      await expectToServe(project, ['2025', '2026']);
      expect((await plan({ cwd: project })).files).toEqual([]);
    });
    await fc.assert(holds, { seed: SEED, numRuns: Number(process.env.SELECTIONS ?? SELECTIONS), endOnFailure: true });
  });
});
