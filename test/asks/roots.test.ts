// What becomes of the ways to fetch roots when a client is ready.
import { expect, test } from 'vitest';
import { plan } from '../../dist/index.js';
import { projectOf } from '../helpers/routes.js';

async function planned(hook) {
  const source = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
const server = new McpServer({ name: 'attic', version: '1' });
let [allowed, ready] = [[]];
const nap = () => new Promise((resolve) => setTimeout(resolve, 1000));
async function refresh() {
  allowed = (await server.server.listRoots()).roots;
}
server.registerTool('roots', {}, () => ({ content: [{ type: 'text', text: JSON.stringify(allowed) }] }));
server.server.oninitialized = ${hook};
await server.connect(new StdioServerTransport());\n`;
  const { files, oneProcess } = await plan({ cwd: projectOf(source, {}) });
  return { oneProcess, after: files.find(({ path }) => path === 'index.js').after };
}

test.each([
  ['() => void refresh()', 'async () => await refresh()'],
  ['() => { ready = refresh(); }', 'ready = beforeCalls(refresh());'],
  ['() => [refresh].forEach((step) => step())', 'forEach((step) => beforeCalls(step()))'],
])('calls wait for %s', async (hook, expected) => {
  expect(await planned(hook)).toEqual({ oneProcess: [], after: expect.stringContaining(expected) });
});

test.each([
  '() => void (async () => { for (;;) await refresh().then(nap); })()',
  'async () => { await refresh(); while (true) await nap(); }',
  'async () => { while (true) await nap(); }',
])('%s is bridged', async (hook) => {
  expect((await planned(hook)).oneProcess).toEqual(['bridged-entry']);
});
