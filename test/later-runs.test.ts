// Runs on a server that was migrated earlier, and has changed since.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../dist/index.js';
import { FIXTURES, compile, copyProject, migrate, writeFiles } from './helpers/project.js';

async function migratedDesk() {
  const project = copyProject(join(FIXTURES, 'examples/library-desk'));
  await migrate(project);
  return project;
}

const serverOf = (project) => readFileSync(join(project, 'src/server.ts'), 'utf8');

test('new state and new tools join the handle', async () => {
  const project = await migratedDesk();
  const tools = `
  server.registerTool('visit', {}, (ctx) => say(visits.add(ctx.sessionId!).size));
  server.registerTool('count', {}, (ctx) => say(baskets.has(sessionKey(ctx)!)));
  return server;`;
  const before = serverOf(project);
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

test('a new variable of the session joins the handle', async () => {
  const project = await migratedDesk();
  const tool = `\n  let bells = 0;\n  server.registerTool('ring', {}, () => say(++bells));\n  return server;`;
  writeFiles(project, { 'src/server.ts': serverOf(project).replace('\n  return server;', tool) });

  await migrate(project);
  expect(serverOf(project)).toMatch(/tools: \[.*'ring'\]/);
  expect(serverOf(project)).toContain('say(++bells.value)');
  compile(project);
});

test.each([{ store: 'redis' }, { handleName: 'desk_id' }])(
  '%j gives what a first run with it gives',
  async (options) => {
    const [later, first] = [await migratedDesk(), copyProject(join(FIXTURES, 'examples/library-desk'))];
    const { findings } = await migrate(later, options);
    await migrate(first, options);
    const tokens = (project) => serverOf(project).replace(/,(?=\s*})|\s/g, '');
    expect(findings.filter(({ severity }) => severity === 'blocker')).toEqual([]);
    expect(tokens(later)).toBe(tokens(first));
    compile(later);
    expect((await plan({ cwd: later, ...options })).files).toEqual([]);
    expect((await plan({ cwd: later })).files, 'a run without the flag').toEqual([]);
  },
);

test('--store memory moves a server back from Redis', async () => {
  const project = copyProject(join(FIXTURES, 'examples/library-desk'));
  await migrate(project, { store: 'redis' });
  await migrate(project, { store: 'memory' });
  expect(serverOf(project)).toContain('store: memoryStore');
  expect(serverOf(project)).not.toMatch(/redis/i);
  compile(project);
});

test('a store of the user is not replaced', async () => {
  const project = await migratedDesk();
  writeFiles(project, { 'src/server.ts': serverOf(project).replace('store: memoryStore', 'store: ownStore()') });
  const { findings, changes } = await plan({ cwd: project, store: 'redis' });
  expect(findings.filter(({ severity }) => severity === 'blocker')).toMatchObject([{ rule: 'settings-differ' }]);
  expect(changes.map(({ id }) => id)).not.toContain('handles:options');
});
