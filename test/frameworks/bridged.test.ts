// The frameworks that have no release on SDK 2.
import { describe, expect, test } from 'vitest';
import { ERAS, connect, startHttp, stdio } from '../helpers/servers.js';
import { migrated } from './installed.js';

describe('fastmcp', () => {
  const files = {
    'index.js': `import { FastMCP } from 'fastmcp';
import { z } from 'zod';

const baskets = new Map();
const server = new FastMCP({
  name: 'orchard',
  version: '1.0.0',
  async authenticate(request) {
    if (request && !request.headers.authorization) throw new Response(null, { status: 401 });
    return {};
  },
});
server.addTool({
  name: 'pick',
  parameters: z.object({ fruit: z.string() }),
  async execute({ fruit }, { sessionId }) {
    baskets.set(sessionId, [...(baskets.get(sessionId) ?? []), fruit]);
    return baskets.get(sessionId).join();
  },
});
const httpStream = { port: Number(process.env.PORT), host: '127.0.0.1' };
await server.start(process.env.PORT ? { transportType: 'httpStream', httpStream } : { transportType: 'stdio' });
`,
  };

  test('each client keeps its own session, on stdio and over HTTP', async () => {
    const { project, rules } = await migrated({ fastmcp: '^4.20.0', zod: '^4.2.0' }, files);
    expect(rules).toEqual(['bridged-entry']);
    const server = await startHttp(project, 'index.js');
    const options = { headers: { authorization: 'Bearer ann' }, capabilities: {} };
    for (const era of ERAS) {
      const [first, second, piped] = await Promise.all(
        [server, server, stdio(project, 'index.js')].map((each) => connect(era, each, options)),
      );
      for (const party of [first, second, piped]) await party.call('pick', { fruit: 'pear' });
      for (const party of [first, second, piped]) expect(await party.call('pick', { fruit: 'plum' })).toBe('pear,plum');
      await expect(connect(era, server)).rejects.toThrow(/POSTing|401/);
    }
  });
});

describe('mcp-framework', () => {
  const files = (options) => ({
    'dist/index.js': `import { MCPServer } from 'mcp-framework';\n\nawait new MCPServer(${options}).start();\n`,
    'dist/tools/Double.js': `import { MCPTool } from 'mcp-framework';
import { z } from 'zod';

export default class Double extends MCPTool {
  name = 'double';
  description = 'Doubles a number';
  schema = { value: { type: z.number(), description: 'Any number' } };
  async execute({ value }) {
    return value * 2;
  }
}
`,
  });

  test.each([
    ['stdio', ''],
    ['HTTP', `{ transport: { type: 'http-stream', options: { port: Number(process.env.PORT), host: '127.0.0.1' } } }`],
  ])('serves both eras on %s', async (transport, options) => {
    const manifest = { name: 'doubler', version: '1.0.0' };
    const { project, rules } = await migrated({ 'mcp-framework': '^0.2.20', zod: '^3.25.0' }, files(options), {
      manifest,
    });
    expect(rules).toEqual(['bridged-entry']);
    const server = transport === 'HTTP' ? await startHttp(project, 'dist/index.js') : stdio(project, 'dist/index.js');
    for (const era of ERAS) expect(await (await connect(era, server)).call('double', { value: 21 })).toBe('42');
  });
});
