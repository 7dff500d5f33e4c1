import { expect, test } from 'vitest';
import { compile } from '../helpers/project.js';
import { ERAS, connect, startHttp, stdio } from '../helpers/servers.js';
import { migrated, tsconfig } from './installed.js';

const SERVER = `import { RESOURCE_MIME_TYPE, registerAppResource, registerAppTool } from '@modelcontextprotocol/ext-apps/server';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const uri = 'ui://seats/chart.html';
const server = new McpServer({ name: 'seats', version: '1.0.0' });
registerAppTool(server, 'pick', { inputSchema: { row: z.number().default(7) }, _meta: { ui: { resourceUri: uri } } }, async ({ row }, extra) => ({
  content: [{ type: 'text', text: \`Row \${row.toFixed()}, \${extra.signal.aborted}\` }],
}));
registerAppResource(server, 'chart', uri, {}, async () => ({ contents: [{ uri, mimeType: RESOURCE_MIME_TYPE, text: '<p>Seats</p>' }] }));
await server.connect(new StdioServerTransport());
`;

test.each(['^4.2.0', '^3.25.0'])('an app on zod %s is upgraded together with it', async (zod) => {
  const before = { '@modelcontextprotocol/ext-apps': '^1.2.0', '@modelcontextprotocol/sdk': '^1.30.0', zod };
  const { project, rules, dependencies } = await migrated(before, {
    'tsconfig.json': tsconfig(),
    'src/index.ts': SERVER,
  });
  expect(rules).toEqual([]);
  expect(dependencies).toMatchObject({ '@modelcontextprotocol/ext-apps': '^2.2.0', zod: '^4.2.0' });
  expect(dependencies).not.toHaveProperty(['@modelcontextprotocol/sdk']);
  compile(project);
  for (const era of ERAS) {
    const party = await connect(era, stdio(project, 'build/index.js'));
    expect(await party.call('pick')).toBe('Row 7, false');
    expect((await party.client.listTools()).tools[0]._meta.ui.resourceUri).toBe('ui://seats/chart.html');
    expect((await party.client.readResource({ uri: 'ui://seats/chart.html' })).contents[0].text).toBe('<p>Seats</p>');
  }
});

test("an app's tool keeps its session's state and its question, as any other tool does", async () => {
  const source = `import { randomUUID } from 'node:crypto';
import { registerAppTool } from '@modelcontextprotocol/ext-apps/server';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';

function createServer() {
  const server = new McpServer({ name: 'seats', version: '1.0.0' });
  let taken = 0;
  registerAppTool(server, 'take', { _meta: { ui: { resourceUri: 'ui://seats' } } }, async () => {
    const { action } = await server.server.elicitInput({ message: 'Take it?', requestedSchema: { type: 'object', properties: {} } });
    return { content: [{ type: 'text', text: String(action === 'accept' ? ++taken : taken) }] };
  });
  return server;
}
const app = express();
app.use(express.json());
const transports = new Map();
app.all('/mcp', async (req, res) => {
  let transport = transports.get(req.get('mcp-session-id'));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => randomUUID(), onsessioninitialized: (id) => transports.set(id, transport) });
    await createServer().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
app.listen(Number(process.env.PORT), '127.0.0.1');
`;
  const before = { '@modelcontextprotocol/ext-apps': '^1.2.0', '@modelcontextprotocol/sdk': '^1.30.0', zod: '^4.2.0' };
  const { project, rules } = await migrated(before, { 'index.js': source });
  expect(rules).not.toContain('bridged-entry');
  const party = await connect('2026', await startHttp(project, 'index.js'));
  expect([await party.call('take', {}, [{}]), await party.call('take', {}, [{}])]).toEqual(['1', '2']);
});
