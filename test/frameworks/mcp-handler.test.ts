import { expect, test } from 'vitest';
import { plan } from '../../dist/index.js';
import { compile, makeProject } from '../helpers/project.js';
import { ERAS, connect, startHttp } from '../helpers/servers.js';
import { migrated, obstacles, tsconfig } from './installed.js';

const DEPENDENCIES = {
  '@hono/node-server': '^1.19.0',
  '@modelcontextprotocol/sdk': '^1.26.0',
  'mcp-handler': '^1.1.0',
  zod: '^3.25.0',
};

const route = (config, setUp = '') => `import { createMcpHandler, withMcpAuth } from 'mcp-handler';
import { z } from 'zod';

const handler = createMcpHandler(
  (server) => {${setUp}
    server.tool('weigh', 'Weighs a parcel', { grams: z.number() }, async ({ grams }, extra) => ({
      content: [{ type: 'text', text: \`\${grams / 1000} kg for \${extra.authInfo?.clientId}\` }],
    }));
  },
  {},
  ${config},
);
const guarded = withMcpAuth(handler, (_request, token) => (token ? { token, clientId: token, scopes: [] } : undefined), { required: true });

export { guarded as GET, guarded as POST };
`;

const PLATFORM = `import { serve } from '@hono/node-server';
import { GET, POST } from './route.js';

serve({ fetch: (request) => (request.method === 'POST' ? POST : GET)(request), port: Number(process.env.PORT), hostname: '127.0.0.1' });
`;

test.each([
  ['is upgraded', `{ basePath: '/api', maxDuration: 60, verboseLogs: false }`, '^2.4.0', []],
  ['with HTTP+SSE is bridged', `{ basePath: '/api', redisUrl: process.env.REDIS_URL }`, '^1.1.0', ['bridged-entry']],
])('a route %s, and keeps its checks and its one path', async (_outcome, config, range, warnings) => {
  const files = {
    'tsconfig.json': tsconfig({ noCheck: warnings.length > 0 }),
    'src/route.ts': route(config),
    'src/index.ts': PLATFORM,
  };
  const { project, rules, dependencies } = await migrated(DEPENDENCIES, files);
  expect([dependencies['mcp-handler'], rules]).toEqual([range, warnings]);
  compile(project);
  const { url } = await startHttp(project, 'build/index.js');
  const at = (path) => ({ url: new URL(path, url).href });
  const headers = { authorization: 'Bearer ann' };
  for (const era of ERAS) {
    expect(await (await connect(era, at('/api/mcp'), { headers })).call('weigh', { grams: 2500 })).toBe(
      '2.5 kg for ann',
    );
    await expect(connect(era, at('/api/mcp'))).rejects.toThrow(/401|invalid_token/);
    await expect(connect(era, at('/api/other'), { headers })).rejects.toThrow(/not found|404|negotiation/i);
  }
});

test.each([
  ['sessionIdGenerator', route(`{ sessionIdGenerator: () => 'a' }`), '^1.1.0'],
  ['getClientCapabilities', route('{}', '\n    server.server.getClientCapabilities();'), '^1.1.0'],
  ['count outlives', route('{}', '\n    let count = 0;'), '1.0.6'],
  ['could not follow', route('config'), '^1.1.0'],
])('%s keeps it on version 1', async (words, source, range) => {
  expect(await obstacles({ ...DEPENDENCIES, 'mcp-handler': range }, { 'route.ts': source })).toEqual([
    expect.stringContaining(words),
  ]);
});

test('the upgrade opens the server, so it goes only together with the move of the SDK', async () => {
  const cwd = makeProject({ 'package.json': JSON.stringify({ dependencies: DEPENDENCIES }), 'route.ts': route('{}') });
  for (const skip of ['frameworks', 'sdk-v2'])
    expect(await plan({ cwd, skip: [skip] })).toMatchObject({ files: [], serves: ['2025-11-25'] });
});
