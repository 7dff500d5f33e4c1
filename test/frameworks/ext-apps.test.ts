import { expect, test } from 'vitest';
import { compile } from '../helpers/project.js';
import { ERAS, connect, stdio } from '../helpers/servers.js';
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
