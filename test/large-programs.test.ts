// A large program is spared the work that cannot change its verdict.
import { expect, test } from 'vitest';
import { type Plan, plan } from '../dist/index.js';
import { makeProject } from './helpers/project.js';

const MANIFEST = '{ "type": "module", "dependencies": { "@modelcontextprotocol/sdk": "^1.25.0", "express": "^5" } }';
const TEST = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { createServer } from '../index.js';
console.assert(createServer() instanceof McpServer);
`;
const MANY_LINES = '// A long test.\n'.repeat(70_000);
const KEEPS_SDK_1 = 'server.server._requestHandlers.clear();';

function serverWith(setUp: string): string {
  return `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';

export function createServer() {
  const server = new McpServer({ name: 'kiln', version: '1' });
  let firings = 0;
  server.tool('fire', () => ({ content: [{ type: 'text', text: String(++firings) }] }));
  server.tool('look', () => ({ content: [] }));
  ${setUp}
  return server;
}

const transports = {};
const app = express();
app.post('/mcp', express.json(), async (req, res) => {
  let transport = transports[req.headers['mcp-session-id']];
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => (transports[id] = transport),
    });
    await createServer().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(3000);
`;
}

function planOf(setUp: string, padding = MANY_LINES): Promise<Plan> {
  const files = { 'package.json': MANIFEST, 'index.js': serverWith(setUp), 'test/index.test.js': TEST + padding };
  return plan({ cwd: makeProject(files) });
}

test('a large package that stays on SDK 1 gets the bridge that a small one gets', async () => {
  const [large, small] = [await planOf(KEEPS_SDK_1), await planOf(KEEPS_SDK_1, '')];
  expect(large.serves).toContain('2026-07-28');
  expect(large.files.find(({ path }) => path === 'index.js')?.after).toContain("['fire']");
  expect(large.changes.map(({ transform }) => transform)).toEqual(['entry']);
  expect(large.files).toEqual(small.files);
});

test('a large package that can leave SDK 1 takes its tests with it', async () => {
  const { files } = await planOf('');
  expect(files.find(({ path }) => path === 'test/index.test.js')?.after?.slice(0, 100)).toContain(
    "from '@modelcontextprotocol/server'",
  );
});

test.each([
  "server.tool('unlock', () => void server.tool('melt', () => ({ content: [] })));",
  "const melt = server.tool('melt', () => ({ content: [] }));\nserver.tool('lock', () => melt.disable());",
])('a large package on SDK 1 is still blocked by %s', async (change) => {
  const { serves, findings, changes } = await planOf(`${KEEPS_SDK_1}\n${change}`);
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'list-per-connection', severity: 'blocker' }));
  expect(serves).toEqual(['2025-11-25']);
  expect(changes).toEqual([]);
});
