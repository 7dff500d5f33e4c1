import { expect, test } from 'vitest';
import { plan } from '../../dist/index.js';
import { makeProject } from '../helpers/project.js';

const server = (from, wrapper) => `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ${wrapper} } from '${from}';

const server = ${wrapper}(new McpServer({ name: 'traced', version: '1.0.0' }));
server.tool('hello', async () => ({ content: [] }));
await server.connect(new StdioServerTransport());
`;

test.each([
  ['@sentry/node', '^10.20.0', 'wrapMcpServerWithSentry', []],
  ['@sentry/node', '^9.46.0', 'wrapMcpServerWithSentry', ['bridged-entry']],
  ['tracewell', '^1.0.0', 'instrument', ['bridged-entry']],
])('a wrapper from %s %s does not block a server', async (name, range, wrapper, warnings) => {
  const manifest = { type: 'module', dependencies: { '@modelcontextprotocol/sdk': '^1.30.0', [name]: range } };
  const cwd = makeProject({ 'package.json': JSON.stringify(manifest), 'index.js': server(name, wrapper) });
  const { findings, serves, changes } = await plan({ cwd });
  expect([...new Set(findings.map(({ rule }) => rule))]).toEqual(warnings);
  expect(changes.some(({ id }) => id === 'sdk-v2')).toBe(warnings.length === 0);
  expect(serves).toEqual(['2025-11-25', '2026-07-28']);
});
