import { expect, test } from 'vitest';
import { opened } from './helpers/opened.js';
import { writeFiles } from './helpers/project.js';
import { connect, startHttp } from './helpers/servers.js';

test('only the static list has a lifetime, and only for 2026 clients', async () => {
  const project = await opened('cache', 'registered', { cacheTtl: 60_000 });
  writeFiles(project, { 'prompts/sketch': '' });
  const server = await startHttp(project, 'src/index.js');
  const [modern, old] = await Promise.all(['2026', '2025'].map((era) => connect(era, server)));

  expect(await modern.client.listTools()).toMatchObject({ ttlMs: 60_000, cacheScope: 'private' });
  expect(await modern.client.listPrompts()).toMatchObject({ ttlMs: 0, cacheScope: 'private' });
  expect(await old.client.listTools()).not.toHaveProperty('ttlMs');
});
