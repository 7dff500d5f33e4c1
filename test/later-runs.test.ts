// Runs on a server that was migrated earlier, and has changed since.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../src/plan/plan.js';
import { FIXTURES, compile, copyProject, migrate, writeFiles } from './helpers/project.js';

async function migratedDesk() {
  const project = copyProject(join(FIXTURES, 'examples/library-desk'));
  await migrate(project);
  return project;
}

test('new state and new tools join the handle', async () => {
  const project = await migratedDesk();
  const tools = `
  server.registerTool('visit', {}, (ctx) => say(visits.add(ctx.sessionId!).size));
  server.registerTool('count', {}, (ctx) => say(baskets.has(sessionKey(ctx)!)));
  return server;`;
  const before = readFileSync(join(project, 'src/server.ts'), 'utf8');
  writeFiles(project, {
    'src/server.ts': `${before.replace('\n  return server;', tools)}const visits = new Set<string>();\n`,
  });

  const { changes, files } = await migrate(project);
  expect(changes.map(({ id }) => id)).toEqual(['handles:src/server.ts']);
  expect(files[0].after).toMatch(/tools: \[.*'visit', 'count'\]/);
  expect(files[0].after).toContain('visits.add(sessionKey(ctx)!)');
  expect(files[0].after).toContain("keyedByClient('server:visits', new Set<string>())");
  compile(project);
  expect((await plan({ cwd: project })).files).toEqual([]);
});

test.each([{ store: 'redis' }, { handleName: 'desk_id' }])('%j comes too late, and is a blocker', async (options) => {
  const { findings } = await plan({ cwd: await migratedDesk(), ...options });
  const blockers = findings.filter(({ severity }) => severity === 'blocker');
  expect(blockers).toMatchObject([{ rule: 'settings-differ', file: 'src/server.ts' }]);
});
