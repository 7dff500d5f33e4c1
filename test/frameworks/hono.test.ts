import { expect, test } from 'vitest';
import { compile } from '../helpers/project.js';
import { ERAS, connect, startHttp } from '../helpers/servers.js';
import { migrated, obstacles, tsconfig } from './installed.js';

const DEPENDENCIES = {
  '@hono/mcp': '^0.3.0',
  '@hono/node-server': '^1.19.0',
  '@modelcontextprotocol/sdk': '^1.30.0',
  hono: '^4.10.0',
};

const app = (top, route) => `import { StreamableHTTPTransport } from '@hono/mcp';
import { serve } from '@hono/node-server';
import type { AuthInfo } from '@modelcontextprotocol/sdk/server/auth/types.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { Hono } from 'hono';

function build() {
  const server = new McpServer({ name: 'lighthouse', version: '1.0.0' });
  server.registerTool('keeper', {}, async (extra) => ({ content: [{ type: 'text', text: \`\${extra.authInfo?.clientId}\` }] }));
  return server;
}

const app = new Hono<{ Variables: { auth: AuthInfo } }>();
app.use('/mcp', async (c, next) => {
  const token = c.req.header('authorization');
  if (!token) return c.text('Who?', 401);
  c.set('auth', { token, clientId: token, scopes: [] });
  await next();
});
${top}
app.all('/mcp', async (c) => {
${route}
  return transport.handleRequest(c);
});
serve({ fetch: app.fetch, port: Number(process.env.PORT), hostname: '127.0.0.1' });
`;

const perRequest = (options = '') =>
  `  const transport = new StreamableHTTPTransport(${options});\n  await build().connect(transport);`;

test.each([
  ['a transport for each request', '', perRequest(), []],
  [
    'one transport for all requests',
    'const server = build();\nconst transport = new StreamableHTTPTransport();',
    '  if (!server.isConnected()) {\n    await server.connect(transport);\n  }',
    [],
  ],
  [
    'a body that was already read',
    `app.post('/mcp', async (c, next) => {\n  console.log(await c.req.json());\n  await next();\n});`,
    perRequest(),
    undefined,
  ],
  [
    'a header that is set ahead of the response',
    '',
    `  c.header('x-light', 'on');\n${perRequest()}`,
    ['bridged-entry'],
  ],
])('%s', async (_shape, top, route, warnings) => {
  const { project, rules, dependencies } = await migrated(DEPENDENCIES, {
    'tsconfig.json': tsconfig(),
    'src/index.ts': app(top, route),
  });
  if (warnings) expect(rules).toEqual(warnings);
  expect('@hono/mcp' in dependencies).toBe(rules.includes('bridged-entry'));
  compile(project);
  const server = await startHttp(project, 'build/index.js');
  for (const era of ERAS) {
    const parties = await Promise.all(
      ['ann', 'bob'].map((name) => connect(era, server, { headers: { authorization: name } })),
    );
    expect(await Promise.all(parties.map((party) => party.call('keeper')))).toEqual(['ann', 'bob']);
    await expect(connect(era, server)).rejects.toThrow(/Who|401/);
  }
});

test('a check of the origin, which the SDK makes less strictly, is not swapped', async () => {
  const files = {
    'index.ts': app('', perRequest(`{ enableDnsRebindingProtection: true, allowedOrigins: ['https://a.example'] }`)),
  };
  expect(await obstacles(DEPENDENCIES, files)).toEqual([expect.stringContaining('allowedOrigins')]);
});
